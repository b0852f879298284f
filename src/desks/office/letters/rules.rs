//! How an office may decide who is reminded, and what each letter says.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub disputes: Option<Disputes>,
    pub payments: Option<Payments>,
    pub overdue: Option<Overdue>,
    pub recipients: Option<Recipients>,
    pub order: Option<Order>,
    pub merging: Option<Merging>,
    pub fee: Option<Fee>,
    pub deadline: Option<Deadline>,
    pub warning: Warning,
    pub offer: Offer,
    pub salutation: Salutation,
    pub signer: Option<Signer>,
    pub dates: Dates,
    pub amounts: Option<Amounts>,
    pub chooses_strictly: bool,
    pub chooses_before_dropping: bool,
    pub leaves_ties: bool,
    pub rounds_fee_down: bool,
    pub omits_fee_from_total: bool,
    pub warns_at_boundary: bool,
    pub omits_separators: bool,
}

/// What a dispute drops.
#[derive(Clone, Copy, PartialEq)]
pub enum Disputes {
    Invoice,
    Account,
    RecentInvoice,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Payments {
    Deducted,
    OnlyInFull,
    AnyDrops,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Overdue {
    AfterDueDate,
    FromDueDate,
    AfterGrace,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Recipients {
    Several,
    Owing,
    Late,
    OwingAndLate,
}

/// Which item comes first.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Oldest,
    Largest,
    Newest,
}

/// How several items share the table's last row.
#[derive(Clone, Copy, PartialEq)]
pub enum Merging {
    Other,
    Counted,
    Small,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fee {
    OfDebt,
    Flat,
    OfLateItems,
}

/// Where a day at the weekend moves.
#[derive(Clone, Copy, PartialEq)]
pub enum Deadline {
    Unmoved,
    Later,
    Earlier,
}

/// When the warning is kept. A template has none unless its rule was drawn.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Warning {
    #[default]
    Always,
    Never,
    Old,
    Reminded,
    OldOrReminded,
}

/// As `Warning`, for the offer of instalments.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Offer {
    #[default]
    Always,
    Never,
    Loyal,
    Large,
    LoyalAndSmall,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Salutation {
    #[default]
    TitleAlways,
    TitleOrFullName,
    TitleOrFormula,
    GivenName,
    Initial,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Signer {
    Deputy,
    FirstPresent,
    DeputyIfSmall,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Dates {
    #[default]
    AsFiled,
    DayMonth,
    PaddedDayMonth,
    Slashes,
    MonthDay,
    Short,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Amounts {
    Dollars,
    Euros,
    Francs,
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "disputes",
        left_out: Some("listed the disputed invoices"),
        from_level: 4,
        variants: &[
            Variant {
                method: "dropped only the disputed invoices",
                is_held_out: false,
                wording: "Drop an invoice whose `${disputed}` is yes.",
                effect: |policy| policy.disputes = Some(Disputes::Invoice),
                code: r#"items = [item for item in items if item["${disputed}"] != "yes"]"#,
            },
            Variant {
                method: "wrote to no customer with a disputed invoice",
                is_held_out: false,
                wording: "If `${disputed}` is yes on any of a customer's invoices in ${invoices}, even one \
                          that another rule drops, drop all of its invoices.",
                effect: |policy| policy.disputes = Some(Disputes::Account),
                code: r#"if any(item["${disputed}"] == "yes" for item in items):
    continue"#,
            },
            Variant {
                method: "dropped only the recent disputed invoices",
                is_held_out: true,
                wording: "Drop an invoice whose `${disputed}` is yes, unless its age is ${late_days} days \
                          or more.",
                effect: |policy| policy.disputes = Some(Disputes::RecentInvoice),
                code: r#"items = [item for item in items if item["${disputed}"] != "yes" or item["age"] >= ${late_days}]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "payments",
        left_out: Some("ignored what was paid"),
        from_level: 3,
        variants: &[
            Variant {
                method: "deducted the payments",
                is_held_out: false,
                wording: "An invoice's balance is its `${amount}` less its `${paid}`. Drop it if that is \
                          zero.",
                effect: |policy| policy.payments = Some(Payments::Deducted),
                code: r#"for item in items:
    item["balance"] -= Decimal(item["${paid}"])
items = [item for item in items if item["balance"]]"#,
            },
            Variant {
                method: "counted only payments in full",
                is_held_out: false,
                wording: "Drop an invoice whose `${paid}` equals its `${amount}`. A part payment does not \
                          lower a balance.",
                effect: |policy| policy.payments = Some(Payments::OnlyInFull),
                code: r#"items = [item for item in items if Decimal(item["${paid}"]) != item["balance"]]"#,
            },
            Variant {
                method: "dropped every invoice with a payment",
                is_held_out: true,
                wording: "Drop an invoice whose `${paid}` is more than zero, even if it is paid only in \
                          part.",
                effect: |policy| policy.payments = Some(Payments::AnyDrops),
                code: r#"items = [item for item in items if not Decimal(item["${paid}"])]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "overdue",
        left_out: Some("listed invoices that are not yet due"),
        from_level: 3,
        variants: &[
            Variant {
                method: "listed the invoices due before the letters' date",
                is_held_out: false,
                wording: "Drop an invoice whose `${due}` is on or after the letters' date.",
                effect: |policy| policy.overdue = Some(Overdue::AfterDueDate),
                code: r#"items = [item for item in items if item["due"] < TODAY]"#,
            },
            Variant {
                method: "listed the invoices due up to the letters' date",
                is_held_out: false,
                wording: "Drop an invoice whose `${due}` is after the letters' date.",
                effect: |policy| policy.overdue = Some(Overdue::FromDueDate),
                code: r#"items = [item for item in items if item["due"] <= TODAY]"#,
            },
            Variant {
                method: "allowed days of grace",
                is_held_out: true,
                wording: "Drop an invoice unless its age is more than ${grace_days} days.",
                effect: |policy| policy.overdue = Some(Overdue::AfterGrace),
                code: r#"items = [item for item in items if item["age"] > ${grace_days}]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "recipients",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "wrote to the customers with several items",
                is_held_out: false,
                wording: "A customer gets a letter if it has at least 2 items, and otherwise none.",
                effect: |policy| policy.recipients = Some(Recipients::Several),
                code: "if len(items) < 2:",
            },
            Variant {
                method: "wrote to the customers with a large enough debt",
                is_held_out: false,
                wording: "A customer gets a letter if its debt is at least ${min_debt}, and otherwise \
                          none.",
                effect: |policy| policy.recipients = Some(Recipients::Owing),
                code: "if debt < ${min_debt}:",
            },
            Variant {
                method: "wrote to the customers with an old enough item",
                is_held_out: false,
                wording: "A customer gets a letter if it has an item whose age is at least ${late_days} \
                          days, and otherwise none.",
                effect: |policy| policy.recipients = Some(Recipients::Late),
                code: "if oldest < ${late_days}:",
            },
            Variant {
                method: "asked for both a large enough debt and an old enough item",
                is_held_out: true,
                wording: "A customer gets a letter if its debt is at least ${min_debt} and it also has an \
                          item whose age is at least ${late_days} days, and otherwise none.",
                effect: |policy| policy.recipients = Some(Recipients::OwingAndLate),
                code: "if debt < ${min_debt} or oldest < ${late_days}:",
            },
        ],
        misreadings: &[
            ("wrote to every customer that has an item", |policy| policy.recipients = None),
            ("passed over a customer who just reaches the limit", |policy| policy.chooses_strictly = true),
            ("chose the recipients before dropping invoices", |policy| {
                policy.chooses_before_dropping = policy.payments.is_some();
            }),
        ],
    },
    Rule {
        name: "order",
        left_out: Some("kept the invoices in the order of their file"),
        from_level: 3,
        variants: &[
            Variant {
                method: "put the oldest item first",
                is_held_out: false,
                wording: "Order the items by `${due}`, earliest first. Where they are equal, the lower \
                          `${number}` comes first.",
                effect: |policy| policy.order = Some(Order::Oldest),
                code: r#"items.sort(key=lambda item: (item["due"], item["${number}"]))"#,
            },
            Variant {
                method: "put the largest item first",
                is_held_out: false,
                wording: "Order the items by balance, largest first. Where they are equal, the lower \
                          `${number}` comes first.",
                effect: |policy| policy.order = Some(Order::Largest),
                code: r#"items.sort(key=lambda item: (-item["balance"], item["${number}"]))"#,
            },
            Variant {
                method: "put the newest item first",
                is_held_out: true,
                wording: "Order the items by `${due}`, latest first. Where they are equal, the lower \
                          `${number}` comes first.",
                effect: |policy| policy.order = Some(Order::Newest),
                code: r#"items.sort(key=lambda item: (item["age"], item["${number}"]))"#,
            },
        ],
        misreadings: &[("left tied items in the order of their file", |policy| policy.leaves_ties = true)],
    },
    Rule {
        name: "merging",
        left_out: Some("gave every item a row of its own"),
        from_level: 6,
        variants: &[
            Variant {
                method: "merged the last items into a row without a date",
                is_held_out: false,
                wording: "Only the first ${max_rows} items, in the table's order, get a row of their own. \
                          Any others, even a single one, remain items but share one row after these: its \
                          ${tag.number} is \"Other\", its ${tag.due} is empty and its ${tag.balance} is \
                          the sum of their balances.",
                effect: |policy| policy.merging = Some(Merging::Other),
                code: r#"if rest := items[${max_rows}:]:
    rows[${max_rows}:] = [("Other", "", sum(item["balance"] for item in rest))]"#,
            },
            Variant {
                method: "merged the last items into a row that counts them",
                is_held_out: false,
                wording: "Only the first ${max_rows} items, in the table's order, get a row of their own. \
                          Any others, even a single one, remain items but share one row after these: its \
                          ${tag.number} is their count and the word \"more\", as in \"2 more\", its \
                          ${tag.due} is their earliest `${due}` and its ${tag.balance} is the sum of their \
                          balances.",
                effect: |policy| policy.merging = Some(Merging::Counted),
                code: r#"if rest := items[${max_rows}:]:
    earliest = min(item["due"] for item in rest)
    rows[${max_rows}:] = [(f"{len(rest)} more", day(earliest), sum(item["balance"] for item in rest))]"#,
            },
            Variant {
                method: "merged the small items into one row",
                is_held_out: true,
                wording: "Only items with a balance of at least ${small_balance} get a row of their own. \
                          Any others, even a single one, remain items but share one row after these: its \
                          ${tag.number} is \"Other\", its ${tag.due} is empty and its ${tag.balance} is \
                          the sum of their balances.",
                effect: |policy| policy.merging = Some(Merging::Small),
                code: r#"if small := [row[2] for row in rows if row[2] < ${small_balance}]:
    rows = [row for row in rows if row[2] >= ${small_balance}] + [("Other", "", sum(small))]"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "fee",
        left_out: Some("charged no fee"),
        from_level: 4,
        variants: &[
            Variant {
                method: "charged a share of the debt",
                is_held_out: false,
                wording: "${tag.fee} is ${fee_percent}% of the debt, rounded to the nearest 0.01, halves \
                          up. ${tag.total} is the debt plus this fee, which is no part of the debt.",
                effect: |policy| policy.fee = Some(Fee::OfDebt),
                code: r#"fee = (debt * ${fee_percent} / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
values["${tag.fee}"], total = money(fee), debt + fee"#,
            },
            Variant {
                method: "charged a flat fee for each item",
                is_held_out: false,
                wording: "${tag.fee} is ${flat_fee} times the number of items. ${tag.total} is the debt \
                          plus this fee, which is no part of the debt.",
                effect: |policy| policy.fee = Some(Fee::Flat),
                code: r#"fee = Decimal("${flat_fee}") * len(items)
values["${tag.fee}"], total = money(fee), debt + fee"#,
            },
            Variant {
                method: "charged a share of each old item",
                is_held_out: true,
                wording: "For each item whose age is at least ${late_days} days, take ${fee_percent}% of \
                          its balance, rounded to the nearest 0.01, halves up. ${tag.fee} is the sum of \
                          these, and is shown even if it is zero. ${tag.total} is the debt plus this fee, \
                          which is no part of the debt.",
                effect: |policy| policy.fee = Some(Fee::OfLateItems),
                code: r#"late = [item["balance"] for item in items if item["age"] >= ${late_days}]
fee = sum((balance * ${fee_percent} / 100).quantize(Decimal("0.01"), ROUND_HALF_UP) for balance in late)
values["${tag.fee}"], total = money(fee), debt + fee"#,
            },
        ],
        misreadings: &[
            ("rounded the fee down", |policy| policy.rounds_fee_down = policy.fee != Some(Fee::Flat)),
            ("left the fee out of the total", |policy| policy.omits_fee_from_total = true),
        ],
    },
    Rule {
        name: "deadline",
        left_out: Some("asked for payment by the letters' own date"),
        from_level: 3,
        variants: &[
            Variant {
                method: "let the day to pay by fall on a weekend",
                is_held_out: false,
                wording: "${tag.deadline} is the letters' date plus the customer's `${terms}` in calendar \
                          days, whatever day of the week that is.",
                effect: |policy| policy.deadline = Some(Deadline::Unmoved),
                code: r#"${add_terms}
values["${tag.deadline}"] = day(last_day)"#,
            },
            Variant {
                method: "moved the day to pay by to Monday",
                is_held_out: false,
                wording: "${tag.deadline} is the letters' date plus the customer's `${terms}` in calendar \
                          days. A Saturday or Sunday moves to the Monday after it.",
                effect: |policy| policy.deadline = Some(Deadline::Later),
                code: r#"${add_terms}
while last_day.weekday() > 4:
    last_day += timedelta(days=1)
values["${tag.deadline}"] = day(last_day)"#,
            },
            Variant {
                method: "moved the day to pay by to Friday",
                is_held_out: true,
                wording: "${tag.deadline} is the letters' date plus the customer's `${terms}` in calendar \
                          days. A Saturday or Sunday moves to the Friday before it.",
                effect: |policy| policy.deadline = Some(Deadline::Earlier),
                code: r#"${add_terms}
while last_day.weekday() > 4:
    last_day -= timedelta(days=1)
values["${tag.deadline}"] = day(last_day)"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "warning",
        left_out: None,
        from_level: 2,
        variants: &[
            Variant {
                method: "warned the customers with a very old item",
                is_held_out: false,
                wording: "Keep the clause ${start.warning} if any item's age is more than ${warning_days} \
                          days, and otherwise remove it.",
                effect: |policy| policy.warning = Warning::Old,
                code: r#"clause(body, "${start.warning}", "${end.warning}", oldest > ${warning_days})"#,
            },
            Variant {
                method: "warned the customers who were often reminded",
                is_held_out: false,
                wording: "Keep the clause ${start.warning} if the customer's `${reminders}` is more than \
                          ${max_reminders}, and otherwise remove it.",
                effect: |policy| policy.warning = Warning::Reminded,
                code: r#"clause(body, "${start.warning}", "${end.warning}", int(customer["${reminders}"]) > ${max_reminders})"#,
            },
            Variant {
                method: "warned for a very old item or for many reminders",
                is_held_out: true,
                wording: "Keep the clause ${start.warning} if any item's age is more than ${warning_days} \
                          days or the customer's `${reminders}` is more than ${max_reminders} (or both), \
                          and otherwise remove it.",
                effect: |policy| policy.warning = Warning::OldOrReminded,
                code: r#"clause(body, "${start.warning}", "${end.warning}", oldest > ${warning_days} or int(customer["${reminders}"]) > ${max_reminders})"#,
            },
        ],
        misreadings: &[
            ("kept the warning in every letter", |policy| policy.warning = Warning::Always),
            ("removed the warning from every letter", |policy| policy.warning = Warning::Never),
            ("warned a customer who only reaches the limit", |policy| policy.warns_at_boundary = true),
        ],
    },
    Rule {
        name: "offer",
        left_out: Some("kept the offer in every letter"),
        from_level: 5,
        variants: &[
            Variant {
                method: "made the offer to long-standing customers",
                is_held_out: false,
                wording: "Keep the clause ${start.offer} if the customer's `${since}` is earlier than \
                          ${loyal_year}, and otherwise remove it.",
                effect: |policy| policy.offer = Offer::Loyal,
                code: r#"clause(body, "${start.offer}", "${end.offer}", int(customer["${since}"]) < ${loyal_year})"#,
            },
            Variant {
                method: "made the offer for large debts",
                is_held_out: false,
                wording: "Keep the clause ${start.offer} if the debt is more than ${large_debt}, and \
                          otherwise remove it.",
                effect: |policy| policy.offer = Offer::Large,
                code: r#"clause(body, "${start.offer}", "${end.offer}", debt > ${large_debt})"#,
            },
            Variant {
                method: "made the offer to long-standing customers with small debts",
                is_held_out: true,
                wording: "Keep the clause ${start.offer} if the customer's `${since}` is earlier than \
                          ${loyal_year} and its debt is also at most ${large_debt}, and otherwise remove \
                          it.",
                effect: |policy| policy.offer = Offer::LoyalAndSmall,
                code: r#"clause(body, "${start.offer}", "${end.offer}", int(customer["${since}"]) < ${loyal_year} and debt <= ${large_debt})"#,
            },
        ],
        misreadings: &[("removed the offer from every letter", |policy| policy.offer = Offer::Never)],
    },
    Rule {
        name: "salutation",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "greeted by title, or else by full name",
                is_held_out: false,
                wording: "${tag.salutation} is the customer's `${title}` and `${surname}`, as in \"Dr \
                          Quinn\". If `${title}` is empty, it is `${given}` and `${surname}`, as in \"Alex \
                          Quinn\".",
                effect: |policy| policy.salutation = Salutation::TitleOrFullName,
                code: r#"salutation = f"{title or given} {surname}""#,
            },
            Variant {
                method: "greeted by title, or else as Sir or Madam",
                is_held_out: false,
                wording: "${tag.salutation} is the customer's `${title}` and `${surname}`, as in \"Dr \
                          Quinn\". If `${title}` is empty, it is \"Sir or Madam\".",
                effect: |policy| policy.salutation = Salutation::TitleOrFormula,
                code: r#"salutation = f"{title} {surname}" if title else "Sir or Madam""#,
            },
            Variant {
                method: "greeted all but doctors by their given name",
                is_held_out: false,
                wording: "${tag.salutation} is the customer's `${given}` alone. But if `${title}` is Dr, \
                          it is that and `${surname}`, as in \"Dr Quinn\".",
                effect: |policy| policy.salutation = Salutation::GivenName,
                code: r#"salutation = f"Dr {surname}" if title == "Dr" else given"#,
            },
            Variant {
                method: "greeted by title, initial and surname",
                is_held_out: true,
                wording: "${tag.salutation} is the customer's `${title}` if it has one, the initial of \
                          `${given}` with a full stop, and `${surname}`, as in \"Dr A. Quinn\" or \"A. \
                          Quinn\".",
                effect: |policy| policy.salutation = Salutation::Initial,
                code: r#"salutation = f"{title} {given[0]}. {surname}".strip()"#,
            },
        ],
        misreadings: &[("greeted by surname alone where there is no title", |policy| {
            policy.salutation = Salutation::TitleAlways
        })],
    },
    Rule {
        name: "signer",
        left_out: Some("had each customer's own manager sign"),
        from_level: 7,
        variants: &[
            Variant {
                method: "had the deputy sign for a manager who is away",
                is_held_out: false,
                wording: "${tag.signer} is a `${name}` from ${staff}, where the customer's `${manager}` \
                          and each `${deputy}` stand for a `${code}`. The `${manager}` signs, but if their \
                          `${away}` is yes, their `${deputy}` does, away or not.",
                effect: |policy| policy.signer = Some(Signer::Deputy),
                code: r#"${find_manager}
if signer["${away}"] == "yes":
    signer = staff[signer["${deputy}"]]
${sign}"#,
            },
            Variant {
                method: "had the first deputy who is not away sign",
                is_held_out: false,
                wording: "${tag.signer} is a `${name}` from ${staff}, where the customer's `${manager}` \
                          and each `${deputy}` stand for a `${code}`. The `${manager}` signs, but anyone \
                          whose `${away}` is yes passes the letter to their `${deputy}`, until it reaches \
                          someone who is not away.",
                effect: |policy| policy.signer = Some(Signer::FirstPresent),
                code: r#"${find_manager}
while signer["${away}"] == "yes":
    signer = staff[signer["${deputy}"]]
${sign}"#,
            },
            Variant {
                method: "had the deputy sign for small debts",
                is_held_out: true,
                wording: "${tag.signer} is a `${name}` from ${staff}, where the customer's `${manager}` \
                          and each `${deputy}` stand for a `${code}`. The `${manager}` signs if the debt \
                          is more than ${large_debt}, and otherwise their `${deputy}` does, even if \
                          they are away.",
                effect: |policy| policy.signer = Some(Signer::DeputyIfSmall),
                code: r#"${find_manager}
if debt <= ${large_debt}:
    signer = staff[signer["${deputy}"]]
${sign}"#,
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "dates",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "wrote dates with the day before the month's name",
                is_held_out: false,
                wording: "Write every date so that 2021-08-05 is \"5 August 2021\".",
                effect: |policy| policy.dates = Dates::DayMonth,
                code: r#"return f"{when.day} {when:%B %Y}""#,
            },
            Variant {
                method: "wrote dates with slashes",
                is_held_out: false,
                wording: "Write every date so that 2021-08-05 is \"05/08/2021\".",
                effect: |policy| policy.dates = Dates::Slashes,
                code: r#"return f"{when:%d/%m/%Y}""#,
            },
            Variant {
                method: "wrote dates with the month's name first",
                is_held_out: false,
                wording: "Write every date so that 2021-08-05 is \"August 5, 2021\".",
                effect: |policy| policy.dates = Dates::MonthDay,
                code: r#"return f"{when:%B} {when.day}, {when.year}""#,
            },
            Variant {
                method: "wrote dates with a short month and year",
                is_held_out: true,
                wording: "Write every date so that 2021-08-05 is \"05-Aug-21\". Each month has three \
                          letters.",
                effect: |policy| policy.dates = Dates::Short,
                code: r#"return f"{when:%d-%b-%y}""#,
            },
        ],
        misreadings: &[
            ("left the dates as the file has them", |policy| policy.dates = Dates::AsFiled),
            ("gave the day a leading zero", |policy| {
                if policy.dates == Dates::DayMonth {
                    policy.dates = Dates::PaddedDayMonth;
                }
            }),
        ],
    },
    Rule {
        name: "amounts",
        left_out: Some("left the amounts as the file has them"),
        from_level: 3,
        variants: &[
            Variant {
                method: "wrote amounts with a dollar sign",
                is_held_out: false,
                wording: "Write every amount so that 1234.50 is \"$1,234.50\" and 20.00 is \"$20.00\".",
                effect: |policy| policy.amounts = Some(Amounts::Dollars),
                code: r#"text = "$" + f"{amount:,.2f}""#,
            },
            Variant {
                method: "wrote amounts with a decimal comma",
                is_held_out: false,
                wording: "Write every amount so that 1234.50 is \"1.234,50 EUR\" and 20.00 is \"20,00 \
                          EUR\".",
                effect: |policy| policy.amounts = Some(Amounts::Euros),
                code: r#"text = f"{amount:,.2f} EUR".translate(str.maketrans(",.", ".,"))"#,
            },
            Variant {
                method: "wrote amounts with an apostrophe",
                is_held_out: true,
                wording: "Write every amount so that 1234.50 is \"CHF 1'234.50\" and 20.00 is \"CHF \
                          20.00\".",
                effect: |policy| policy.amounts = Some(Amounts::Francs),
                code: r#"text = f"CHF {amount:,.2f}".replace(",", "'")"#,
            },
        ],
        misreadings: &[("left out the thousands separator", |policy| policy.omits_separators = true)],
    },
];
