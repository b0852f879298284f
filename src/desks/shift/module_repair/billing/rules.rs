//! How a shop may bill. A variant's code is its part of the module.

use super::shop::Item;
use crate::desks::drawn::{Rule, Variant};

/// `None` leaves a rule out. Each flag is a misreading, which is set only where it can change a result.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub rounding: Option<Rounding>,
    pub empty_lines: Option<EmptyLines>,
    pub repeats: Option<Repeats>,
    pub packs: Option<Packs>,
    pub bulk: Option<Bulk>,
    pub minimum: Option<Minimum>,
    pub cap: Option<Cap>,
    pub weight: Option<Weight>,
    pub free_shipping: Option<FreeShipping>,
    pub taxing: Option<Taxing>,
    pub basis: Option<Basis>,
    pub shipping_tax: Option<ShippingTax>,
    pub cash: Option<Cash>,
    pub weekends: Option<Weekends>,
    pub grace: Option<Grace>,
    pub interest: Option<Interest>,
    pub weighs_raw_lines: bool,
    pub taxes_raw_lines: bool,
    pub bulk_is_strict: bool,
    pub bulk_counts_quantity: bool,
    pub minimum_is_strict: bool,
    pub free_is_strict: bool,
    pub has_stale_rate: bool,
    pub grace_is_strict: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Down,
    Up,
    HalfUp,
    HalfEven,
    HalfDown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum EmptyLines {
    Dropped,
    Refused,
    OneUnit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    FirstPrice,
    Replaced,
    LowestPrice,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Packs {
    OneFree,
    Whole,
    OneExtra,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bulk {
    WholeLine,
    Excess,
    UnitPrice,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Minimum {
    Void,
    Excess,
    Halved,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cap {
    Limit,
    Coins,
    HalfExcess,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    Started,
    Full,
    AfterFirst,
    Nearest,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FreeShipping {
    All,
    BaseFee,
    WeightFee,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Taxing {
    ByLine,
    ByRate,
    Once,
    HighestRate,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Discounted,
    Taxed,
    DiscountedAndTaxed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ShippingTax {
    Fixed,
    Highest,
    Lowest,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cash {
    Down,
    Up,
    Nearest,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weekends {
    Later,
    Earlier,
    Skipped,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Grace {
    Forgiven,
    Deducted,
    WorkingDays,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Interest {
    StartedWeeks,
    FullWeeks,
    Daily,
    Compound,
}

impl Policy {
    /// Shipping looks at the goods only if a large order gets some of it free, and a short delay needs no
    /// forgiving if only full weeks are charged.
    pub fn is_coherent(&self) -> bool {
        let forgives_nothing =
            self.grace == Some(Grace::Forgiven) && self.interest == Some(Interest::FullWeeks);
        (self.basis.is_none() || self.free_shipping.is_some()) && !forgives_nothing
    }

    pub fn tax_rate(&self, item: &Item) -> i64 {
        if self.has_stale_rate { item.stale_tax_rate } else { item.tax_rate }
    }

    fn has_bulk_threshold(&self) -> bool {
        matches!(self.bulk, Some(Bulk::WholeLine | Bulk::UnitPrice))
    }

    fn bills_fewer_units(&self) -> bool {
        matches!(self.packs, Some(Packs::OneFree | Packs::OneExtra))
    }
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "rounding",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "rounded percentages down",
                is_held_out: false,
                wording: "${percent} rounds down.",
                effect: |policy| policy.rounding = Some(Rounding::Down),
                code: "return amount * rate // 100",
            },
            Variant {
                method: "rounded percentages up",
                is_held_out: false,
                wording: "${percent} rounds up.",
                effect: |policy| policy.rounding = Some(Rounding::Up),
                code: "return (amount * rate + 99) // 100",
            },
            Variant {
                method: "rounded half a cent up",
                is_held_out: false,
                wording: "${percent} rounds to the nearest cent, and half a cent up.",
                effect: |policy| policy.rounding = Some(Rounding::HalfUp),
                code: "return (amount * rate + 50) // 100",
            },
            Variant {
                method: "rounded half a cent to even",
                is_held_out: false,
                wording: "${percent} rounds to the nearest cent, and half a cent to the even cent.",
                effect: |policy| policy.rounding = Some(Rounding::HalfEven),
                code: "cents, rest = divmod(amount * rate, 100)\nif rest > 50 or (rest == 50 and cents % 2 \
                       == 1):\n    cents += 1\nreturn cents",
            },
            Variant {
                method: "rounded half a cent down",
                is_held_out: true,
                wording: "${percent} rounds to the nearest cent, and half a cent down.",
                effect: |policy| policy.rounding = Some(Rounding::HalfDown),
                code: "return (amount * rate + 49) // 100",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "empty_lines",
        left_out: Some("kept the lines without units"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped the lines without units",
                is_held_out: false,
                wording: "Before it does anything else, ${clean} drops each line whose quantity is 0.",
                effect: |policy| policy.empty_lines = Some(EmptyLines::Dropped),
                code: "if quantity == 0:\n    continue",
            },
            Variant {
                method: "refused the lines without units",
                is_held_out: false,
                wording: "${clean} raises ValueError if any given line has the quantity 0, and ${total} \
                          lets that error through.",
                effect: |policy| policy.empty_lines = Some(EmptyLines::Refused),
                code: r#"if quantity == 0:
    raise ValueError("a line has no units")"#,
            },
            Variant {
                method: "gave a line without units one unit",
                is_held_out: true,
                wording: "Before it does anything else, ${clean} changes each quantity of 0 to 1.",
                effect: |policy| policy.empty_lines = Some(EmptyLines::OneUnit),
                code: "quantity = max(quantity, 1)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "repeats",
        left_out: Some("kept an item's lines apart"),
        from_level: 4,
        variants: &[
            Variant {
                method: "merged lines at the first price",
                is_held_out: false,
                wording: "${clean} makes one line of all an item's lines, in the place of the first, with \
                          the sum of their quantities and the price of the first.",
                effect: |policy| policy.repeats = Some(Repeats::FirstPrice),
                code: "earlier = next((line for line in cleaned if line[0] == item), None)\nif \
                       earlier:\n    earlier[1] += quantity\n    continue",
            },
            Variant {
                method: "kept an item's last line",
                is_held_out: false,
                wording: "${clean} makes one line of all an item's lines, in the place of the first, with \
                          the quantity and the price of the last.",
                effect: |policy| policy.repeats = Some(Repeats::Replaced),
                code: "earlier = next((line for line in cleaned if line[0] == item), None)\nif \
                       earlier:\n    earlier[1:] = quantity, price\n    continue",
            },
            Variant {
                method: "merged lines at the lowest price",
                is_held_out: true,
                wording: "${clean} makes one line of all an item's lines, in the place of the first, with \
                          the sum of their quantities and the lowest of their prices.",
                effect: |policy| policy.repeats = Some(Repeats::LowestPrice),
                code: "earlier = next((line for line in cleaned if line[0] == item), None)\nif \
                       earlier:\n    earlier[1:] = earlier[1] + quantity, min(earlier[2], price)\n    \
                       continue",
            },
        ],
        misreadings: &[
            ("weighed the lines before cleaning", |policy| {
                policy.weighs_raw_lines = policy.repeats == Some(Repeats::Replaced)
            }),
            ("taxed the lines before cleaning", |policy| policy.taxes_raw_lines = true),
        ],
    },
    Rule {
        name: "packs",
        left_out: Some("billed every unit"),
        from_level: 4,
        variants: &[
            Variant {
                method: "left one unit of each pack unbilled",
                is_held_out: false,
                wording: "Of each full ${pack} units of a line, one is not billed.",
                effect: |policy| policy.packs = Some(Packs::OneFree),
                code: "units -= quantity // ${pack}",
            },
            Variant {
                method: "billed whole packs",
                is_held_out: false,
                wording: "A line's billed units are its quantity rounded up to a multiple of ${pack}.",
                effect: |policy| policy.packs = Some(Packs::Whole),
                code: "units += -quantity % ${pack}",
            },
            Variant {
                method: "left the unit after each pack unbilled",
                is_held_out: true,
                wording: "Going through a line's units one by one, after each ${pack} that are billed the \
                          next one is not billed.",
                effect: |policy| policy.packs = Some(Packs::OneExtra),
                code: "units -= quantity // (${pack} + 1)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "bulk",
        left_out: Some("gave no bulk reduction"),
        from_level: 4,
        variants: &[
            Variant {
                method: "reduced a whole bulk line",
                is_held_out: false,
                wording: "If a line has at least ${bulk_units} billed units, its line total is reduced by \
                          ${bulk_rate} percent of itself.",
                effect: |policy| policy.bulk = Some(Bulk::WholeLine),
                code: "if ${bulk_count} ${reaches_bulk} ${bulk_units}:\n    amount -= ${percent}(amount, \
                       ${bulk_rate})",
            },
            Variant {
                method: "reduced only the units beyond the bulk limit",
                is_held_out: false,
                wording: "A line total is reduced by ${bulk_rate} percent of what its billed units beyond \
                          the first ${bulk_units} cost together.",
                effect: |policy| policy.bulk = Some(Bulk::Excess),
                code: "amount -= ${percent}(max(units - ${bulk_units}, 0) * price, ${bulk_rate})",
            },
            Variant {
                method: "reduced a bulk line's unit price",
                is_held_out: true,
                wording: "If a line has at least ${bulk_units} billed units, the price of one unit is \
                          reduced by ${bulk_rate} percent of itself before it is multiplied.",
                effect: |policy| policy.bulk = Some(Bulk::UnitPrice),
                code: "if ${bulk_count} ${reaches_bulk} ${bulk_units}:\n    amount = units * (price - \
                       ${percent}(price, ${bulk_rate}))",
            },
        ],
        misreadings: &[
            ("asked for more than the bulk limit", |policy| {
                policy.bulk_is_strict = policy.has_bulk_threshold() && policy.packs != Some(Packs::Whole)
            }),
            ("held the quantity to the bulk limit, not the billed units", |policy| {
                policy.bulk_counts_quantity = policy.has_bulk_threshold() && policy.bills_fewer_units()
            }),
        ],
    },
    Rule {
        name: "minimum",
        left_out: Some("honoured a coupon on any goods"),
        from_level: 4,
        variants: &[
            Variant {
                method: "voided a coupon below the minimum",
                is_held_out: false,
                wording: "A coupon gives a discount only on goods of at least ${least_goods}, and then on \
                          all of them.",
                effect: |policy| policy.minimum = Some(Minimum::Void),
                code: "if goods ${misses_minimum} ${least_goods}:\n    return 0",
            },
            Variant {
                method: "discounted only the goods above the minimum",
                is_held_out: false,
                wording: "A coupon applies only to the part of the goods that exceeds ${least_goods}.",
                effect: |policy| policy.minimum = Some(Minimum::Excess),
                code: "goods = max(goods - ${least_goods}, 0)",
            },
            Variant {
                method: "halved a coupon below the minimum",
                is_held_out: true,
                wording: "On goods of less than ${least_goods}, a coupon's rate is halved, and rounded \
                          down to a whole rate.",
                effect: |policy| policy.minimum = Some(Minimum::Halved),
                code: "if goods ${misses_minimum} ${least_goods}:\n    coupon //= 2",
            },
        ],
        misreadings: &[("asked for more than the minimum", |policy| {
            policy.minimum_is_strict = policy.minimum != Some(Minimum::Excess)
        })],
    },
    Rule {
        name: "cap",
        left_out: Some("left the discount unlimited"),
        from_level: 5,
        variants: &[
            Variant {
                method: "capped the discount",
                is_held_out: false,
                wording: "As its last step, ${discount} limits its result to ${most_discount}.",
                effect: |policy| policy.cap = Some(Cap::Limit),
                code: "cents = min(cents, ${most_discount})",
            },
            Variant {
                method: "rounded the discount to coins",
                is_held_out: false,
                wording: "As its last step, ${discount} rounds its result down to a multiple of ${coin}.",
                effect: |policy| policy.cap = Some(Cap::Coins),
                code: "cents -= cents % ${coin}",
            },
            Variant {
                method: "halved the discount above the cap",
                is_held_out: true,
                wording: "As its last step, ${discount} halves the part of its result that exceeds \
                          ${most_discount}, and rounds that half down.",
                effect: |policy| policy.cap = Some(Cap::HalfExcess),
                code: "if cents > ${most_discount}:\n    cents = ${most_discount} + (cents - \
                       ${most_discount}) // 2",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "weight",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "charged each started step of weight",
                is_held_out: false,
                wording: "The weight fee is ${step_fee} for each ${step_grams} grams or part of that.",
                effect: |policy| policy.weight = Some(Weight::Started),
                code: "steps = (grams + ${step_grams} - 1) // ${step_grams}",
            },
            Variant {
                method: "charged each full step of weight",
                is_held_out: false,
                wording: "The weight fee is ${step_fee} for each full ${step_grams} grams.",
                effect: |policy| policy.weight = Some(Weight::Full),
                code: "steps = grams // ${step_grams}",
            },
            Variant {
                method: "left the first step of weight free",
                is_held_out: false,
                wording: "The weight fee is ${step_fee} for each ${step_grams} grams, or part of that, \
                          beyond the first ${step_grams} grams.",
                effect: |policy| policy.weight = Some(Weight::AfterFirst),
                code: "steps = max(grams - 1, 0) // ${step_grams}",
            },
            Variant {
                method: "charged the nearest step of weight",
                is_held_out: true,
                wording: "The weight fee is ${step_fee} for each ${step_grams} grams, once the grams are \
                          rounded to the nearest multiple of that (halfway goes up).",
                effect: |policy| policy.weight = Some(Weight::Nearest),
                code: "steps = (2 * grams + ${step_grams}) // (2 * ${step_grams})",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "free_shipping",
        left_out: Some("charged full shipping on large orders"),
        from_level: 4,
        variants: &[
            Variant {
                method: "waived all shipping on large orders",
                is_held_out: false,
                wording: "If its goods are at least ${free_goods}, ${shipping} waives both fees.",
                effect: |policy| policy.free_shipping = Some(FreeShipping::All),
                code: "if goods ${reaches_free} ${free_goods}:\n    fee = 0",
            },
            Variant {
                method: "waived the base fee on large orders",
                is_held_out: false,
                wording: "If its goods are at least ${free_goods}, ${shipping} waives only the base fee.",
                effect: |policy| policy.free_shipping = Some(FreeShipping::BaseFee),
                code: "if goods ${reaches_free} ${free_goods}:\n    fee -= ${base_fee}",
            },
            Variant {
                method: "waived the weight fee on large orders",
                is_held_out: true,
                wording: "If its goods are at least ${free_goods}, ${shipping} waives the weight fee alone.",
                effect: |policy| policy.free_shipping = Some(FreeShipping::WeightFee),
                code: "if goods ${reaches_free} ${free_goods}:\n    fee = ${base_fee}",
            },
        ],
        misreadings: &[("asked for more than the limit for free shipping", |policy| {
            policy.free_is_strict = true
        })],
    },
    Rule {
        name: "taxing",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "rounded the tax on each line",
                is_held_out: false,
                wording: "The tax is the sum, over the lines, of the item's rate percent of the line total.",
                effect: |policy| policy.taxing = Some(Taxing::ByLine),
                code: "return sum(${percent}(amount, rate) for rate, amount in amounts)",
            },
            Variant {
                method: "rounded the tax at each rate",
                is_held_out: false,
                wording: "The tax is the sum, over the different tax rates, of that rate percent of the \
                          sum of the line totals at that rate.",
                effect: |policy| policy.taxing = Some(Taxing::ByRate),
                code: "by_rate = {}\nfor rate, amount in amounts:\n    by_rate[rate] = by_rate.get(rate, \
                       0) + amount\nreturn sum(${percent}(amount, rate) for rate, amount in by_rate.items())",
            },
            Variant {
                method: "rounded the tax once",
                is_held_out: false,
                wording: "The tax is the exact sum of line total * the item's rate / 100, rounded only \
                          once, in the way that ${percent} rounds.",
                effect: |policy| policy.taxing = Some(Taxing::Once),
                code: "return ${percent}(sum(rate * amount for rate, amount in amounts), 1)",
            },
            Variant {
                method: "taxed everything at the highest rate",
                is_held_out: true,
                wording: "The tax is r percent of the sum of all the line totals, where r is the highest \
                          rate among the lines' items.",
                effect: |policy| policy.taxing = Some(Taxing::HighestRate),
                code: "highest = max((rate for rate, _ in amounts), default=0)\nreturn \
                       ${percent}(sum(amount for _, amount in amounts), highest)",
            },
        ],
        misreadings: &[("kept a stale tax rate", |policy| policy.has_stale_rate = true)],
    },
    Rule {
        name: "basis",
        left_out: Some("judged free shipping by the goods alone"),
        from_level: 6,
        variants: &[
            Variant {
                method: "judged free shipping after the discount",
                is_held_out: false,
                wording: "What ${total} passes to ${shipping} as the goods is goods - discount.",
                effect: |policy| policy.basis = Some(Basis::Discounted),
                code: "basis -= discount",
            },
            Variant {
                method: "judged free shipping with the tax",
                is_held_out: false,
                wording: "What ${total} passes to ${shipping} as the goods is goods + the result of ${tax}.",
                effect: |policy| policy.basis = Some(Basis::Taxed),
                code: "basis += tax",
            },
            Variant {
                method: "judged free shipping after the discount and the tax",
                is_held_out: true,
                wording: "What ${total} passes to ${shipping} as the goods is goods - discount + the \
                          result of ${tax}.",
                effect: |policy| policy.basis = Some(Basis::DiscountedAndTaxed),
                code: "basis += tax - discount",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "shipping_tax",
        left_out: Some("left the shipping untaxed"),
        from_level: 5,
        variants: &[
            Variant {
                method: "taxed the shipping at a fixed rate",
                is_held_out: false,
                wording: "${total} also adds ${shipping_rate} percent of the shipping.",
                effect: |policy| policy.shipping_tax = Some(ShippingTax::Fixed),
                code: "total += ${percent}(shipping, ${shipping_rate})",
            },
            Variant {
                method: "taxed the shipping at the highest rate",
                is_held_out: false,
                wording: "${total} also adds r percent of the shipping, where r is the highest tax rate \
                          among the cleaned lines' items, or 0 if there are none.",
                effect: |policy| policy.shipping_tax = Some(ShippingTax::Highest),
                code: "rate = max((TAX_RATES[item] for item, _, _ in cleaned), default=0)\ntotal += \
                       ${percent}(shipping, rate)",
            },
            Variant {
                method: "taxed the shipping at the lowest rate",
                is_held_out: true,
                wording: "${total} also adds r percent of the shipping, where r is the lowest tax rate \
                          among the cleaned lines' items, or 0 if there are none.",
                effect: |policy| policy.shipping_tax = Some(ShippingTax::Lowest),
                code: "rate = min((TAX_RATES[item] for item, _, _ in cleaned), default=0)\ntotal += \
                       ${percent}(shipping, rate)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "cash",
        left_out: Some("left the total in single cents"),
        from_level: 5,
        variants: &[
            Variant {
                method: "rounded the total down",
                is_held_out: false,
                wording: "As its last step, ${total} rounds its result down to a multiple of ${coin}.",
                effect: |policy| policy.cash = Some(Cash::Down),
                code: "total -= total % ${coin}",
            },
            Variant {
                method: "rounded the total up",
                is_held_out: false,
                wording: "As its last step, ${total} rounds its result up to a multiple of ${coin}.",
                effect: |policy| policy.cash = Some(Cash::Up),
                code: "total += -total % ${coin}",
            },
            Variant {
                method: "rounded the total to the nearest coin",
                is_held_out: true,
                wording: "As its last step, ${total} rounds its result to the nearest multiple of ${coin} \
                          (halfway goes up).",
                effect: |policy| policy.cash = Some(Cash::Nearest),
                code: "total = (total + ${coin} // 2) // ${coin} * ${coin}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "weekends",
        left_out: Some("let payment fall due at a weekend"),
        from_level: 4,
        variants: &[
            Variant {
                method: "moved a due day to Monday",
                is_held_out: false,
                wording: "A due day that is no working day moves to the next working day.",
                effect: |policy| policy.weekends = Some(Weekends::Later),
                code: "while due % 7 >= 5:\n    due += 1",
            },
            Variant {
                method: "moved a due day to Friday",
                is_held_out: false,
                wording: "A due day that is no working day moves to the last working day before it.",
                effect: |policy| policy.weekends = Some(Weekends::Earlier),
                code: "while due % 7 >= 5:\n    due -= 1",
            },
            Variant {
                method: "counted working days to the due day",
                is_held_out: true,
                wording: "${due_day} counts only working days: of the working days after `day`, it returns \
                          number ${credit_days}, counting from 1.",
                effect: |policy| policy.weekends = Some(Weekends::Skipped),
                code: "while sum(later % 7 < 5 for later in range(day + 1, due + 1)) < \
                       ${credit_days}:\n    due += 1",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "grace",
        left_out: Some("counted every late day"),
        from_level: 6,
        variants: &[
            Variant {
                method: "forgave a short delay",
                is_held_out: false,
                wording: "If there are at most ${grace_days} late days, none counts. If there are more, \
                          all count.",
                effect: |policy| policy.grace = Some(Grace::Forgiven),
                code: "if late ${within_grace} ${grace_days}:\n    late = 0",
            },
            Variant {
                method: "deducted the days of grace",
                is_held_out: false,
                wording: "The first ${grace_days} late days never count as late days.",
                effect: |policy| policy.grace = Some(Grace::Deducted),
                code: "late = max(late - ${grace_days}, 0)",
            },
            Variant {
                method: "counted only working days as late",
                is_held_out: true,
                wording: "Only working days count as late days.",
                effect: |policy| policy.grace = Some(Grace::WorkingDays),
                code: "late = sum(later % 7 < 5 for later in range(due + 1, due + late + 1))",
            },
        ],
        misreadings: &[("ended the grace a day early", |policy| {
            policy.grace_is_strict = policy.grace == Some(Grace::Forgiven)
        })],
    },
    Rule {
        name: "interest",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "charged each started week",
                is_held_out: false,
                wording: "The late fee is one charge for each 7 late days or part of that. A charge is \
                          ${late_rate} percent of the total.",
                effect: |policy| policy.interest = Some(Interest::StartedWeeks),
                code: "return (late + 6) // 7 * ${percent}(total, ${late_rate})",
            },
            Variant {
                method: "charged each full week",
                is_held_out: false,
                wording: "The late fee is one charge for each full 7 late days. A charge is ${late_rate} \
                          percent of the total.",
                effect: |policy| policy.interest = Some(Interest::FullWeeks),
                code: "return late // 7 * ${percent}(total, ${late_rate})",
            },
            Variant {
                method: "charged each late day",
                is_held_out: false,
                wording: "The late fee is r percent of the total, where r is ${late_rate} * the number of \
                          late days.",
                effect: |policy| policy.interest = Some(Interest::Daily),
                code: "return ${percent}(total, ${late_rate} * late)",
            },
            Variant {
                method: "compounded the weekly charges",
                is_held_out: true,
                wording: "The late fee is one charge for each 7 late days or part of that. A charge is \
                          ${late_rate} percent of the sum of the total and all earlier charges.",
                effect: |policy| policy.interest = Some(Interest::Compound),
                code: "fee = 0\nfor _ in range((late + 6) // 7):\n    fee += ${percent}(total + fee, \
                       ${late_rate})\nreturn fee",
            },
        ],
        misreadings: &[],
    },
];
