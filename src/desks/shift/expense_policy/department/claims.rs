//! Draws the claims. Every employee has the cases that the rules speak of, so nothing marks out those who are
//! asked about.

use std::ops::RangeInclusive;

use super::super::policy::PARTS_PER_CENT;
use super::books::{Books, CITIES, Category, Claim, HOME, KM};
use super::rules::{Approver, Cards, Copies, Late, Mileage, Policy, Receipts};
use crate::task::Stream;
use Category::{Airfare, Alcohol, Hotel, Meal, Parking, Rail, Supplies, Taxi};

/// Planted claims draw from the same mix as the others, so that no category marks them out.
const USUAL: [Category; 12] =
    [Meal, Meal, Taxi, Rail, Hotel, Hotel, Airfare, Supplies, Supplies, Supplies, Alcohol, Parking];
/// Those of `USUAL` that can cost as little as a receipt limit.
const CHEAP: [Category; 9] = [Meal, Meal, Taxi, Rail, Supplies, Supplies, Supplies, Alcohol, Parking];
/// Most of these days fall in the month, however the month is defined.
const NEAR_MONTH: RangeInclusive<i32> = -4..=28;

/// Everyone's claims, in the file's order, which is by the day of the expense.
pub fn draw_claims(books: &Books, stream: &mut Stream, policy: &Policy) -> Vec<Claim> {
    let mut claims = Vec::new();
    for employee in 0..books.staff.len() {
        Claimant { books, policy, stream, employee }.add_claims(&mut claims);
    }
    stream.shuffle(&mut claims);
    claims.sort_by_key(|claim| claim.spent);
    claims
}

/// Draws one employee's claims. They show only what the rules of `policy` explain.
struct Claimant<'a> {
    books: &'a Books,
    policy: &'a Policy,
    stream: &'a mut Stream,
    employee: usize,
}

impl Claimant<'_> {
    fn add_claims(&mut self, claims: &mut Vec<Claim>) {
        for _ in 0..self.stream.range(14..=20) {
            let (category, spent) = (self.stream.pick(&USUAL), self.stream.range(-12..=35));
            claims.push(self.claim(category, spent));
        }
        for _ in 0..self.stream.range(2..=3) {
            let spent = self.stream.range(-2..=26);
            claims.extend([self.claim(Meal, spent), self.claim(Meal, spent)]);
        }
        if self.policy.mileage != Mileage::AsMoney {
            for _ in 0..self.stream.range(2..=4) {
                let (spent, amount) = (self.stream.range(NEAR_MONTH), 100 * self.stream.range(30..=160));
                claims.push(Claim {
                    amount,
                    currency: KM,
                    has_receipt: true,
                    ..self.claim(Category::Mileage, spent)
                });
            }
        }
        if self.policy.receipts != Receipts::Needless {
            let limit = 100 * self.books.limits.receipt;
            claims.push(Claim {
                amount: limit,
                currency: HOME,
                has_receipt: false,
                ..self.near_month(&CHEAP)
            });
            // In the weakest currency, this is above the limit only until it is converted.
            let amount = self.stream.range(2 * limit..=6 * limit) | 1;
            claims.push(Claim { amount, currency: KM - 1, has_receipt: false, ..self.near_month(&CHEAP) });
        }
        if self.policy.copies != Copies::All {
            self.add_lookalikes(claims);
        }
    }

    /// A claim made twice, and claims that differ from another in one field that duplicates share.
    fn add_lookalikes(&mut self, claims: &mut Vec<Claim>) {
        let claim = self.near_month(&USUAL);
        let submitted = claim.submitted + self.stream.range(0..=2);
        claims.extend([claim, Claim { submitted, has_receipt: !claim.has_receipt, ..claim }]);

        let claim = self.near_month(&USUAL);
        let staff = &self.books.staff;
        let is_colleague = |&other: &usize| {
            other != self.employee && staff[other].department == staff[self.employee].department
        };
        let employee = self.stream.pick(&Vec::from_iter((0..staff.len()).filter(is_colleague)));
        claims.extend([
            claim,
            Claim { employee, approver: staff[employee].manager, ..claim },
            Claim { spent: claim.spent + 1, submitted: claim.submitted + 1, ..claim },
        ]);

        // The weakest currency is left out, as one amount is not plausible both in it and in another.
        let (category, spent) = (self.stream.pick(&USUAL), self.stream.range(NEAR_MONTH));
        let currency = self.stream.range(HOME..=KM - 2);
        let claim = self.claim_in(currency, category, spent);
        claims.extend([
            claim,
            Claim { category: of_like_cost(category), ..claim },
            Claim { currency: (currency + 1) % (KM - 1), ..claim },
            self.claim_in(currency, category, spent),
        ]);
    }

    fn near_month(&mut self, categories: &[Category]) -> Claim {
        let (category, spent) = (self.stream.pick(categories), self.stream.range(NEAR_MONTH));
        self.claim(category, spent)
    }

    fn claim(&mut self, category: Category, spent: i32) -> Claim {
        let currency = if self.stream.chance(0.4) { HOME } else { self.stream.range(HOME + 1..=KM - 1) };
        self.claim_in(currency, category, spent)
    }

    fn claim_in(&mut self, currency: usize, category: Category, spent: i32) -> Claim {
        let Self { books, policy, employee, .. } = *self;
        let stream = &mut *self.stream;
        let nights = stream.range(1..=4);
        let cents = match category {
            Meal => stream.range(1200..=7500),
            Hotel => nights * stream.range(8000..=22_000),
            Airfare => stream.range(12_000..=90_000),
            Taxi | Rail | Supplies => stream.range(2000..=9500),
            Alcohol | Parking | Category::Mileage => stream.range(400..=5000),
        };
        let mut amount =
            if currency == HOME { cents } else { cents * PARTS_PER_CENT / books.rate(currency, spent) };
        // Only such an amount could be converted to half a cent.
        if amount % (PARTS_PER_CENT / 2) == 0 {
            amount += 1;
        }
        let deadline = books.limits.deadline_days;
        let is_slow = policy.late != Late::Paid && stream.chance(0.18);
        let delay = if is_slow {
            deadline + stream.pick(&[0, 0, 1, 2, 5, 9])
        } else {
            stream.range(0..=deadline - 1)
        };
        let mut approver = books.staff[employee].manager;
        if policy.approver != Approver::Anyone && stream.chance(0.4) {
            approver = if stream.chance(0.3) { employee } else { stream.range(0..=books.staff.len() - 1) };
        }
        Claim {
            employee,
            approver,
            spent,
            submitted: spent + delay,
            category,
            amount,
            currency,
            has_receipt: policy.receipts == Receipts::Needless || stream.chance(0.88),
            is_on_card: policy.cards != Cards::Paid && category != Category::Mileage && stream.chance(0.2),
            city: stream.range(0..=CITIES.len() - 1),
            nights,
        }
    }
}

/// Another category in which the same amount is plausible.
fn of_like_cost(category: Category) -> Category {
    match category {
        Meal => Supplies,
        Supplies => Meal,
        Taxi => Rail,
        Rail | Category::Mileage => Taxi,
        Hotel => Airfare,
        Airfare => Hotel,
        Alcohol => Parking,
        Parking => Alcohol,
    }
}
