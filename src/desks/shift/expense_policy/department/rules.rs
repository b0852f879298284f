//! What a company's expense policy may say. The rules apply in the order of the table.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub period: Period,
    pub copies: Copies,
    pub mileage: Mileage,
    pub rate_day: RateDay,
    pub barred: Barred,
    pub receipts: Receipts,
    pub approver: Approver,
    pub trips: Trips,
    pub late: Late,
    pub cards: Cards,
    pub hotels: Hotels,
    pub meals: Meals,
    pub supplies: Supplies,
    pub fee: Fee,
    pub slip: Option<Slip>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Period {
    #[default]
    Spent,
    Submitted,
    Cycle,
}

/// Which of several duplicates are kept.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Copies {
    #[default]
    All,
    First,
    Last,
    None,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mileage {
    #[default]
    AsMoney,
    Flat,
    Tiered,
    LessCommute,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum RateDay {
    #[default]
    SpentOrBefore,
    SubmittedOrBefore,
    SpentOrAfter,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Barred {
    #[default]
    Paid,
    Dropped,
    SeniorsOnly,
    Halved,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Receipts {
    #[default]
    Needless,
    Above,
    FromLimit,
    Capped,
    Halved,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Approver {
    #[default]
    Anyone,
    Manager,
    HigherGrade,
    Colleague,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Trips {
    #[default]
    Needless,
    ForMeals,
    ForWeekends,
    ForMealsReduced,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Late {
    #[default]
    Paid,
    After,
    FromLimit,
    Halved,
    ByTheDay,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cards {
    #[default]
    Paid,
    Dropped,
    UseLimits,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Hotels {
    #[default]
    Paid,
    Capped,
    ExcessHalved,
    Dropped,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Meals {
    #[default]
    Paid,
    Each,
    Daily,
    DailyByGrade,
    Weekly,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Supplies {
    #[default]
    Paid,
    ByEmployee,
    ByGrade,
    Deductible,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fee {
    #[default]
    None,
    Percent,
    Flat,
}

/// A wrong reading that no instance states.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    AllMonths,
    AnyEmployee,
    AnyDate,
    AnyCategory,
    AnyAmount,
    AnyCurrency,
    SameReceipt,
    TierEachClaim,
    NoConversion,
    DividedByRate,
    CutCents,
    LimitUnconverted,
    AnyMissingReceipt,
    EqualGrade,
    OwnApproval,
    ShortTrips,
    OneNight,
}

impl Policy {
    /// Duplicates differ in their receipts, and a card claim's share of a limit shows among a day's meals.
    pub fn is_coherent(&self) -> bool {
        let meals_share_a_limit = !matches!(self.meals, Meals::Paid | Meals::Each);
        (self.copies == Copies::All || self.receipts != Receipts::Needless)
            && (self.cards == Cards::Paid || meals_share_a_limit)
    }

    pub fn makes(&self, slip: Slip) -> bool {
        self.slip == Some(slip)
    }
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "period",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "went by the date of the expense",
                is_held_out: false,
                wording: "Drop a claim unless its `${spent}` is in the month asked for.",
                effect: |policy| policy.period = Period::Spent,
                code: r#"claims = [claim for claim in claims if claim["${spent}"].startswith("${month}")]"#,
            },
            Variant {
                method: "went by the date of submission",
                is_held_out: false,
                wording: "Drop a claim unless its `${submitted}` is in the month asked for.",
                effect: |policy| policy.period = Period::Submitted,
                code: "\
claims = [claim for claim in claims if claim[\"${submitted}\"].startswith(\"${month}\")]",
            },
            Variant {
                method: "closed the month on the 25th",
                is_held_out: true,
                wording: "Drop a claim unless its `${spent}` lies from the 26th of the month before the one \
                          asked for to the 25th of the month asked for, both included.",
                effect: |policy| policy.period = Period::Cycle,
                code: r#"opens = (as_date("${month}-01") - timedelta(days=1)).replace(day=26)
claims = [claim for claim in claims if opens <= as_date(claim["${spent}"]) <= as_date("${month}-25")]"#,
            },
        ],
        misreadings: &[("included other months", |policy| policy.slip = Some(Slip::AllMonths))],
    },
    Rule {
        name: "duplicates",
        left_out: Some("paid duplicates"),
        from_level: 4,
        variants: &[
            Variant {
                method: "kept the first of the duplicates",
                is_held_out: false,
                wording: "Claims with the same `${employee}`, `${spent}`, `${category}`, `${amount}` and \
                          `${currency}` are duplicates, whatever else differs. Keep only the first of them \
                          in the file.",
                effect: |policy| policy.copies = Copies::First,
                code: "\
identity = itemgetter(\"${employee}\", \"${spent}\", \"${category}\", \"${amount}\", \"${currency}\")
first = {identity(claim): claim for claim in reversed(claims)}
claims = [claim for claim in claims if first[identity(claim)] is claim]",
            },
            Variant {
                method: "kept the last of the duplicates",
                is_held_out: false,
                wording: "Claims with the same `${employee}`, `${spent}`, `${category}`, `${amount}` and \
                          `${currency}` are duplicates, whatever else differs. Keep only the last of them in \
                          the file.",
                effect: |policy| policy.copies = Copies::Last,
                code: "\
identity = itemgetter(\"${employee}\", \"${spent}\", \"${category}\", \"${amount}\", \"${currency}\")
last = {identity(claim): claim for claim in claims}
claims = [claim for claim in claims if last[identity(claim)] is claim]",
            },
            Variant {
                method: "dropped every one of the duplicates",
                is_held_out: true,
                wording: "Claims with the same `${employee}`, `${spent}`, `${category}`, `${amount}` and \
                          `${currency}` are duplicates, whatever else differs. Drop them all, the first too.",
                effect: |policy| policy.copies = Copies::None,
                code: "\
identity = itemgetter(\"${employee}\", \"${spent}\", \"${category}\", \"${amount}\", \"${currency}\")
copies = Counter(map(identity, claims))
claims = [claim for claim in claims if copies[identity(claim)] == 1]",
            },
        ],
        misreadings: &[
            ("matched duplicates across employees", |policy| policy.slip = Some(Slip::AnyEmployee)),
            ("matched duplicates across dates", |policy| policy.slip = Some(Slip::AnyDate)),
            ("matched duplicates across categories", |policy| policy.slip = Some(Slip::AnyCategory)),
            ("matched duplicates across amounts", |policy| policy.slip = Some(Slip::AnyAmount)),
            ("matched duplicates across currencies", |policy| policy.slip = Some(Slip::AnyCurrency)),
            ("told duplicates apart by their receipts", |policy| policy.slip = Some(Slip::SameReceipt)),
        ],
    },
    Rule {
        name: "mileage",
        left_out: Some("took kilometres as money"),
        from_level: 5,
        variants: &[
            Variant {
                method: "paid one rate for every kilometre",
                is_held_out: false,
                wording: "A claim whose `${currency}` is km gives a distance as its `${amount}`. It is worth \
                          ${km_cents} cents a km.",
                effect: |policy| policy.mileage = Mileage::Flat,
                code: r#"if currency == "km":
    km = value // 100
    value = km * ${km_cents}"#,
            },
            Variant {
                method: "paid less for an employee's later kilometres",
                is_held_out: false,
                wording: "A claim whose `${currency}` is km gives a distance as its `${amount}`. Taking an \
                          employee's claims in the file's order, the first ${km_tier} km in all are worth \
                          ${km_cents} cents each, and every further one ${far_km_cents} cents.",
                effect: |policy| policy.mileage = Mileage::Tiered,
                code: r#"if currency == "km":
    km = value // 100
    near = min(km, ${km_tier} - used[who, "km"])
    used[who, "km"] += near
    value = near * ${km_cents} + (km - near) * ${far_km_cents}"#,
            },
            Variant {
                method: "took the commute off each distance",
                is_held_out: true,
                wording: "A claim whose `${currency}` is km gives a distance as its `${amount}`. It is worth \
                          ${km_cents} cents for each km beyond the employee's `${commute}` in ${staff}.",
                effect: |policy| policy.mileage = Mileage::LessCommute,
                code: r#"if currency == "km":
    km = value // 100
    value = (km - int(staff[who]["${commute}"])) * ${km_cents}"#,
            },
        ],
        misreadings: &[("began the kilometre count anew with each claim", |policy| {
            if policy.mileage == Mileage::Tiered {
                policy.slip = Some(Slip::TierEachClaim);
            }
        })],
    },
    Rule {
        name: "conversion",
        left_out: None,
        from_level: 4,
        variants: &[
            Variant {
                method: "converted at the rate of the expense's date or before",
                is_held_out: false,
                wording: "A claim in a foreign currency is worth its `${amount}` times the `${rate}` that \
                          ${rates} has for that currency on the date of its `${spent}`, to the nearest cent \
                          (no tie occurs). If that date has no row, take the latest earlier date that has \
                          one.",
                effect: |policy| policy.rate_day = RateDay::SpentOrBefore,
                code: "if currency in foreign:
    day = spent
    while (currency, day) not in rates:
        day -= timedelta(days=1)
    value = round(value * rates[currency, day])",
            },
            Variant {
                method: "converted at the rate of the submission's date",
                is_held_out: false,
                wording: "A claim in a foreign currency is worth its `${amount}` times the `${rate}` that \
                          ${rates} has for that currency on the date of its `${submitted}`, to the nearest \
                          cent (no tie occurs). If that date has no row, take the latest earlier date that \
                          has one.",
                effect: |policy| policy.rate_day = RateDay::SubmittedOrBefore,
                code: r#"if currency in foreign:
    day = as_date(claim["${submitted}"])
    while (currency, day) not in rates:
        day -= timedelta(days=1)
    value = round(value * rates[currency, day])"#,
            },
            Variant {
                method: "converted at the rate of the expense's date or after",
                is_held_out: true,
                wording: "A claim in a foreign currency is worth its `${amount}` times the `${rate}` that \
                          ${rates} has for that currency on the date of its `${spent}`, to the nearest cent \
                          (no tie occurs). If that date has no row, take the next later date that has one.",
                effect: |policy| policy.rate_day = RateDay::SpentOrAfter,
                code: "if currency in foreign:
    day = spent
    while (currency, day) not in rates:
        day += timedelta(days=1)
    value = round(value * rates[currency, day])",
            },
        ],
        misreadings: &[
            ("converted nothing", |policy| policy.slip = Some(Slip::NoConversion)),
            ("divided by the rate", |policy| policy.slip = Some(Slip::DividedByRate)),
            ("cut off the parts of a cent", |policy| policy.slip = Some(Slip::CutCents)),
        ],
    },
    Rule {
        name: "barring",
        left_out: Some("paid the barred category"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped the barred category for everyone",
                is_held_out: false,
                wording: "Drop every claim for ${barred}.",
                effect: |policy| policy.barred = Barred::Dropped,
                code: r#"if category == "${barred}":
    continue"#,
            },
            Variant {
                method: "paid the barred category to senior grades",
                is_held_out: false,
                wording: "Drop a claim for ${barred} unless the employee's `${grade}` in ${staff} is 3 or \
                          higher.",
                effect: |policy| policy.barred = Barred::SeniorsOnly,
                code: r#"if category == "${barred}" and int(staff[who]["${grade}"]) < 3:
    continue"#,
            },
            Variant {
                method: "paid half of the barred category",
                is_held_out: true,
                wording: "Halve the value of a claim for ${barred}, rounding down to the cent.",
                effect: |policy| policy.barred = Barred::Halved,
                code: r#"if category == "${barred}":
    value //= 2"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "receipts",
        left_out: Some("ignored the receipt rule"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped a claim without a receipt only above the limit",
                is_held_out: false,
                wording: "Drop a claim whose `${receipt}` is \"no\" if it is worth more than \
                          ${receipt_limit} ${home}.",
                effect: |policy| policy.receipts = Receipts::Above,
                code: r#"if claim["${receipt}"] == "no" and value > 100 * ${receipt_limit}:
    continue"#,
            },
            Variant {
                method: "refused a claim exactly at the receipt limit",
                is_held_out: false,
                wording: "Drop a claim whose `${receipt}` is \"no\" if it is worth ${receipt_limit} ${home} \
                          or more.",
                effect: |policy| policy.receipts = Receipts::FromLimit,
                code: r#"if claim["${receipt}"] == "no" and value >= 100 * ${receipt_limit}:
    continue"#,
            },
            Variant {
                method: "paid a claim without a receipt up to the limit",
                is_held_out: false,
                wording: "A claim whose `${receipt}` is \"no\" is worth at most ${receipt_limit} ${home}.",
                effect: |policy| policy.receipts = Receipts::Capped,
                code: r#"if claim["${receipt}"] == "no":
    value = min(value, 100 * ${receipt_limit})"#,
            },
            Variant {
                method: "halved a large claim without a receipt",
                is_held_out: true,
                wording: "If a claim whose `${receipt}` is \"no\" is worth more than ${receipt_limit} \
                          ${home}, halve its value, rounding down to the cent.",
                effect: |policy| policy.receipts = Receipts::Halved,
                code: r#"if claim["${receipt}"] == "no" and value > 100 * ${receipt_limit}:
    value //= 2"#,
            },
        ],
        misreadings: &[
            ("applied the receipt limit before converting", |policy| {
                policy.slip = Some(Slip::LimitUnconverted)
            }),
            ("refused every claim without a receipt", |policy| policy.slip = Some(Slip::AnyMissingReceipt)),
        ],
    },
    Rule {
        name: "approvals",
        left_out: Some("ignored who approved a claim"),
        from_level: 6,
        variants: &[
            Variant {
                method: "wanted the manager's approval",
                is_held_out: false,
                wording: "Drop a claim worth more than ${approval_limit} ${home} unless its `${approver}` is \
                          the employee's `${manager}` in ${staff}.",
                effect: |policy| policy.approver = Approver::Manager,
                code: r#"approver = staff[claim["${approver}"]]
may_approve = approver["${employee}"] == staff[who]["${manager}"]
if value > 100 * ${approval_limit} and not may_approve:
    continue"#,
            },
            Variant {
                method: "wanted the approval of a higher grade",
                is_held_out: false,
                wording: "Drop a claim worth more than ${approval_limit} ${home} unless its `${approver}` \
                          has a higher `${grade}` number in ${staff} than the employee.",
                effect: |policy| policy.approver = Approver::HigherGrade,
                code: r#"approver = staff[claim["${approver}"]]
may_approve = int(approver["${grade}"]) > int(staff[who]["${grade}"])
if value > 100 * ${approval_limit} and not may_approve:
    continue"#,
            },
            Variant {
                method: "wanted the approval of a colleague",
                is_held_out: true,
                wording: "Drop a claim worth more than ${approval_limit} ${home} unless its `${approver}` is \
                          another person of the employee's own `${department}` in ${staff}.",
                effect: |policy| policy.approver = Approver::Colleague,
                code: r#"approver = staff[claim["${approver}"]]
may_approve = approver is not staff[who] and approver["${department}"] == staff[who]["${department}"]
if value > 100 * ${approval_limit} and not may_approve:
    continue"#,
            },
        ],
        misreadings: &[
            ("let an equal grade approve", |policy| {
                if policy.approver == Approver::HigherGrade {
                    policy.slip = Some(Slip::EqualGrade);
                }
            }),
            ("let employees approve their own claims", |policy| {
                if policy.approver == Approver::Colleague {
                    policy.slip = Some(Slip::OwnApproval);
                }
            }),
        ],
    },
    Rule {
        name: "trips",
        left_out: Some("ignored the trips"),
        from_level: 6,
        variants: &[
            Variant {
                method: "wanted a trip for each meal",
                is_held_out: false,
                wording: "Drop a meal whose `${spent}` lies in none of its employee's trips in \
                          ${trips_file}. A trip includes its first and last days.",
                effect: |policy| policy.trips = Trips::ForMeals,
                code: r#"trips = defaultdict(list)
for row in rows("${trips_file}", ${trips_file.sep}):
    trips[row["${employee}"]].append((as_date(row["${leaves}"]), as_date(row["${returns}"])))
---
is_away = any(first <= spent <= last for first, last in trips[who])
if category == "meal" and not is_away:
    continue"#,
            },
            Variant {
                method: "wanted a trip for each weekend claim",
                is_held_out: false,
                wording: "Drop a claim for a Saturday or Sunday (by its `${spent}`) that lies in none of its \
                          employee's trips in ${trips_file}. A trip includes its first and last days.",
                effect: |policy| policy.trips = Trips::ForWeekends,
                code: r#"trips = defaultdict(list)
for row in rows("${trips_file}", ${trips_file.sep}):
    trips[row["${employee}"]].append((as_date(row["${leaves}"]), as_date(row["${returns}"])))
---
is_away = any(first <= spent <= last for first, last in trips[who])
if spent.weekday() >= 5 and not is_away:
    continue"#,
            },
            Variant {
                method: "reduced the meals of a trip's first and last days",
                is_held_out: true,
                wording: "Drop a meal whose `${spent}` lies in none of its employee's trips in \
                          ${trips_file}. A trip includes its first and last days. On those two days a meal \
                          keeps 75% of its value, rounded down to the cent.",
                effect: |policy| policy.trips = Trips::ForMealsReduced,
                code: r#"trips = defaultdict(list)
for row in rows("${trips_file}", ${trips_file.sep}):
    trips[row["${employee}"]].append((as_date(row["${leaves}"]), as_date(row["${returns}"])))
---
is_away = any(first <= spent <= last for first, last in trips[who])
if category == "meal" and not is_away:
    continue
if category == "meal" and any(spent in ends for ends in trips[who]):
    value = value * 75 // 100"#,
            },
        ],
        misreadings: &[("left out a trip's last day", |policy| policy.slip = Some(Slip::ShortTrips))],
    },
    Rule {
        name: "lateness",
        left_out: Some("paid late claims"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped a claim only after the deadline",
                is_held_out: false,
                wording: "Drop a claim whose `${submitted}` is more than ${deadline} days after its \
                          `${spent}`.",
                effect: |policy| policy.late = Late::After,
                code: r#"if (as_date(claim["${submitted}"]) - spent).days > ${deadline}:
    continue"#,
            },
            Variant {
                method: "dropped a claim on the deadline too",
                is_held_out: false,
                wording: "Drop a claim whose `${submitted}` is ${deadline} or more days after its \
                          `${spent}`.",
                effect: |policy| policy.late = Late::FromLimit,
                code: r#"if (as_date(claim["${submitted}"]) - spent).days >= ${deadline}:
    continue"#,
            },
            Variant {
                method: "halved late claims",
                is_held_out: false,
                wording: "Halve the value of a claim whose `${submitted}` is more than ${deadline} days \
                          after its `${spent}`, rounding down to the cent.",
                effect: |policy| policy.late = Late::Halved,
                code: r#"if (as_date(claim["${submitted}"]) - spent).days > ${deadline}:
    value //= 2"#,
            },
            Variant {
                method: "docked late claims by the day",
                is_held_out: true,
                wording: "Count the days from a claim's `${spent}` to its `${submitted}`. For each day \
                          beyond ${deadline}, take 1 ${home} off its value, but not below 0.",
                effect: |policy| policy.late = Late::ByTheDay,
                code: r#"days_late = max(0, (as_date(claim["${submitted}"]) - spent).days - ${deadline})
value = max(0, value - 100 * days_late)"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "cards",
        left_out: Some("paid what the company's card had paid"),
        from_level: 7,
        variants: &[
            Variant {
                method: "dropped card claims before the limits",
                is_held_out: false,
                wording: "Drop a claim whose `${paid_with}` is company_card.",
                effect: |policy| policy.cards = Cards::Dropped,
                code: r#"if claim["${paid_with}"] == "company_card":
    continue"#,
            },
            Variant {
                method: "let card claims use up the limits",
                is_held_out: false,
                wording: "A claim whose `${paid_with}` is company_card pays nothing in the end. It still \
                          goes through the later rules, and uses up their limits like any other claim.",
                effect: |policy| policy.cards = Cards::UseLimits,
                code: r#"# A card claim uses up the limits below.
---
if claim["${paid_with}"] == "company_card":
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "hotels",
        left_out: Some("ignored the hotel limit"),
        from_level: 4,
        variants: &[
            Variant {
                method: "capped hotels at their limit",
                is_held_out: false,
                wording: "A hotel claim's limit in ${home} is its `${nights}` times the `${nightly}` of its \
                          `${city}` in ${cities}. It is worth at most that.",
                effect: |policy| policy.hotels = Hotels::Capped,
                code: "\
nightly = {row[\"${city}\"]: int(row[\"${nightly}\"]) for row in rows(\"${cities}\", ${cities.sep})}
---
if category == \"hotel\":
    limit = 100 * int(claim[\"${nights}\"]) * nightly[claim[\"${city}\"]]
    value = min(value, limit)",
            },
            Variant {
                method: "paid half of a hotel's excess",
                is_held_out: false,
                wording: "A hotel claim's limit in ${home} is its `${nights}` times the `${nightly}` of its \
                          `${city}` in ${cities}. Of its value above that, only half counts, rounded down to \
                          the cent.",
                effect: |policy| policy.hotels = Hotels::ExcessHalved,
                code: "\
nightly = {row[\"${city}\"]: int(row[\"${nightly}\"]) for row in rows(\"${cities}\", ${cities.sep})}
---
if category == \"hotel\":
    limit = 100 * int(claim[\"${nights}\"]) * nightly[claim[\"${city}\"]]
    if value > limit:
        value = limit + (value - limit) // 2",
            },
            Variant {
                method: "dropped hotels above their limit",
                is_held_out: true,
                wording: "A hotel claim's limit in ${home} is its `${nights}` times the `${nightly}` of its \
                          `${city}` in ${cities}. Drop it if it is worth more.",
                effect: |policy| policy.hotels = Hotels::Dropped,
                code: "\
nightly = {row[\"${city}\"]: int(row[\"${nightly}\"]) for row in rows(\"${cities}\", ${cities.sep})}
---
if category == \"hotel\":
    limit = 100 * int(claim[\"${nights}\"]) * nightly[claim[\"${city}\"]]
    if value > limit:
        continue",
            },
        ],
        misreadings: &[("allowed one night for each hotel claim", |policy| {
            policy.slip = Some(Slip::OneNight)
        })],
    },
    Rule {
        name: "meals",
        left_out: Some("ignored the meal cap"),
        from_level: 4,
        variants: &[
            Variant {
                method: "capped each meal",
                is_held_out: false,
                wording: "Each meal is worth at most ${meal_cap} ${home}.",
                effect: |policy| policy.meals = Meals::Each,
                code: r#"if category == "meal":
    value = min(value, 100 * ${meal_cap})"#,
            },
            Variant {
                method: "capped each day's meals",
                is_held_out: false,
                wording: "An employee's meals with the same `${spent}` are together worth at most \
                          ${meal_cap} ${home}. They use this up in the file's order.",
                effect: |policy| policy.meals = Meals::Daily,
                code: r#"if category == "meal":
    value = min(value, 100 * ${meal_cap} - used[who, spent])
    used[who, spent] += value"#,
            },
            Variant {
                method: "raised the daily meal cap by grade",
                is_held_out: false,
                wording: "An employee's meals with the same `${spent}` are together worth at most \
                          ${meal_cap} + (${meal_step} * g) ${home}, where g is the employee's `${grade}` in \
                          ${staff}. They use this up in the file's order.",
                effect: |policy| policy.meals = Meals::DailyByGrade,
                code: r#"if category == "meal":
    cap = 100 * (${meal_cap} + ${meal_step} * int(staff[who]["${grade}"]))
    value = min(value, cap - used[who, spent])
    used[who, spent] += value"#,
            },
            Variant {
                method: "capped each week's meals",
                is_held_out: true,
                wording: "An employee's meals whose `${spent}` lies in one week, Monday to Sunday, are \
                          together worth at most ${week_cap} ${home}. They use this up in the file's order.",
                effect: |policy| policy.meals = Meals::Weekly,
                code: r#"if category == "meal":
    monday = spent - timedelta(days=spent.weekday())
    value = min(value, 100 * ${week_cap} - used[who, monday])
    used[who, monday] += value"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "supplies",
        left_out: Some("ignored the budget for supplies"),
        from_level: 5,
        variants: &[
            Variant {
                method: "gave each employee one budget for supplies",
                is_held_out: false,
                wording: "An employee's claims for office_supplies are together worth at most ${budget} \
                          ${home}. They use this up in the file's order.",
                effect: |policy| policy.supplies = Supplies::ByEmployee,
                code: r#"if category == "office_supplies":
    value = min(value, 100 * ${budget} - used[who, category])
    used[who, category] += value"#,
            },
            Variant {
                method: "scaled the budget for supplies by grade",
                is_held_out: false,
                wording: "An employee's claims for office_supplies are together worth at most \
                          ${grade_budget} ${home} times the employee's `${grade}` in ${staff}. They use this \
                          up in the file's order.",
                effect: |policy| policy.supplies = Supplies::ByGrade,
                code: r#"if category == "office_supplies":
    budget = 100 * ${grade_budget} * int(staff[who]["${grade}"])
    value = min(value, budget - used[who, category])
    used[who, category] += value"#,
            },
            Variant {
                method: "left the first supplies to the employee",
                is_held_out: true,
                wording: "Each employee has one deductible of ${grade_budget} ${home} for office_supplies. \
                          In the file's order, subtract what is left of it from each such claim's value, but \
                          not below 0, until it is used up.",
                effect: |policy| policy.supplies = Supplies::Deductible,
                code: r#"if category == "office_supplies":
    borne = min(value, 100 * ${grade_budget} - used[who, category])
    used[who, category] += borne
    value -= borne"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "bank_fee",
        left_out: Some("added nothing for the bank's fee"),
        from_level: 5,
        variants: &[
            Variant {
                method: "added a percentage for the bank's fee",
                is_held_out: true,
                wording: "For the bank's fee, add ${fee} percent to the value of each claim in a foreign \
                          currency, rounding down to the cent.",
                effect: |policy| policy.fee = Fee::Percent,
                code: "if currency in foreign:\n    value += value * ${fee} // 100",
            },
            Variant {
                method: "added a flat sum for the bank's fee",
                is_held_out: true,
                wording: "For the bank's fee, add ${fee} ${home} to each claim in a foreign currency whose \
                          value is still above 0.",
                effect: |policy| policy.fee = Fee::Flat,
                code: "if currency in foreign and value > 0:\n    value += 100 * ${fee}",
            },
        ],
        misreadings: &[],
    },
];
