//! Draws the claims. Every employee has the cases that the rules speak of, so nothing marks out those who are
//! asked about.

use super::super::policy::PARTS_PER_CENT;
use super::books::{Books, CITIES, Category, Claim, HOME, KM};
use super::rules::{Approver, Cards, Copies, Late, Mileage, Policy, Receipts};
use crate::task::Stream;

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
        use Category::{Airfare, Alcohol, Hotel, Meal, Parking, Rail, Supplies, Taxi};
        const USUAL: [Category; 12] =
            [Meal, Meal, Taxi, Rail, Hotel, Hotel, Airfare, Supplies, Supplies, Supplies, Alcohol, Parking];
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
                let (spent, amount) = (self.stream.range(-4..=28), 100 * self.stream.range(30..=160));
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
            claims.push(Claim { amount: limit, currency: HOME, has_receipt: false, ..self.fare() });
            // In the weakest currency, this is above the limit only until it is converted.
            let amount = self.stream.range(2 * limit..=6 * limit) | 1;
            claims.push(Claim { amount, currency: KM - 1, has_receipt: false, ..self.fare() });
        }
        if self.policy.copies != Copies::All {
            self.add_lookalikes(claims);
        }
    }

    /// A fare that is claimed twice, and fares that differ from another in one field that duplicates share.
    fn add_lookalikes(&mut self, claims: &mut Vec<Claim>) {
        let fare = self.fare();
        let submitted = fare.submitted + self.stream.range(0..=2);
        claims.extend([fare, Claim { submitted, has_receipt: !fare.has_receipt, ..fare }]);

        let fare = self.fare();
        let staff = &self.books.staff;
        let is_colleague = |&other: &usize| {
            other != self.employee && staff[other].department == staff[self.employee].department
        };
        let employee = self.stream.pick(&Vec::from_iter((0..staff.len()).filter(is_colleague)));
        claims.extend([
            fare,
            Claim { employee, approver: staff[employee].manager, ..fare },
            Claim { spent: fare.spent + 1, submitted: fare.submitted + 1, ..fare },
        ]);
        let fare = self.fare();
        let currency = if fare.currency == HOME { HOME + 1 } else { fare.currency % (KM - 1) + 1 };
        claims.extend([fare, Claim { category: Category::Rail, ..fare }, Claim { currency, ..fare }]);
        claims.push(Claim { currency: fare.currency, ..self.claim(Category::Taxi, fare.spent) });
    }

    /// A taxi ride that falls in the month however the month is defined, unless it is submitted late.
    fn fare(&mut self) -> Claim {
        let spent = self.stream.range(0..=20);
        self.claim(Category::Taxi, spent)
    }

    fn claim(&mut self, category: Category, spent: i32) -> Claim {
        let Self { books, policy, employee, .. } = *self;
        let stream = &mut *self.stream;
        let nights = stream.range(1..=4);
        let cents = match category {
            Category::Meal => stream.range(1200..=7500),
            Category::Hotel => nights * stream.range(8000..=22_000),
            Category::Airfare => stream.range(12_000..=90_000),
            Category::Taxi | Category::Rail | Category::Supplies => stream.range(2000..=9500),
            Category::Alcohol | Category::Parking | Category::Mileage => stream.range(400..=5000),
        };
        let currency = if stream.chance(0.4) { HOME } else { stream.range(HOME + 1..=KM - 1) };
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
