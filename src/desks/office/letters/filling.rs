//! What a policy puts in one customer's letter.

use std::iter::successors;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use super::records::{Customer, Invoice, Office};
use super::rules::{
    Amounts, Dates, Deadline, Disputes, Fee, Merging, Offer, Order, Overdue, Payments, Policy, Recipients,
    Salutation, Signer, Warning,
};

/// The values that the rules decide, as the letter shows them.
#[derive(PartialEq)]
pub struct Filling {
    pub date: String,
    pub salutation: String,
    pub rows: Vec<Row>,
    pub fee: String,
    pub total: String,
    pub deadline: String,
    pub signer: String,
    pub has_warning: bool,
    pub has_offer: bool,
}

#[derive(PartialEq)]
pub struct Row {
    pub number: String,
    pub due: String,
    pub balance: String,
}

#[derive(Clone, Copy)]
struct Item {
    number: u32,
    age: i32,
    balance: i64,
}

/// `None` for a customer who gets no letter.
pub fn filling(customer: &Customer, office: &Office, policy: &Policy) -> Option<Filling> {
    let mut items = items(customer, office, policy);
    if items.is_empty() || !is_recipient(customer, &items, office, policy) {
        return None;
    }
    let tie = |item: &Item| if policy.leaves_ties { 0 } else { item.number };
    match policy.order {
        None => {}
        Some(Order::Oldest) => items.sort_by_key(|item| (-item.age, tie(item))),
        Some(Order::Largest) => items.sort_by_key(|item| (-item.balance, tie(item))),
        Some(Order::Newest) => items.sort_by_key(|item| (item.age, tie(item))),
    }
    let fee = fee(&items, office, policy);
    Some(Filling {
        date: date_text(office.today, policy),
        salutation: salutation(customer, policy),
        rows: rows(&items, office, policy),
        fee: amount_text(fee, policy),
        total: amount_text(sum(&items) + if policy.omits_fee_from_total { 0 } else { fee }, policy),
        deadline: date_text(deadline(customer, office, policy), policy),
        signer: office.staff[signer(customer, &items, office, policy)].name.clone(),
        has_warning: has_warning(customer, &items, office, policy),
        has_offer: has_offer(customer, &items, office, policy),
    })
}

pub fn debt(customer: &Customer, office: &Office, policy: &Policy) -> i64 {
    sum(&items(customer, office, policy))
}

fn sum(items: &[Item]) -> i64 {
    items.iter().map(|item| item.balance).sum()
}

fn items(customer: &Customer, office: &Office, policy: &Policy) -> Vec<Item> {
    let item = |invoice: &Invoice| {
        let unpaid = invoice.amount - invoice.paid;
        let balance = match policy.payments {
            None => invoice.amount,
            Some(Payments::Deducted) if unpaid > 0 => unpaid,
            Some(Payments::OnlyInFull) if unpaid > 0 => invoice.amount,
            Some(Payments::AnyDrops) if invoice.paid == 0 => invoice.amount,
            Some(_) => return None,
        };
        let is_overdue = match policy.overdue {
            None => true,
            Some(Overdue::AfterDueDate) => invoice.age > 0,
            Some(Overdue::FromDueDate) => invoice.age >= 0,
            Some(Overdue::AfterGrace) => invoice.age > office.grace_days,
        };
        let is_held = match policy.disputes {
            None => false,
            Some(Disputes::Invoice) => invoice.is_disputed,
            Some(Disputes::Account) => customer.invoices.iter().any(|other| other.is_disputed),
            Some(Disputes::RecentInvoice) => invoice.is_disputed && invoice.age < office.late_days,
        };
        (is_overdue && !is_held).then_some(Item { number: invoice.number, age: invoice.age, balance })
    };
    customer.invoices.iter().filter_map(item).collect()
}

fn is_recipient(customer: &Customer, counted: &[Item], office: &Office, policy: &Policy) -> bool {
    let all = policy.chooses_before_dropping.then(|| items(customer, office, &Policy::default()));
    let items = all.as_deref().unwrap_or(counted);
    let margin = u8::from(policy.chooses_strictly);
    let owes_enough = sum(items) >= office.min_debt + i64::from(margin);
    let is_late = items.iter().any(|item| item.age >= office.late_days + i32::from(margin));
    match policy.recipients {
        None => true,
        Some(Recipients::Several) => items.len() >= 2 + usize::from(margin),
        Some(Recipients::Owing) => owes_enough,
        Some(Recipients::Late) => is_late,
        Some(Recipients::OwingAndLate) => owes_enough && is_late,
    }
}

fn rows(items: &[Item], office: &Office, policy: &Policy) -> Vec<Row> {
    let is_shown = |place: usize, item: &Item| match policy.merging {
        None => true,
        Some(Merging::Other | Merging::Counted) => place < office.max_rows,
        Some(Merging::Small) => item.balance >= office.small_balance,
    };
    let due = |age: i32| date_text(office.due_date(age), policy);
    let (mut rows, mut rest) = (Vec::new(), Vec::new());
    for (place, item) in items.iter().enumerate() {
        if is_shown(place, item) {
            let balance = amount_text(item.balance, policy);
            rows.push(Row { number: item.number.to_string(), due: due(item.age), balance });
        } else {
            rest.push(*item);
        }
    }
    if let Some(oldest) = rest.iter().map(|item| item.age).max() {
        let (number, due) = match policy.merging {
            Some(Merging::Counted) => (format!("{} more", rest.len()), due(oldest)),
            _ => ("Other".into(), String::new()),
        };
        rows.push(Row { number, due, balance: amount_text(sum(&rest), policy) });
    }
    rows
}

