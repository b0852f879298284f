//! Works out a payment run under a policy.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};

use super::layouts::LINES_A_PAGE;
use super::payables::{Invoice, Item, Limits, Line, Order, Payables, percent_of};
use super::rules::{
    Bank, Copies, Credit, Discount, Due, Duplicates, Extras, Freight, Holds, Late, Policy, Price, Quantity,
    Tax,
};

pub struct Payment<'a> {
    pub invoice: &'a str,
    pub amount: i64,
    pub due: Date,
}

pub fn run<'a>(payables: &'a Payables, policy: &Policy) -> Vec<Payment<'a>> {
    let pay = |invoice: &'a Invoice| {
        let is_stopped = is_duplicate(payables, invoice, policy)
            || is_void_copy(payables, invoice, policy)
            || has_unsafe_account(payables, invoice, policy);
        if is_stopped {
            return None;
        }
        let amount = matched_amount(payables, invoice, policy) - credit(payables, invoice, policy)?;
        let amount = match (policy.holds, payables.orders[invoice.order].held_since) {
            (Some(Holds::Stop), Some(_)) => return None,
            (Some(Holds::StopLater), Some(since)) if since <= invoice.day => return None,
            (Some(Holds::Halve), Some(_)) => amount / 2,
            _ => amount,
        };
        Some(Payment { invoice: &invoice.number, amount, due: due(payables, invoice, policy) })
    };
    payables.invoices.iter().filter_map(pay).collect()
}

fn is_duplicate(payables: &Payables, invoice: &Invoice, policy: &Policy) -> bool {
    let mut namesakes = payables.invoices.iter().filter(|other| other.number == invoice.number);
    namesakes.any(|other| match policy.duplicates {
        None => false,
        Some(Duplicates::Earliest) => other.day < invoice.day,
        Some(Duplicates::Latest) => other.day > invoice.day,
        Some(Duplicates::Neither) => other.day != invoice.day,
    })
}

fn is_void_copy(payables: &Payables, invoice: &Invoice, policy: &Policy) -> bool {
    match policy.copies.filter(|_| invoice.is_copy) {
        None => false,
        Some(Copies::Never) => true,
        Some(Copies::Requested) => !payables.requested_copies.contains(&invoice.number),
        Some(Copies::Old) => -invoice.day < payables.limits.copy_age,
    }
}

fn has_unsafe_account(payables: &Payables, invoice: &Invoice, policy: &Policy) -> bool {
    let mut changes = payables.bank_changes.iter().filter(|change| change.account == invoice.account);
    match policy.bank.filter(|_| invoice.account != payables.supplier_of(invoice).account) {
        None => false,
        Some(Bank::Listed) => true,
        Some(Bank::Confirmed) => !changes.any(|change| change.is_confirmed),
        Some(Bank::Aged) => !changes.any(|change| -change.day >= payables.limits.notice_days),
    }
}

/// `None` if a credit note stops the payment.
fn credit(payables: &Payables, invoice: &Invoice, policy: &Policy) -> Option<i64> {
    let notes =
        payables.credit_notes.iter().filter(|note| payables.invoices[note.invoice].number == invoice.number);
    let credits = notes.map(|note| match policy.credit {
        None => Some(0),
        Some(Credit::Total) => Some(note.line.amount() - note.handling_fee),
        Some(Credit::Subtotal) => Some(note.line.amount()),
        Some(Credit::Stop) => None,
    });
    credits.sum()
}

