//! One employee's reimbursement for a month, under a policy whose rules apply in a stated order.

mod claimant;
mod policy;
#[cfg(test)]
mod tests;

use claimant::Claimant;
use policy::{Claim, Currency, PARTS_PER_CENT, Policy, SLIPS};

use crate::desks::table::{csv_text, hundredths};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{AnswerType, Tolerance, Unit};
use crate::task::{Decoy, Domain, Files, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "expense-policy",
    domain: Domain::Office,
    summary: "Apply an expense policy to a table of claims",
    levels: &[LevelSpec::plain(1, 8), LevelSpec::plain(1, 10), LevelSpec::plain(1, 12)],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

const ANSWER_TYPE: AnswerType = AnswerType::Number { tolerance: Tolerance::Absolute(0.02), unit: Unit::Usd };
const EMPLOYEES: &[&str] = &[
    "ama", "bo", "cleo", "dev", "esi", "finn", "gus", "hana", "ivo", "juno", "kofi", "lena", "milo", "nia",
    "omar", "pia",
];

fn draw(draw: &mut Draw) -> Option<Instance> {
    let (level, stream) = (draw.level, &mut draw.stream);
    let policy = Policy::draw(stream, level);
    let (year, month) = (stream.range(2023..=2026), stream.range(2..=11));
    let employees = stream.sample(EMPLOYEES, if level == 1 { 4 } else { 12 });
    let mut claims = Vec::new();
    for &employee in &employees {
        claims.extend(Claimant { stream, policy: &policy, employee, month }.claims());
    }
    stream.shuffle(&mut claims);
    claims.sort_by_key(|claim| (claim.month, claim.day));

    let employee = employees[0];
    let own = Vec::from_iter(claims.iter().copied().filter(|claim| claim.employee == employee));
    if own.iter().any(|claim| policy.is_borderline(claim)) {
        return None;
    }
    let total = |slip| hundredths(policy.reimbursement(&own, month, slip));
    let slips = SLIPS.iter().filter(|(_, levels, _)| levels.contains(&level));
    let decoys = slips.map(|&(slip, _, method)| Decoy::new(method, total(Some(slip)))).collect();
    let instruction = format!(
        "expenses.csv lists expense claims. Under policy.md, how much is employee {employee} reimbursed for \
         the claims dated in the month {year}-{month:02}? Answer in USD to two decimal places, like 12.34."
    );
    Some(Instance::question(instruction, files(&policy, year, &claims), ANSWER_TYPE, total(None), decoys))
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
