//! The policy's rules: their wording, what they pay, and the ways to misapply them.

use std::collections::BTreeMap;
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
    AllEmployees,
    CapEachDay,
    CapEachMonth,
    CapEveryCategory,
    CapShared,
    CapRefuses,
    DividedByRate,
    AnyMissingReceipt,
    AnyAboveLimit,
    PaidUpToLimit,
    IgnoredEmployee,
    IgnoredDate,
    IgnoredCategory,
    IgnoredAmount,
    KeptLast,
    KeptNone,
    ReceiptsFirst,
    /// No fault, but a choice that the policy leaves open.
    RoundedEach,
}

impl Slip {
    /// Whether it lets other employees' claims change the total.
    pub fn mixes_employees(self) -> bool {
        matches!(self, Self::AllEmployees | Self::CapShared | Self::IgnoredEmployee)
    }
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
    (Slip::AllEmployees, 1..=3, "included other employees"),
    (Slip::CapEachDay, 1..=2, "capped each day instead of each meal"),
    (Slip::CapEachMonth, 1..=3, "capped the month's meals together"),
    (Slip::CapEveryCategory, 1..=3, "applied the meal cap to every category"),
    (Slip::CapShared, 3..=3, "shared the daily cap among all employees"),
    (Slip::CapRefuses, 1..=3, "refused a meal above the cap"),
    (Slip::DividedByRate, 2..=3, "divided by the rate"),
    (Slip::AnyMissingReceipt, 2..=3, "refused every claim without a receipt"),
    (Slip::AnyAboveLimit, 2..=3, "refused every claim above the receipt limit"),
    (Slip::PaidUpToLimit, 2..=3, "paid a claim without a receipt up to the limit"),
    (Slip::IgnoredEmployee, 3..=3, "matched duplicates across employees"),
    (Slip::IgnoredDate, 3..=3, "matched duplicates across dates"),
    (Slip::IgnoredCategory, 3..=3, "matched duplicates across categories"),
    (Slip::IgnoredAmount, 3..=3, "matched duplicates across amounts"),
    (Slip::KeptLast, 3..=3, "kept the last of the duplicates"),
    (Slip::KeptNone, 3..=3, "dropped every one of the duplicates"),
    (Slip::ReceiptsFirst, 3..=3, "applied the receipt rule before dropping duplicates"),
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

    /// The cents owed to `employee` for `month`. The claims are in the table's order, which is by date.
    pub fn reimbursement(&self, claims: &[Claim], employee: &str, month: u8, slip: Option<Slip>) -> i64 {
        let made = |this| slip == Some(this);
        let mut claims = Vec::from_iter(
            claims.iter().copied().filter(|claim| claim.month == month || made(Slip::AllMonths)),
        );
        if made(Slip::ReceiptsFirst) {
            claims.retain(|claim| !self.lacks_needed_receipt(claim, None));
        }
        if self.level == 3 && !made(Slip::PaidDuplicates) {
            claims = without_duplicates(&claims, slip);
        }
        let mut cap_left_by_group = BTreeMap::new();
        let mut total = 0;
        for (place, mut claim) in claims.into_iter().enumerate() {
            if claim.category == self.barred && !made(Slip::PaidBarred) {
                continue;
            }
            if made(Slip::NoConversion) {
                claim.currency = USD;
            } else if made(Slip::DividedByRate) {
                claim.currency.rate = PARTS_PER_CENT * PARTS_PER_CENT / claim.currency.rate;
            }
            let mut is_refused = self.lacks_needed_receipt(&claim, slip);
            let mut paid = claim.value();
            if made(Slip::RoundedEach) {
                paid = (paid + PARTS_PER_CENT / 2) / PARTS_PER_CENT * PARTS_PER_CENT;
            }
            if is_refused && made(Slip::PaidUpToLimit) {
                (is_refused, paid) = (false, self.receipt_limit_cents * PARTS_PER_CENT);
            }
            if (claim.category == MEAL || made(Slip::CapEveryCategory)) && !made(Slip::NoCap) {
                let cap_currency = if made(Slip::CapUnconverted) { claim.currency } else { USD };
                let cap = self.meal_cap_cents * cap_currency.rate;
                let cap_left = cap_left_by_group.entry(self.cap_group(&claim, place, slip)).or_insert(cap);
                is_refused |= made(Slip::CapRefuses) && paid > *cap_left;
                paid = paid.min(*cap_left);
                if !is_refused || made(Slip::RefusedMealUsesCap) {
                    *cap_left -= paid;
                }
            }
            if !is_refused && (claim.employee == employee || made(Slip::AllEmployees)) {
                total += paid;
            }
        }
        (total + PARTS_PER_CENT / 2) / PARTS_PER_CENT
    }

