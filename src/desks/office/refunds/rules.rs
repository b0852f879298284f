//! How a support desk may settle a return.

use crate::desks::drawn::{Rule, Terms};
use crate::desks::office::company::{held_out, variant};
use crate::desks::table::hundredths;
use crate::task::Stream;

pub const OPENING: &str = "\
Returns. A ticket is about the order of that very customer for that item. An order's price is for one unit; its coupon \
and shipping are for all of them. Take each ticket through the rules in order. The first that declines, escalates or \
replaces settles it. Otherwise refund the amount that the rules come to, by card unless one says otherwise. Pay or ship \
in one go, and then reply once. To decline, only reply.";

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub window: Option<Window>,
    pub clearance: Option<Clearance>,
    pub earlier_refund: Option<EarlierRefund>,
    pub history: Option<History>,
    pub replacement: Option<Replacement>,
    pub coupon: Coupon,
    pub shipping: Option<Shipping>,
    pub fee: Option<Fee>,
    pub goodwill: Option<Goodwill>,
    pub rounding: Option<Rounding>,
    pub limit: Option<Limit>,
    pub voucher: Option<Voucher>,
    pub refunds_whole_order: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Window {
    FromDelivery,
    FromOrder,
    UntilToday,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Clearance {
    Declined,
    DeclinedIfUnwanted,
    Escalated,
}

#[derive(Clone, Copy, PartialEq)]
pub enum EarlierRefund {
    Declined,
    Escalated,
    DeclinedIfByCard,
}

#[derive(Clone, Copy, PartialEq)]
pub enum History {
    AtLeast,
    MoreThan,
    AtLeastUnlessGold,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Replacement {
    IfFaulty,
    IfWanted,
    AboveReserve,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Coupon {
    #[default]
    Ignored,
    Share,
    Whole,
    Half,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shipping {
    Whole,
    Share,
    Half,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fee {
    Percent,
    PerUnit,
    PerTicket,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goodwill {
    Gold,
    Damaged,
    GoldOrSilver,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Up,
    Down,
    UpToFive,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    Amount,
    OrderValue,
    AmountUnlessDamaged,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Voucher {
    Unwanted,
    Gift,
    Small,
}

/// The constants of every rule, drawn or not. Amounts are in cents.
#[derive(Clone, Copy)]
pub struct Limits {
    pub window_days: i64,
    pub returns: i64,
    pub reserve: i64,
    pub fee_percent: i64,
    pub fee: i64,
    pub goodwill: i64,
    pub limit: i64,
    pub small: i64,
}

impl Limits {
    pub fn draw(stream: &mut Stream) -> Self {
        Self {
            window_days: stream.pick(&[14, 21, 28, 30, 45]),
            returns: stream.range(3..=6),
            reserve: stream.range(2..=4),
            fee_percent: stream.pick(&[5, 10, 15, 20]),
            fee: 50 * stream.range(3..=10),
            goodwill: 100 * stream.range(5..=15),
            limit: 2500 * stream.range(10..=16),
            small: 1000 * stream.range(8..=15),
        }
    }

    pub fn terms(self) -> Terms {
        let mut terms = Terms::default();
        terms.set("days", self.window_days);
        terms.set("returns", self.returns);
        terms.set("reserve", self.reserve);
        terms.set("percent", self.fee_percent);
        terms.set("fee", hundredths(self.fee));
        terms.set("goodwill", hundredths(self.goodwill));
        terms.set("limit", hundredths(self.limit));
        terms.set("small", hundredths(self.small));
        terms
    }
}

pub static RULES: [Rule<Policy>; 12] = [
    Rule {
        name: "window",
        left_out: Some("took a late return"),
        from_level: 2,
        variants: &[
            variant(
                "counted the days from delivery",
                |policy| policy.window = Some(Window::FromDelivery),
                "Decline as too_late a ticket that was opened more than ${days} days after its order was delivered.",
            ),
            variant(
                "counted the days from the order",
                |policy| policy.window = Some(Window::FromOrder),
                "Decline as too_late a ticket that was opened more than ${days} days after its order was placed.",
            ),
            held_out(
                "counted the days until today",
                |policy| policy.window = Some(Window::UntilToday),
                "Decline as too_late if today is more than ${days} days after the order was delivered.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "clearance",
        left_out: Some("took back a clearance order"),
        from_level: 3,
        variants: &[
            variant(
                "declined every clearance order",
                |policy| policy.clearance = Some(Clearance::Declined),
                "Decline as final_sale if the order's kind is clearance.",
            ),
            variant(
                "declined only unwanted clearance goods",
                |policy| policy.clearance = Some(Clearance::DeclinedIfUnwanted),
                "Decline as final_sale if the order's kind is clearance and the problem is unwanted.",
            ),
            held_out(
                "escalated a clearance order",
                |policy| policy.clearance = Some(Clearance::Escalated),
                "Escalate if the order's kind is clearance.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "earlier_refund",
        left_out: Some("missed an earlier refund"),
        from_level: 5,
        variants: &[
            variant(
                "declined after any earlier refund",
                |policy| policy.earlier_refund = Some(EarlierRefund::Declined),
                "Decline as already_refunded if the order has an earlier refund.",
            ),
            variant(
                "escalated after an earlier refund",
                |policy| policy.earlier_refund = Some(EarlierRefund::Escalated),
                "Escalate if the order has an earlier refund.",
            ),
            held_out(
                "declined only after a refund by card",
                |policy| policy.earlier_refund = Some(EarlierRefund::DeclinedIfByCard),
                "Decline as already_refunded if the order has an earlier refund by card.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "history",
        left_out: Some("ignored the customer's returns"),
        from_level: 6,
        variants: &[
            variant(
                "escalated at the limit on returns",
                |policy| policy.history = Some(History::AtLeast),
                "Escalate if the customer has ${returns} or more returns.",
            ),
            variant(
                "escalated only past the limit on returns",
                |policy| policy.history = Some(History::MoreThan),
                "Escalate if the customer has more than ${returns} returns.",
            ),
            held_out(
                "spared gold customers the limit on returns",
                |policy| policy.history = Some(History::AtLeastUnlessGold),
                "Escalate if the customer has ${returns} or more returns, unless their tier is gold.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "replacement",
        left_out: Some("replaced nothing"),
        from_level: 3,
        variants: &[
            variant(
                "replaced whatever was faulty",
                |policy| policy.replacement = Some(Replacement::IfFaulty),
                "Replace the ticket's units if the problem is faulty and that many are on hand, whatever the customer wants.",
            ),
            variant(
                "replaced whenever asked",
                |policy| policy.replacement = Some(Replacement::IfWanted),
                "Replace the ticket's units if the customer wants a replacement and that many are on hand.",
            ),
            held_out(
                "kept a reserve of stock",
                |policy| policy.replacement = Some(Replacement::AboveReserve),
                "Replace the ticket's units if the customer wants a replacement and at least ${reserve} would be left on hand.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "coupon",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "ignored the coupon",
                |policy| policy.coupon = Coupon::Ignored,
                "The amount starts as the price of the ticket's units. The coupon is not taken off.",
            ),
            variant(
                "took off a share of the coupon",
                |policy| policy.coupon = Coupon::Share,
                "The amount starts as the price of the ticket's units, less their share of the coupon.",
            ),
            variant(
                "took off the whole coupon",
                |policy| policy.coupon = Coupon::Whole,
                "The amount starts as the price of the ticket's units, less the whole coupon.",
            ),
            held_out(
                "took off half the coupon",
                |policy| policy.coupon = Coupon::Half,
                "The amount starts as the price of the ticket's units, less half the coupon.",
            ),
        ],
        misreadings: &[("refunded every unit of the order", |policy| policy.refunds_whole_order = true)],
    },
    Rule {
        name: "shipping",
        left_out: Some("kept the shipping"),
        from_level: 1,
        variants: &[
            variant(
                "paid back all the shipping",
                |policy| policy.shipping = Some(Shipping::Whole),
                "Add all of the order's shipping.",
            ),
            variant(
                "paid back a share of the shipping",
                |policy| policy.shipping = Some(Shipping::Share),
                "Add the ticket's units' share of the shipping.",
            ),
            held_out(
                "paid back half the shipping",
                |policy| policy.shipping = Some(Shipping::Half),
                "Add half of the order's shipping.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "fee",
        left_out: Some("charged no handling fee"),
        from_level: 1,
        variants: &[
            variant(
                "charged the fee as a percentage",
                |policy| policy.fee = Some(Fee::Percent),
                "Take off a handling fee: ${percent}% of the price of the ticket's units, before any coupon.",
            ),
            variant(
                "charged the fee by the unit",
                |policy| policy.fee = Some(Fee::PerUnit),
                "Take off a handling fee of ${fee} for each of the ticket's units.",
            ),
            held_out(
                "charged the fee once a ticket",
                |policy| policy.fee = Some(Fee::PerTicket),
                "Take off a handling fee of ${fee}, once a ticket.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "goodwill",
        left_out: Some("added no goodwill"),
        from_level: 4,
        variants: &[
            variant(
                "gave goodwill to gold customers",
                |policy| policy.goodwill = Some(Goodwill::Gold),
                "Add ${goodwill} if the customer's tier is gold.",
            ),
            variant(
                "gave goodwill for damage",
                |policy| policy.goodwill = Some(Goodwill::Damaged),
                "Add ${goodwill} if the problem is damaged.",
            ),
            held_out(
                "gave goodwill to silver customers too",
                |policy| policy.goodwill = Some(Goodwill::GoldOrSilver),
                "Add ${goodwill} if the customer's tier is gold or silver.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "rounding",
        left_out: Some("did not round"),
        from_level: 6,
        variants: &[
            variant(
                "rounded up",
                |policy| policy.rounding = Some(Rounding::Up),
                "Round the amount up to a whole dollar.",
            ),
            variant(
                "rounded down",
                |policy| policy.rounding = Some(Rounding::Down),
                "Round the amount down to a whole dollar.",
            ),
            held_out(
                "rounded up to five dollars",
                |policy| policy.rounding = Some(Rounding::UpToFive),
                "Round the amount up to a multiple of 5 dollars.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "limit",
        left_out: Some("paid a refund over the limit"),
        from_level: 4,
        variants: &[
            variant(
                "set the limit on the refund",
                |policy| policy.limit = Some(Limit::Amount),
                "Escalate if the amount is now over ${limit}.",
            ),
            variant(
                "set the limit on the order",
                |policy| policy.limit = Some(Limit::OrderValue),
                "Escalate if the price of all the order's units, before any coupon, is over ${limit}.",
            ),
            held_out(
                "spared damaged goods the limit",
                |policy| policy.limit = Some(Limit::AmountUnlessDamaged),
                "Escalate if the amount is now over ${limit}, unless the problem is damaged.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "voucher",
        left_out: Some("paid everything by card"),
        from_level: 2,
        variants: &[
            variant(
                "gave vouchers for unwanted goods",
                |policy| policy.voucher = Some(Voucher::Unwanted),
                "Pay by voucher if the problem is unwanted.",
            ),
            variant(
                "gave vouchers for gifts",
                |policy| policy.voucher = Some(Voucher::Gift),
                "Pay by voucher if the order's kind is gift.",
            ),
            held_out(
                "gave vouchers for small amounts",
                |policy| policy.voucher = Some(Voucher::Small),
                "Pay by voucher if the amount is under ${small}.",
            ),
        ],
        misreadings: &[],
    },
];
