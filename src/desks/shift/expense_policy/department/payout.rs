//! What each claim pays under a policy. Money is in cents of the home currency.

use std::ops::Range;

use super::super::policy::PARTS_PER_CENT;
use super::books::{Books, Category, Claim, HOME, KM};
use super::rules::{
    Approver, Barred, Cards, Copies, Fee, Hotels, Late, Meals, Mileage, Period, Policy, RateDay, Receipts,
    Slip, Supplies, Trips,
};

const SENIOR_GRADE: i64 = 3;
/// The 25th, on which a cycle closes.
const CYCLE_DAYS: i32 = 25;

/// Calls `pay` for each claim that pays. `claims` are in the file's order.
pub fn pay_out(books: &Books, claims: &[Claim], policy: &Policy, mut pay: impl FnMut(&Claim, i64)) {
    let period = period(books, policy);
    let day = |claim: &Claim| if policy.period == Period::Submitted { claim.submitted } else { claim.spent };
    let claims = Vec::from_iter(claims.iter().filter(|claim| period.contains(&day(claim))));
    let mut clerk =
        Clerk { books, policy, used: Vec::from_iter(books.staff.iter().map(|_| Used::default())) };
    for rivals in claims.chunk_by(|one, other| one.spent == other.spent || policy.makes(Slip::AnyDate)) {
        for (place, claim) in rivals.iter().enumerate() {
            let is_copy = |other: &&Claim| are_duplicates(claim, other, policy);
            let (before, after) = (&rivals[..place], &rivals[place + 1..]);
            let is_dropped = match policy.copies {
                Copies::All => false,
                Copies::First => before.iter().any(is_copy),
                Copies::Last => after.iter().any(is_copy),
                Copies::None => before.iter().chain(after).any(is_copy),
            };
            if !is_dropped && let Some(cents) = clerk.payment(claim) {
                pay(claim, cents);
            }
        }
    }
}

fn period(books: &Books, policy: &Policy) -> Range<i32> {
    if policy.makes(Slip::AllMonths) {
        return i32::MIN..i32::MAX;
    }
    if policy.period == Period::Cycle {
        let month_before = books.first_day.saturating_sub(jiff::Span::new().days(1));
        return CYCLE_DAYS - i32::from(month_before.days_in_month())..CYCLE_DAYS;
    }
    0..books.first_day.days_in_month().into()
}

/// The caller has compared the dates.
fn are_duplicates(one: &Claim, other: &Claim, policy: &Policy) -> bool {
    (one.amount == other.amount || policy.makes(Slip::AnyAmount))
        && (one.employee == other.employee || policy.makes(Slip::AnyEmployee))
        && (one.category == other.category || policy.makes(Slip::AnyCategory))
        && (one.currency == other.currency || policy.makes(Slip::AnyCurrency))
        && (one.has_receipt == other.has_receipt || !policy.makes(Slip::SameReceipt))
}

/// How much of the limits an employee's earlier claims have used up.
#[derive(Default)]
struct Used {
    km: i64,
    supplies: i64,
    /// The first day of the day or week whose meals `meals` adds up.
    meals_from: i32,
    meals: i64,
}

struct Clerk<'a> {
    books: &'a Books,
    policy: &'a Policy,
    used: Vec<Used>,
}

/// As much of `wanted` as is left of `limit`, which is then used.
fn take(wanted: i64, limit: i64, used: &mut i64) -> i64 {
    let taken = wanted.min(limit - *used);
    *used += taken;
    taken
}

