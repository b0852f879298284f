//! Draws the letter's template.

use std::collections::BTreeMap;

use super::letter::{Line, Look, Page, Run, runs_of};
use super::records::Office;
use super::rules::{Offer, Policy, Warning};
use super::writing;
use crate::desks::drawn::Terms;
use crate::task::Stream;

const BRACKETS: [(&str, &str); 6] =
    [("{{", "}}"), ("«", "»"), ("[[", "]]"), ("<<", ">>"), ("${", "}"), ("[", "]")];
/// What precedes a clause's name where it starts, and where it ends.
const CLAUSE_MARKS: [(&str, &str); 3] = [("#", "/"), ("if ", "end "), ("begin:", "end:")];
const FIRST_SPLIT_LEVEL: u8 = 2;
const SPLIT_CHANCE: f64 = 0.5;

/// Each placeholder's key in a draft and in the terms, and its possible names in the template.
const FIELDS: [(Field, &str, &[&str]); 12] = [
    (Field::Account, "account", &["account", "ref", "acct"]),
    (Field::Firm, "firm", &["company", "client", "addressee"]),
    (Field::Town, "town", &["town", "city", "place"]),
    (Field::Date, "date", &["date", "today", "sent"]),
    (Field::Salutation, "salutation", &["salutation", "greeting", "contact"]),
    (Field::Number, "number", &["invoice", "item", "no"]),
    (Field::Due, "due", &["due", "due_on", "item_date"]),
    (Field::Balance, "balance", &["balance", "open", "owed"]),
    (Field::Fee, "fee", &["fee", "charge", "costs"]),
    (Field::Total, "total", &["total", "sum", "payable"]),
    (Field::Deadline, "deadline", &["deadline", "pay_by", "last_day"]),
    (Field::Signer, "signer", &["signer", "sender", "author"]),
];
const CLAUSES: [(Clause, &str, &[&str]); 2] = [
    (Clause::Warning, "warning", &["warning", "final", "stop"]),
    (Clause::Offer, "offer", &["offer", "plan", "help"]),
];

const SUBJECTS: [&str; 3] =
    ["*Payment reminder, account {account}*", "*Open invoices* as of {date}", "Subject: *Account {account}*"];
const OPENINGS: [&str; 3] = [
    "Our records show that these invoices to {firm} are still open.",
    "We have reviewed the account of *{firm}* and find these invoices outstanding.",
    "As of {date}, the invoices below have *not yet* been settled.",
];
const OFFERS: [&str; 3] = [
    "You may pay in *three instalments* if you prefer.",
    "We can offer {firm} a payment plan.",
    "Call us if you would like to spread the {total} over two months.",
];
const WARNINGS: [&[&str]; 3] = [
    &["*Final notice.* Unless you pay, we will suspend deliveries to {firm}."],
    &["Account {account} is now *on hold*.", "We will take new orders once it is settled."],
    &["If {total} does not reach us, we will pass the debt to a *collection agency*."],
];
const FOOTERS: [&str; 2] = ["{firm}, letter of {date}", "Please quote *{account}* in any reply."];

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Account,
    Firm,
    Town,
    Date,
    Salutation,
    Number,
    Due,
    Balance,
    Fee,
    Total,
    Deadline,
    Signer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Clause {
    Warning,
    Offer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Prose,
    Field(Field),
    Start(Clause),
    End,
}

pub struct Piece {
    pub role: Role,
    /// As the template spells it, run by run.
    pub texts: Vec<String>,
}

pub struct Template(pub Page<Vec<Line<Piece>>>);

