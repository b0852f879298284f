//! How an accounts office may get from its branches' sheets to the sales that count.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub blanks: Option<Blanks>,
    pub slashes: Option<Slashes>,
    pub hidden: Option<Hidden>,
    pub shading: Option<Shading>,
    pub comments: Option<Comments>,
    pub brackets: Option<Marked>,
    pub struck: Option<Marked>,
    pub repeats: Option<Repeats>,
    pub statuses: Option<Statuses>,
    pub period: Period,
    pub rate: Option<RateDay>,
    pub discount: Option<Discount>,
    pub takeovers: Option<Takeovers>,
    pub limit: Option<Limit>,
    pub reads_one_sheet: bool,
    pub skips_text_dates: bool,
    pub skips_text_amounts: bool,
    pub ignores_thousands: bool,
    pub screens_before_repeats: bool,
    pub needs_tidy_statuses: bool,
    pub takes_over_late: bool,
}

/// What stands in for a missing customer.
#[derive(Clone, Copy, PartialEq)]
pub enum Blanks {
    Above,
    WalkIn,
    Dropped,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Slashes {
    DayFirst,
    MonthFirst,
    ByBranch,
}

impl Slashes {
    pub fn is_month_first(self, is_odd_branch: bool) -> bool {
        self == Self::MonthFirst || (self == Self::ByBranch && is_odd_branch)
    }
}

/// What is dropped for being hidden.
#[derive(Clone, Copy, PartialEq)]
pub enum Hidden {
    Rows,
    Sheets,
    Both,
}

/// The fills that drop an entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Shading {
    Yellow,
    Green,
    Either,
}

/// What a figure in a comment does to the amount.
#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    Replace,
    Add,
    Subtract,
}

/// What becomes of an entry that is struck through, or whose amount is in brackets.
#[derive(Clone, Copy, PartialEq)]
pub enum Marked {
    Dropped,
    Zero,
    Reversed,
}

/// Which entry of an invoice is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    Latest,
    LastInBook,
    Earliest,
}

/// Which entries are kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Statuses {
    AllButVoid,
    PaidOrOpen,
    DraftsAtZero,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Period {
    #[default]
    Any,
    BothEnds,
    WithoutLast,
    WithoutFirst,
}

