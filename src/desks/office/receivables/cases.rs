//! Draws accounts whose days and amounts lie about the limits of the drawn rules.
//!
//! Balances and payments are whole dollars, so that every percentage comes to whole cents.

use super::account::{Account, DisputeStatus, Invoice, Payment, Reference, chosen};
use super::policy::{Limits, Policy, Unlabelled};
use crate::task::Stream;

/// Every invoice is older, so no payment was made before the invoice that it goes to.
pub const OLDEST_PAYMENT: i64 = 5;
const TERMS_DAYS: [i64; 5] = [14, 21, 30, 60, 90];
/// How often a customer's invoices are drawn again if an unlabelled payment would not show the rule that it follows.
const RETRIES: usize = 8;

pub fn draw_account(stream: &mut Stream, policy: &Policy, limits: &Limits) -> Account {
    // Only a dispute needs two overdue invoices of one customer to tell its variants apart.
    let has_two_overdue = policy.dispute.is_some() && stream.chance(0.1);
    let overdue = if has_two_overdue { 2 } else { usize::from(stream.chance(0.85)) };
    let mut invoices = draw_invoices(stream, overdue, policy, limits);
    for _ in 0..RETRIES {
        if !is_telling(&invoices, policy.unlabelled) {
            invoices = draw_invoices(stream, overdue, policy, limits);
        }
    }
    let payment = stream.chance(0.9).then(|| draw_payment(stream, &invoices, policy, limits));
    Account { invoices, payment, credit_limit: 10_000 * stream.range(5..=18) }
}

/// Whether every other way to place an unlabelled payment leads to another invoice than `right` does.
fn is_telling(invoices: &[Invoice], right: Unlabelled) -> bool {
    let ways = [Unlabelled::IssuedFirst, Unlabelled::DueFirst, Unlabelled::Largest, Unlabelled::Smallest];
    ways.into_iter().all(|way| way == right || chosen(invoices, way) != chosen(invoices, right))
}

fn draw_invoices(stream: &mut Stream, overdue: usize, policy: &Policy, limits: &Limits) -> Vec<Invoice> {
    let count = stream.range(2..=3);
    let mut invoices = Vec::new();
    while invoices.len() < count {
        let new = draw_invoice(stream, invoices.len() < overdue, policy, limits);
        let is_tied = |old: &Invoice| {
            old.age == new.age || old.days_late == new.days_late || old.balance == new.balance
        };
        if !invoices.iter().any(is_tied) {
            invoices.push(new);
        }
    }
    invoices
}

fn draw_invoice(stream: &mut Stream, is_overdue: bool, policy: &Policy, limits: &Limits) -> Invoice {
    let terms = stream.pick(&TERMS_DAYS);
    let days_late = if is_overdue {
        draw_days_late(stream, policy, limits)
    } else if policy.discount.is_some() && stream.chance(0.5) {
        stream.range(OLDEST_PAYMENT + 1..=terms.min(limits.discount_days + 4)) - terms
    } else {
        stream.range(OLDEST_PAYMENT + 1..=terms) - terms
    };
    let amount = 5000 * stream.range(8..=44);
    let paid = if stream.chance(0.25) { 1000 * stream.range(5..=20) } else { 0 };
    let was_chased = days_late > 3;
    let has_fee = was_chased && policy.earlier_fee.is_some() && stream.chance(0.35);
    let earlier_fee = has_fee.then(|| 100 * stream.range(6..=24));
    let mut reminder_ages = Vec::new();
    if was_chased && policy.stage.is_some() {
        let last = stream.range(1..=(days_late - 3).min(limits.pause_days + 5));
        reminder_ages = vec![stream.range(last + 1..=days_late - 2), last].split_off(stream.range(0..=2));
    }
    let has_dispute = policy.dispute.is_some() && stream.chance(0.35);
    Invoice {
        age: terms + days_late,
        days_late,
        amount,
        balance: amount - paid + earlier_fee.unwrap_or(0),
        earlier_fee,
        reminder_ages,
        dispute: has_dispute.then(|| stream.pick(&[DisputeStatus::Open, DisputeStatus::Resolved])),
    }
}

fn draw_days_late(stream: &mut Stream, policy: &Policy, limits: &Limits) -> i64 {
    if policy.grace.is_some() && stream.chance(0.3) {
        limits.grace_days + i64::from(stream.chance(0.25))
    } else if stream.chance(0.3) {
        stream.pick(&[limits.stage_days[0], limits.stage_days[1], limits.hold_days]) + stream.range(0..=1)
    } else {
        stream.range(2..=50)
    }
}

fn draw_payment(stream: &mut Stream, invoices: &[Invoice], policy: &Policy, limits: &Limits) -> Payment {
    // An unlabelled payment is sized on any invoice, so that its amount does not point to the one that it goes to.
    let place = stream.range(0..=invoices.len() - 1);
    let reference = if policy.crossed.is_some() && stream.chance(0.2) {
        Reference::OtherCustomer
    } else if stream.chance(0.5) {
        Reference::Own(place)
    } else if policy.stage.is_some() && stream.chance(0.3) {
        Reference::ClosedInvoice
    } else {
        Reference::NoInvoice
    };
    let invoice = &invoices[place];
    let smallest = invoices.iter().map(|invoice| invoice.balance).fold(invoice.balance, i64::min);
    let part = 1000 * stream.range(5..=smallest / 1000 - 10);
    let mut amounts = vec![part];
    // Without a rule for the excess, a payment must fit whichever invoice it goes to.
    if reference == Reference::Own(place) || policy.excess.is_some() || invoice.balance == smallest {
        if stream.chance(0.4) {
            amounts.push(invoice.balance);
        }
        if policy.excess.is_some() {
            amounts.push(invoice.balance + 1000 * stream.range(2..=15));
        }
        if policy.discount.is_some() {
            amounts.extend([invoice.balance - invoice.amount * limits.discount_percent / 100; 2]);
        }
        if policy.remainder.is_some() {
            let share = invoice.amount * limits.remainder_percent / 10_000 * 100;
            amounts.extend(
                [limits.remainder, share].map(|limit| invoice.balance - limit + 100 * stream.range(-1..=2)),
            );
        }
    }
    Payment { age: stream.range(0..=OLDEST_PAYMENT), amount: stream.pick(&amounts), reference }
}
