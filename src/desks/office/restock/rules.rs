//! How a buyer may restock a part.

use crate::desks::drawn::{Rule, Terms};
use crate::desks::office::company::{held_out, variant};
use crate::desks::table::hundredths;
use crate::task::Stream;

pub const OPENING: &str = "\
Restocking. Names that differ at all mean different parts or suppliers. An offer's price is for one unit, and its pack \
and minimum are in units. Ignore any column that this handbook does not use. Take each part that you were asked about \
through the rules in order. If they leave offers tied, choose the one with the lowest id. The part's position starts as \
its on_hand, which includes any reserved and quarantined units. Once the rules have settled the position and the target, \
the units to buy are the target less the position, and later rules may adjust them. If they end above 0 and no rule says \
otherwise, place one order for them on the chosen offer.";

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub discontinued: Option<Discontinued>,
    pub chase: Option<Chase>,
    pub barred: Option<Barred>,
    pub sourcing: Sourcing,
    pub tie: Option<Tie>,
    pub demand: Demand,
    pub held: Option<Held>,
    pub inbound: Option<Inbound>,
    pub trigger: Option<Trigger>,
    pub target: Target,
    pub safety: Option<Safety>,
    pub packs: Option<Packs>,
    pub minimum: Option<Minimum>,
    pub approval: Option<Approval>,
    pub counts_closed_orders: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Discontinued {
    Dropped,
    Succeeded,
    UsedUp,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Chase {
    Late,
    AfterGrace,
    LateAndLarge,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Barred {
    Suspended,
    AlsoProbation,
    AlsoSlowProbation,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sourcing {
    #[default]
    Cheapest,
    Fastest,
    BestRated,
    CheapestWithWait,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tie {
    LongestCredit,
    Nearest,
    Oldest,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Demand {
    #[default]
    LastWeek,
    Mean,
    MeanRoundedDown,
    Highest,
    Median,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Held {
    Reserved,
    Quarantined,
    Both,
    ReservedAndHalf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Inbound {
    All,
    NotLate,
    Soon,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    BelowPoint,
    AtPoint,
    LeadDemand,
    WeeksOfDemand,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Target {
    #[default]
    Cover,
    LeadAndReview,
    TwiceLead,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Safety {
    Units,
    OneWeek,
    Spread,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Packs {
    Up,
    Down,
    Nearest,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Minimum {
    Raised,
    Skipped,
    RaisedFromHalf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Approval {
    Value,
    Units,
    ValueOrSlow,
}

/// The constants of every rule, drawn or not. Amounts are in cents.
#[derive(Clone, Copy)]
pub struct Limits {
    pub grace_days: i64,
    pub large_order: i64,
    pub slow_weeks: i64,
    pub weekly_surcharge: i64,
    pub horizon_days: i64,
    pub low_weeks: i64,
    pub cover_weeks: i64,
    pub review_weeks: i64,
    pub safety_units: i64,
    pub value_limit: i64,
    pub unit_limit: i64,
}

impl Limits {
    pub fn draw(stream: &mut Stream) -> Self {
        Self {
            grace_days: stream.range(3..=7),
            large_order: 5 * stream.range(4..=6),
            slow_weeks: stream.range(3..=4),
            weekly_surcharge: stream.pick(&[20, 30, 40]),
            horizon_days: stream.range(5..=10),
            low_weeks: stream.range(2..=3),
            cover_weeks: stream.range(4..=8),
            review_weeks: stream.range(2..=4),
            safety_units: 5 * stream.range(2..=8),
            value_limit: 5000 * stream.range(10..=16),
            unit_limit: 10 * stream.range(10..=14),
        }
    }

    pub fn terms(self) -> Terms {
        let mut terms = Terms::default();
        terms.set("grace", self.grace_days);
        terms.set("large", self.large_order);
        terms.set("slow", self.slow_weeks);
        terms.set("surcharge", hundredths(self.weekly_surcharge));
        terms.set("horizon", self.horizon_days);
        terms.set("low", self.low_weeks);
        terms.set("cover", self.cover_weeks);
        terms.set("review", self.review_weeks);
        terms.set("safety", self.safety_units);
        terms.set("value", hundredths(self.value_limit));
        terms.set("units", self.unit_limit);
        terms
    }
}

pub static RULES: [Rule<Policy>; 14] = [
    Rule {
        name: "discontinued",
        left_out: Some("restocked a discontinued part"),
        from_level: 6,
        variants: &[
            variant(
                "dropped a discontinued part",
                |policy| policy.discontinued = Some(Discontinued::Dropped),
                "Do nothing for a discontinued part, nor for its successor.",
            ),
            variant(
                "reviewed a successor by its own records",
                |policy| policy.discontinued = Some(Discontinued::Succeeded),
                "Do not order a discontinued part. Review its successor in its place, by the successor's own records alone.",
            ),
            held_out(
                "counted old stock towards its successor",
                |policy| policy.discontinued = Some(Discontinued::UsedUp),
                "Do not order a discontinued part. Review its successor in its place, by the successor's own records, but add the old part's on_hand to the position.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "chase",
        left_out: Some("chased no late order"),
        from_level: 7,
        variants: &[
            variant(
                "chased every late order",
                |policy| policy.chase = Some(Chase::Late),
                "Whether or not you buy more, send one reminder for each open order of the part that was due before today.",
            ),
            variant(
                "chased only after the days of grace",
                |policy| policy.chase = Some(Chase::AfterGrace),
                "Whether or not you buy more, send one reminder for each open order of the part that was due more than ${grace} days before today.",
            ),
            held_out(
                "chased only large late orders",
                |policy| policy.chase = Some(Chase::LateAndLarge),
                "Whether or not you buy more, send one reminder for each open order of the part that was due before today and is for more than ${large} units.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "barred",
        left_out: Some("bought from a suspended supplier"),
        from_level: 3,
        variants: &[
            variant(
                "barred only suspended suppliers",
                |policy| policy.barred = Some(Barred::Suspended),
                "Leave out the offers of suspended suppliers. Those on probation may be chosen.",
            ),
            variant(
                "barred suppliers on probation too",
                |policy| policy.barred = Some(Barred::AlsoProbation),
                "Leave out the offers of suppliers that are suspended or on probation.",
            ),
            held_out(
                "barred slow offers of suppliers on probation",
                |policy| policy.barred = Some(Barred::AlsoSlowProbation),
                "Leave out the offers of suspended suppliers. Leave out an offer of one on probation only if its lead time is over ${slow} weeks.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "sourcing",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "chose the cheapest offer",
                |policy| policy.sourcing = Sourcing::Cheapest,
                "Choose the part's offer with the lowest price.",
            ),
            variant(
                "chose the fastest offer",
                |policy| policy.sourcing = Sourcing::Fastest,
                "Choose the part's offer with the shortest lead time.",
            ),
            variant(
                "chose the best rated supplier",
                |policy| policy.sourcing = Sourcing::BestRated,
                "Choose the part's offer whose supplier has the highest rating.",
            ),
            held_out(
                "put a price on the wait",
                |policy| policy.sourcing = Sourcing::CheapestWithWait,
                "Choose the part's offer whose price is lowest once ${surcharge} is added for each week of its lead time. That addition serves only to choose.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "tie",
        left_out: Some("broke every tie by the id"),
        from_level: 5,
        variants: &[
            variant(
                "broke ties by the days to pay",
                |policy| policy.tie = Some(Tie::LongestCredit),
                "If the best offers tie, choose the one whose supplier gives the most days to pay.",
            ),
            variant(
                "broke ties by distance",
                |policy| policy.tie = Some(Tie::Nearest),
                "If the best offers tie, choose the one whose supplier is the fewest km away.",
            ),
            held_out(
                "broke ties by the supplier's years",
                |policy| policy.tie = Some(Tie::Oldest),
                "If the best offers tie, choose the one whose supplier has served us since the earliest year.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "demand",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "took last week's usage as the demand",
                |policy| policy.demand = Demand::LastWeek,
                "The weekly demand is last week's usage.",
            ),
            variant(
                "took the mean usage as the demand",
                |policy| policy.demand = Demand::Mean,
                "The weekly demand is the mean of the three weeks' usage, rounded up to a whole unit.",
            ),
            variant(
                "took the highest usage as the demand",
                |policy| policy.demand = Demand::Highest,
                "The weekly demand is the highest of the three weeks' usage.",
            ),
            held_out(
                "took the median usage as the demand",
                |policy| policy.demand = Demand::Median,
                "The weekly demand is the median of the three weeks' usage.",
            ),
        ],
        misreadings: &[("rounded the mean usage down", |policy| {
            if policy.demand == Demand::Mean {
                policy.demand = Demand::MeanRoundedDown;
            }
        })],
    },
    Rule {
        name: "held",
        left_out: Some("counted all stock on hand as free"),
        from_level: 2,
        variants: &[
            variant(
                "took off only reserved units",
                |policy| policy.held = Some(Held::Reserved),
                "Take the reserved units off the position, but not the quarantined.",
            ),
            variant(
                "took off only quarantined units",
                |policy| policy.held = Some(Held::Quarantined),
                "Take the quarantined units off the position, but not the reserved.",
            ),
            variant(
                "took off reserved and quarantined units",
                |policy| policy.held = Some(Held::Both),
                "Take both the reserved and the quarantined units off the position.",
            ),
            held_out(
                "took off half the quarantined units",
                |policy| policy.held = Some(Held::ReservedAndHalf),
                "Take all the reserved units, and half of the quarantined, off the position.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "inbound",
        left_out: Some("ignored orders on their way"),
        from_level: 3,
        variants: &[
            variant(
                "counted every open order",
                |policy| policy.inbound = Some(Inbound::All),
                "Add to the position the units of the part's open orders, late ones too.",
            ),
            variant(
                "counted no late order",
                |policy| policy.inbound = Some(Inbound::NotLate),
                "Add to the position the units of the part's open orders that are due today or later.",
            ),
            held_out(
                "counted only orders that are due soon",
                |policy| policy.inbound = Some(Inbound::Soon),
                "Add to the position the units of the part's open orders, late ones too, except those due more than ${horizon} days after today.",
            ),
        ],
        misreadings: &[("counted received and cancelled orders", |policy| {
            policy.counts_closed_orders = true
        })],
    },
    Rule {
        name: "trigger",
        left_out: Some("topped up a part that was not due"),
        from_level: 3,
        variants: &[
            variant(
                "ordered only below the reorder point",
                |policy| policy.trigger = Some(Trigger::BelowPoint),
                "Order nothing if the position is at or above the part's reorder_point.",
            ),
            variant(
                "ordered at the reorder point too",
                |policy| policy.trigger = Some(Trigger::AtPoint),
                "Order nothing if the position is above the part's reorder_point.",
            ),
            variant(
                "ordered when the stock would not outlast the lead time",
                |policy| policy.trigger = Some(Trigger::LeadDemand),
                "Order nothing if the position is above the weekly demand times the chosen offer's lead weeks. Ignore the reorder_point.",
            ),
            held_out(
                "ordered when a few weeks' stock was left",
                |policy| policy.trigger = Some(Trigger::WeeksOfDemand),
                "Order nothing if the position is above ${low} times the weekly demand. Ignore the reorder_point.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "target",
        left_out: None,
        from_level: 1,
        variants: &[
            variant(
                "aimed at a fixed number of weeks",
                |policy| policy.target = Target::Cover,
                "The target is ${cover} times the weekly demand.",
            ),
            variant(
                "aimed at the lead time and some weeks more",
                |policy| policy.target = Target::LeadAndReview,
                "The target is the weekly demand times (the chosen offer's lead weeks + ${review}).",
            ),
            held_out(
                "aimed at twice the lead time",
                |policy| policy.target = Target::TwiceLead,
                "The target is the weekly demand times twice the chosen offer's lead weeks.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "safety",
        left_out: Some("kept no safety stock"),
        from_level: 2,
        variants: &[
            variant(
                "kept a fixed safety stock",
                |policy| policy.safety = Some(Safety::Units),
                "Add ${safety} units of safety stock to the target.",
            ),
            variant(
                "kept a week's demand as safety stock",
                |policy| policy.safety = Some(Safety::OneWeek),
                "Add the weekly demand to the target once more, as safety stock.",
            ),
            held_out(
                "kept the spread of usage as safety stock",
                |policy| policy.safety = Some(Safety::Spread),
                "Add safety stock to the target: the highest of the three weeks' usage less the lowest.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "packs",
        left_out: Some("did not round to packs"),
        from_level: 2,
        variants: &[
            variant(
                "rounded up to packs",
                |policy| policy.packs = Some(Packs::Up),
                "Round the units to buy up to a multiple of the offer's pack.",
            ),
            variant(
                "rounded down to packs",
                |policy| policy.packs = Some(Packs::Down),
                "Round the units to buy down to a multiple of the offer's pack, which may be 0.",
            ),
            held_out(
                "rounded to the nearest pack",
                |policy| policy.packs = Some(Packs::Nearest),
                "Round the units to buy to the nearest multiple of the offer's pack, which may be 0. Half a pack rounds up.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "minimum",
        left_out: Some("ordered less than the minimum"),
        from_level: 5,
        variants: &[
            variant(
                "raised an order to the minimum",
                |policy| policy.minimum = Some(Minimum::Raised),
                "If the units to buy are now above 0 but under the offer's minimum, raise them to it.",
            ),
            variant(
                "skipped an order under the minimum",
                |policy| policy.minimum = Some(Minimum::Skipped),
                "If the units to buy are now under the offer's minimum, order nothing, on any offer.",
            ),
            held_out(
                "raised an order only from half the minimum",
                |policy| policy.minimum = Some(Minimum::RaisedFromHalf),
                "If the units to buy are now under half the offer's minimum, order nothing, on any offer. Otherwise buy at least that minimum.",
            ),
        ],
        misreadings: &[],
    },
    Rule {
        name: "approval",
        left_out: Some("placed an order that needed approval"),
        from_level: 4,
        variants: &[
            variant(
                "set the limit on an order's value",
                |policy| policy.approval = Some(Approval::Value),
                "An order worth over ${value} (units times price) is not placed: send it for approval instead.",
            ),
            variant(
                "set the limit on an order's units",
                |policy| policy.approval = Some(Approval::Units),
                "An order for over ${units} units is not placed: send it for approval instead.",
            ),
            held_out(
                "sent slow orders for approval too",
                |policy| policy.approval = Some(Approval::ValueOrSlow),
                "An order worth over ${value} (units times price), or with a lead time of over ${slow} weeks, is not placed: send it for approval instead.",
            ),
        ],
        misreadings: &[],
    },
];