impl Clerk<'_> {
    /// Here and below, `None` drops the claim.
    fn payment(&mut self, claim: &Claim) -> Option<i64> {
        let mut value = if claim.currency == KM { self.mileage(claim) } else { self.converted(claim) };
        value = self.after_barring(claim, value)?;
        value = self.after_receipts(claim, value)?;
        if value > 100 * self.books.limits.approval && !self.is_approved(claim) {
            return None;
        }
        value = self.after_trips(claim, value)?;
        value = self.after_lateness(claim, value)?;
        if claim.is_on_card && self.policy.cards == Cards::Dropped {
            return None;
        }
        value = match claim.category {
            Category::Hotel => self.hotel(claim, value)?,
            Category::Meal => self.meal(claim, value),
            Category::Supplies => self.supplies(claim, value),
            _ => value,
        };
        if claim.currency != HOME && claim.currency != KM && value > 0 {
            value += match self.policy.fee {
                Fee::None => 0,
                Fee::Percent => value * self.books.limits.fee / 100,
                Fee::Flat => 100 * self.books.limits.fee,
            };
        }
        (!claim.is_on_card || self.policy.cards == Cards::Paid).then_some(value)
    }

    fn mileage(&mut self, claim: &Claim) -> i64 {
        let (limits, km) = (&self.books.limits, claim.amount / 100);
        match self.policy.mileage {
            Mileage::AsMoney => claim.amount,
            Mileage::Flat => km * limits.km_cents,
            Mileage::LessCommute => (km - self.books.staff[claim.employee].commute_km) * limits.km_cents,
            Mileage::Tiered => {
                let used = &mut self.used[claim.employee].km;
                if self.policy.makes(Slip::TierEachClaim) {
                    *used = 0;
                }
                let near = take(km, limits.km_tier, used);
                near * limits.km_cents + (km - near) * limits.far_km_cents
            }
        }
    }

    fn converted(&self, claim: &Claim) -> i64 {
        if claim.currency == HOME {
            return claim.amount;
        }
        let (mut day, step) = match self.policy.rate_day {
            RateDay::SpentOrBefore => (claim.spent, -1),
            RateDay::SubmittedOrBefore => (claim.submitted, -1),
            RateDay::SpentOrAfter => (claim.spent, 1),
        };
        while self.books.is_weekend(day) {
            day += step;
        }
        let rate = self.books.rate(claim.currency, day);
        match self.policy.slip {
            Some(Slip::NoConversion) => claim.amount,
            Some(Slip::DividedByRate) => (claim.amount * PARTS_PER_CENT + rate / 2) / rate,
            Some(Slip::CutCents) => claim.amount * rate / PARTS_PER_CENT,
            _ => (claim.amount * rate + PARTS_PER_CENT / 2) / PARTS_PER_CENT,
        }
    }

    fn after_barring(&self, claim: &Claim, value: i64) -> Option<i64> {
        if claim.category != self.books.limits.barred {
            return Some(value);
        }
        match self.policy.barred {
            Barred::Paid => Some(value),
            Barred::Dropped => None,
            Barred::SeniorsOnly => (self.books.staff[claim.employee].grade >= SENIOR_GRADE).then_some(value),
            Barred::Halved => Some(value / 2),
        }
    }

    fn after_receipts(&self, claim: &Claim, value: i64) -> Option<i64> {
        if claim.has_receipt {
            return Some(value);
        }
        let limit = 100 * self.books.limits.receipt;
        let tested = if self.policy.makes(Slip::LimitUnconverted) { claim.amount } else { value };
        match self.policy.receipts {
            _ if self.policy.makes(Slip::AnyMissingReceipt) => None,
            Receipts::Above if tested > limit => None,
            Receipts::FromLimit if tested >= limit => None,
            Receipts::Capped if tested > limit => Some(value * limit / tested),
            Receipts::Halved if tested > limit => Some(value / 2),
            _ => Some(value),
        }
    }

    fn is_approved(&self, claim: &Claim) -> bool {
        let (employee, approver) = (&self.books.staff[claim.employee], &self.books.staff[claim.approver]);
        match self.policy.approver {
            Approver::Anyone => true,
            Approver::Manager => claim.approver == employee.manager,
            Approver::HigherGrade if self.policy.makes(Slip::EqualGrade) => approver.grade >= employee.grade,
            Approver::HigherGrade => approver.grade > employee.grade,
            Approver::Colleague => {
                let is_another = claim.approver != claim.employee || self.policy.makes(Slip::OwnApproval);
                is_another && approver.department == employee.department
            }
        }
    }

    fn after_trips(&self, claim: &Claim, value: i64) -> Option<i64> {
        let needs_trip = match self.policy.trips {
            Trips::Needless => false,
            Trips::ForMeals | Trips::ForMealsReduced => claim.category == Category::Meal,
            Trips::ForWeekends => self.books.is_weekend(claim.spent),
        };
        if !needs_trip {
            return Some(value);
        }
        let trip = self.books.staff[claim.employee].trips.iter().find(|trip| trip.contains(&claim.spent))?;
        let (is_first_day, is_last_day) = (claim.spent == *trip.start(), claim.spent == *trip.end());
        if is_last_day && self.policy.makes(Slip::ShortTrips) {
            return None;
        }
        let is_reduced = self.policy.trips == Trips::ForMealsReduced && (is_first_day || is_last_day);
        Some(if is_reduced { value * 75 / 100 } else { value })
    }

    fn after_lateness(&self, claim: &Claim, value: i64) -> Option<i64> {
        let days_late = i64::from(claim.submitted - claim.spent - self.books.limits.deadline_days);
        match self.policy.late {
            Late::After if days_late > 0 => None,
            Late::FromLimit if days_late >= 0 => None,
            Late::Halved if days_late > 0 => Some(value / 2),
            Late::ByTheDay if days_late > 0 => Some((value - 100 * days_late).max(0)),
            _ => Some(value),
        }
    }

    fn hotel(&self, claim: &Claim, value: i64) -> Option<i64> {
        let nights = if self.policy.makes(Slip::OneNight) { 1 } else { claim.nights };
        let limit = 100 * nights * self.books.limits.nightly[claim.city];
        match self.policy.hotels {
            Hotels::Capped if value > limit => Some(limit),
            Hotels::ExcessHalved if value > limit => Some(limit + (value - limit) / 2),
            Hotels::Dropped if value > limit => None,
            _ => Some(value),
        }
    }

    fn meal(&mut self, claim: &Claim, value: i64) -> i64 {
        let (limits, grade) = (&self.books.limits, self.books.staff[claim.employee].grade);
        let (from, cap) = match self.policy.meals {
            Meals::Paid => return value,
            Meals::Each => return value.min(100 * limits.meal),
            Meals::Daily => (claim.spent, limits.meal),
            Meals::DailyByGrade => (claim.spent, limits.meal + limits.meal_step * grade),
            Meals::Weekly => (claim.spent - self.books.weekday(claim.spent), limits.week),
        };
        let used = &mut self.used[claim.employee];
        if used.meals_from != from {
            (used.meals_from, used.meals) = (from, 0);
        }
        take(value, 100 * cap, &mut used.meals)
    }

    fn supplies(&mut self, claim: &Claim, value: i64) -> i64 {
        let (limits, grade) = (&self.books.limits, self.books.staff[claim.employee].grade);
        let used = &mut self.used[claim.employee].supplies;
        match self.policy.supplies {
            Supplies::Paid => value,
            Supplies::ByEmployee => take(value, 100 * limits.budget, used),
            Supplies::ByGrade => take(value, 100 * limits.grade_budget * grade, used),
            Supplies::Deductible => value - take(value, 100 * limits.grade_budget, used),
        }
    }
}
