//! Payments, balances and total interest on fixed-rate loans, to the cent.

use std::iter;

use crate::desks::table::{csv_text, hundredths};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{AnswerType, Tolerance, Unit};
use crate::task::{Decoy, Domain, Files, Instance, Stream};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "loan-desk",
    domain: Domain::Finance,
    summary: "Work out a loan's payment, balance or total interest to the cent",
    levels: &[LevelSpec::plain(1, 8), LevelSpec::plain(1, 10), LevelSpec::plain(1, 12)],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

const WITHIN_A_CENT: AnswerType =
    AnswerType::Number { tolerance: Tolerance::Absolute(0.01), unit: Unit::Usd };
/// Monthly rounding moves a result by only a few cents, so any slack would let a closed form pass.
const EXACT_CENT: AnswerType = AnswerType::Number { tolerance: Tolerance::Absolute(0.005), unit: Unit::Usd };
/// Turns an APR in basis points into a monthly rate.
const MONTHLY_RATE_DIVISOR: i64 = 12 * 10_000;
/// How near, in cents, the unrounded payment may come to half a cent. Far above any float's error.
const TIE_MARGIN: f64 = 0.001;
const LOANS_IN_BOOK: usize = 64;
const ACTIVE: &str = "active";
const ANSWER_FORMAT: &str = "Answer in USD to two decimal places, like 12.34.";

const RULES: &str = "\
loans.csv has several rows for each loan. Only the row whose status is active gives the loan's terms.
The monthly rate is r = apr_percent / 1200, and the term is n = 12 * term_years months.
The regular payment is principal_usd * r / (1 - (1 + r)^(-n)), rounded to the nearest cent.
The balance starts at principal_usd. Each month, first add the interest, which is the balance times r, \
rounded to the nearest cent. Then subtract that month's payment.
";
const EXTRA_RULES: &str = "\
An extra amount is added to every payment, starting with the first. The regular payment stays the same, so \
the loan ends early. The last payment is only what clears the balance, that month's interest included.
";

/// Money is in cents throughout.
#[derive(Clone, Copy)]
struct Loan {
    principal: i64,
    apr_basis_points: i64,
    years: u32,
}

#[derive(Clone, Copy)]
struct Month {
    interest: i64,
    /// After the payment.
    balance: i64,
    /// The interest fell on half a cent, where floats and rounding conventions disagree.
    is_tie: bool,
}

impl Loan {
    fn monthly_rate(self) -> f64 {
        self.apr_basis_points as f64 / MONTHLY_RATE_DIVISOR as f64
    }

    fn months(self) -> u32 {
        12 * self.years
    }

    fn annuity(self, rate: f64, periods: u32) -> f64 {
        self.principal as f64 * rate / (1.0 - libm::pow(1.0 + rate, -f64::from(periods)))
    }

    fn unrounded_payment(self) -> f64 {
        self.annuity(self.monthly_rate(), self.months())
    }

    fn payment(self) -> i64 {
        nearest_cent(self.unrounded_payment())
    }

    /// Each month until the loan is paid off.
    fn schedule(self, extra: i64) -> impl Iterator<Item = Month> {
        let payment = self.payment() + extra;
        let month_from = move |balance: i64| {
            let accrued = balance * self.apr_basis_points;
            let interest = (accrued + MONTHLY_RATE_DIVISOR / 2) / MONTHLY_RATE_DIVISOR;
            let is_tie = accrued % MONTHLY_RATE_DIVISOR == MONTHLY_RATE_DIVISOR / 2;
            (balance > 0).then_some(Month {
                interest,
                balance: (balance + interest - payment).max(0),
                is_tie,
            })
        };
        iter::successors(month_from(self.principal), move |month| month_from(month.balance))
    }

    /// Whether the payment, or the interest in one of the first `months`, could be rounded either way.
    fn has_tie(self, extra: i64, months: usize) -> bool {
        (self.unrounded_payment().fract() - 0.5).abs() < TIE_MARGIN
            || self.schedule(extra).take(months).any(|month| month.is_tie)
    }

    fn balance_after(self, payments: usize) -> i64 {
        self.schedule(0).take(payments).last().map_or(self.principal, |month| month.balance)
    }

    fn total_interest(self, extra: i64) -> i64 {
        self.schedule(extra).map(|month| month.interest).sum()
    }

    /// The balance after 0, 1, 2… payments when interest is never rounded, as a closed form has it.
    fn unrounded_balances(self, payment: f64) -> impl Iterator<Item = f64> {
        let growth = 1.0 + self.monthly_rate();
        iter::successors(Some(self.principal as f64), move |balance| Some(balance * growth - payment))
    }
}

