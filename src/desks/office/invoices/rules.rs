//! How a payables office may decide what to pay.

use crate::desks::drawn::{Rule, Variant};

/// The default of each field is what happens where its rule is left out.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub duplicates: Option<Duplicates>,
    pub copies: Option<Copies>,
    pub bank: Option<Bank>,
    pub extras: Option<Extras>,
    pub price: Option<Price>,
    pub quantity: Option<Quantity>,
    pub freight: Option<Freight>,
    pub tax: Option<Tax>,
    pub discount: Option<Discount>,
    pub late: Option<Late>,
    pub credit: Option<Credit>,
    pub holds: Option<Holds>,
    pub due: Due,
    pub excludes_tolerance: bool,
    pub counts_one_arrival: bool,
    pub pays_surplus: bool,
    /// Days by which every offer of a discount is taken to be longer.
    pub offer_extension: i64,
    pub dates_by_first_arrival: bool,
    pub reads_one_page: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Duplicates {
    Earliest,
    Latest,
    Neither,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Copies {
    Never,
    Requested,
    Old,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bank {
    Listed,
    Confirmed,
    Aged,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extras {
    Struck,
    Petty,
    Capped,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Price {
    Tolerance,
    Lower,
    Markup,
    Struck,
    /// Only a misreading.
    Agreed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Received,
    Sound,
    Lenient,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Freight {
    Capped,
    FreeWhenLarge,
    Share,
    /// Only a misreading.
    Never,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tax {
    OnGoods,
    WithFreight,
    Listed,
    Lower,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Discount {
    OffGoods,
    OffAll,
    FromDelivery,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Late {
    Percent,
    Daily,
    AfterGrace,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Credit {
    Total,
    Subtotal,
    Stop,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    Stop,
    StopLater,
    Halve,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Due {
    #[default]
    FromInvoice,
    FromDelivery,
    NextMonthEnd,
    Weekday,
}

pub const RULES: &[Rule<Policy>] = &[
    Rule {
        name: "duplicates",
        left_out: Some("paid an invoice twice"),
        from_level: 4,
        variants: &[
            Variant {
                method: "paid the earliest of duplicate invoices",
                is_held_out: false,
                wording: "Of invoices that share a number, only the one with the earliest date is paid.",
                effect: |policy| policy.duplicates = Some(Duplicates::Earliest),
                code: r"if any(other[0] == number and other[1] < day for other in invoices):
    continue",
            },
            Variant {
                method: "paid the latest of duplicate invoices",
                is_held_out: false,
                wording: "Of invoices that share a number, only the one with the latest date is paid.",
                effect: |policy| policy.duplicates = Some(Duplicates::Latest),
                code: r"if any(other[0] == number and other[1] > day for other in invoices):
    continue",
            },
            Variant {
                method: "paid none of duplicate invoices",
                is_held_out: true,
                wording: "Of invoices that share a number, none is paid.",
                effect: |policy| policy.duplicates = Some(Duplicates::Neither),
                code: r"if sum(other[0] == number for other in invoices) > 1:
    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "copies",
        left_out: Some("paid every copy"),
        from_level: 7,
        variants: &[
            Variant {
                method: "paid no copy",
                is_held_out: false,
                wording: "An invoice stamped COPY is not paid, even if ${requests} lists it.",
                effect: |policy| policy.copies = Some(Copies::Never),
                code: r"if 'COPY' in text:
    continue",
            },
            Variant {
                method: "paid the requested copies",
                is_held_out: false,
                wording: "An invoice stamped COPY is not paid unless ${requests} lists its number.",
                effect: |policy| policy.copies = Some(Copies::Requested),
                code: r"if 'COPY' in text and not rows('${requests}', ${requests.sep}, '${requested}', number):
    continue",
            },
            Variant {
                method: "paid the old copies",
                is_held_out: true,
                wording: "An invoice stamped COPY is not paid unless its date is at least ${copy_age} days \
                          before the run. It does not matter whether ${requests} lists it.",
                effect: |policy| policy.copies = Some(Copies::Old),
                code: r"if 'COPY' in text and (RUN - day).days < ${copy_age}:
    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "bank",
        left_out: Some("paid to any bank account"),
        from_level: 5,
        variants: &[
            Variant {
                method: "paid only to listed bank accounts",
                is_held_out: false,
                wording: "An invoice whose bank account is not its supplier's `${account}` in ${suppliers} \
                          is not paid, whatever ${changes} says.",
                effect: |policy| policy.bank = Some(Bank::Listed),
                code: r"account = find(r'account:? (\S+)', text)
if account != supplier['${account}']:
    continue",
            },
            Variant {
                method: "paid to confirmed new bank accounts",
                is_held_out: false,
                wording: "An invoice whose bank account is not its supplier's `${account}` in ${suppliers} \
                          is not paid, unless ${changes} has that very account with the `${check}` \
                          confirmed.",
                effect: |policy| policy.bank = Some(Bank::Confirmed),
                code: r"account = find(r'account:? (\S+)', text)
changes = rows('${changes}', ${changes.sep}, '${account}', account)
if account != supplier['${account}'] and not any(row['${check}'] == 'confirmed' for row in changes):
    continue",
            },
            Variant {
                method: "paid to new bank accounts after a wait",
                is_held_out: true,
                wording: "An invoice whose bank account is not its supplier's `${account}` in ${suppliers} \
                          is not paid, unless ${changes} has that very account with a date in `${notified}` at \
                          least ${notice_days} days before the run, whatever its `${check}`.",
                effect: |policy| policy.bank = Some(Bank::Aged),
                code: r"account = find(r'account:? (\S+)', text)
changes = rows('${changes}', ${changes.sep}, '${account}', account)
ages = [(RUN - date.fromisoformat(row['${notified}'])).days for row in changes]
if account != supplier['${account}'] and max(ages, default=0) < ${notice_days}:
    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "extras",
        left_out: Some("paid for what nobody ordered"),
        from_level: 4,
        variants: &[
            Variant {
                method: "struck every unordered line",
                is_held_out: false,
                wording: "A line whose item code is not on the invoice's order adds nothing to the goods \
                          value.",
                effect: |policy| policy.extras = Some(Extras::Struck),
                code: r"if item not in items:
    continue",
            },
            Variant {
                method: "paid the small unordered lines",
                is_held_out: false,
                wording: "A line whose item code is not on the invoice's order adds its printed amount to \
                          the goods value if that is at most $${petty}, and otherwise nothing. No rule on \
                          unit prices or received units applies to it.",
                effect: |policy| policy.extras = Some(Extras::Petty),
                code: r"if item not in items:
    goods += units * price if units * price <= ${petty} * 100 else 0
    continue",
            },
            Variant {
                method: "capped the unordered lines",
                is_held_out: true,
                wording: "A line whose item code is not on the invoice's order adds the lesser of its \
                          printed amount and $${petty} to the goods value. No rule on unit prices or \
                          received units applies to it.",
                effect: |policy| policy.extras = Some(Extras::Capped),
                code: r"if item not in items:
    goods += min(units * price, ${petty} * 100)
    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "pricing",
        left_out: Some("paid the billed prices"),
        from_level: 1,
        variants: &[
            Variant {
                method: "paid the agreed price beyond a tolerance",
                is_held_out: false,
                wording: "Where a line's unit price is more than ${tolerance}% above the agreed one, use \
                          the agreed one. Otherwise use the printed one.",
                effect: |policy| policy.price = Some(Price::Tolerance),
                code: r"agreed = cents(items[item]['${price}'])
if 100 * price > (100 + ${tolerance}) * agreed:
    price = agreed",
            },
            Variant {
                method: "paid the lower of the two prices",
                is_held_out: false,
                wording: "For each line, use the lower of its printed unit price and the agreed one.",
                effect: |policy| policy.price = Some(Price::Lower),
                code: r"agreed = cents(items[item]['${price}'])
price = min(price, agreed)",
            },
            Variant {
                method: "capped prices at a markup",
                is_held_out: false,
                wording: "Where a line's unit price is more than $${markup} above the agreed one, use the \
                          agreed one plus $${markup}. Otherwise use the printed one.",
                effect: |policy| policy.price = Some(Price::Markup),
                code: r"agreed = cents(items[item]['${price}'])
price = min(price, agreed + cents('${markup}'))",
            },
            Variant {
                method: "struck the lines beyond a price tolerance",
                is_held_out: true,
                wording: "A line whose unit price is more than ${tolerance}% above the agreed one adds \
                          nothing to the goods value. Any other keeps its printed unit price.",
                effect: |policy| policy.price = Some(Price::Struck),
                code: r"agreed = cents(items[item]['${price}'])
if 100 * price > (100 + ${tolerance}) * agreed:
    continue",
            },
        ],
        misreadings: &[
            ("always paid the agreed price", |policy| policy.price = Some(Price::Agreed)),
            ("took a price exactly at the tolerance to be beyond it", |policy| {
                policy.excludes_tolerance = matches!(policy.price, Some(Price::Tolerance | Price::Struck))
            }),
        ],
    },
    Rule {
        name: "quantity",
        left_out: Some("paid for the billed units"),
        from_level: 1,
        variants: &[
            Variant {
                method: "paid for the units received",
                is_held_out: false,
                wording: "For each line, count the billed units, but no more than the total `${received}` \
                          of that item for the order. Ignore `${damaged}`.",
                effect: |policy| policy.quantity = Some(Quantity::Received),
                code: r"received = sum(int(row['${received}']) for row in arrivals if row['${item}'] == item)
units = min(units, received)",
            },
            Variant {
                method: "paid for the undamaged units",
                is_held_out: false,
                wording: "For each line, count the billed units, but no more than the total `${received}` \
                          less the total `${damaged}` of that item for the order.",
                effect: |policy| policy.quantity = Some(Quantity::Sound),
                code: r"sound = sum(int(row['${received}']) - int(row['${damaged}']) for row in arrivals if row['${item}'] == item)
units = min(units, sound)",
            },
            Variant {
                method: "overlooked small shortfalls",
                is_held_out: true,
                wording: "Where a line's billed units exceed the total `${received}` of that item for the \
                          order by more than ${shortfall}, count only that total. Otherwise count the \
                          billed units. Ignore `${damaged}`.",
                effect: |policy| policy.quantity = Some(Quantity::Lenient),
                code: r"received = sum(int(row['${received}']) for row in arrivals if row['${item}'] == item)
if units - received > ${shortfall}:
    units = received",
            },
        ],
        misreadings: &[
            ("counted only an item's first arrival", |policy| policy.counts_one_arrival = true),
            ("paid for units that were not billed", |policy| policy.pays_surplus = true),
        ],
    },
    Rule {
        name: "freight",
        left_out: Some("paid the billed freight"),
        from_level: 1,
        variants: &[
            Variant {
                method: "capped the freight",
                is_held_out: false,
                wording: "An invoice's freight is cut to $${freight_cap} if it is more.",
                effect: |policy| policy.freight = Some(Freight::Capped),
                code: "freight = min(freight, ${freight_cap} * 100)",
            },
            Variant {
                method: "paid no freight on large invoices",
                is_held_out: false,
                wording: "Freight is 0 where the goods value, as the rules above leave it, is \
                          $${free_from} or more.",
                effect: |policy| policy.freight = Some(Freight::FreeWhenLarge),
                code: r"if goods >= ${free_from} * 100:
    freight = 0",
            },
            Variant {
                method: "capped the freight at a share of the goods",
                is_held_out: true,
                wording: "Freight is cut to ${freight_percent}% of the goods value, as the rules above \
                          leave it, if it is more.",
                effect: |policy| policy.freight = Some(Freight::Share),
                code: "freight = min(freight, percent(${freight_percent}, goods))",
            },
        ],
        misreadings: &[("paid no freight at all", |policy| policy.freight = Some(Freight::Never))],
    },
    Rule {
        name: "tax",
        left_out: Some("paid the printed tax"),
        from_level: 2,
        variants: &[
            Variant {
                method: "taxed the goods at the printed rate",
                is_held_out: false,
                wording: "Work out the tax anew: the invoice's printed rate, on the goods value alone.",
                effect: |policy| policy.tax = Some(Tax::OnGoods),
                code: r"amount += percent(find(r'[Tt]ax.* (\d+)%', text), goods)",
            },
            Variant {
                method: "taxed the freight too",
                is_held_out: false,
                wording: "Work out the tax anew: the invoice's printed rate, on the sum of goods value and \
                          freight.",
                effect: |policy| policy.tax = Some(Tax::WithFreight),
                code: r"amount += percent(find(r'[Tt]ax.* (\d+)%', text), goods + freight)",
            },
            Variant {
                method: "taxed the goods at the listed rate",
                is_held_out: false,
                wording: "Work out the tax anew: the supplier's `${rate}` in ${suppliers}, on the goods \
                          value alone.",
                effect: |policy| policy.tax = Some(Tax::Listed),
                code: "amount += percent(supplier['${rate}'], goods)",
            },
            Variant {
                method: "taxed the goods at the lower rate",
                is_held_out: true,
                wording: "Work out the tax anew: the lower of the invoice's printed rate and the \
                          supplier's `${rate}` in ${suppliers}, on the goods value alone.",
                effect: |policy| policy.tax = Some(Tax::Lower),
                code: r"amount += percent(min(int(find(r'[Tt]ax.* (\d+)%', text)), int(supplier['${rate}'])), goods)",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "discount",
        left_out: Some("took no discount"),
        from_level: 3,
        variants: &[
            Variant {
                method: "took the discount off the goods",
                is_held_out: false,
                wording: "Where an invoice offers a discount, and the run is at most the offered number of \
                          days after the invoice's date, deduct that percentage of the goods value.",
                effect: |policy| policy.discount = Some(Discount::OffGoods),
                code: r"offer = find(r'.*\d days.*', text)
if (RUN - day).days <= int(find(r'(\d+) days', offer)):
    amount -= percent(find(r'(\d+)%', offer), goods)",
            },
            Variant {
                method: "took the discount off freight and tax too",
                is_held_out: false,
                wording: "Where an invoice offers a discount, and the run is at most the offered number of \
                          days after the invoice's date, deduct that percentage of the sum of goods value, \
                          freight and tax.",
                effect: |policy| policy.discount = Some(Discount::OffAll),
                code: r"offer = find(r'.*\d days.*', text)
if (RUN - day).days <= int(find(r'(\d+) days', offer)):
    amount -= percent(find(r'(\d+)%', offer), amount)",
            },
            Variant {
                method: "counted the discount's days from delivery",
                is_held_out: true,
                wording: "Where an invoice offers a discount, and the run is at most the offered number of \
                          days after the order's delivery date, deduct that percentage of the goods value.",
                effect: |policy| policy.discount = Some(Discount::FromDelivery),
                code: r"offer = find(r'.*\d days.*', text)
if (RUN - delivered).days <= int(find(r'(\d+) days', offer)):
    amount -= percent(find(r'(\d+)%', offer), goods)",
            },
        ],
        misreadings: &[
            ("ended the discounts a day early", |policy| policy.offer_extension = -1),
            ("ended the discounts a day late", |policy| policy.offer_extension = 1),
        ],
    },
    Rule {
        name: "late",
        left_out: Some("overlooked late deliveries"),
        from_level: 2,
        variants: &[
            Variant {
                method: "deducted a percentage for late delivery",
                is_held_out: false,
                wording: "Where the order's delivery date is after its `${promised}`, deduct \
                          ${late_percent}% of the goods value.",
                effect: |policy| policy.late = Some(Late::Percent),
                code: r"late = (delivered - date.fromisoformat(items[min(items)]['${promised}'])).days
if late > 0:
    amount -= percent(${late_percent}, goods)",
            },
            Variant {
                method: "deducted a fee for each day late",
                is_held_out: false,
                wording: "Deduct $${late_fee} for each day by which the order's delivery date is after its \
                          `${promised}`.",
                effect: |policy| policy.late = Some(Late::Daily),
                code: r"late = (delivered - date.fromisoformat(items[min(items)]['${promised}'])).days
amount -= max(late, 0) * ${late_fee} * 100",
            },
            Variant {
                method: "deducted a fee for each day late after a grace",
                is_held_out: true,
                wording: "Deduct $${late_fee} for each day by which the order's delivery date is after its \
                          `${promised}`, except for the first ${grace} such days.",
                effect: |policy| policy.late = Some(Late::AfterGrace),
                code: r"late = (delivered - date.fromisoformat(items[min(items)]['${promised}'])).days
amount -= max(late - ${grace}, 0) * ${late_fee} * 100",
            },
        ],
        misreadings: &[("dated a delivery by its first arrival", |policy| {
            policy.dates_by_first_arrival = true
        })],
    },
    Rule {
        name: "credit",
        left_out: Some("overlooked the credit notes"),
        from_level: 6,
        variants: &[
            Variant {
                method: "deducted a credit note's total",
                is_held_out: false,
                wording: "A credit note is no invoice. Deduct its printed total, after the handling fee, \
                          from the invoice that it names.",
                effect: |policy| policy.credit = Some(Credit::Total),
                code: r"notes = {find(r'against invoice (\S+)', text): text for text in texts if 'CREDIT NOTE' in text}
texts = [text for text in texts if 'CREDIT NOTE' not in text]
---
amount -= cents(find(r'\b[Tt]otal.* (\S+)$', notes.get(number, '')))",
            },
            Variant {
                method: "deducted a credit note's subtotal",
                is_held_out: false,
                wording: "A credit note is no invoice. Deduct its printed subtotal, before the handling \
                          fee, from the invoice that it names.",
                effect: |policy| policy.credit = Some(Credit::Subtotal),
                code: r"notes = {find(r'against invoice (\S+)', text): text for text in texts if 'CREDIT NOTE' in text}
texts = [text for text in texts if 'CREDIT NOTE' not in text]
---
amount -= cents(find(r'Subtotal (\S+)', notes.get(number, '')))",
            },
            Variant {
                method: "stopped the invoices that have a credit note",
                is_held_out: true,
                wording: "A credit note is no invoice. The invoice that it names is not paid.",
                effect: |policy| policy.credit = Some(Credit::Stop),
                code: r"notes = {find(r'against invoice (\S+)', text): text for text in texts if 'CREDIT NOTE' in text}
texts = [text for text in texts if 'CREDIT NOTE' not in text]
---
if number in notes:
    continue",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "holds",
        left_out: Some("paid the held orders"),
        from_level: 3,
        variants: &[
            Variant {
                method: "stopped every held order",
                is_held_out: false,
                wording: "An invoice whose order is in ${held} is not paid, whatever the dates.",
                effect: |policy| policy.holds = Some(Holds::Stop),
                code: r"if rows('${held}', ${held.sep}, '${order}', order):
    continue",
            },
            Variant {
                method: "stopped the invoices dated from a hold",
                is_held_out: false,
                wording: "An invoice whose order is in ${held} is not paid if its date is on or after that \
                          row's `${since}`.",
                effect: |policy| policy.holds = Some(Holds::StopLater),
                code: r"if any(str(day) >= row['${since}'] for row in rows('${held}', ${held.sep}, '${order}', order)):
    continue",
            },
            Variant {
                method: "paid half on held orders",
                is_held_out: true,
                wording: "Where an invoice's order is in ${held}, whatever the dates, pay half of its \
                          amount after all deductions, rounded down to a cent.",
                effect: |policy| policy.holds = Some(Holds::Halve),
                code: r"if rows('${held}', ${held.sep}, '${order}', order):
    amount //= 2",
            },
        ],
        misreadings: &[],
    },
    Rule {
        name: "due",
        left_out: None,
        from_level: 1,
        variants: &[
            Variant {
                method: "counted the terms from the invoice's date",
                is_held_out: false,
                wording: "An invoice is due its supplier's `${terms}` days after the invoice's date.",
                effect: |policy| policy.due = Due::FromInvoice,
                code: "due = day + timedelta(int(supplier['${terms}']))",
            },
            Variant {
                method: "counted the terms from delivery",
                is_held_out: false,
                wording: "An invoice is due its supplier's `${terms}` days after the order's delivery date.",
                effect: |policy| policy.due = Due::FromDelivery,
                code: "due = delivered + timedelta(int(supplier['${terms}']))",
            },
            Variant {
                method: "made invoices due at the next month's end",
                is_held_out: false,
                wording: "An invoice is due on the last day of the month after the month of its date, \
                          whatever its supplier's `${terms}`.",
                effect: |policy| policy.due = Due::NextMonthEnd,
                code: "due = (day.replace(day=1) + timedelta(63)).replace(day=1) - timedelta(1)",
            },
            Variant {
                method: "moved due dates off weekends",
                is_held_out: true,
                wording: "An invoice is due its supplier's `${terms}` days after the invoice's date or, if \
                          that is a Saturday or a Sunday, on the Friday before.",
                effect: |policy| policy.due = Due::Weekday,
                code: r"due = day + timedelta(int(supplier['${terms}']))
due -= timedelta(max(due.weekday() - 4, 0))",
            },
        ],
        misreadings: &[],
    },
];
