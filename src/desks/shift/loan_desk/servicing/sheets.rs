//! Writes the lender's tables, and names the constants that the rules speak of.

use super::book::{BRANCHES, Book, Event, Loan, Offer, PRODUCTS, Tariff};
use super::rules::{Discount, Extras, Grace, Holidays, Insurance, Late, Missed, Policy, Review};
use crate::desks::drawn::{Sheet, Terms};
use crate::desks::table::hundredths;
use crate::task::{Files, Stream};

const READ_PRODUCTS: &str =
    r#"products = {row["${product}"]: row for row in rows("${products}", ${products.sep})}"#;
const READ_EVENTS: &str = r#"events = {}
for row in rows("${events}", ${events.sep}):
    events[row["${loan}"], month_of(row["${due}"])] = row"#;
const FIND_EVENT: &str = r#"event = events.get((loan["${loan}"], month), {})
kind = event.get("${event}")"#;
const ABOUT_EVENTS: &str = " ${events} names each instalment at which something else happened, by its loan \
    and the month in which it was due.";

pub fn month_name(month: i32) -> String {
    format!("{}-{:02}", month / 12, month % 12 + 1)
}

pub fn write(book: &Book, policy: &Policy, stream: &mut Stream, terms: &mut Terms) -> Files {
    let mut files = Files::new();
    let (has_discounts, has_grace) = (policy.discount != Discount::None, policy.grace != Grace::None);
    let (has_products, has_index) = (has_discounts || has_grace, policy.review != Review::Never);
    let mut offers = Vec::new();
    for loan in &book.loans {
        offers.extend(loan.offers.iter().map(|offer| (loan, offer)));
    }
    offers.sort_by_key(|(_, offer)| offer.place);
    let is_in_years = stream.chance(0.5);
    let (headings, months) = if is_in_years {
        (["term_years", "tenor_years"], r#"12 * int(loan["${term}"])"#)
    } else {
        (["term_months", "tenor_months"], r#"int(loan["${term}"])"#)
    };
    terms.set_passage("term_months", months);
    terms.set_passage("term_length", if is_in_years { "12 * `${term}`" } else { "`${term}`" });
    Sheet::new("loans", &["loans", "contracts", "loan_book"])
        .column("loan", &["loan_id", "account", "contract"], |(loan, _): &(&Loan, &Offer)| loan.name.clone())
        .column("branch", &["branch", "office", "outlet"], |(loan, _)| BRANCHES[loan.branch])
        .column("opened", &["opened", "drawn_on", "start_date"], |(loan, _)| {
            format!("{}-{:02}", month_name(loan.opened), loan.day)
        })
        .column("revision", &["revision", "version", "offer_no"], |(_, offer)| offer.revision)
        .column("status", &["status", "state", "stage"], |(_, offer)| offer.status.name())
        .column("principal", &["principal", "advance", "sum_lent"], |(_, offer)| offer.principal / 100)
        .column("apr", &["rate_percent", "contract_rate", "nominal_pct"], |(_, offer)| hundredths(offer.rate))
        .column("term", &headings, |(_, offer)| if is_in_years { offer.years } else { 12 * offer.years })
        .column_if(has_index, "rate_type", &["rate_type", "pricing"], |(loan, _)| {
            if loan.is_floating { "floating" } else { "fixed" }
        })
        .column_if(has_products, "product", &["product", "plan"], |(loan, _)| PRODUCTS[loan.product])
        .column_if(
            policy.insurance != Insurance::None,
            "collateral",
            &["collateral", "valuation"],
            |(loan, _)| loan.collateral / 100,
        )
        .write(&offers, stream, terms, &mut files);

    let tariff = &book.tariff;
    if has_products {
        Sheet::new("products", &["products", "plans", "tariff"])
            .column("product", &[], |&product: &usize| PRODUCTS[product])
            .column_if(has_discounts, "discount_points", &["discount", "rebate"], |&product| {
                hundredths(tariff.discounts[product])
            })
            .column_if(has_grace, "grace_months", &["grace_months", "intro_months"], |&product| {
                tariff.grace_months[product]
            })
            .write(&Vec::from_iter(0..PRODUCTS.len()), stream, terms, &mut files);
    }
    terms.set_passage("read_products", if has_products { READ_PRODUCTS } else { "" });
    if has_index {
        let quotes = Vec::from_iter((book.first_month()..).zip(book.indexes.iter().copied()));
        Sheet::new("indexes", &["index", "base_rates", "benchmark"])
            .column("index_month", &["month", "period"], |&(month, _): &(i32, i64)| month_name(month))
            .column("index", &["base_percent", "fixing"], |&(_, index)| hundredths(index))
            .write(&quotes, stream, terms, &mut files);
    }
    write_events(book, policy, stream, terms, &mut files);
    name_constants(tariff, terms);
    terms.draw(stream, "money", &["USD", "EUR", "CAD", "AUD"]);
    files
}

fn write_events(book: &Book, policy: &Policy, stream: &mut Stream, terms: &mut Terms, files: &mut Files) {
    let (has_extras, has_late) = (policy.extras != Extras::None, policy.late != Late::Free);
    let has_events =
        has_extras || has_late || policy.missed != Missed::Paid || policy.holidays != Holidays::None;
    for (name, text) in
        [("read_events", READ_EVENTS), ("find_event", FIND_EVENT), ("about_events", ABOUT_EVENTS)]
    {
        terms.set_passage(name, if has_events { text } else { "" });
    }
    if !has_events {
        return;
    }
    let mut events = Vec::new();
    for loan in &book.loans {
        events.extend(loan.events.iter().map(|&(month, event)| (loan.name.as_str(), month, event)));
    }
    events.sort_by_key(|&(name, month, _)| (month, name));
    Sheet::new("events", &["events", "servicing_log", "exceptions"])
        .column("loan", &[], |&(name, ..): &(&str, i32, Event)| name)
        .column("due", &["due_month", "instalment_month"], |&(_, month, _)| month_name(month))
        .column("event", &["event", "event_type"], |(.., event)| match event {
            Event::Extra { .. } => "extra",
            Event::Missed => "missed",
            Event::Late { .. } => "late",
            Event::Holiday => "holiday",
        })
        .column_if(has_extras, "amount", &["amount", "sum_paid"], |(.., event)| match event {
            Event::Extra { cents } => (cents / 100).to_string(),
            _ => String::new(),
        })
        .column_if(has_late, "days_late", &["delay", "overdue_by"], |(.., event)| match event {
            Event::Late { days } => days.to_string(),
            _ => String::new(),
        })
        .write(&events, stream, terms, files);
}

fn name_constants(tariff: &Tariff, terms: &mut Terms) {
    terms.set("fee_percent", tariff.fee_percent);
    terms.set("fee_bound", tariff.fee_bound / 100);
    terms.set("step", hundredths(tariff.step));
    terms.set("floor", hundredths(tariff.floor));
    terms.set("offer_months", tariff.offer_months);
    terms.set("ltv", tariff.ltv_percent);
    terms.set("premium", tariff.premium / 100);
    terms.set("premium_divisor", tariff.premium_divisor);
    terms.set("penalty_percent", tariff.penalty_percent);
    terms.set("allowance", tariff.allowance / 100);
    terms.set("days_allowed", tariff.days_allowed);
    terms.set("late_fee", tariff.late_fee / 100);
    terms.set("late_percent", tariff.late_percent);
    terms.set("daily_fee", tariff.daily_fee / 100);
    terms.set("service_fee", tariff.service_fee / 100);
}
