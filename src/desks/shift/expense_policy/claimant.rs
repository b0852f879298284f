//! Draws claims on which every rule of the policy matters.

use std::ops::RangeInclusive;

use super::policy::{Claim, Currency, MEAL, PARTS_PER_CENT, Policy, USD};
use crate::task::Stream;

/// Each category with its usual cost in US cents.
const CATEGORIES: &[(&str, RangeInclusive<i64>)] = &[
    (MEAL, 800..=7000),
    ("taxi", 700..=6500),
    ("hotel", 7000..=32_000),
    ("office_supplies", 400..=9000),
    ("alcohol", 600..=6000),
    ("airfare", 12_000..=90_000),
    ("parking", 300..=4000),
];

/// Draws one employee's claims in and around a month.
pub struct Claimant<'a> {
    pub stream: &'a mut Stream,
    pub policy: &'a Policy,
    pub employee: &'static str,
    /// Another employee, who shares some rides and meals with this one.
    pub colleague: &'static str,
    pub month: u8,
}

impl Claimant<'_> {
    pub fn claims(&mut self) -> Vec<Claim> {
        let mut claims = Vec::from_iter((0..self.stream.range(6..=11)).map(|_| self.ordinary()));
        for month in [self.month - 1, self.month + 1].repeat(2) {
            claims.push(Claim { month, ..self.ordinary() });
        }
        // The rest are planted, so that every rule changes the total.
        let cap = self.policy.meal_cap_cents;
        claims.push(self.claim(self.policy.barred, 600..=4000));
        let currency = if self.policy.level == 1 { USD } else { self.stream.pick(&self.policy.foreign) };
        claims.push(self.claim_in(currency, MEAL, cap + 200..=cap + 3000));
        claims.push(self.claim("hotel", cap + 1000..=32_000));
        claims.extend(self.meals_on_one_day());
        if self.policy.level >= 2 {
            claims.extend(self.around_receipt_limit());
        }
        if self.policy.level == 3 {
            claims.extend(self.meals_on_one_day());
            claims.extend(self.duplicates());
            claims.extend(self.lookalikes());
        }
        claims
    }

    /// A claim with a receipt, worth about `usd_cents`.
    fn claim(&mut self, category: &'static str, usd_cents: RangeInclusive<i64>) -> Claim {
        let is_foreign = self.policy.level > 1 && self.stream.chance(0.6);
        let currency = if is_foreign { self.stream.pick(&self.policy.foreign) } else { USD };
        self.claim_in(currency, category, usd_cents)
    }

    fn claim_in(
        &mut self,
        currency: Currency,
        category: &'static str,
        usd_cents: RangeInclusive<i64>,
    ) -> Claim {
        let amount = self.stream.range(usd_cents) * PARTS_PER_CENT / currency.rate;
        let day = self.stream.range(1..=28);
        Claim {
            employee: self.employee,
            month: self.month,
            day,
            category,
            amount,
            currency,
            has_receipt: true,
        }
    }

    /// A category of small claims that is neither capped nor barred. It is drawn so that none marks a plant.
    fn sundry(&mut self) -> &'static str {
        let categories = ["taxi", "office_supplies", "alcohol", "parking"].into_iter();
        self.stream.pick(&Vec::from_iter(categories.filter(|&category| category != self.policy.barred)))
    }

    fn sundry_claim(&mut self, usd_cents: RangeInclusive<i64>) -> Claim {
        let category = self.sundry();
        self.claim(category, usd_cents)
    }

    fn ordinary(&mut self) -> Claim {
        let (category, usd_cents) = self.stream.pick(CATEGORIES);
        // Level 1 has no receipt rule, and a missing receipt would invite the reader to make one up.
        let has_receipt = self.policy.level == 1 || self.stream.chance(0.8);
        Claim { has_receipt, ..self.claim(category, usd_cents) }
    }

    /// Claims without receipts: above the limit, on it, and above it only until converted.
    fn around_receipt_limit(&mut self) -> [Claim; 3] {
        let limit = self.policy.receipt_limit_cents;
        let [.., weakest] = self.policy.foreign;
        let (on_limit, below_limit) = (self.sundry(), self.sundry());
        [
            self.sundry_claim(limit + 100..=limit + 3000),
            self.claim_in(USD, on_limit, limit..=limit),
            self.claim_in(weakest, below_limit, 500..=limit - 100),
        ]
        .map(|claim| Claim { has_receipt: false, ..claim })
    }

    /// Two meals that pass the cap only together, one that any receipt rule refuses, and a colleague's.
    fn meals_on_one_day(&mut self) -> [Claim; 4] {
        let (cap, limit) = (self.policy.meal_cap_cents, self.policy.receipt_limit_cents);
        let has_receipt = self.policy.level == 1;
        let refused = Claim { has_receipt, ..self.claim(MEAL, limit + 100..=limit + 1500) };
        let mut paid = || Claim { day: refused.day, ..self.claim(MEAL, cap * 6 / 10..=cap * 9 / 10) };
        let [lunch, dinner, other] = [paid(), paid(), paid()];
        [refused, lunch, dinner, Claim { employee: self.colleague, ..other }]
    }

    /// Pairs of duplicates. Where only one of a pair has a receipt, it matters which of them is kept.
    fn duplicates(&mut self) -> Vec<Claim> {
        let small = self.sundry_claim(500..=self.policy.receipt_limit_cents - 100);
        let hotel = self.claim("hotel", 7000..=32_000);
        let mut claims = vec![hotel, hotel, small, Claim { has_receipt: false, ..small }];
        for category in ["hotel", "airfare", self.sundry(), self.sundry()] {
            let large = self.claim(category, self.policy.receipt_limit_cents + 100..=20_000);
            claims.extend([large, Claim { has_receipt: false, ..large }]);
        }
        claims
    }

    /// For each field that duplicates share, claims that differ in it alone.
    fn lookalikes(&mut self) -> Vec<Claim> {
        let mut claims = Vec::new();
        let category = self.sundry();
        let small = self.claim_in(USD, category, 2000..=6500);
        claims.extend([small, Claim { currency: self.stream.pick(&self.policy.foreign), ..small }]);
        let small = self.sundry_claim(2000..=6500);
        claims.extend([small, Claim { amount: small.amount + self.stream.range(100..=900), ..small }]);
        let night = self.claim("hotel", 12_000..=32_000);
        claims.extend([
            night,
            Claim { day: night.day % 28 + 1, ..night },
            Claim { category: "airfare", ..night },
        ]);
        for _ in 0..2 {
            let shared = self.sundry_claim(700..=6500);
            claims.extend([shared, Claim { employee: self.colleague, ..shared }]);
        }
        claims
    }
}