/// Which rate converts an entry, by its date.
#[derive(Clone, Copy, PartialEq)]
pub enum RateDay {
    OnOrBefore,
    Latest,
    OnOrAfter,
    Before,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Discount {
    Percent,
    Dollars,
    CappedPercent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Takeovers {
    Always,
    FromDate,
    Dropped,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    DropAbove,
    DropFrom,
    Cap,
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "blanks",
        left_out: Some("left the empty customers empty"),
        from_level: 1,
        variants: &[
            Variant {
                method: "took a missing customer from the entry above",
                is_held_out: false,
                wording: "An entry with no customer takes that of the nearest entry above it that has one, \
                          even one that a later rule drops.",
                effect: |policy| policy.blanks = Some(Blanks::Above),
                code: "e.customer = above = e.customer or above",
            },
            Variant {
                method: "booked a missing customer to the walk-in account",
                is_held_out: false,
                wording: "An entry with no customer goes to the customer ${walk_in}.",
                effect: |policy| policy.blanks = Some(Blanks::WalkIn),
                code: r#"e.customer = e.customer or "${walk_in}""#,
            },
            Variant {
                method: "dropped the entries with no customer",
                is_held_out: true,
                wording: "Drop an entry with no customer.",
                effect: |policy| policy.blanks = Some(Blanks::Dropped),
                code: "if not e.customer:\n    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "slashes",
        left_out: Some("skipped the dates typed with slashes"),
        from_level: 3,
        variants: &[
            Variant {
                method: "read slashed dates day first",
                is_held_out: false,
                wording: "A date typed with slashes is day/month/year.",
                effect: |policy| policy.slashes = Some(Slashes::DayFirst),
                code: r#"e.date = day(typed_date, "%d/%m/%Y")"#,
            },
            Variant {
                method: "read slashed dates month first",
                is_held_out: false,
                wording: "A date typed with slashes is month/day/year.",
                effect: |policy| policy.slashes = Some(Slashes::MonthFirst),
                code: r#"e.date = day(typed_date, "%m/%d/%Y")"#,
            },
            Variant {
                method: "read one branch's slashed dates month first",
                is_held_out: true,
                wording: "A date typed with slashes is month/day/year on sheet ${odd_branch}, and \
                          day/month/year on the others.",
                effect: |policy| policy.slashes = Some(Slashes::ByBranch),
                code: r#"e.date = day(typed_date, "%m/%d/%Y" if e.branch == "${odd_branch}" else "%d/%m/%Y")"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "hidden",
        left_out: Some("counted all that is hidden"),
        from_level: 5,
        variants: &[
            Variant {
                method: "dropped only the hidden rows",
                is_held_out: false,
                wording: "Drop an entry whose own row is hidden. A hidden sheet counts like any other.",
                effect: |policy| policy.hidden = Some(Hidden::Rows),
                code: "if sheet.row_dimensions[cell.row].hidden:\n    continue",
            },
            Variant {
                method: "dropped only the hidden sheet",
                is_held_out: false,
                wording: "Drop every entry of a hidden sheet. On the other sheets, a hidden row counts like \
                          any other.",
                effect: |policy| policy.hidden = Some(Hidden::Sheets),
                code: r#"if sheet.sheet_state != "visible":
    continue"#,
            },
            Variant {
                method: "dropped the hidden rows and the hidden sheet",
                is_held_out: true,
                wording: "Drop an entry if its row or its sheet is hidden.",
                effect: |policy| policy.hidden = Some(Hidden::Both),
                code: r#"if sheet.row_dimensions[cell.row].hidden or sheet.sheet_state != "visible":
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "shading",
        left_out: Some("ignored the highlighting"),
        from_level: 7,
        variants: &[
            Variant {
                method: "dropped only the yellow rows",
                is_held_out: false,
                wording: "Drop an entry that is filled yellow (FFFF00). No other fill matters.",
                effect: |policy| policy.shading = Some(Shading::Yellow),
                code: r#"if cell.fill.fgColor.rgb[2:] == "FFFF00":
    continue"#,
            },
            Variant {
                method: "dropped the yellow and the green rows",
                is_held_out: false,
                wording: "Drop an entry that is filled yellow (FFFF00) or green (92D050).",
                effect: |policy| policy.shading = Some(Shading::Either),
                code: r#"if cell.fill.fgColor.rgb[2:] in ("FFFF00", "92D050"):
    continue"#,
            },
            Variant {
                method: "dropped only the green rows",
                is_held_out: true,
                wording: "Drop an entry that is filled green (92D050). No other fill matters.",
                effect: |policy| policy.shading = Some(Shading::Green),
                code: r#"if cell.fill.fgColor.rgb[2:] == "92D050":
    continue"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "comments",
        left_out: Some("ignored the cells' comments"),
        from_level: 6,
        variants: &[
            Variant {
                method: "replaced an amount by its comment's figure",
                is_held_out: false,
                wording: "Where a comment on an amount's cell gives a figure, the figure replaces the \
                          amount. It is in the same unit as the cell.",
                effect: |policy| policy.comments = Some(Comments::Replace),
                code: "if cell.comment and cell.comment.text[-1].isdigit():\n    e.amount = Decimal(cell.comment.text.split()[-1])",
            },
            Variant {
                method: "added a comment's figure",
                is_held_out: false,
                wording: "Where a comment on an amount's cell gives a figure, add it to the amount. The \
                          figure is in the same unit as the cell.",
                effect: |policy| policy.comments = Some(Comments::Add),
                code: "if cell.comment and cell.comment.text[-1].isdigit():\n    e.amount += Decimal(cell.comment.text.split()[-1])",
            },
            Variant {
                method: "subtracted a comment's figure",
                is_held_out: true,
                wording: "Where a comment on an amount's cell gives a figure, subtract it from the amount, \
                          even below 0. The figure is in the same unit as the cell.",
                effect: |policy| policy.comments = Some(Comments::Subtract),
                code: "if cell.comment and cell.comment.text[-1].isdigit():\n    e.amount -= Decimal(cell.comment.text.split()[-1])",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "brackets",
        left_out: Some("took an amount in brackets for a positive one"),
        from_level: 2,
        variants: &[
            Variant {
                method: "took an amount in brackets for a negative one",
                is_held_out: false,
                wording: "An amount in brackets is negative.",
                effect: |policy| policy.brackets = Some(Marked::Reversed),
                code: r#"if str(cell.value).startswith("("):
    e.amount = -e.amount"#,
            },
            Variant {
                method: "dropped the amounts in brackets",
                is_held_out: false,
                wording: "Drop an entry whose amount is in brackets.",
                effect: |policy| policy.brackets = Some(Marked::Dropped),
                code: r#"if str(cell.value).startswith("("):
    continue"#,
            },
            Variant {
                method: "took an amount in brackets for 0",
                is_held_out: true,
                wording: "An amount in brackets becomes 0. Its entry stays.",
                effect: |policy| policy.brackets = Some(Marked::Zero),
                code: r#"if str(cell.value).startswith("("):
    e.amount *= 0"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "struck",
        left_out: Some("counted the struck-through rows as they stand"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped the struck-through rows",
                is_held_out: false,
                wording: "Drop an entry that is struck through.",
                effect: |policy| policy.struck = Some(Marked::Dropped),
                code: "if cell.font.strike:\n    continue",
            },
            Variant {
                method: "kept the struck-through rows at 0",
                is_held_out: false,
                wording: "An entry that is struck through stays, but its amount becomes 0.",
                effect: |policy| policy.struck = Some(Marked::Zero),
                code: "if cell.font.strike:\n    e.amount *= 0",
            },
            Variant {
                method: "reversed the struck-through rows",
                is_held_out: true,
                wording: "An entry that is struck through stays, but its amount changes sign.",
                effect: |policy| policy.struck = Some(Marked::Reversed),
                code: "if cell.font.strike:\n    e.amount = -e.amount",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "repeats",
        left_out: Some("kept every entry of a repeated invoice"),
        from_level: 1,
        variants: &[
            Variant {
                method: "kept the latest entry of a repeated invoice",
                is_held_out: false,
                wording: "Of entries with the same invoice number, on whatever sheets, keep only that with \
                          the latest date.",
                effect: |policy| policy.repeats = Some(Repeats::Latest),
                code: "entries = {e.invoice: e for e in sorted(entries, key=lambda e: e.date)}.values()",
            },
            Variant {
                method: "kept a repeated invoice's last entry in the workbook",
                is_held_out: false,
                wording: "Of entries with the same invoice number, keep only the one whose sheet stands \
                          furthest right among the tabs, whatever its date.",
                effect: |policy| policy.repeats = Some(Repeats::LastInBook),
                code: "entries = {e.invoice: e for e in entries}.values()",
            },
            Variant {
                method: "kept the earliest entry of a repeated invoice",
                is_held_out: true,
                wording: "Of entries with the same invoice number, on whatever sheets, keep only that with \
                          the earliest date.",
                effect: |policy| policy.repeats = Some(Repeats::Earliest),
                code: "entries = {e.invoice: e for e in sorted(entries, key=lambda e: e.date, reverse=True)}.values()",
            },
        ],
        misreadings: &[("dropped by status before choosing among repeats", |policy| {
            policy.screens_before_repeats = policy.statuses.is_some();
        })],
    },
    Rule {
        name: "status",
        left_out: Some("ignored the statuses"),
        from_level: 1,
        variants: &[
            Variant {
                method: "dropped only the void entries",
                is_held_out: false,
                wording: "Drop an entry whose status is ${void}. Any other status stays.",
                effect: |policy| policy.statuses = Some(Statuses::AllButVoid),
                code: r#"if e.status.strip().title() == "${void}":
    continue"#,
            },
            Variant {
                method: "kept only the paid and the open entries",
                is_held_out: false,
                wording: "Drop an entry unless its status is Paid or Open.",
                effect: |policy| policy.statuses = Some(Statuses::PaidOrOpen),
                code: r#"if e.status.strip().title() not in ("Paid", "Open"):
    continue"#,
            },
            Variant {
                method: "kept the drafts at 0",
                is_held_out: true,
                wording: "Drop an entry whose status is ${void}. One whose status is Draft stays, but its \
                          amount becomes 0.",
                effect: |policy| policy.statuses = Some(Statuses::DraftsAtZero),
                code: r#"if e.status.strip().title() == "${void}":
    continue
if e.status.strip().title() == "Draft":
    e.amount *= 0"#,
            },
        ],
        misreadings: &[("matched the statuses letter for letter", |policy| {
            policy.needs_tidy_statuses = true
        })],
    },
    Rule {
        name: "period",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "kept both ends of the period",
                is_held_out: false,
                wording: "Keep only the entries dated on or after ${first}, and on or before ${last}.",
                effect: |policy| policy.period = Period::BothEnds,
                code: r#"if not day("${first}") <= e.date <= day("${last}"):
    continue"#,
            },
            Variant {
                method: "left out the period's last day",
                is_held_out: false,
                wording: "Keep only the entries dated on or after ${first}, and strictly before ${last}.",
                effect: |policy| policy.period = Period::WithoutLast,
                code: r#"if not day("${first}") <= e.date < day("${last}"):
    continue"#,
            },
            Variant {
                method: "left out the period's first day",
                is_held_out: true,
                wording: "Keep only the entries dated strictly after ${first}, and on or before ${last}.",
                effect: |policy| policy.period = Period::WithoutFirst,
                code: r#"if not day("${first}") < e.date <= day("${last}"):
    continue"#,
            },
        ],
        misreadings: &[
            ("kept the entries outside the period", |policy| policy.period = Period::Any),
            ("read only the first sheet", |policy| policy.reads_one_sheet = true),
            ("skipped the dates typed as text", |policy| policy.skips_text_dates = true),
            ("skipped the amounts typed as text", |policy| policy.skips_text_amounts = true),
        ],
    },
    Rule {
        name: "currency",
        left_out: Some("took every amount for dollars"),
        from_level: 4,
        variants: &[
            Variant {
                method: "converted at the rate in force",
                is_held_out: false,
                wording: "Multiply an amount that is not in USD by its currency's rate in sheet ${rates}: \
                          the latest that is dated on or before the entry. Round to the cent, halves away \
                          from zero.",
                effect: |policy| policy.rate = Some(RateDay::OnOrBefore),
                code: r#"rates = sorted((date, code, Decimal(str(rate))) for code, date, rate in list(book["${rates}"].values)[2:])
---
if e.currency != "USD":
    rate = [rate for date, code, rate in rates if code == e.currency and date <= e.date][-1]
    e.amount = cents(e.amount * rate)"#,
            },
            Variant {
                method: "converted at the newest rate",
                is_held_out: false,
                wording: "Multiply an amount that is not in USD by its currency's rate in sheet ${rates}: \
                          the latest of all, whatever the entry's date. Round to the cent, halves away from \
                          zero.",
                effect: |policy| policy.rate = Some(RateDay::Latest),
                code: r#"rates = sorted((date, code, Decimal(str(rate))) for code, date, rate in list(book["${rates}"].values)[2:])
---
if e.currency != "USD":
    rate = [rate for date, code, rate in rates if code == e.currency][-1]
    e.amount = cents(e.amount * rate)"#,
            },
            Variant {
                method: "converted at the next rate",
                is_held_out: true,
                wording: "Multiply an amount that is not in USD by its currency's rate in sheet ${rates}: \
                          the earliest that is dated on or after the entry. Round to the cent, halves away \
                          from zero.",
                effect: |policy| policy.rate = Some(RateDay::OnOrAfter),
                code: r#"rates = sorted((date, code, Decimal(str(rate))) for code, date, rate in list(book["${rates}"].values)[2:])
---
if e.currency != "USD":
    rate = [rate for date, code, rate in rates if code == e.currency and date >= e.date][0]
    e.amount = cents(e.amount * rate)"#,
            },
        ],
        misreadings: &[("passed over a rate of the entry's own day", |policy| {
            if policy.rate == Some(RateDay::OnOrBefore) {
                policy.rate = Some(RateDay::Before);
            }
        })],
    },
    Rule {
        name: "discount",
        left_out: Some("ignored the discounts"),
        from_level: 3,
        variants: &[
            Variant {
                method: "took the discounts for percentages",
                is_held_out: false,
                wording: "A discount is a percentage: multiply the amount by (100 - discount) / 100, and \
                          round the result to the cent, halves away from zero. An empty discount is 0.",
                effect: |policy| policy.discount = Some(Discount::Percent),
                code: "e.amount = cents(e.amount * (100 - (e.discount or 0)) / 100)",
            },
            Variant {
                method: "took the discounts for dollars",
                is_held_out: false,
                wording: "A discount is a sum in US dollars, never in thousands or in another currency: \
                          subtract it from the amount, even below 0. An empty discount is 0.",
                effect: |policy| policy.discount = Some(Discount::Dollars),
                code: "e.amount -= e.discount or 0",
            },
            Variant {
                method: "capped the discounts' percentages",
                is_held_out: true,
                wording: "A discount is a percentage, and one above ${cap} counts as ${cap}: multiply the \
                          amount by (100 - discount) / 100, and round the result to the cent, halves away \
                          from zero. An empty discount is 0.",
                effect: |policy| policy.discount = Some(Discount::CappedPercent),
                code: "e.amount = cents(e.amount * (100 - min(e.discount or 0, ${cap})) / 100)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "accounts",
        left_out: Some("ignored the takeovers"),
        from_level: 5,
        variants: &[
            Variant {
                method: "gave a buyer all of a customer's entries",
                is_held_out: false,
                wording: "Where sheet ${takeovers} says that a customer was bought, its buyer becomes the \
                          customer of all its entries, whatever their dates.",
                effect: |policy| policy.takeovers = Some(Takeovers::Always),
                code: r#"buyers = {name: (buyer, date) for name, buyer, date in list(book["${takeovers}"].values)[2:]}
---
if e.customer in buyers:
    e.customer = buyers[e.customer][0]"#,
            },
            Variant {
                method: "gave a buyer the entries since the takeover",
                is_held_out: false,
                wording: "Where sheet ${takeovers} says that a customer was bought, its buyer becomes the \
                          customer of its entries dated on or after the day on which it was bought.",
                effect: |policy| policy.takeovers = Some(Takeovers::FromDate),
                code: r#"buyers = {name: (buyer, date) for name, buyer, date in list(book["${takeovers}"].values)[2:]}
---
if e.customer in buyers and e.date >= buyers[e.customer][1]:
    e.customer = buyers[e.customer][0]"#,
            },
            Variant {
                method: "dropped the entries since a takeover",
                is_held_out: true,
                wording: "Where sheet ${takeovers} says that a customer was bought, drop its entries dated \
                          on or after the day on which it was bought. Its earlier ones stay its own.",
                effect: |policy| policy.takeovers = Some(Takeovers::Dropped),
                code: r#"buyers = {name: (buyer, date) for name, buyer, date in list(book["${takeovers}"].values)[2:]}
---
if e.customer in buyers and e.date >= buyers[e.customer][1]:
    continue"#,
            },
        ],
        misreadings: &[("began a takeover on the day after its date", |policy| {
            policy.takes_over_late = policy.takeovers != Some(Takeovers::Always);
        })],
    },
    Rule {
        name: "limit",
        left_out: Some("ignored the limit"),
        from_level: 1,
        variants: &[
            Variant {
                method: "dropped the amounts above the limit",
                is_held_out: false,
                wording: "Drop an entry whose amount is more than ${ceiling} dollars.",
                effect: |policy| policy.limit = Some(Limit::DropAbove),
                code: "if e.amount > ${ceiling}:\n    continue",
            },
            Variant {
                method: "dropped the amounts at or above the limit",
                is_held_out: false,
                wording: "Drop an entry whose amount is ${ceiling} dollars or more.",
                effect: |policy| policy.limit = Some(Limit::DropFrom),
                code: "if e.amount >= ${ceiling}:\n    continue",
            },
            Variant {
                method: "capped the amounts at the limit",
                is_held_out: true,
                wording: "An amount of more than ${ceiling} dollars becomes ${ceiling}.",
                effect: |policy| policy.limit = Some(Limit::Cap),
                code: "e.amount = min(e.amount, ${ceiling})",
            },
        ],
        misreadings: &[],
    },
];
