//! Matches suppliers' PDF invoices to orders and deliveries, and lists what may be paid.

mod cases;
mod departures;
mod inbox;
mod layouts;
mod payables;
mod payment;
mod print;
mod rules;
mod sheets;

use serde_json::json;

use self::layouts::{LINES_A_PAGE, Layout};
use self::payables::Payables;
use self::rules::{Policy, RULES};
use crate::desks::drawn::{Handbook, Rulebook, Terms};
use crate::desks::table::{csv_text, hundredths};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Domain, Files, Instance, Solution, ToolCall};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "doc-invoices",
    domain: Domain::Finance,
    summary: "Match PDF invoices to orders and deliveries, and list what may be paid",
    // `rows` counts documents.
    levels: &[
        LevelSpec { version: 1, budget_calls: 16, rules: 3, hops: 0, distractors: 0, rows: 4 },
        LevelSpec { version: 1, budget_calls: 16, rules: 4, hops: 0, distractors: 0, rows: 5 },
        LevelSpec { version: 1, budget_calls: 18, rules: 5, hops: 0, distractors: 0, rows: 6 },
        LevelSpec { version: 1, budget_calls: 20, rules: 5, hops: 1, distractors: 0, rows: 7 },
        LevelSpec { version: 1, budget_calls: 22, rules: 6, hops: 1, distractors: 1, rows: 8 },
        LevelSpec { version: 1, budget_calls: 24, rules: 7, hops: 2, distractors: 1, rows: 9 },
        LevelSpec { version: 1, budget_calls: 26, rules: 8, hops: 2, distractors: 2, rows: 11 },
        LevelSpec { version: 1, budget_calls: 28, rules: 9, hops: 3, distractors: 3, rows: 12 },
        LevelSpec { version: 1, budget_calls: 30, rules: 10, hops: 3, distractors: 4, rows: 13 },
        LevelSpec { version: 1, budget_calls: 32, rules: 12, hops: 4, distractors: 5, rows: 14 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

const INSTRUCTION: &str = "The folder ${inbox} holds our suppliers' documents as PDF files (Python has pypdf \
    and pdfplumber). Follow ${handbook} to prepare the payment run of ${run}. Write payments.csv with \
    exactly the columns invoice,amount,due and one row for each invoice that is to be paid: its number as \
    printed, the amount to pay in dollars (as 1234.50), and its due date (as YYYY-MM-DD).";

const HANDBOOK: Handbook = Handbook {
    names: &["payables_procedure.txt", "invoice_matching.txt", "payment_rules.txt"],
    opening: "\
Accounts payable: matching invoices for a payment run

Each invoice bills one order. ${orders} has a row for each item of an order, with its agreed unit price as \
`${price}`. ${deliveries} has a row for each arrival of an item, which may come in parts. An order's \
delivery date is the latest `${arrived}` of all its rows there. ${suppliers} lists the suppliers. All money \
is in dollars.

An invoice is paid unless a rule says that it is not. Its amount is its goods value (units times unit price, \
summed over its lines), plus its freight (also called shipping or carriage), plus its tax, less any \
deductions. Each figure is as printed, or 0 if none is, unless a rule changes it. Apply the rules in order, \
each to the figures that those before it left. A deduction changes neither goods value, freight nor tax. \
Where a percentage gives a sum to pay or deduct, round that sum to the nearest cent, a half cent up. Days \
are calendar days.",
    site_kind: "branch",
    sites: &["Albany", "Boise", "Dayton", "Fresno", "Omaha", "Tulsa"],
};

/// Keeps each document's text, so that the script need not extract it again.
const READ_DOCUMENTS: &str = r#"python - <<'EOF'
import glob, json, pypdf
texts = ["\n".join(page.extract_text() for page in pypdf.PdfReader(name).pages) for name in sorted(glob.glob("${inbox}/*"))]
json.dump(texts, open("texts.json", "w"))
print(*texts, sep="\n\n")
EOF"#;

fn draw(draw: &mut Draw) -> Option<Instance> {
    let documents = draw.knobs.rows;
    let rulebook = Rulebook::draw_such_that(draw, RULES, |policy| {
        (policy.price.is_some() || policy.quantity.is_some()) && inbox::has_room(policy, documents)
    })?;
    let policy = rulebook.policy();
    let layouts = layouts::draw(&mut draw.steady_stream("layouts"), draw.level);
    let payables = inbox::draw(&mut draw.stream, &policy, &layouts, draw.level, documents);
    if payment::run(&payables, &policy).iter().any(|payment| payment.amount <= 0) {
        return None;
    }

    let (mut terms, mut files) = (terms_of(&payables, &layouts), Files::new());
    sheets::write(&payables, &policy, &mut draw.stream, &mut terms, &mut files);
    print::write(&payables, &mut draw.stream, &mut terms, &mut files);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);

    let values = vec![Field::number("amount", Tolerance::Absolute(0.003)), Field::text("due")];
    let output = OutputFile::table("payments.csv", vec![Field::text("invoice")], values);
    let mut decoys = Vec::new();
    if payables.invoices.iter().any(|invoice| invoice.lines.len() > LINES_A_PAGE) {
        let first_pages = answer(&payables, &Policy { reads_one_page: true, ..policy });
        decoys.push(Decoy::new("missed the lines on a second page", first_pages));
    }
    let solve = move |policy: &Policy| answer(&payables, policy);
    let instance = Instance::job(terms.fill(INSTRUCTION), files, output, solve(&policy), decoys);
    Some(instance.with_rules(rulebook, solve).worked_by(worked(&terms)))
}

fn answer(payables: &Payables, policy: &Policy) -> String {
    let payments = payment::run(payables, policy).into_iter();
    let rows =
        payments.map(|payment| format!("{},{},{}", payment.invoice, hundredths(payment.amount), payment.due));
    csv_text("invoice,amount,due", rows)
}

fn terms_of(payables: &Payables, layouts: &[&Layout]) -> Terms {
    let (mut terms, limits) = (Terms::default(), &payables.limits);
    terms.set("run", payables.run);
    terms.set("copy_age", limits.copy_age);
    terms.set("notice_days", limits.notice_days);
    terms.set("petty", limits.petty / 100);
    terms.set("tolerance", limits.tolerance_percent);
    terms.set("markup", hundredths(limits.markup));
    terms.set("shortfall", limits.shortfall);
    terms.set("freight_cap", limits.freight_cap / 100);
    terms.set("free_from", limits.free_from / 100);
    terms.set("freight_percent", limits.freight_percent);
    terms.set("late_percent", limits.late_percent);
    terms.set("late_fee", limits.late_fee / 100);
    terms.set("grace", limits.grace_days);
    terms.set_passage("layouts", Vec::from_iter(layouts.iter().map(|layout| layout.in_python())).join("\n"));
    terms
}

fn worked(terms: &Terms) -> Solution {
    let solve = format!("python - <<'EOF'\n{}EOF", include_str!("payments.py.in"));
    let commands = ["tail -v -n +1 *.txt; head -v -n 3 *.?sv", READ_DOCUMENTS, &solve];
    Solution::calls(
        commands.map(|command| ToolCall::new("bash", json!({"command": terms.fill(command)}))).into(),
    )
}