/// Before credit notes and holds.
fn matched_amount(payables: &Payables, invoice: &Invoice, policy: &Policy) -> i64 {
    let (order, limits) = (&payables.orders[invoice.order], &payables.limits);
    let lines_read = if policy.reads_one_page { LINES_A_PAGE } else { invoice.lines.len() };
    let goods =
        invoice.lines.iter().take(lines_read).map(|line| line_value(line, order, limits, policy)).sum();
    let freight = match policy.freight {
        None => invoice.freight,
        Some(Freight::Capped) => invoice.freight.min(limits.freight_cap),
        Some(Freight::FreeWhenLarge) if goods < limits.free_from => invoice.freight,
        Some(Freight::FreeWhenLarge | Freight::Never) => 0,
        Some(Freight::Share) => invoice.freight.min(percent_of(limits.freight_percent, goods)),
    };
    let listed_percent = payables.supplier_of(invoice).tax_percent;
    let tax = match policy.tax {
        None => invoice.tax(),
        Some(Tax::OnGoods) => percent_of(invoice.tax_percent, goods),
        Some(Tax::WithFreight) => percent_of(invoice.tax_percent, goods + freight),
        Some(Tax::Listed) => percent_of(listed_percent, goods),
        Some(Tax::Lower) => percent_of(listed_percent.min(invoice.tax_percent), goods),
    };
    let days_late = (delivery_day(order, policy) - order.promised).max(0);
    let penalty = match policy.late.filter(|_| days_late > 0) {
        None => 0,
        Some(Late::Percent) => percent_of(limits.late_percent, goods),
        Some(Late::Daily) => limits.late_fee * days_late,
        Some(Late::AfterGrace) => limits.late_fee * (days_late - limits.grace_days).max(0),
    };
    let gross = goods + freight + tax;
    let discount = invoice.offer.zip(policy.discount).map_or(0, |(offer, discount)| {
        let (start, base) = match discount {
            Discount::OffGoods => (invoice.day, goods),
            Discount::OffAll => (invoice.day, gross),
            Discount::FromDelivery => (delivery_day(order, policy), goods),
        };
        if -start <= offer.days + policy.offer_extension { percent_of(offer.percent, base) } else { 0 }
    });
    gross - penalty - discount
}

fn line_value(line: &Line, order: &Order, limits: &Limits, policy: &Policy) -> i64 {
    if let Some(item) = order.item(&line.code) {
        return units(line, item, limits, policy) * price(line, item, limits, policy);
    }
    match policy.extras {
        None => line.amount(),
        Some(Extras::Petty) if line.amount() <= limits.petty => line.amount(),
        Some(Extras::Struck | Extras::Petty) => 0,
        Some(Extras::Capped) => line.amount().min(limits.petty),
    }
}

fn price(line: &Line, item: &Item, limits: &Limits, policy: &Policy) -> i64 {
    let excess = 100 * line.price - (100 + limits.tolerance_percent) * item.price;
    let is_over = excess > 0 || (excess == 0 && policy.excludes_tolerance);
    match policy.price {
        Some(Price::Tolerance) if is_over => item.price,
        Some(Price::Struck) if is_over => 0,
        None | Some(Price::Tolerance | Price::Struck) => line.price,
        Some(Price::Lower) => line.price.min(item.price),
        Some(Price::Markup) => line.price.min(item.price + limits.markup),
        Some(Price::Agreed) => item.price,
    }
}

fn units(line: &Line, item: &Item, limits: &Limits, policy: &Policy) -> i64 {
    let arrivals = if policy.counts_one_arrival { &item.arrivals[..1] } else { &item.arrivals };
    let received: i64 = arrivals.iter().map(|arrival| arrival.units).sum();
    let damaged: i64 = arrivals.iter().map(|arrival| arrival.damaged).sum();
    let allowed = match policy.quantity {
        Some(Quantity::Received) => received,
        Some(Quantity::Sound) => received - damaged,
        Some(Quantity::Lenient) if line.units - received > limits.shortfall => received,
        None | Some(Quantity::Lenient) => line.units,
    };
    if policy.pays_surplus && received > line.units { received } else { allowed.min(line.units) }
}

fn delivery_day(order: &Order, policy: &Policy) -> i64 {
    let days = order.items.iter().flat_map(|item| &item.arrivals).map(|arrival| arrival.day);
    let day = if policy.dates_by_first_arrival { days.min() } else { days.max() };
    day.expect("every order has arrived")
}

fn due(payables: &Payables, invoice: &Invoice, policy: &Policy) -> Date {
    let after_terms = |day: i64| payables.date(day + payables.supplier_of(invoice).terms_days);
    let date = after_terms(invoice.day);
    match (policy.due, date.weekday()) {
        (Due::Weekday, Weekday::Saturday) => date - 1.day(),
        (Due::Weekday, Weekday::Sunday) => date - 2.days(),
        (Due::FromInvoice | Due::Weekday, _) => date,
        (Due::FromDelivery, _) => after_terms(delivery_day(&payables.orders[invoice.order], policy)),
        (Due::NextMonthEnd, _) => (payables.date(invoice.day) + 1.month()).last_of_month(),
    }
}
