//! Writes the company's tables, and names the constants that the rules speak of.

use super::super::policy::PARTS_PER_CENT;
use super::books::{Books, CITIES, Category, Claim, DAYS, DEPARTMENTS, Employee, HOME, KM};
use super::rules::{Approver, Barred, Cards, Hotels, Meals, Mileage, Policy, Receipts, Supplies, Trips};
use crate::desks::drawn::{Sheet, Terms};
use crate::desks::table::hundredths;
use crate::task::{Files, Stream};

pub fn write(
    books: &Books,
    claims: &[Claim],
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
) -> Files {
    let dates = Vec::from_iter(
        DAYS.map(|day| books.first_day.saturating_add(jiff::Span::new().days(day)).to_string()),
    );
    let date = |day: i32| dates[(day - DAYS.start()) as usize].as_str();
    let name = |employee: usize| books.staff[employee].name.as_str();
    let (has_hotels, has_approvers) = (policy.hotels != Hotels::Paid, policy.approver != Approver::Anyone);
    let for_hotel =
        |claim: &Claim, text: &'static str| if claim.category == Category::Hotel { text } else { "" };
    let mut files = Files::new();

    Sheet::new("claims", &["claims", "expenses", "expense_lines"])
        .column("employee", &["employee", "staff_id", "person"], |claim: &Claim| name(claim.employee))
        .column("spent", &["spent_on", "expense_date", "incurred"], |claim| date(claim.spent))
        .column("submitted", &["submitted_on", "filing_date", "handed_in"], |claim| date(claim.submitted))
        .column("category", &["category", "kind", "cost_type"], |claim| claim.category.name())
        .column("amount", &["amount", "gross", "claimed_sum"], |claim| hundredths(claim.amount))
        .column("currency", &["currency", "ccy", "unit"], |claim| books.currencies[claim.currency])
        .column_if(policy.receipts != Receipts::Needless, "receipt", &["receipt", "voucher"], |claim| {
            if claim.has_receipt { "yes" } else { "no" }
        })
        .column_if(has_approvers, "approver", &["approver", "signer"], |claim| name(claim.approver))
        .column_if(policy.cards != Cards::Paid, "paid_with", &["paid_with", "tender"], |claim| {
            if claim.is_on_card { "company_card" } else { "own_money" }
        })
        .column_if(has_hotels, "city", &["city", "town"], |claim| for_hotel(claim, CITIES[claim.city]))
        .column_if(has_hotels, "nights", &["nights", "room_nights"], |claim| {
            for_hotel(claim, ["1", "2", "3", "4"][claim.nights as usize - 1])
        })
        .write(claims, stream, terms, &mut files);

    let has_grades = has_approvers
        || policy.barred != Barred::Paid
        || policy.meals != Meals::Paid
        || policy.supplies != Supplies::Paid;
    Sheet::new("staff", &["staff", "people", "roster"])
        .column("employee", &[], |employee: &Employee| employee.name.clone())
        .column("department", &["department", "team", "division"], |employee| {
            DEPARTMENTS[employee.department]
        })
        .column_if(has_grades, "grade", &["grade", "band"], |employee| employee.grade)
        .column_if(has_approvers, "manager", &["manager", "supervisor"], |employee| name(employee.manager))
        .column_if(policy.mileage != Mileage::AsMoney, "commute", &["commute_km", "home_km"], |employee| {
            employee.commute_km
        })
        .write(&books.staff, stream, terms, &mut files);

    let mut quotes = Vec::new();
    for day in DAYS.filter(|&day| !books.is_weekend(day)) {
        quotes.extend((HOME + 1..KM).map(|currency| (day, currency)));
    }
    Sheet::new("rates", &["rates", "fx", "exchange"])
        .column("rate_day", &["date", "quoted_on"], |&(day, _): &(i32, usize)| date(day))
        .column("currency", &[], |&(_, currency)| books.currencies[currency])
        .column("rate", &["rate", "fixing", "mid_rate"], |&(day, currency)| {
            let rate = books.rate(currency, day);
            format!("{}.{:04}", rate / PARTS_PER_CENT, rate % PARTS_PER_CENT)
        })
        .write(&quotes, stream, terms, &mut files);

    if has_hotels {
        Sheet::new("cities", &["cities", "hotel_limits", "lodging"])
            .column("city", &[], |&city: &usize| CITIES[city])
            .column("nightly", &["nightly_limit", "max_per_night"], |&city| books.limits.nightly[city])
            .write(&Vec::from_iter(0..CITIES.len()), stream, terms, &mut files);
    }
    if policy.trips != Trips::Needless {
        let mut trips = Vec::new();
        for (place, employee) in books.staff.iter().enumerate() {
            trips.extend(employee.trips.iter().map(|trip| (place, *trip.start(), *trip.end())));
        }
        trips.sort_by_key(|&(_, first, _)| first);
        Sheet::new("trips_file", &["trips", "journeys", "travel"])
            .column("employee", &[], |&(employee, ..): &(usize, i32, i32)| name(employee))
            .column("leaves", &["first_day", "leaves"], |&(_, first, _)| date(first))
            .column("returns", &["last_day", "returns"], |&(.., last)| date(last))
            .write(&trips, stream, terms, &mut files);
    }
    name_constants(books, terms);
    files
}

fn name_constants(books: &Books, terms: &mut Terms) {
    let limits = &books.limits;
    terms.set("home", books.currencies[HOME]);
    terms.set("barred", limits.barred.name());
    terms.set("km_cents", limits.km_cents);
    terms.set("far_km_cents", limits.far_km_cents);
    terms.set("km_tier", limits.km_tier);
    terms.set("receipt_limit", limits.receipt);
    terms.set("approval_limit", limits.approval);
    terms.set("deadline", limits.deadline_days);
    terms.set("meal_cap", limits.meal);
    terms.set("meal_step", limits.meal_step);
    terms.set("week_cap", limits.week);
    terms.set("budget", limits.budget);
    terms.set("grade_budget", limits.grade_budget);
    terms.set("fee", limits.fee);
}
