//! Levels 1 to 3: one fixed-rate loan's payment, balance or total interest.

use super::loan::{Loan, Slip, TIE_MARGIN, annuity, nearest_cent};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::table::{csv_text, hundredths};
use crate::graders::{AnswerType, Tolerance, Unit};
use crate::task::{Decoy, Files, Instance, Stream};

const WITHIN_A_CENT: AnswerType =
    AnswerType::Number { tolerance: Tolerance::Absolute(0.01), unit: Unit::Usd };
/// Monthly rounding moves a result by only a few cents, so any slack would let a closed form pass.
const EXACT_CENT: AnswerType = AnswerType::Number { tolerance: Tolerance::Absolute(0.005), unit: Unit::Usd };
const ACTIVE: &str = "active";
const ANSWER_FORMAT: &str = "Answer in USD to two decimal places, like 12.34.";

/// The slips that levels 2 and 3 have in common.
const SLIPS: [(&str, Slip); 4] = [
    ("rounded the payment down or to the nearest cent", Slip::NearestPayment),
    ("rounded the interest down", Slip::CutInterest),
    ("rounded the interest up", Slip::RaisedInterest),
    ("subtracted the payment before charging interest", Slip::PaymentFirst),
];

const RULES: &str = "\
loans.csv has several rows for each loan. Only the row whose status is active gives the loan's terms.
The monthly rate is r = apr_percent / 1200, and the term is n = 12 * term_years months.
The regular payment is principal_usd * r / (1 - (1 + r)^(-n)), rounded up to the next cent.
The balance starts at principal_usd. Each month, first add the interest, which is the balance times r, \
rounded to the nearest cent. Then subtract that month's payment.
";
const EXTRA_RULES: &str = "\
An extra amount is added to every payment, starting with the first. The regular payment stays the same, so \
the loan ends early. The last payment is only what clears the balance, that month's interest included.
";

const BALANCE_CODE: &str = r#"for _ in range(${payments}):
    balance += round(balance * rate) - payment
print(f"{balance / 100:.2f}")"#;
const INTEREST_CODE: &str = r#"total = 0
while balance > 0:
    interest = round(balance * rate)
    total += interest
    balance += interest - payment - 100 * ${extra}
