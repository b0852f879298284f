//! What a lender's terms may say.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub revision: Revision,
    pub opening_fee: OpeningFee,
    pub review: Review,
    pub collar: Collar,
    pub discount: Discount,
    pub day_count: DayCount,
    pub rounding: Rounding,
    pub grace: Grace,
    pub insurance: Insurance,
    pub extras: Extras,
    pub penalty: Penalty,
    pub missed: Missed,
    pub late: Late,
    pub holidays: Holidays,
    pub yearly_fee: YearlyFee,
    pub slip: Option<Slip>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Revision {
    #[default]
    LatestSigned,
    FirstSigned,
    LatestNotDeclined,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum OpeningFee {
    #[default]
    None,
    Percent,
    AtLeast,
    AtMost,
}

/// When a floating loan reads the index, and which month's.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Review {
    #[default]
    Never,
    HalfYearly,
    Yearly,
    Lagged,
    Highest,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Collar {
    #[default]
    None,
    Step,
    Floor,
    Lifetime,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Discount {
    #[default]
    None,
    AtFirst,
    Later,
    Halved,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum DayCount {
    #[default]
    Twelfths,
    Of365,
    Of360,
    OfYear,
}

/// How the regular payment is rounded.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rounding {
    #[default]
    Nearest,
    UpToCent,
    UpToUnit,
    DownToUnit,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Grace {
    #[default]
    None,
    InterestOnly,
    Deferred,
    Extended,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Insurance {
    #[default]
    None,
    Flat,
    OnBalance,
    ByPrincipal,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extras {
    #[default]
    None,
    KeepPayment,
    Recast,
    BeforeInterest,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Penalty {
    #[default]
    None,
    OnAll,
    AboveEach,
    AboveYearly,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Missed {
    #[default]
    Paid,
    MadeUp,
    Spread,
    Carried,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Late {
    #[default]
    Free,
    After,
    FromLimit,
    Percent,
    ByTheDay,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Holidays {
    #[default]
    None,
    Accruing,
    Frozen,
    SameTerm,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum YearlyFee {
    #[default]
    None,
    EveryTwelfth,
    January,
}

/// A wrong reading that no instance states.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    AnyStatus,
    LastInFile,
    KeptPayment,
    WholeTerm,
    CutInterest,
    PaymentFirst,
    DueMonthDays,
}

impl Policy {
    /// A collar needs a floating rate, and a penalty needs extra payments.
    pub fn is_coherent(&self) -> bool {
        (self.collar == Collar::None || self.review != Review::Never)
            && (self.penalty == Penalty::None || self.extras != Extras::None)
    }

    pub fn makes(&self, slip: Slip) -> bool {
        self.slip == Some(slip)
    }
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "revisions",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "took the latest signed revision",
                is_held_out: false,
                wording: "Of a loan's rows in ${loans}, its terms are in the one with the highest \
                          `${revision}` among those whose `${status}` is signed.",
                effect: |policy| policy.revision = Revision::LatestSigned,
                code: r#"loan = [row for row in revisions if row["${status}"] == "signed"][-1]"#,
            },
            Variant {
                method: "took the first signed revision",
                is_held_out: false,
                wording: "Of a loan's rows in ${loans}, its terms are in the one with the lowest \
                          `${revision}` among those whose `${status}` is signed.",
                effect: |policy| policy.revision = Revision::FirstSigned,
                code: r#"loan = [row for row in revisions if row["${status}"] == "signed"][0]"#,
            },
            Variant {
                method: "took the latest revision that was not declined",
                is_held_out: true,
                wording: "Of a loan's rows in ${loans}, its terms are in the one with the highest \
                          `${revision}` among those whose `${status}` is not declined.",
                effect: |policy| policy.revision = Revision::LatestNotDeclined,
                code: r#"loan = [row for row in revisions if row["${status}"] != "declined"][-1]"#,
            },
        ],
        misreadings: &[
            ("took the latest revision, whatever its status", |policy| policy.slip = Some(Slip::AnyStatus)),
            ("took the loan's last signed row in the file", |policy| policy.slip = Some(Slip::LastInFile)),
        ],
    },
    Rule {
        name: "opening_fee",
        left_out: Some("left out the opening fee"),
        from_level: 4,
        variants: &[
            Variant {
                method: "charged a plain percentage as the opening fee",
                is_held_out: false,
                wording: "A fee of ${fee_percent}% of `${principal}` is added to the balance before the \
                          first instalment.",
                effect: |policy| policy.opening_fee = OpeningFee::Percent,
                code: "balance += principal * ${fee_percent} // 100",
            },
            Variant {
                method: "raised the opening fee to a minimum",
                is_held_out: false,
                wording: "A fee of ${fee_percent}% of `${principal}`, but at least ${fee_bound} ${money}, is \
                          added to the balance before the first instalment.",
                effect: |policy| policy.opening_fee = OpeningFee::AtLeast,
                code: "balance += max(principal * ${fee_percent} // 100, 100 * ${fee_bound})",
            },
            Variant {
                method: "capped the opening fee",
                is_held_out: true,
                wording: "A fee of ${fee_percent}% of `${principal}`, but at most ${fee_bound} ${money}, is \
                          added to the balance before the first instalment.",
                effect: |policy| policy.opening_fee = OpeningFee::AtMost,
                code: "balance += min(principal * ${fee_percent} // 100, 100 * ${fee_bound})",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "floating",
        left_out: Some("took every rate as fixed"),
        from_level: 4,
        variants: &[
            Variant {
                method: "set the index every six instalments",
                is_held_out: false,
                wording: "For a loan whose `${rate_type}` is floating, an index is added to the rate. The \
                          index is set at instalment 1 and then at every sixth (7, 13, ...), and holds until \
                          it is next set. It is the `${index}` in ${indexes} of the month in which that \
                          instalment is due.",
                effect: |policy| policy.review = Review::HalfYearly,
                code: r#"indexes = {}
for row in rows("${indexes}", ${indexes.sep}):
    indexes[month_of(row["${index_month}"])] = Fraction(row["${index}"])
---
if loan["${rate_type}"] == "floating":
    if number % 6 == 1:
        new_index = indexes[month]
        ${collar}
        index = new_index
    rate += index"#,
            },
            Variant {
                method: "set the index every twelve instalments",
                is_held_out: false,
                wording: "For a loan whose `${rate_type}` is floating, an index is added to the rate. The \
                          index is set at instalment 1 and then at every twelfth (13, 25, ...), and holds \
                          until it is next set. It is the `${index}` in ${indexes} of the month in which \
                          that instalment is due.",
                effect: |policy| policy.review = Review::Yearly,
                code: r#"indexes = {}
for row in rows("${indexes}", ${indexes.sep}):
    indexes[month_of(row["${index_month}"])] = Fraction(row["${index}"])
---
if loan["${rate_type}"] == "floating":
    if number % 12 == 1:
        new_index = indexes[month]
        ${collar}
        index = new_index
    rate += index"#,
            },
            Variant {
                method: "read the index of two months before",
                is_held_out: false,
                wording: "For a loan whose `${rate_type}` is floating, an index is added to the rate. The \
                          index is set at instalment 1 and then at every sixth (7, 13, ...), and holds until \
                          it is next set. It is the `${index}` in ${indexes} of two months before the month \
                          in which that instalment is due.",
                effect: |policy| policy.review = Review::Lagged,
                code: r#"indexes = {}
for row in rows("${indexes}", ${indexes.sep}):
    indexes[month_of(row["${index_month}"])] = Fraction(row["${index}"])
---
if loan["${rate_type}"] == "floating":
    if number % 6 == 1:
        new_index = indexes[month - 2]
        ${collar}
        index = new_index
    rate += index"#,
            },
            Variant {
                method: "read the highest index of three months",
                is_held_out: true,
                wording: "For a loan whose `${rate_type}` is floating, an index is added to the rate. The \
                          index is set at instalment 1 and then at every third (4, 7, ...), and holds until \
                          it is next set. It is the highest `${index}` in ${indexes} of the month in which \
                          that instalment is due and the two months before.",
                effect: |policy| policy.review = Review::Highest,
                code: r#"indexes = {}
for row in rows("${indexes}", ${indexes.sep}):
    indexes[month_of(row["${index_month}"])] = Fraction(row["${index}"])
---
if loan["${rate_type}"] == "floating":
    if number % 3 == 1:
        new_index = max(indexes[month - back] for back in range(3))
        ${collar}
        index = new_index
    rate += index"#,
            },
        ],
        misreadings: &[
            ("kept the regular payment when the rate changed", |policy| {
                policy.slip = Some(Slip::KeptPayment)
            }),
            ("calculated a new payment over the whole term", |policy| policy.slip = Some(Slip::WholeTerm)),
        ],
    },
    Rule {
        name: "collar",
        left_out: Some("let the index move freely"),
        from_level: 6,
        variants: &[
            Variant {
                method: "limited each step of the index",
                is_held_out: false,
                wording: "When a floating loan's index is set after instalment 1, it moves at most ${step} \
                          percentage points, up or down, from the index that the loan had just before.",
                effect: |policy| policy.collar = Collar::Step,
                code: r#"if number > 1:
    new_index = min(max(new_index, index - Fraction("${step}")), index + Fraction("${step}"))"#,
            },
            Variant {
                method: "put a floor under the index",
                is_held_out: false,
                wording: "A floating loan's index is never set below ${floor}: a lower value counts as that.",
                effect: |policy| policy.collar = Collar::Floor,
                code: r#"new_index = max(new_index, Fraction("${floor}"))"#,
            },
            Variant {
                method: "capped the index for the loan's life",
                is_held_out: true,
                wording: "A floating loan's index is never set more than ${step} percentage points above its \
                          index at instalment 1: a higher value counts as that ceiling.",
                effect: |policy| policy.collar = Collar::Lifetime,
                code: r#"if number == 1:
    ceiling = new_index + Fraction("${step}")
new_index = min(new_index, ceiling)"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "discount",
        left_out: Some("left out the product's discount"),
        from_level: 5,
        variants: &[
            Variant {
                method: "gave the discount at first",
                is_held_out: false,
                wording: "A loan's rate is lower by the `${discount_points}` (in percentage points) of its \
                          `${product}` in ${products} for instalments 1 to ${offer_months}.",
                effect: |policy| policy.discount = Discount::AtFirst,
                code: r#"if number <= ${offer_months}:
    rate -= Fraction(products[loan["${product}"]]["${discount_points}"])"#,
            },
            Variant {
                method: "gave the discount later",
                is_held_out: false,
                wording: "A loan's rate is lower by the `${discount_points}` (in percentage points) of its \
                          `${product}` in ${products} for every instalment after number ${offer_months}.",
                effect: |policy| policy.discount = Discount::Later,
                code: r#"if number > ${offer_months}:
    rate -= Fraction(products[loan["${product}"]]["${discount_points}"])"#,
            },
            Variant {
                method: "halved the discount later",
                is_held_out: true,
                wording: "A loan's rate is lower by the `${discount_points}` (in percentage points) of its \
                          `${product}` in ${products} for instalments 1 to ${offer_months}, and by half of \
                          that afterwards.",
                effect: |policy| policy.discount = Discount::Halved,
                code: r#"discount = Fraction(products[loan["${product}"]]["${discount_points}"])
rate -= discount if number <= ${offer_months} else discount / 2"#,
            },
        ],
        misreadings: &[("kept the regular payment when the discount changed", |policy| {
            if policy.review == Review::Never {
                policy.slip = Some(Slip::KeptPayment);
            }
        })],
    },
    Rule {
        name: "day_count",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "charged a twelfth of the rate each month",
                is_held_out: false,
                wording: "An instalment's interest is the balance times the rate / 100, divided by 12.",
                effect: |policy| policy.day_count = DayCount::Twelfths,
                code: "interest = round(balance * rate / 1200)",
            },
            Variant {
                method: "counted actual days out of 365",
                is_held_out: false,
                wording: "An instalment's interest is the balance times the rate / 100, times the days from \
                          the due date before (for instalment 1, from the date in `${opened}`) to this one, \
                          divided by 365.",
                effect: |policy| policy.day_count = DayCount::Of365,
                code: "days = monthrange((month - 1) // 12, (month - 1) % 12 + 1)[1]
interest = round(balance * rate / 100 * days / 365)",
            },
            Variant {
                method: "counted actual days out of 360",
                is_held_out: false,
                wording: "An instalment's interest is the balance times the rate / 100, times the days from \
                          the due date before (for instalment 1, from the date in `${opened}`) to this one, \
                          divided by 360.",
                effect: |policy| policy.day_count = DayCount::Of360,
                code: "days = monthrange((month - 1) // 12, (month - 1) % 12 + 1)[1]
interest = round(balance * rate / 100 * days / 360)",
            },
            Variant {
                method: "counted actual days out of the year's",
                is_held_out: true,
                wording: "An instalment's interest is the balance times the rate / 100, times the days from \
                          the due date before (for instalment 1, from the date in `${opened}`) to this one, \
                          divided by the number of days in the calendar year of this due date.",
                effect: |policy| policy.day_count = DayCount::OfYear,
                code: "days = monthrange((month - 1) // 12, (month - 1) % 12 + 1)[1]
interest = round(balance * rate / 100 * days / (366 if isleap(month // 12) else 365))",
            },
        ],
        misreadings: &[
            ("rounded the interest down", |policy| policy.slip = Some(Slip::CutInterest)),
            ("subtracted the payment before charging interest", |policy| {
                policy.slip = Some(Slip::PaymentFirst)
            }),
            ("counted the days of the month of the due date", |policy| {
                if policy.day_count != DayCount::Twelfths {
                    policy.slip = Some(Slip::DueMonthDays);
                }
            }),
        ],
    },
    Rule {
        name: "rounding",
        left_out: Some("rounded the regular payment to the nearest cent"),
        from_level: 4,
        variants: &[
            Variant {
                method: "rounded the regular payment up to a cent",
                is_held_out: false,
                wording: "Each time that the regular payment is calculated, it is rounded not to the nearest \
                          cent but up to a whole cent. An exact number of cents stays as it is.",
                effect: |policy| policy.rounding = Rounding::UpToCent,
                code: "payment = math.ceil(exact)",
            },
            Variant {
                method: "rounded the regular payment up to a whole unit",
                is_held_out: false,
                wording: "Each time that the regular payment is calculated, it is rounded not to the nearest \
                          cent but up to a whole ${money}. An exact number of ${money} stays as it is.",
                effect: |policy| policy.rounding = Rounding::UpToUnit,
                code: "payment = 100 * math.ceil(exact / 100)",
            },
            Variant {
                method: "rounded the regular payment down to a whole unit",
                is_held_out: true,
                wording: "Each time that the regular payment is calculated, it is rounded not to the nearest \
                          cent but down to a whole ${money}.",
                effect: |policy| policy.rounding = Rounding::DownToUnit,
                code: "payment = 100 * math.floor(exact / 100)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "grace",
        left_out: Some("left out the grace period"),
        from_level: 5,
        variants: &[
            Variant {
                method: "had only interest paid in the grace period",
                is_held_out: false,
                wording: "A loan's first instalments, as many as the `${grace_months}` of its `${product}` \
                          in ${products}, are its grace period. At each, just its interest is paid. The \
                          regular payment is calculated anew at the first instalment after them.",
                effect: |policy| policy.grace = Grace::InterestOnly,
                code: r#"grace = int(products[loan["${product}"]]["${grace_months}"])
---
if number == grace + 1:
    must_calculate = True
---
if number <= grace:
    due = interest"#,
            },
            Variant {
                method: "had nothing paid in the grace period",
                is_held_out: false,
                wording: "A loan's first instalments, as many as the `${grace_months}` of its `${product}` \
                          in ${products}, are its grace period. At each, nothing is paid, although its \
                          interest and any fees are added. The regular payment is calculated anew at the \
                          first instalment after them.",
                effect: |policy| policy.grace = Grace::Deferred,
                code: r#"grace = int(products[loan["${product}"]]["${grace_months}"])
---
if number == grace + 1:
    must_calculate = True
---
if number <= grace:
    due = 0"#,
            },
            Variant {
                method: "added the grace period to the term",
                is_held_out: true,
                wording: "A loan's first instalments, as many as the `${grace_months}` of its `${product}` \
                          in ${products}, are its grace period. The term is longer by that many instalments. \
                          At each, just its interest is paid. The regular payment is calculated anew at the \
                          first instalment after them.",
                effect: |policy| policy.grace = Grace::Extended,
                code: r#"grace = int(products[loan["${product}"]]["${grace_months}"])
term += grace
---
if number == grace + 1:
    must_calculate = True
---
if number <= grace:
    due = interest"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "insurance",
        left_out: Some("left out the insurance"),
        from_level: 6,
        variants: &[
            Variant {
                method: "charged a flat premium on a high balance",
                is_held_out: false,
                wording: "With each instalment, insurance of ${premium} ${money} is added as a fee in step d \
                          if the balance at the start of step c is above ${ltv}% of the loan's \
                          `${collateral}`.",
                effect: |policy| policy.insurance = Insurance::Flat,
                code: r#"if balance > ${ltv} * int(loan["${collateral}"]):
    fees += 100 * ${premium}"#,
            },
            Variant {
                method: "charged a premium in proportion to a high balance",
                is_held_out: false,
                wording: "If the balance at the start of step c is above ${ltv}% of the loan's \
                          `${collateral}`, insurance of 1/${premium_divisor} of that balance, rounded down \
                          to the cent, is added as a fee in step d.",
                effect: |policy| policy.insurance = Insurance::OnBalance,
                code: r#"if balance > ${ltv} * int(loan["${collateral}"]):
    fees += balance // ${premium_divisor}"#,
            },
            Variant {
                method: "charged a premium by the principal for the loan's life",
                is_held_out: true,
                wording: "With each instalment, insurance of ${premium} ${money} is added as a fee in step d \
                          if the loan's `${principal}` is above ${ltv}% of its `${collateral}`.",
                effect: |policy| policy.insurance = Insurance::ByPrincipal,
                code: r#"if principal > ${ltv} * int(loan["${collateral}"]):
    fees += 100 * ${premium}"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "extras",
        left_out: Some("ignored the extra payments"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the regular payment after an extra one",
                is_held_out: false,
                wording: "The event \"extra\" is a further payment of its `${amount}`. It is subtracted \
                          after that instalment's payment, and causes no new calculation of the regular \
                          payment.",
                effect: |policy| policy.extras = Extras::KeepPayment,
                code: r#"
---
if kind == "extra":
    extra = 100 * int(event["${amount}"])
    due += extra
    ${penalty}"#,
            },
            Variant {
                method: "lowered the regular payment after an extra one",
                is_held_out: false,
                wording: "The event \"extra\" is a further payment of its `${amount}`. It is subtracted \
                          after that instalment's payment, and the regular payment is calculated anew at the \
                          next instalment.",
                effect: |policy| policy.extras = Extras::Recast,
                code: r#"
---
if kind == "extra":
    extra = 100 * int(event["${amount}"])
    due, must_calculate = due + extra, True
    ${penalty}"#,
            },
            Variant {
                method: "subtracted an extra payment before the interest",
                is_held_out: true,
                wording: "The event \"extra\" is a further payment of its `${amount}`. It is subtracted \
                          between steps b and c of that instalment, and causes no new calculation of the \
                          regular payment.",
                effect: |policy| policy.extras = Extras::BeforeInterest,
                code: r#"if kind == "extra":
    extra = 100 * int(event["${amount}"])
    balance, paid = balance - extra, paid + extra
    ${penalty}"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "penalty",
        left_out: Some("charged no penalty on extra payments"),
        from_level: 6,
        variants: &[
            Variant {
                method: "charged a penalty on the whole extra payment",
                is_held_out: false,
                wording: "An extra payment costs a fee, added in step d of its own instalment, of \
                          ${penalty_percent}% of its `${amount}`.",
                effect: |policy| policy.penalty = Penalty::OnAll,
                code: "fees += extra * ${penalty_percent} // 100",
            },
            Variant {
                method: "charged a penalty above an allowance for each payment",
                is_held_out: false,
                wording: "An extra payment costs a fee, added in step d of its own instalment, of \
                          ${penalty_percent}% of the part of it above ${allowance} ${money}.",
                effect: |policy| policy.penalty = Penalty::AboveEach,
                code: "fees += max(0, extra - 100 * ${allowance}) * ${penalty_percent} // 100",
            },
            Variant {
                method: "charged a penalty above a yearly allowance",
                is_held_out: true,
                wording: "An extra payment costs a fee, added in step d of its own instalment, of \
                          ${penalty_percent}% of the part of it that is not free. The first ${allowance} \
                          ${money} of a loan's extra payments in each calendar year are free.",
                effect: |policy| policy.penalty = Penalty::AboveYearly,
                code: "free = min(extra, allowances.get(month // 12, 100 * ${allowance}))
allowances[month // 12] = allowances.get(month // 12, 100 * ${allowance}) - free
fees += (extra - free) * ${penalty_percent} // 100
---
allowances = {}",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "missed",
        left_out: Some("took missed instalments as paid"),
        from_level: 4,
        variants: &[
            Variant {
                method: "made up a missed payment at the next instalment",
                is_held_out: false,
                wording: "The event \"missed\" means that nothing is paid at that instalment, although its \
                          interest and any fees are added. The sum that was missed is paid with the next \
                          instalment, on top of that one's payment.",
                effect: |policy| policy.missed = Missed::MadeUp,
                code: r#"if kind == "missed":
    due, arrears = 0, due
else:
    due, arrears = due + arrears, 0
---
arrears = 0"#,
            },
            Variant {
                method: "spread a missed payment over the term",
                is_held_out: false,
                wording: "The event \"missed\" means that nothing is paid at that instalment, although its \
                          interest and any fees are added. It is not made up, but the regular payment is \
                          calculated anew at the next instalment.",
                effect: |policy| policy.missed = Missed::Spread,
                code: r#"if kind == "missed":
    due, must_calculate = 0, True"#,
            },
            Variant {
                method: "left a missed payment in the balance",
                is_held_out: true,
                wording: "The event \"missed\" means that nothing is paid at that instalment, although its \
                          interest and any fees are added. It is not made up, and causes no new calculation \
                          of the regular payment.",
                effect: |policy| policy.missed = Missed::Carried,
                code: r#"if kind == "missed":
    due = 0"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "late",
        left_out: Some("charged no late fees"),
        from_level: 4,
        variants: &[
            Variant {
                method: "charged a flat fee only beyond the days allowed",
                is_held_out: false,
                wording: "The event \"late\" means that the instalment was paid late, by the number of days \
                          in the column `${days_late}`. It counts as paid when due, but costs a fee of \
                          ${late_fee} ${money} if it was more than ${days_allowed} days late. The fee is \
                          added in step d of that instalment.",
                effect: |policy| policy.late = Late::After,
                code: r#"if kind == "late" and int(event["${days_late}"]) > ${days_allowed}:
    fees += 100 * ${late_fee}"#,
            },
            Variant {
                method: "charged a flat fee on the last day allowed too",
                is_held_out: false,
                wording: "The event \"late\" means that the instalment was paid late, by the number of days \
                          in the column `${days_late}`. It counts as paid when due, but costs a fee of \
                          ${late_fee} ${money} if it was ${days_allowed} or more days late. The fee is added \
                          in step d of that instalment.",
                effect: |policy| policy.late = Late::FromLimit,
                code: r#"if kind == "late" and int(event["${days_late}"]) >= ${days_allowed}:
    fees += 100 * ${late_fee}"#,
            },
            Variant {
                method: "charged a share of the payment as the late fee",
                is_held_out: false,
                wording: "The event \"late\" means that the instalment was paid late, by the number of days \
                          in the column `${days_late}`. It counts as paid when due, but if it was more than \
                          ${days_allowed} days late it costs a fee of ${late_percent}% of that instalment's \
                          regular payment, rounded down to the cent. The fee is added in step d of that \
                          instalment.",
                effect: |policy| policy.late = Late::Percent,
                code: r#"if kind == "late" and int(event["${days_late}"]) > ${days_allowed}:
    fees += payment * ${late_percent} // 100"#,
            },
            Variant {
                method: "charged the late fee by the day",
                is_held_out: true,
                wording: "The event \"late\" means that the instalment was paid late, by the number of days \
                          in the column `${days_late}`. It counts as paid when due, but costs a fee of \
                          ${daily_fee} ${money} for each day beyond the first ${days_allowed}. The fee is \
                          added in step d of that instalment.",
                effect: |policy| policy.late = Late::ByTheDay,
                code: r#"if kind == "late":
    fees += 100 * ${daily_fee} * max(0, int(event["${days_late}"]) - ${days_allowed})"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "holidays",
        left_out: Some("ignored the payment holidays"),
        from_level: 7,
        variants: &[
            Variant {
                method: "let interest run during a holiday",
                is_held_out: false,
                wording: "The event \"holiday\" adds one instalment to the term after step e of its own \
                          instalment, and the regular payment is calculated anew at the next instalment. At \
                          the holiday's own instalment nothing is paid, although its interest and any fees \
                          are added.",
                effect: |policy| policy.holidays = Holidays::Accruing,
                code: r#"if kind == "holiday":
    due = 0
    term, must_calculate = term + 1, True"#,
            },
            Variant {
                method: "charged no interest during a holiday",
                is_held_out: false,
                wording: "The event \"holiday\" adds one instalment to the term after step e of its own \
                          instalment, and the regular payment is calculated anew at the next instalment. At \
                          the holiday's own instalment nothing is paid and there is no interest, although \
                          any fees are added.",
                effect: |policy| policy.holidays = Holidays::Frozen,
                code: r#"if kind == "holiday":
    due = interest = 0
    term, must_calculate = term + 1, True"#,
            },
            Variant {
                method: "kept the term after a holiday",
                is_held_out: true,
                wording: "The event \"holiday\" leaves the term as it is, and the regular payment is \
                          calculated anew at the next instalment. At the holiday's own instalment nothing is \
                          paid and there is no interest, although any fees are added.",
                effect: |policy| policy.holidays = Holidays::SameTerm,
                code: r#"if kind == "holiday":
    due, interest, must_calculate = 0, 0, True"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "yearly_fee",
        left_out: Some("left out the yearly fee"),
        from_level: 5,
        variants: &[
            Variant {
                method: "charged the yearly fee at every twelfth instalment",
                is_held_out: true,
                wording: "A service fee of ${service_fee} ${money} is added in step d of instalments 12, 24, \
                          and so on.",
                effect: |policy| policy.yearly_fee = YearlyFee::EveryTwelfth,
                code: "if number % 12 == 0:\n    fees += 100 * ${service_fee}",
            },
            Variant {
                method: "charged the yearly fee each January",
                is_held_out: true,
                wording: "A service fee of ${service_fee} ${money} is added in step d of each instalment \
                          that is due in January.",
                effect: |policy| policy.yearly_fee = YearlyFee::January,
                code: "if month % 12 == 0:\n    fees += 100 * ${service_fee}",
            },
        ],
        misreadings: &[],
    },
];