impl Template {
    /// Sets `${tag.KEY}` for each placeholder, and `${start.KEY}` and `${end.KEY}` for each clause.
    pub fn draw(stream: &mut Stream, level: u8, office: &Office, policy: &Policy, terms: &mut Terms) -> Self {
        let ((open, close), (start, end)) = (stream.pick(&BRACKETS), stream.pick(&CLAUSE_MARKS));
        let is_upper_case = stream.chance(0.3);
        let spelt = |mark: &str, name: &str| {
            let tag = format!("{open}{mark}{name}{close}");
            if is_upper_case { tag.to_uppercase() } else { tag }
        };
        let mut tags = BTreeMap::new();
        for (field, key, names) in FIELDS {
            let tag = spelt("", stream.pick(names));
            terms.set(format!("tag.{key}"), &tag);
            tags.insert(key.to_owned(), (tag, Role::Field(field)));
        }
        for (clause, key, names) in CLAUSES {
            let name = stream.pick(names);
            for (side, mark, role) in [("start", start, Role::Start(clause)), ("end", end, Role::End)] {
                let (key, tag) = (format!("{side}.{key}"), spelt(mark, name));
                terms.set(&key, &tag);
                tags.insert(key, (tag, role));
            }
        }
        let draft = draft(stream, office, policy);
        let mut piece = |(place, text): (usize, &str)| {
            let Some((tag, role)) = tags.get(text).filter(|_| place % 2 == 1) else {
                return Piece { role: Role::Prose, texts: vec![text.into()] };
            };
            let is_split = level >= FIRST_SPLIT_LEVEL && stream.chance(SPLIT_CHANCE);
            Piece { role: *role, texts: if is_split { split(stream, tag) } else { vec![tag.into()] } }
        };
        let mut cell = |marked: &str| {
            let mut runs = Vec::new();
            for Run { content, is_bold } in runs_of(marked) {
                let texts = content.split(['{', '}']).enumerate().filter(|(_, text)| !text.is_empty());
                runs.extend(texts.map(|text| Run { content: piece(text), is_bold }));
            }
            runs
        };
        let mut line = |(look, text): &(Look, String)| Line {
            look: *look,
            cells: text.split('|').map(&mut cell).collect(),
        };
        Self(draft.map(|lines| lines.iter().map(&mut line).collect()))
    }

    pub fn docx(&self) -> Vec<u8> {
        let runs = |Run { content, is_bold }: &Run<Piece>| {
            Vec::from_iter(content.texts.iter().map(|text| Run { content: text.clone(), is_bold: *is_bold }))
        };
        let line = |line: &Line<Piece>| Line {
            look: line.look,
            cells: line.cells.iter().map(|cell| cell.iter().flat_map(runs).collect()).collect(),
        };
        writing::docx(&self.0.map(|lines| lines.iter().map(line).collect()))
    }

    pub fn has_split_placeholder(&self) -> bool {
        let mut runs = self.0.body.iter().flat_map(|line| &line.cells).flatten();
        runs.any(|run| matches!(run.content.role, Role::Field(_)) && run.content.texts.len() > 1)
    }
}

/// The template's lines, with `*` around what is bold, `|` between cells and braces around keys.
fn draft(stream: &mut Stream, office: &Office, policy: &Policy) -> Page<Vec<(Look, String)>> {
    let text = |text: &str| (Look::Text, text.to_owned());
    let address = |text: &str| (Look::Address, text.to_owned());
    let row = |text: &str| (Look::Row, text.to_owned());
    let mut body = vec![address("{firm}"), address("{town}"), text("{date}"), text(stream.pick(&SUBJECTS))];
    body.extend([text("Dear {salutation},"), text(stream.pick(&OPENINGS))]);
    body.extend(stream.pick(&[
        [row("*Invoice*|*Due date*|*Amount*"), row("{number}|{due}|{balance}")],
        [row("*Due*|*Invoice*|*Balance*"), row("{due}|{number}|{balance}")],
    ]));
    body.extend(policy.fee.map(|_| row("Late fee||{fee}")));
    body.push(row("*Total*||*{total}*"));

    let when = if policy.deadline.is_some() { "by *{deadline}*" } else { "without delay" };
    let offer = format!("{{start.offer}}{}{{end.offer}}", stream.pick(&OFFERS));
    let offer = if policy.offer == Offer::Always { String::new() } else { offer + " " };
    body.push(text(&format!("Please pay *{{total}}* {when}. {offer}If you have just paid, we thank you.")));
    if policy.warning != Warning::Always {
        body.push(text("{start.warning}"));
        body.extend(stream.pick(&WARNINGS).iter().map(|line| text(line)));
        body.push(text("{end.warning}"));
    }
    body.push(text(stream.pick(&["Yours sincerely,", "Kind regards,"])));
    body.push(address(if policy.signer.is_some() { "{signer}" } else { &office.staff[0].name }));
    body.push(address(stream.pick(&["Credit Control", "Accounts Receivable"])));
    let sender = format!("{} Mill Road, {}. Our reference: {{account}}", stream.range(2..=90), office.town);
    Page {
        header: vec![(Look::Letterhead, format!("*{}*", office.firm)), (Look::SmallPrint, sender)],
        body,
        footer: vec![(Look::SmallPrint, stream.pick(&FOOTERS).into())],
    }
}

/// In two or three runs, as editing in Word leaves a word.
fn split(stream: &mut Stream, tag: &str) -> Vec<String> {
    let places = Vec::from_iter(tag.char_indices().skip(1).map(|(place, _)| place));
    let count = stream.range(1..=2);
    let mut cuts = [stream.sample(&places, count), vec![0, tag.len()]].concat();
    cuts.sort_unstable();
    cuts.windows(2).map(|cut| tag[cut[0]..cut[1]].to_owned()).collect()
}