print(f"{total / 100:.2f}")"#;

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
    fn draw(stream: &mut Stream, loans: usize) -> Option<Self> {
        let first_id = stream.range(1000..=9000);
        let mut rows = Vec::new();
        for loan_id in first_id..first_id + loans {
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
        let mut book = Self { rows, loan_id: first_id };
        for loan_id in stream.sample(&Vec::from_iter(first_id..first_id + loans), loans) {
            book.loan_id = loan_id;
            let ends = [book.own_rows().next()?, book.own_rows().last()?];
            if ends.iter().all(|row| row.status != ACTIVE) && book.active_loan()?.needs_rounding_up() {
                return Some(book);
            }
        }
        None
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
        mut terms: Terms,
        solve: impl Fn(Loan, Option<Slip>) -> i64,
        slips: &[(&'static str, i64)],
    ) -> Option<Instance> {
        let loan = self.active_loan()?;
        let mut wrong = vec![
            ("took the loan's first row, whatever its status", solve(self.own_rows().next()?.loan, None)),
            ("took the loan's last row, whatever its status", solve(self.own_rows().last()?.loan, None)),
        ];
        wrong.extend(SLIPS.map(|(method, slip)| (method, solve(loan, Some(slip)))));
        let decoys = wrong.iter().chain(slips).map(|&(method, cents)| Decoy::new(method, hundredths(cents)));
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
        let answer = hundredths(solve(loan, None));
        terms.set("loan", format!("LN{}", self.loan_id));
        let instance = Instance::question(instruction, files, EXACT_CENT, answer, decoys.collect());
        Some(instance.worked_by_script(include_str!("one_loan.py.in"), &terms))
    }
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    match draw.level {
        1 => payment_question(&mut draw.stream),
        2 => balance_question(&mut draw.stream, draw.knobs.rows),
        _ => interest_question(&mut draw.stream, draw.knobs.rows),
    }
}

fn payment_question(stream: &mut Stream) -> Option<Instance> {
    let loan = Loan {
        principal: 5000 * stream.range(100..=1800),
        apr_basis_points: stream.range(420..=1190),
        years: stream.range(2..=6),
    };
    if (loan.unrounded_payment().fract() - 0.5).abs() < TIE_MARGIN {
        return None;
    }
    let quote = format!(
        "Principal: {} USD\nAPR: {}%\nTerm: {} years\n\
         Equal payments at the end of each month repay the loan over the term. Each month's interest is the \
         outstanding balance times APR / 12.\n",
        loan.principal / 100,
        hundredths(loan.apr_basis_points),
        loan.years,
    );
    let (apr, months) = (12.0 * loan.monthly_rate(), loan.months());
    let with_simple_interest = loan.principal as f64 * (1.0 + apr * f64::from(loan.years));
    let compounded_rate = libm::pow(1.0 + apr, 1.0 / 12.0) - 1.0;
    let decoys = [
        ("charged simple interest on the whole principal", with_simple_interest / f64::from(months)),
        ("divided a yearly payment by 12", annuity(loan.principal, apr, loan.years) / 12.0),
        ("took the APR as an effective yearly rate", annuity(loan.principal, compounded_rate, months)),
        ("took the term as a number of months", annuity(loan.principal, loan.monthly_rate(), loan.years)),
        ("charged the whole APR each month", annuity(loan.principal, apr, months)),
        ("paid at the start of each month", loan.unrounded_payment() / (1.0 + loan.monthly_rate())),
    ]
    .map(|(method, cents)| Decoy::new(method, hundredths(nearest_cent(cents))));
    let instruction = format!("quote.txt describes a loan. What is the monthly payment? {ANSWER_FORMAT}");
    let files = Files::from([("quote.txt".into(), quote)]);
    let mut terms = Terms::default();
    terms.set("principal", loan.principal / 100);
    terms.set("apr", hundredths(loan.apr_basis_points));
    terms.set("years", loan.years);
    let answer = hundredths(nearest_cent(loan.unrounded_payment()));
    let instance = Instance::question(instruction, files, WITHIN_A_CENT, answer, decoys.into());
    Some(instance.worked_by_script(include_str!("quote.py.in"), &terms))
}

fn balance_question(stream: &mut Stream, loans: usize) -> Option<Instance> {
    let book = Book::draw(stream, loans)?;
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
        ("stopped one payment early", loan.balance_after(payments - 1, None)),
        ("stopped one payment late", loan.balance_after(payments + 1, None)),
    ];
    let question =
        format!("What is the balance of loan LN{} just after payment number {payments}?", book.loan_id);
    let mut terms = Terms::default();
    terms.set("payments", payments);
    terms.set_passage("question", BALANCE_CODE);
    book.question(&question, RULES.into(), terms, |loan, slip| loan.balance_after(payments, slip), &slips)
}

fn interest_question(stream: &mut Stream, loans: usize) -> Option<Instance> {
    let book = Book::draw(stream, loans)?;
    let loan = book.active_loan()?;
    let extra = 500 * stream.range(10..=80);
    let months = loan.schedule(extra, None).count();
    if loan.has_tie(extra, months) {
        return None;
    }
    let unrounded_interest = |payment: f64| {
        let balances = loan.unrounded_balances(payment + extra as f64).take_while(|&balance| balance > 0.0);
        nearest_cent(balances.sum::<f64>() * loan.monthly_rate())
    };
    let all_but_last = loan.schedule(extra, None).take(months - 1);
    let slips = [
        ("ignored the extra amount", loan.total_interest(0, None)),
        (
            "began the extra amount with the second payment",
            loan.total_interest(extra, Some(Slip::ExtraFromSecond)),
        ),
        ("lowered the regular payment to keep the term", loan.total_interest(extra, Some(Slip::Recast))),
        ("left out the last month's interest", all_but_last.map(|month| month.interest).sum()),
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
    let mut terms = Terms::default();
    terms.set("extra", extra / 100);
    terms.set_passage("question", INTEREST_CODE);
    let solve = |loan: Loan, slip| loan.total_interest(extra, slip);
    book.question(&question, format!("{RULES}{EXTRA_RULES}"), terms, solve, &slips)
}
