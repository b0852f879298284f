//! Draws a lender's book: its loans, what befell them, and the index. Money is in cents and rates in basis
//! points, unless a name says otherwise. Months count from January of the year 0.

use super::rules::{Extras, Holidays, Late, Missed, Policy, Review};
use crate::task::Stream;

pub const BRANCHES: [&str; 8] = ["north", "south", "east", "west", "harbour", "market", "station", "airport"];
pub const PRODUCTS: [&str; 4] = ["starter", "classic", "green", "premier"];
/// The book runs for this many months up to the statement, and for a few after it.
const MONTHS_BEFORE: i32 = 54;
const MONTHS_AFTER: i32 = 4;
/// No grace period reaches this instalment, so no event falls within one.
const FIRST_EVENT: i32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Signed,
    Draft,
    Declined,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Signed => "signed",
            Self::Draft => "draft",
            Self::Declined => "declined",
        }
    }
}

/// One revision of a loan's terms.
#[derive(Clone, Copy)]
pub struct Offer {
    pub revision: usize,
    pub status: Status,
    pub principal: i64,
    /// Of a floating loan, the margin.
    pub rate: i64,
    pub years: i32,
    /// The file is sorted by this.
    pub place: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Extra { cents: i64 },
    Missed,
    Late { days: i64 },
    Holiday,
}

pub struct Loan {
    pub name: String,
    /// A place in `BRANCHES`.
    pub branch: usize,
    /// A place in `PRODUCTS`.
    pub product: usize,
    pub opened: i32,
    /// The day of the month, which every month has.
    pub day: u8,
    pub is_floating: bool,
    pub collateral: i64,
    /// By rising revision.
    pub offers: Vec<Offer>,
    /// By rising month. No two are in neighbouring months, so none disturbs what another does to the next.
    pub events: Vec<(i32, Event)>,
}

/// The rules' constants.
pub struct Tariff {
    pub fee_percent: i64,
    pub fee_bound: i64,
    pub step: i64,
    pub floor: i64,
    pub offer_months: i32,
    pub discounts: [i64; PRODUCTS.len()],
    pub grace_months: [i32; PRODUCTS.len()],
    pub ltv_percent: i64,
    pub premium: i64,
    pub premium_divisor: i64,
    pub penalty_percent: i64,
    pub allowance: i64,
    pub days_allowed: i64,
    pub late_fee: i64,
    pub late_percent: i64,
    pub daily_fee: i64,
    pub service_fee: i64,
}

pub struct Book {
    /// The month of the last instalment that counts.
    pub statement: i32,
    pub tariff: Tariff,
    /// From `first_month` on.
    pub indexes: Vec<i64>,
    pub loans: Vec<Loan>,
}

impl Tariff {
    fn draw(stream: &mut Stream) -> Self {
        let fee_percent = stream.range(1..=3);
        Self {
            fee_percent,
            fee_bound: 10_000 * fee_percent * stream.range(18..=24),
            step: 5 * stream.range(5..=12),
            floor: 25 * stream.range(9..=12),
            offer_months: stream.range(9..=20),
            // Half of each is a whole number of basis points.
            discounts: PRODUCTS.map(|_| 10 * stream.range(2..=9)),
            grace_months: PRODUCTS.map(|_| stream.range(2..=FIRST_EVENT - 2)),
            ltv_percent: 5 * stream.range(14..=17),
            premium: 100 * stream.range(25..=70),
            premium_divisor: 500 * stream.range(4..=8),
            penalty_percent: stream.range(1..=4),
            allowance: 10_000 * stream.range(10..=16),
            days_allowed: stream.range(5..=15),
            late_fee: 500 * stream.range(4..=12),
            late_percent: stream.range(3..=6),
            daily_fee: 100 * stream.range(2..=6),
            service_fee: 500 * stream.range(6..=24),
        }
    }
}

impl Book {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, loans: usize, policy: &Policy) -> Self {
        // A leap year lies shortly before the statement.
        let statement = 12 * stream.pick(&[2021, 2025]) + stream.range(0..=11);
        let mut indexes = vec![stream.range(150..=350)];
        for month in 0..MONTHS_BEFORE + MONTHS_AFTER {
            let last: i64 = indexes[month as usize];
            indexes.push((last + (250 - last) / 6 + stream.range(-70..=70)).max(5));
        }
        let mut book = Self { statement, tariff: Tariff::draw(stream), indexes, loans: Vec::new() };
        let mut numbers = Vec::new();
        let mut number = stream.range(1000..=8000);
        for _ in 0..loans {
            number += stream.range(1..=20);
            numbers.push(number);
        }
        stream.shuffle(&mut numbers);
        for (place, number) in numbers.into_iter().enumerate() {
            let loan = book.draw_loan(stream, policy, number, place % BRANCHES.len());
            book.loans.push(loan);
        }
        book
    }

    pub fn first_month(&self) -> i32 {
        self.statement - MONTHS_BEFORE
    }

    pub fn index(&self, month: i32) -> i64 {
        self.indexes[(month - self.first_month()) as usize]
    }

    fn draw_loan(&self, stream: &mut Stream, policy: &Policy, number: u32, branch: usize) -> Loan {
        let opened = self.statement - stream.range(26..=MONTHS_BEFORE - 4);
        let is_floating = policy.review != Review::Never && stream.chance(0.6);
        let size = stream.range(60_000..=360_000);
        let mut statuses = vec![Status::Signed, Status::Signed, Status::Draft, Status::Declined];
        if stream.chance(0.5) {
            statuses.push(stream.pick(&statuses));
        }
        stream.shuffle(&mut statuses);
        let mut offers = Vec::new();
        for (revision, status) in (1..).zip(statuses) {
            offers.push(Offer {
                revision,
                status,
                principal: 100 * (size + stream.range(-4000..=4000)),
                rate: stream.range(if is_floating { 160..=380 } else { 325..=800 }),
                years: stream.pick(&[10, 12, 15, 20, 25]),
                place: stream.range(0..=u64::MAX),
            });
        }
        let ltv_percent = self.tariff.ltv_percent + stream.range(-5..=12);
        Loan {
            name: format!("LN{number}"),
            branch,
            product: stream.range(0..=PRODUCTS.len() - 1),
            opened,
            day: stream.range(1..=28),
            is_floating,
            collateral: size / ltv_percent * 10_000,
            offers,
            events: self.draw_events(stream, policy, opened),
        }
    }

    fn draw_events(&self, stream: &mut Stream, policy: &Policy, opened: i32) -> Vec<(i32, Event)> {
        let allowed = self.tariff.days_allowed;
        let (mut events, mut month) = (Vec::new(), opened + FIRST_EVENT + stream.range(0..=2));
        while month <= self.statement + MONTHS_AFTER {
            let days = if stream.chance(0.3) { allowed } else { stream.range(1..=allowed + 12) };
            let (event, is_explained) = match stream.range(0..=9) {
                0..=3 => {
                    (Event::Extra { cents: 1000 * stream.range(40..=280) }, policy.extras != Extras::None)
                }
                4..=7 => (Event::Late { days }, policy.late != Late::Free),
                8 => (Event::Missed, policy.missed != Missed::Paid),
                _ => (Event::Holiday, policy.holidays != Holidays::None),
            };
            if is_explained {
                events.push((month, event));
            }
            month += stream.range(2..=4);
        }
        events
    }
}
