//! One ticket's facts, and how a policy settles it.

use super::actions::{ESCALATE, REFUND, REPLACE, REPLY};
use super::rules::*;
use crate::desks::office::company::{Call, cells};
use crate::desks::table::hundredths;
use crate::task::Stream;

pub const PROBLEMS: [&str; 3] = ["damaged", "faulty", "unwanted"];
pub const KINDS: [&str; 3] = ["standard", "gift", "clearance"];
pub const TIERS: [&str; 3] = ["basic", "silver", "gold"];
pub const METHODS: [&str; 2] = ["card", "voucher"];

/// Amounts are in cents, and ages in days before today.
#[derive(Clone, Copy, Default)]
pub struct Claim<'a> {
    pub units: i64,
    pub problem: &'a str,
    pub wants_replacement: bool,
    pub ticket_age: i64,
    pub ordered_units: i64,
    pub price: i64,
    pub coupon: i64,
    pub shipping: i64,
    pub kind: &'a str,
    pub order_age: i64,
    pub delivery_age: i64,
    pub earlier_method: Option<&'a str>,
    pub tier: &'a str,
    pub returns: i64,
    pub on_hand: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Refunded { amount: i64, method: &'static str },
    Replaced { units: i64 },
    Escalated,
    Declined(&'static str),
}

impl Claim<'static> {
    /// Every share, half and percentage comes to whole cents. Days and counts lie about their limits.
    pub fn draw(stream: &mut Stream, policy: &Policy, limits: Limits) -> Self {
        let ordered_units = stream.range(2..=6);
        let units = stream.range(1..=ordered_units);
        let (ticket_age, waited) = (stream.range(0..=5), limits.window_days + stream.range(-12..=3));
        let has_earlier_refund = policy.earlier_refund.is_some() && stream.chance(0.2);
        Self {
            units,
            problem: stream.pick(&PROBLEMS),
            wants_replacement: stream.chance(0.3),
            ticket_age,
            ordered_units,
            price: 20 * stream.range(150..=600),
            coupon: 10 * ordered_units * stream.range(5..=25),
            shipping: 10 * ordered_units * stream.range(12..=45),
            kind: if stream.chance(0.5) { KINDS[0] } else { stream.pick(&KINDS[1..]) },
            order_age: ticket_age + waited + stream.range(1..=5),
            delivery_age: ticket_age + waited,
            earlier_method: has_earlier_refund.then(|| stream.pick(&METHODS)),
            tier: stream.pick(&TIERS),
            returns: stream.range(0..=limits.returns + 1),
            on_hand: stream.range(0..=units + 6),
        }
    }
}