    /// What the meals that share a cap have in common. `place` is the claim's alone.
    fn cap_group(&self, claim: &Claim, place: usize, slip: Option<Slip>) -> (usize, &'static str) {
        let date = 100 * usize::from(claim.month) + usize::from(claim.day);
        match slip {
            Some(Slip::CapEachMonth) => (0, claim.employee),
            Some(Slip::CapShared) => (date, ""),
            Some(Slip::CapEachDay) => (date, claim.employee),
            _ if self.level < 3 || slip == Some(Slip::CapEachMeal) => (place, claim.employee),
            _ => (date, claim.employee),
        }
    }

    fn lacks_needed_receipt(&self, claim: &Claim, slip: Option<Slip>) -> bool {
        let limit = self.receipt_limit_cents * PARTS_PER_CENT;
        let needs_receipt = match slip {
            Some(Slip::NoReceiptRule) => false,
            Some(Slip::AnyMissingReceipt) => true,
            Some(Slip::LimitUnconverted) => claim.amount > self.receipt_limit_cents,
            Some(Slip::LimitInclusive) => claim.value() >= limit,
            _ => claim.value() > limit,
        };
        self.level > 1 && needs_receipt && (!claim.has_receipt || slip == Some(Slip::AnyAboveLimit))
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
            (1..=3, "Everything else is paid in full.".into()),
        ];
        let in_force = rules.into_iter().filter(|(levels, _)| levels.contains(&self.level));
        let list: String =
            (1..).zip(in_force).map(|(number, (_, rule))| format!("{number}. {rule}\n")).collect();
        // The rules of level 1 give the same in any order.
        let order = if self.level == 1 { "" } else { "Apply these rules in order.\n\n" };
        format!("# Expense policy\n\n{order}{list}")
    }
}

fn without_duplicates(claims: &[Claim], slip: Option<Slip>) -> Vec<Claim> {
    let made = |this| slip == Some(this);
    let are_duplicates = |one: &Claim, other: &Claim| {
        (one.amount == other.amount || made(Slip::IgnoredAmount))
            && (one.employee == other.employee || made(Slip::IgnoredEmployee))
            && (one.category == other.category || made(Slip::IgnoredCategory))
            && (one.currency == other.currency || made(Slip::IgnoredCurrency))
            && (one.has_receipt == other.has_receipt || !made(Slip::ComparedReceipt))
    };
    let share_a_date = |one: &Claim, other: &Claim| {
        (one.month, one.day) == (other.month, other.day) || made(Slip::IgnoredDate)
    };
    let mut kept = Vec::new();
    for rivals in claims.chunk_by(share_a_date) {
        for (place, claim) in rivals.iter().enumerate() {
            let has_copy = |others: &[Claim]| others.iter().any(|other| are_duplicates(claim, other));
            let (before, after) = (&rivals[..place], &rivals[place + 1..]);
            let is_dropped = match slip {
                Some(Slip::KeptLast) => has_copy(after),
                Some(Slip::KeptNone) => has_copy(before) || has_copy(after),
                _ => has_copy(before),
            };
            if !is_dropped {
                kept.push(*claim);
            }
        }
    }
    kept
}