fn fee(items: &[Item], office: &Office, policy: &Policy) -> i64 {
    let half = if policy.rounds_fee_down { 0 } else { 50 };
    let share = |cents: i64| (cents * office.fee_percent + half) / 100;
    match policy.fee {
        None => 0,
        Some(Fee::OfDebt) => share(sum(items)),
        Some(Fee::Flat) => office.flat_fee * items.len() as i64,
        Some(Fee::OfLateItems) => {
            items.iter().filter(|item| item.age >= office.late_days).map(|item| share(item.balance)).sum()
        }
    }
}

fn deadline(customer: &Customer, office: &Office, policy: &Policy) -> Date {
    let Some(deadline) = policy.deadline else { return office.today };
    let date = office.today + customer.terms.days();
    let shift = match (deadline, date.weekday()) {
        (Deadline::Later, Weekday::Saturday) => 2,
        (Deadline::Later, Weekday::Sunday) => 1,
        (Deadline::Earlier, Weekday::Saturday) => -1,
        (Deadline::Earlier, Weekday::Sunday) => -2,
        _ => 0,
    };
    date + shift.days()
}

fn has_warning(customer: &Customer, items: &[Item], office: &Office, policy: &Policy) -> bool {
    let slack = u8::from(policy.warns_at_boundary);
    let is_old = items.iter().any(|item| item.age + i32::from(slack) > office.warning_days);
    let was_reminded = customer.reminders + slack > office.max_reminders;
    match policy.warning {
        Warning::Always => true,
        Warning::Never => false,
        Warning::Old => is_old,
        Warning::Reminded => was_reminded,
        Warning::OldOrReminded => is_old || was_reminded,
    }
}

fn has_offer(customer: &Customer, items: &[Item], office: &Office, policy: &Policy) -> bool {
    let (is_loyal, is_large) = (customer.since < office.loyal_year, sum(items) > office.large_debt);
    match policy.offer {
        Offer::Always => true,
        Offer::Never => false,
        Offer::Loyal => is_loyal,
        Offer::Large => is_large,
        Offer::LoyalAndSmall => is_loyal && !is_large,
    }
}

fn signer(customer: &Customer, items: &[Item], office: &Office, policy: &Policy) -> usize {
    let (own, staff) = (customer.manager, &office.staff);
    let mut deputies = successors(Some(own), |&place| Some(staff[place].deputy));
    match policy.signer {
        Some(Signer::Deputy) if staff[own].is_away => staff[own].deputy,
        Some(Signer::FirstPresent) => deputies.find(|&place| !staff[place].is_away).unwrap_or(own),
        Some(Signer::DeputyIfSmall) if sum(items) <= office.large_debt => staff[own].deputy,
        _ => own,
    }
}

fn salutation(customer: &Customer, policy: &Policy) -> String {
    let Customer { title, given_name, surname, .. } = customer;
    match (policy.salutation, *title) {
        (Salutation::TitleOrFullName, "") => format!("{given_name} {surname}"),
        (Salutation::TitleOrFormula, "") => "Sir or Madam".into(),
        (Salutation::TitleOrFullName | Salutation::TitleOrFormula | Salutation::TitleAlways, _)
        | (Salutation::GivenName, "Dr") => format!("{title} {surname}"),
        (Salutation::GivenName, _) => given_name.clone(),
        (Salutation::Initial, _) => format!("{title} {given_name:.1}. {surname}"),
    }
}

fn date_text(date: Date, policy: &Policy) -> String {
    let format = match policy.dates {
        Dates::AsFiled => "%Y-%m-%d",
        Dates::DayMonth => "%-d %B %Y",
        Dates::PaddedDayMonth => "%d %B %Y",
        Dates::Slashes => "%d/%m/%Y",
        Dates::MonthDay => "%B %-d, %Y",
        Dates::Short => "%d-%b-%y",
    };
    date.strftime(format).to_string()
}

fn amount_text(cents: i64, policy: &Policy) -> String {
    let (before, separator, point, after) = match policy.amounts {
        None => ("", "", '.', ""),
        Some(Amounts::Dollars) => ("$", ",", '.', ""),
        Some(Amounts::Euros) => ("", ".", ',', " EUR"),
        Some(Amounts::Francs) => ("CHF ", "'", '.', ""),
    };
    let (thousands, units, cents) = (cents / 100_000, cents / 100 % 1_000, cents % 100);
    let separator = if policy.omits_separators { "" } else { separator };
    if thousands == 0 {
        format!("{before}{units}{point}{cents:02}{after}")
    } else {
        format!("{before}{thousands}{separator}{units:03}{point}{cents:02}{after}")
    }
}
