//! Puts an instance together: the tables, the template, the procedure and the worked solution.

use serde_json::json;

use super::filling::filling;
use super::ledger::Ledger;
use super::mailing::{FOLDER, LIMIT, Letters, Mailing};
use super::merge::Slip;
use super::records::{Customer, Office};
use super::rules::{Policy, RULES, Warning};
use super::sheets;
use super::template::Template;
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Terms};
use crate::desks::office::documents::{Deliverable, archive};
use crate::desks::table::hundredths;
use crate::task::{Decoy, Files, Instance, Solution, ToolCall};

const INSTRUCTION: &str = "\
Follow ${handbook} to write payment reminders from the Word template ${template}. Save each as \
${folder}/ID.docx, where ID is the customer's `${id}`. Leave no other .docx file in that folder. A \
letter must read as the template does, header and footer included, with every placeholder filled and nothing \
added. Keep the bold: text or a placeholder that is bold in the template is bold in the letter, and nothing \
else is. Empty paragraphs and extra spaces do not matter. python-docx is installed.";

const HANDBOOK: Handbook = Handbook {
    names: &["reminders.txt", "credit_control.txt", "procedure.txt"],
    opening: "\
The letters are dated ${today}. ${customers} lists the customers. A customer's items are its invoices in \
${invoices}, less any that a rule drops. An item's age is the letters' date less its `${due}`, in days, and may \
be negative. Its balance is its `${amount}` unless a rule says otherwise. A customer's debt is the sum of its \
items' balances. A customer with no items gets no letter.

In the template, ${tag.account} is the customer's `${id}`, ${tag.firm} its `${firm}`, ${tag.town} its \
`${town}`, and ${tag.date} the letters' date. The table row that holds ${tag.number} is replaced by one for each \
item: ${tag.number} is its `${number}`, ${tag.due} its `${due}` and ${tag.balance} its balance. Unless a rule \
says otherwise, items keep the order of their file, ${tag.total} is the debt, and amounts are written like \
1234.50.${on_clauses}",
    site_kind: "branch",
    sites: &["Bristol", "Cardiff", "Dundee", "Ipswich", "Preston"],
};
const ON_CLAUSES: &str = " A clause is the text between a pair of marks, such as ${start.warning} and \
    ${end.warning}. It is either kept or removed, and its marks are always removed.";
const CLAUSE_FUNCTION: &str = r#"
def clause(body, start, end, is_kept):
    replace(body, re.escape(start) + ("|" if is_kept else ".*") + re.escape(end), "")
"#;

const SLIPS: [(Slip, &str); 6] = [
    (Slip::BodyOnly, "left the header and the footer unfilled"),
    (Slip::WholeRunsOnly, "missed the placeholders that are split across runs"),
    (Slip::LostBold, "set whole paragraphs' text, and so lost their bold"),
    (Slip::FirstRunsFormat, "moved each filled paragraph's text into its first run"),
    (Slip::KeptModelRow, "left the template's own row in the table"),
    (Slip::KeptMarks, "left the marks around a clause that it kept"),
];

/// Code that several variants of a rule share.
const SHARED_CODE: [(&str, &str); 3] = [
    ("add_terms", r#"last_day = TODAY + timedelta(days=int(customer["${terms}"]))"#),
    (
        "find_manager",
        r#"staff = {row["${code}"]: row for row in table("${staff}", ${staff.sep})}
signer = staff[customer["${manager}"]]"#,
    ),
    ("sign", r#"values["${tag.signer}"] = signer["${name}"]"#),
];

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let wrong = Vec::from_iter(rulebook.wrong_policies().into_iter().map(|(_, policy)| policy));
    let stream = &mut draw.stream;
    let ledger = Ledger::draw(stream, draw.knobs.rows, &policy, &wrong)?;

    let (mut terms, mut files) = (terms_of(&ledger.office, &policy), Files::new());
    let template = Template::draw(stream, draw.level, &ledger.office, &policy, &mut terms);
    let name = terms.draw(stream, "template", &["template.docx", "reminder.docx", "form_letter.docx"]);
    files.insert(name.into(), template.docx());
    sheets::write(&ledger, &policy, stream, &mut terms, &mut files);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);

    let is_possible = |(slip, _): &&(Slip, &str)| match slip {
        Slip::WholeRunsOnly => template.has_split_placeholder(),
        Slip::KeptMarks => policy.warning != Warning::Always,
        _ => true,
    };
    let decoy = |&(slip, method): &(Slip, &str)| {
        Decoy::playing(method, Mailing::solution(&letters(&ledger, &template, &policy, Some(slip))))
    };
    let decoys = SLIPS.iter().filter(is_possible).map(decoy).collect();
    let instruction = format!("{} {} {LIMIT}", terms.fill(INSTRUCTION), archive::LIMITS);
    let mailing = Mailing { ids: ledger.customers.iter().map(|customer| customer.id.clone()).collect() };
    let (expected, worked) = (letters(&ledger, &template, &policy, None), worked(&terms));
    let solve = move |policy: &Policy| Mailing::solution(&letters(&ledger, &template, policy, None));
    let instance = mailing.into_instance(instruction, files, expected, decoys);
    Some(instance.with_rules(rulebook, solve).worked_by(worked))
}

fn letters(ledger: &Ledger, template: &Template, policy: &Policy, slip: Option<Slip>) -> Letters {
    let letter = |customer: &Customer| {
        let filling = filling(customer, &ledger.office, policy)?;
        Some((customer.id.clone(), template.filled(customer, &filling, slip)))
    };
    ledger.customers.iter().filter_map(letter).collect()
}

fn worked(terms: &Terms) -> Solution {
    let python = |script: &str| format!("python - <<'EOF'\n{}EOF", terms.fill(script));
    let look = format!("tail -v -n +1 *.txt; head -v -n 4 *.?sv; {}", python(include_str!("look.py.in")));
    let commands = [look, python(include_str!("letters.py.in"))];
    Solution::calls(commands.map(|command| ToolCall::new("bash", json!({"command": command}))).into())
}

fn terms_of(office: &Office, policy: &Policy) -> Terms {
    let mut terms = Terms::default();
    terms.set("folder", FOLDER);
    terms.set("today", office.today);
    terms.set("min_debt", hundredths(office.min_debt));
    terms.set("large_debt", hundredths(office.large_debt));
    terms.set("small_balance", hundredths(office.small_balance));
    terms.set("grace_days", office.grace_days);
    terms.set("late_days", office.late_days);
    terms.set("warning_days", office.warning_days);
    terms.set("max_reminders", office.max_reminders);
    terms.set("max_rows", office.max_rows);
    terms.set("loyal_year", office.loyal_year);
    terms.set("fee_percent", office.fee_percent);
    terms.set("flat_fee", hundredths(office.flat_fee));
    for (name, passage) in [("on_clauses", ON_CLAUSES), ("clause_function", CLAUSE_FUNCTION)] {
        terms.set_passage(name, if policy.warning == Warning::Always { "" } else { passage });
    }
    for (name, code) in SHARED_CODE {
        terms.set_passage(name, code);
    }
    terms
}