impl Claim<'_> {
    pub fn settle(&self, policy: &Policy, limits: Limits) -> Outcome {
        self.screen(policy, limits).unwrap_or_else(|| self.pay(self.amount(policy, limits), policy, limits))
    }

    /// The outcome, if a rule settles it before any amount is worked out.
    pub fn screen(&self, policy: &Policy, limits: Limits) -> Option<Outcome> {
        let days = match policy.window {
            None => 0,
            Some(Window::FromDelivery) => self.delivery_age - self.ticket_age,
            Some(Window::FromOrder) => self.order_age - self.ticket_age,
            Some(Window::UntilToday) => self.delivery_age,
        };
        if days > limits.window_days {
            return Some(Outcome::Declined("too_late"));
        }
        match policy.clearance.filter(|_| self.kind == "clearance") {
            Some(Clearance::Escalated) => return Some(Outcome::Escalated),
            Some(Clearance::DeclinedIfUnwanted) if self.problem != "unwanted" => {}
            Some(_) => return Some(Outcome::Declined("final_sale")),
            None => {}
        }
        match policy.earlier_refund.zip(self.earlier_method) {
            Some((EarlierRefund::Escalated, _)) => return Some(Outcome::Escalated),
            Some((EarlierRefund::DeclinedIfByCard, "voucher")) | None => {}
            Some(_) => return Some(Outcome::Declined("already_refunded")),
        }
        let returns_too_often = policy.history.is_some_and(|history| match history {
            History::AtLeast => self.returns >= limits.returns,
            History::MoreThan => self.returns > limits.returns,
            History::AtLeastUnlessGold => self.returns >= limits.returns && self.tier != "gold",
        });
        if returns_too_often {
            return Some(Outcome::Escalated);
        }
        let left = self.on_hand - self.units;
        let is_replaced = match policy.replacement? {
            Replacement::IfFaulty => self.problem == "faulty" && left >= 0,
            Replacement::IfWanted => self.wants_replacement && left >= 0,
            Replacement::AboveReserve => self.wants_replacement && left >= limits.reserve,
        };
        is_replaced.then_some(Outcome::Replaced { units: self.units })
    }

    fn amount(&self, policy: &Policy, limits: Limits) -> i64 {
        let units = if policy.refunds_whole_order { self.ordered_units } else { self.units };
        let coupon = match policy.coupon {
            Coupon::Ignored => 0,
            Coupon::Share => self.coupon * units / self.ordered_units,
            Coupon::Whole => self.coupon,
            Coupon::Half => self.coupon / 2,
        };
        let shipping = policy.shipping.map_or(0, |shipping| match shipping {
            Shipping::Whole => self.shipping,
            Shipping::Share => self.shipping * units / self.ordered_units,
            Shipping::Half => self.shipping / 2,
        });
        let fee = policy.fee.map_or(0, |fee| match fee {
            Fee::Percent => units * self.price * limits.fee_percent / 100,
            Fee::PerUnit => units * limits.fee,
            Fee::PerTicket => limits.fee,
        });
        let goodwill = if self.earns_goodwill(policy) { limits.goodwill } else { 0 };
        let amount = units * self.price - coupon + shipping - fee + goodwill;
        match policy.rounding {
            None => amount,
            Some(Rounding::Up) => (amount + 99) / 100 * 100,
            Some(Rounding::Down) => amount / 100 * 100,
            Some(Rounding::UpToFive) => (amount + 499) / 500 * 500,
        }
    }

    pub fn earns_goodwill(&self, policy: &Policy) -> bool {
        policy.goodwill.is_some_and(|goodwill| match goodwill {
            Goodwill::Gold => self.tier == "gold",
            Goodwill::Damaged => self.problem == "damaged",
            Goodwill::GoldOrSilver => self.tier != "basic",
        })
    }

    pub fn pay(&self, amount: i64, policy: &Policy, limits: Limits) -> Outcome {
        let is_over_limit = policy.limit.is_some_and(|limit| match limit {
            Limit::Amount => amount > limits.limit,
            Limit::OrderValue => self.ordered_units * self.price > limits.limit,
            Limit::AmountUnlessDamaged => amount > limits.limit && self.problem != "damaged",
        });
        if is_over_limit {
            return Outcome::Escalated;
        }
        let is_by_voucher = policy.voucher.is_some_and(|voucher| match voucher {
            Voucher::Unwanted => self.problem == "unwanted",
            Voucher::Gift => self.kind == "gift",
            Voucher::Small => amount < limits.small,
        });
        Outcome::Refunded { amount, method: if is_by_voucher { "voucher" } else { "card" } }
    }
}

impl Outcome {
    pub fn calls(self, ticket: &str, order: &str) -> Vec<Call> {
        let reply = |outcome: &str| REPLY.call(cells![ticket, outcome]);
        match self {
            Self::Refunded { amount, method } => {
                vec![REFUND.call(cells![order, hundredths(amount), method]), reply("refunded")]
            }
            Self::Replaced { units } => vec![REPLACE.call(cells![order, units]), reply("replaced")],
            Self::Escalated => vec![ESCALATE.call(cells![ticket]), reply("escalated")],
            Self::Declined(reason) => vec![reply(reason)],
        }
    }
}
