//! A company's staff, exchange rates and limits, and what a claim holds.

use std::ops::RangeInclusive;

use jiff::civil::Date;

use super::super::policy::PARTS_PER_CENT;
use crate::task::Stream;

pub const DEPARTMENTS: [&str; 3] = ["sales", "service", "research"];
pub const CITIES: [&str; 6] = ["Accra", "Lyon", "Oslo", "Quito", "Osaka", "Perth"];
/// The days that any date can fall on. Days count from the month's first, which is 0.
pub const DAYS: RangeInclusive<i32> = -16..=66;
/// Places in `Books::currencies`. The foreign ones lie between these two.
pub const HOME: usize = 0;
pub const KM: usize = 4;
/// Each with its usual worth in parts of a US cent. The last is never the home currency. The others divide
/// into cents, of which the rules speak.
const CURRENCIES: [(&str, i64); 5] =
    [("USD", 10_000), ("EUR", 11_000), ("AUD", 6600), ("CAD", 7400), ("SEK", 1000)];

#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Meal,
    Taxi,
    Rail,
    Hotel,
    Airfare,
    Supplies,
    Alcohol,
    Parking,
    Mileage,
}

impl Category {
    pub const COUNT: usize = Self::Mileage as usize + 1;

    pub fn name(self) -> &'static str {
        match self {
            Self::Meal => "meal",
            Self::Taxi => "taxi",
            Self::Rail => "rail",
            Self::Hotel => "hotel",
            Self::Airfare => "airfare",
            Self::Supplies => "office_supplies",
            Self::Alcohol => "alcohol",
            Self::Parking => "parking",
            Self::Mileage => "mileage",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Claim {
    /// A place in `Books::staff`, as is `approver`.
    pub employee: usize,
    pub approver: usize,
    pub spent: i32,
    pub submitted: i32,
    pub category: Category,
    /// In hundredths of `currency`.
    pub amount: i64,
    pub currency: usize,
    pub has_receipt: bool,
    pub is_on_card: bool,
    /// A place in `CITIES`. This and `nights` mean something only for a hotel.
    pub city: usize,
    pub nights: i64,
}

pub struct Employee {
    pub name: String,
    /// A place in `DEPARTMENTS`.
    pub department: usize,
    pub grade: i64,
    pub manager: usize,
    pub commute_km: i64,
    pub trips: Vec<RangeInclusive<i32>>,
}

/// The rules' constants. Money is in whole units of the home currency, unless a name says cents.
pub struct Limits {
    pub barred: Category,
    pub km_cents: i64,
    pub far_km_cents: i64,
    pub km_tier: i64,
    pub receipt: i64,
    pub approval: i64,
    pub deadline_days: i32,
    pub nightly: [i64; CITIES.len()],
    pub meal: i64,
    pub meal_step: i64,
    pub week: i64,
    pub budget: i64,
    pub grade_budget: i64,
    pub fee: i64,
}

pub struct Books {
    pub first_day: Date,
    pub limits: Limits,
    pub currencies: [&'static str; KM + 1],
    /// For each of `DAYS` and each currency, the parts of a home cent that a hundredth of it is worth.
    rates: Vec<[i64; KM]>,
    pub staff: Vec<Employee>,
}

impl Limits {
    fn draw(stream: &mut Stream) -> Self {
        Self {
            barred: stream.pick(&[Category::Alcohol, Category::Parking]),
            km_cents: stream.range(32..=60),
            far_km_cents: stream.range(15..=28),
            km_tier: 10 * stream.range(12..=20),
            receipt: stream.range(18..=35),
            approval: 10 * stream.range(12..=20),
            deadline_days: stream.range(7..=14),
            nightly: CITIES.map(|_| 5 * stream.range(20..=36)),
            meal: stream.range(40..=60),
            meal_step: stream.range(3..=6),
            week: stream.range(75..=110),
            budget: stream.range(65..=95),
            grade_budget: stream.range(20..=30),
            fee: stream.range(2..=4),
        }
    }
}

impl Books {
    pub fn draw(stream: &mut Stream, employees: usize) -> Self {
        let mut currencies = stream.sample(&CURRENCIES[..KM], KM - 1);
        currencies.push(CURRENCIES[KM]);
        let mut rates = Vec::new();
        for _ in DAYS {
            rates.push(std::array::from_fn(|place| {
                let usual = currencies[place].1 * PARTS_PER_CENT / currencies[HOME].1;
                // With a last digit that is prime to ten, no converted amount falls on half a cent.
                usual * stream.range(975..=1025) / 10_000 * 10 + stream.pick(&[1, 3, 7, 9])
            }));
        }
        Self {
            first_day: Date::constant(stream.range(2019..=2026), stream.range(1..=12), 1),
            limits: Limits::draw(stream),
            currencies: std::array::from_fn(|place| if place == KM { "km" } else { currencies[place].0 }),
            rates,
            staff: draw_staff(stream, employees),
        }
    }

    pub fn rate(&self, currency: usize, day: i32) -> i64 {
        self.rates[(day - DAYS.start()) as usize][currency]
    }

    /// Monday is 0.
    pub fn weekday(&self, day: i32) -> i32 {
        (i32::from(self.first_day.weekday().to_monday_zero_offset()) + day).rem_euclid(7)
    }

    pub fn is_weekend(&self, day: i32) -> bool {
        self.weekday(day) >= 5
    }
}

fn draw_staff(stream: &mut Stream, count: usize) -> Vec<Employee> {
    let mut staff = Vec::new();
    for (place, number) in stream.sample(&Vec::from_iter(10..=99), count).into_iter().enumerate() {
        let (mut trips, mut day) = (Vec::new(), stream.range(-14..=-8));
        while day < 36 {
            let last = day + stream.range(2..=7);
            trips.push(day..=last);
            day = last + stream.range(2..=5);
        }
        // Grades go round within each department, so that each has juniors and seniors.
        let (department, grade) = (place % DEPARTMENTS.len(), (place / DEPARTMENTS.len() % 4 + 1) as i64);
        let commute_km = stream.range(4..=25);
        staff.push(Employee { name: format!("E{number}"), department, grade, manager: 0, commute_km, trips });
    }
    staff.sort_by(|one, other| one.name.cmp(&other.name));
    for place in 0..count {
        let may_manage = |&other: &usize| other != place && staff[other].grade >= staff[place].grade;
        staff[place].manager = stream.pick(&Vec::from_iter((0..count).filter(may_manage)));
    }
    staff
}
