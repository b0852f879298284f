//! Levels 1 to 3: one employee's reimbursement for a month.

use super::claimant::Claimant;
use super::policy::{Claim, Currency, PARTS_PER_CENT, Policy, SLIPS, Slip};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::table::{csv_text, hundredths};
use crate::graders::{AnswerType, Tolerance, Unit};
use crate::task::{Decoy, Files, Instance};

const TOLERANCE_CENTS: i64 = 2;
const ANSWER_TYPE: AnswerType =
    AnswerType::Number { tolerance: Tolerance::Absolute(TOLERANCE_CENTS as f64 / 100.0), unit: Unit::Usd };
const EMPLOYEES: &[&str] = &[
    "ama", "bo", "cleo", "dev", "esi", "finn", "gus", "hana", "ivo", "juno", "kofi", "lena", "milo", "nia",
    "omar", "pia",
];

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let (level, stream) = (draw.level, &mut draw.stream);
    let policy = Policy::draw(stream, level);
    let (year, month) = (stream.range(2023..=2026), stream.range(2..=11));
    let employees = stream.sample(EMPLOYEES, draw.knobs.rows);
    let mut claims = Vec::new();
    for (place, &employee) in employees.iter().enumerate() {
        let colleague = employees[(place + 1) % employees.len()];
        claims.extend(Claimant { stream, policy: &policy, employee, colleague, month }.claims());
    }
    stream.shuffle(&mut claims);
    claims.sort_by_key(|claim| (claim.month, claim.day));

    let employee = employees[0];
    let own = Vec::from_iter(claims.iter().copied().filter(|claim| claim.employee == employee));
    let total = |slip: Option<Slip>| {
        let seen = if slip.is_some_and(Slip::mixes_employees) { &claims } else { &own };
        policy.reimbursement(seen, employee, month, slip)
    };
    // The policy does not say when to round, so rounding each claim must be accepted too.
    let rounding_matters = (total(Some(Slip::RoundedEach)) - total(None)).abs() > TOLERANCE_CENTS;
    if rounding_matters || own.iter().any(|claim| policy.is_borderline(claim)) {
        return None;
    }
    let slips = SLIPS.iter().filter(|(_, levels, _)| levels.contains(&level));
    let decoys = slips.map(|&(slip, _, method)| Decoy::new(method, hundredths(total(Some(slip))))).collect();
    let instruction = format!(
        "expenses.csv lists expense claims. Under policy.md, how much is employee {employee} reimbursed for \
         the claims dated in the month {year}-{month:02}? Answer in USD to two decimal places, like 12.34."
    );
    let mut terms = script_terms(&policy);
    terms.set("employee", employee);
    terms.set("month", format!("{year}-{month:02}"));
    let (files, answer) = (files(&policy, year, &claims), hundredths(total(None)));
    let instance = Instance::question(instruction, files, ANSWER_TYPE, answer, decoys);
    Some(instance.worked_by_script(include_str!("one_employee.py.in"), &terms))
}

/// The worked solution's code for each rule of the level.
fn script_terms(policy: &Policy) -> Terms {
    const RATES: &str = r#"rates = {"USD": 1}
for line in open("rates.txt"):
    _, currency, _, rate, _ = line.split()
    rates[currency] = Decimal(rate)"#;
    const MEMORY: &str = r#"shared_columns = "date", "category", "amount", "currency"
seen, cap_left = set(), {}"#;
    const DUPLICATES: &str = r#"identity = tuple(claim[key] for key in shared_columns)
if identity in seen:
    continue
seen.add(identity)"#;
    const RECEIPTS: &str = r#"if claim["receipt"] == "no" and value > Decimal("${limit}"):
    continue"#;
    const DAILY_CAP: &str = r#"left = cap_left.get(claim["date"], Decimal("${cap}"))
value = min(value, left)
cap_left[claim["date"]] = left - value"#;

    let mut terms = Terms::default();
    terms.set("barred", policy.barred);
    terms.set("cap", hundredths(policy.meal_cap_cents));
    terms.set("limit", hundredths(policy.receipt_limit_cents));
    for (name, from_level, code) in [
        ("rates", 2, RATES),
        ("conversion", 2, r#"value *= rates[claim["currency"]]"#),
        ("receipts", 2, RECEIPTS),
        ("memory", 3, MEMORY),
        ("duplicates", 3, DUPLICATES),
    ] {
        terms.set_passage(name, if policy.level >= from_level { code } else { "" });
    }
    let each_meal = r#"value = min(value, Decimal("${cap}"))"#;
    terms.set_passage("meals", if policy.level == 3 { DAILY_CAP } else { each_meal });
    terms
}

fn files(policy: &Policy, year: u16, claims: &[Claim]) -> Files {
    let rows = (1001..).zip(claims).map(|(id, claim)| {
        let Claim { employee, month, day, category, .. } = claim;
        let (amount, currency) = (hundredths(claim.amount), claim.currency.code);
        let receipt = if claim.has_receipt { "yes" } else { "no" };
        format!("E{id},{employee},{year}-{month:02}-{day:02},{category},{amount},{currency},{receipt}")
    });
    let table = csv_text("id,employee,date,category,amount,currency,receipt", rows);
    let mut files = Files::from([("expenses.csv".into(), table), ("policy.md".into(), policy.text())]);
    if policy.level > 1 {
        let rates = policy.foreign.map(|Currency { code, rate }| {
            format!("1 {code} = {}.{:04} USD\n", rate / PARTS_PER_CENT, rate % PARTS_PER_CENT)
        });
        files.insert("rates.txt".into(), rates.concat());
    }
    files
}