struct Row {
    loan_id: usize,
    loan: Loan,
    status: &'static str,
}

/// A table of loans, and the one that the question is about.
struct Book {
    rows: Vec<Row>,
    loan_id: usize,
}

impl Book {
    fn draw(stream: &mut Stream) -> Self {
        let first_id = stream.range(1000..=9000);
        let mut rows = Vec::new();
        for loan_id in first_id..first_id + LOANS_IN_BOOK {
            let hundreds_of_usd = stream.range(100..=3800);
            for version in 0..stream.range(4..=5) {
                let loan = Loan {
                    principal: 10_000 * (hundreds_of_usd + stream.range(-20..=20)),
                    apr_basis_points: stream.range(325..=900),
                    years: stream.pick(&[3, 5, 7, 10, 12, 15, 20, 25, 30]),
                };
                let status =
                    if version == 0 { ACTIVE } else { stream.pick(&["draft", "declined", "replaced"]) };
                rows.push(Row { loan_id, loan, status });
            }
        }
        stream.shuffle(&mut rows);
        Self { rows, loan_id: first_id + stream.range(0..=LOANS_IN_BOOK - 1) }
    }

    fn own_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.loan_id == self.loan_id)
    }

    fn active_loan(&self) -> Option<Loan> {
        self.own_rows().find(|row| row.status == ACTIVE).map(|row| row.loan)
    }

    /// A question that `solve` answers from the active row. `slips` are wrong results from the same row.
    fn question(
        &self,
        question: &str,
        rules: String,
        solve: impl Fn(Loan) -> i64,
        slips: &[(&'static str, i64)],
    ) -> Option<Instance> {
        let wrong_rows = [
            ("took the loan's first row, whatever its status", solve(self.own_rows().next()?.loan)),
            ("took the loan's last row, whatever its status", solve(self.own_rows().last()?.loan)),
        ];
        let decoys =
            wrong_rows.iter().chain(slips).map(|&(method, cents)| Decoy::new(method, hundredths(cents)));
        let rows = self.rows.iter().map(|Row { loan_id, loan, status }| {
            let apr = hundredths(loan.apr_basis_points);
            format!("LN{loan_id},{},{apr},{},{status}", loan.principal / 100, loan.years)
        });
        let table = csv_text("loan_id,principal_usd,apr_percent,term_years,status", rows);
        let files = Files::from([("loans.csv".into(), table), ("rules.txt".into(), rules)]);
        let instruction = format!(
            "loans.csv lists loans, and rules.txt says how they are repaid. {question} The result must be \
             exact to the cent. {ANSWER_FORMAT}"
        );
        let answer = hundredths(solve(self.active_loan()?));
        Some(Instance::question(instruction, files, EXACT_CENT, answer, decoys.collect()))
    }
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    match draw.level {
        1 => Some(payment_question(&mut draw.stream)),
        2 => balance_question(&mut draw.stream),
        _ => interest_question(&mut draw.stream),
    }
}

fn payment_question(stream: &mut Stream) -> Instance {
    let loan = Loan {
        principal: 5000 * stream.range(100..=1800),
        apr_basis_points: stream.range(420..=1190),
        years: stream.range(2..=6),
    };
    let quote = format!(
        "Principal: {} USD\nAPR: {}%\nTerm: {} years\n\
         Equal payments at the end of each month repay the loan over the term. Each month's interest is the \
         outstanding balance times APR / 12. There are no fees.\n",
        loan.principal / 100,
        hundredths(loan.apr_basis_points),
        loan.years,
    );
    let (apr, months) = (12.0 * loan.monthly_rate(), loan.months());
    let with_simple_interest = loan.principal as f64 * (1.0 + apr * f64::from(loan.years));
    let compounded_rate = libm::pow(1.0 + apr, 1.0 / 12.0) - 1.0;
    let decoys = [
        ("charged simple interest on the whole principal", with_simple_interest / f64::from(months)),
        ("divided a yearly payment by 12", loan.annuity(apr, loan.years) / 12.0),
        ("took the APR as an effective yearly rate", loan.annuity(compounded_rate, months)),
        ("paid at the start of each month", loan.unrounded_payment() / (1.0 + loan.monthly_rate())),
    ]
    .map(|(method, cents)| Decoy::new(method, hundredths(nearest_cent(cents))));
    let instruction = format!("quote.txt describes a loan. What is the monthly payment? {ANSWER_FORMAT}");
    let files = Files::from([("quote.txt".into(), quote)]);
    Instance::question(instruction, files, WITHIN_A_CENT, hundredths(loan.payment()), decoys.into())
}

fn balance_question(stream: &mut Stream) -> Option<Instance> {
    let book = Book::draw(stream);
    let loan = book.active_loan()?;
    // Rounding takes a couple of years to add up to cents.
    let payments = stream.range(24..=(loan.months() as usize - 6).min(120));
    if loan.has_tie(0, payments) {
        return None;
    }
    let closed_form = |payment| loan.unrounded_balances(payment).nth(payments).map(nearest_cent);
    let slips = [
        ("never rounded the interest", closed_form(loan.payment() as f64)?),
        ("rounded neither the payment nor the interest", closed_form(loan.unrounded_payment())?),
        ("stopped one payment early", loan.balance_after(payments - 1)),
    ];
    let question =
        format!("What is the balance of loan LN{} just after payment number {payments}?", book.loan_id);
    book.question(&question, RULES.into(), |loan| loan.balance_after(payments), &slips)
}

fn interest_question(stream: &mut Stream) -> Option<Instance> {
    let book = Book::draw(stream);
    let loan = book.active_loan()?;
    let extra = 500 * stream.range(10..=80);
    let months = loan.schedule(extra).count();
    if loan.has_tie(extra, months) {
        return None;
    }
    let unrounded_interest = |payment: f64| {
        let balances = loan.unrounded_balances(payment + extra as f64).take_while(|&balance| balance > 0.0);
        nearest_cent(balances.sum::<f64>() * loan.monthly_rate())
    };
    let slips = [
        ("ignored the extra amount", loan.total_interest(0)),
        ("made the last payment in full", months as i64 * (loan.payment() + extra) - loan.principal),
        ("never rounded the interest", unrounded_interest(loan.payment() as f64)),
        ("rounded neither the payment nor the interest", unrounded_interest(loan.unrounded_payment())),
    ];
    let question = format!(
        "The borrower of loan LN{} pays an extra {} USD each month. How much interest is charged in total \
         until the loan is paid off?",
        book.loan_id,
        extra / 100,
    );
    book.question(&question, format!("{RULES}{EXTRA_RULES}"), |loan| loan.total_interest(extra), &slips)
}

fn nearest_cent(cents: f64) -> i64 {
    cents.round() as i64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::desks::Catalog;

    /// 1,000 USD over a year at 1% a month.
    const LOAN: Loan = Loan { principal: 100_000, apr_basis_points: 1200, years: 1 };

    #[test]
    fn the_payment_is_the_annuity() {
        assert_eq!(LOAN.payment(), 8885);
        assert_eq!(Loan { principal: 20_000_000, apr_basis_points: 600, years: 30 }.payment(), 119_910);
    }

    #[test]
    fn each_month_adds_rounded_interest_before_the_payment() {
        // The interest is 10.00, then 9.2115, then 8.4151.
        assert_eq!([1, 2, 3].map(|payments| LOAN.balance_after(payments)), [92_115, 84_151, 76_108]);
    }

    #[test]
    fn the_last_payment_only_clears_the_balance() {
        let months = Vec::from_iter(LOAN.schedule(40_000).map(|month| (month.interest, month.balance)));
        assert_eq!(months, [(1000, 52_115), (521, 3751), (38, 0)]);
        assert_eq!(LOAN.total_interest(40_000), 1559);
    }

    #[test]
    fn half_a_cent_of_interest_is_a_tie() {
        // An extra 0.65 leaves 920.50, on which the second month charges 9.205.
        assert!(LOAN.has_tie(65, 2));
        assert!(!LOAN.has_tie(65, 1) && !LOAN.has_tie(64, 2));
    }

    #[test]
    fn the_one_active_row_lies_between_others_in_a_table_that_outgrows_three_reads() {
        let catalog = Catalog::built_in();
        for task_id in ["loan-desk-L2", "loan-desk-L3"] {
            for seed in 0..24 {
                let instance = catalog.get(task_id).unwrap().generate(seed).unwrap();
                let loan_id = instance.instruction.split(' ').find(|word| word.starts_with("LN")).unwrap();
                let table = &instance.files["loans.csv"];
                let own_rows = table.lines().filter(|row| row.starts_with(loan_id));
                let is_active = Vec::from_iter(own_rows.map(|row| row.ends_with(ACTIVE)));
                assert!(matches!(is_active[..], [false, .., false]), "{task_id} {seed}");
                assert_eq!(is_active.iter().filter(|&&active| active).count(), 1);
                assert!(table.len() > 7500);
            }
        }
    }
}
