//! The policy's rules: their wording, what they pay, and the ways to misapply them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use crate::desks::table::hundredths;
use crate::task::Stream;

/// Rates have four decimals, so a converted amount is a whole number of these parts of a US cent.
pub const PARTS_PER_CENT: i64 = 10_000;
pub const USD: Currency = Currency { code: "USD", rate: PARTS_PER_CENT };
pub const MEAL: &str = "meal";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Currency {
    pub code: &'static str,
    /// Parts of a US cent for one hundredth of this currency.
    pub rate: i64,
}

#[derive(Clone, Copy)]
pub struct Claim {
    pub employee: &'static str,
    pub month: u8,
    pub day: u8,
    pub category: &'static str,
    /// In hundredths of `currency`.
    pub amount: i64,
    pub currency: Currency,
    pub has_receipt: bool,
}

impl Claim {
    fn value(&self) -> i64 {
        self.amount * self.currency.rate
    }
}

/// A way to misapply the policy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slip {
    AllMonths,
    PaidBarred,
    NoCap,
    CapUnconverted,
    CapEachMeal,
    RefusedMealUsesCap,
    NoConversion,
    NoReceiptRule,
    LimitUnconverted,
    LimitInclusive,
    PaidDuplicates,
    IgnoredCurrency,
    ComparedReceipt,
}

/// Each slip, the levels at which it can be made, and its name.
pub const SLIPS: &[(Slip, RangeInclusive<u8>, &str)] = &[
    (Slip::AllMonths, 1..=3, "included other months"),
    (Slip::PaidBarred, 1..=3, "paid the barred category"),
    (Slip::NoCap, 1..=3, "ignored the meal cap"),
    (Slip::CapUnconverted, 2..=2, "capped meals before converting them"),
    (Slip::CapEachMeal, 3..=3, "capped each meal instead of each day"),
    (Slip::RefusedMealUsesCap, 3..=3, "let a refused meal use up the daily cap"),
    (Slip::NoConversion, 2..=3, "took every amount as USD"),
    (Slip::NoReceiptRule, 2..=3, "ignored the receipt rule"),
    (Slip::LimitUnconverted, 2..=3, "applied the receipt limit before converting"),
    (Slip::LimitInclusive, 2..=3, "refused a claim exactly at the receipt limit"),
    (Slip::PaidDuplicates, 3..=3, "paid duplicates"),
    (Slip::IgnoredCurrency, 3..=3, "matched duplicates across currencies"),
    (Slip::ComparedReceipt, 3..=3, "told duplicates apart by their receipts"),
];

/// Level 2 adds currencies and receipts. Level 3 adds duplicates and makes the meal cap daily.
pub struct Policy {
    pub level: u8,
    pub barred: &'static str,
    pub meal_cap_cents: i64,
    pub receipt_limit_cents: i64,
    /// The last is worth the least.
    pub foreign: [Currency; 3],
}

impl Policy {
    pub fn draw(stream: &mut Stream, level: u8) -> Self {
        let rates = [("EUR", 10_300..=11_900), ("GBP", 12_000..=14_000), ("GHS", 550..=950)];
        Self {
            level,
            barred: stream.pick(&["alcohol", "parking", "office_supplies"]),
            meal_cap_cents: 100 * stream.range(if level < 3 { 36..=60 } else { 50..=90 }),
            receipt_limit_cents: 100 * stream.range(15..=35),
            foreign: rates.map(|(code, rates)| Currency { code, rate: stream.range(rates) }),
        }
    }

    /// The cents owed for `month` on one employee's claims, which are in the table's order.
    pub fn reimbursement(&self, claims: &[Claim], month: u8, slip: Option<Slip>) -> i64 {
        let made = |this| slip == Some(this);
        let mut seen = BTreeSet::new();
        let mut cap_left_by_day = BTreeMap::new();
        let mut total = 0;
        for mut claim in claims.iter().copied().filter(|claim| claim.month == month || made(Slip::AllMonths))
        {
            let currency = (!made(Slip::IgnoredCurrency)).then_some(claim.currency);
            let receipt = made(Slip::ComparedReceipt).then_some(claim.has_receipt);
            let is_repeat =
                !seen.insert((claim.month, claim.day, claim.category, claim.amount, currency, receipt));
            if (self.level == 3 && is_repeat && !made(Slip::PaidDuplicates))
                || (claim.category == self.barred && !made(Slip::PaidBarred))
            {
                continue;
            }
            if made(Slip::NoConversion) {
                claim.currency = USD;
            }
            let is_refused = self.lacks_needed_receipt(&claim, slip);
            let mut paid = claim.value();
            if claim.category == MEAL && !made(Slip::NoCap) {
                let cap_currency = if made(Slip::CapUnconverted) { claim.currency } else { USD };
                let cap = self.meal_cap_cents * cap_currency.rate;
                let cap_left = cap_left_by_day.entry((claim.month, claim.day)).or_insert(cap);
                if self.level < 3 || made(Slip::CapEachMeal) {
                    *cap_left = cap;
                }
                paid = paid.min(*cap_left);
                if !is_refused || made(Slip::RefusedMealUsesCap) {
                    *cap_left -= paid;
                }
            }
            if !is_refused {
                total += paid;
            }
        }
        (total + PARTS_PER_CENT / 2) / PARTS_PER_CENT
    }

    fn lacks_needed_receipt(&self, claim: &Claim, slip: Option<Slip>) -> bool {
        let limit = self.receipt_limit_cents * PARTS_PER_CENT;
        let needs_receipt = match slip {
            Some(Slip::NoReceiptRule) => false,
            Some(Slip::LimitUnconverted) => claim.amount > self.receipt_limit_cents,
            Some(Slip::LimitInclusive) => claim.value() >= limit,
            _ => claim.value() > limit,
        };
        self.level > 1 && needs_receipt && !claim.has_receipt
    }

    /// Whether a float's error or an early rounding could put the claim on the other side of the limit.
    pub fn is_borderline(&self, claim: &Claim) -> bool {
        let distance = claim.value() - self.receipt_limit_cents * PARTS_PER_CENT;
        claim.currency != USD && distance.abs() < PARTS_PER_CENT
    }

    pub fn text(&self) -> String {
        let (cap, limit) = (hundredths(self.meal_cap_cents), hundredths(self.receipt_limit_cents));
        let duplicates = "Rows with the same employee, date, category, amount and currency are duplicates, \
            whatever their id and receipt. Keep only the first in the file.";
        let rules = [
            (3..=3, duplicates.into()),
            (2..=3, "Convert each amount to USD at its rate in rates.txt.".into()),
            (1..=3, format!("A claim in category {} pays nothing.", self.barred)),
            (2..=3, format!("A claim of more than {limit} USD whose receipt is \"no\" pays nothing.")),
            (1..=2, format!("Each meal pays at most {cap} USD.")),
            (3..=3, format!("An employee's remaining meals on one date together pay at most {cap} USD.")),
            (1..=3, "Everything else is paid in full. Round only the final total.".into()),
        ];
        let in_force = rules.into_iter().filter(|(levels, _)| levels.contains(&self.level));
        let list: String =
            (1..).zip(in_force).map(|(number, (_, rule))| format!("{number}. {rule}\n")).collect();
        format!("# Expense policy\n\nApply these rules in order.\n\n{list}")
    }
}
