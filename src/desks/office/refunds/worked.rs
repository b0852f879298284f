//! Works the queue through the tools.

use jiff::civil::Date;

use super::actions::{CUSTOMERS, ORDERS, REFUNDS, STOCK, TICKETS};
use super::claim::Claim;
use super::rules::{Coupon, Fee, Goodwill, Limits, Policy, Rounding, Shipping};
use crate::desks::office::company::{Clerk, Fields, Record, cents};
use crate::desks::table::hundredths;

pub fn work(clerk: &mut Clerk, policy: &Policy, limits: Limits, today: Date) {
    let tickets = clerk.search(&TICKETS, "open");
    let needs_customers =
        policy.history.is_some() || policy.goodwill.is_some_and(|rule| rule != Goodwill::Damaged);
    let customers = if needs_customers { clerk.search(&CUSTOMERS, "") } else { Vec::new() };
    let stock = if policy.replacement.is_some() { clerk.search(&STOCK, "") } else { Vec::new() };
    let refunds = if policy.earlier_refund.is_some() { clerk.search(&REFUNDS, "") } else { Vec::new() };
    let age = |record: &Record, column| i64::from((today - record.date(column)).get_days());
    for ticket in &tickets {
        let (name, item) = (ticket.get("customer"), ticket.get("item"));
        let orders = clerk.search(&ORDERS, &format!("{name} {item}"));
        let order = with(&orders, "customer", name).expect("each ticket has its order");
        let customer = with(&customers, "name", name);
        let claim = Claim {
            units: ticket.number("units"),
            problem: ticket.get("problem"),
            wants_replacement: ticket.get("wants") == "replacement",
            ticket_age: age(ticket, "opened"),
            ordered_units: order.number("units"),
            price: order.cents("price"),
            coupon: order.cents("coupon"),
            shipping: order.cents("shipping"),
            kind: order.get("kind"),
            order_age: age(order, "placed"),
            delivery_age: age(order, "delivered"),
            earlier_method: with(&refunds, "order", order.id()).map(|refund| refund.get("method")),
            tier: customer.map_or("", |customer| customer.get("tier")),
            returns: customer.map_or(0, |customer| customer.number("returns")),
            on_hand: with(&stock, "item", item).map_or(0, |line| line.number("on_hand")),
        };
        let outcome = claim.screen(policy, limits).unwrap_or_else(|| {
            let amount = clerk.calc(&amount_due(&claim, policy, limits));
            claim.pay(cents(&amount).expect("each amount comes to whole cents"), policy, limits)
        });
        for call in outcome.calls(ticket.id(), order.id()) {
            clerk.act(call);
        }
    }
}

fn with<'a>(records: &'a [Record], column: &str, value: &str) -> Option<&'a Record> {
    records.iter().find(|record| record.get(column) == value)
}

/// As an expression for the calculator.
fn amount_due(claim: &Claim, policy: &Policy, limits: Limits) -> String {
    let Claim { units, ordered_units, .. } = claim;
    let [price, coupon, shipping, fee] =
        [claim.price, claim.coupon, claim.shipping, limits.fee].map(hundredths);
    let mut sum = format!("{units}*{price}");
    sum += &match policy.coupon {
        Coupon::Ignored => String::new(),
        Coupon::Share => format!("-{coupon}*{units}/{ordered_units}"),
        Coupon::Whole => format!("-{coupon}"),
        Coupon::Half => format!("-{coupon}/2"),
    };
    sum += &match policy.shipping {
        None => String::new(),
        Some(Shipping::Whole) => format!("+{shipping}"),
        Some(Shipping::Share) => format!("+{shipping}*{units}/{ordered_units}"),
        Some(Shipping::Half) => format!("+{shipping}/2"),
    };
    sum += &match policy.fee {
        None => String::new(),
        Some(Fee::Percent) => format!("-{units}*{price}*{}/100", limits.fee_percent),
        Some(Fee::PerUnit) => format!("-{units}*{fee}"),
        Some(Fee::PerTicket) => format!("-{fee}"),
    };
    if claim.earns_goodwill(policy) {
        sum += &format!("+{}", hundredths(limits.goodwill));
    }
    match policy.rounding {
        None => sum,
        Some(Rounding::Up) => format!("ceil({sum})"),
        Some(Rounding::Down) => format!("floor({sum})"),
        Some(Rounding::UpToFive) => format!("5*ceil(({sum})/5)"),
    }
}
