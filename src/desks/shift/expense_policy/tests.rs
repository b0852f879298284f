use std::collections::BTreeSet;

use super::policy::{Claim, Currency, MEAL, Policy, Slip, USD};
use crate::desks::Catalog;

const MAY: u8 = 5;
const EUR: Currency = Currency { code: "EUR", rate: 12_500 };

fn policy(level: u8) -> Policy {
    Policy { level, barred: "alcohol", meal_cap_cents: 4000, receipt_limit_cents: 2500, foreign: [EUR; 3] }
}

fn claim(category: &'static str, amount: i64, currency: Currency) -> Claim {
    Claim { employee: "ama", month: MAY, day: 9, category, amount, currency, has_receipt: true }
}

fn no_receipt(claim: Claim) -> Claim {
    Claim { has_receipt: false, ..claim }
}

fn paid(level: u8, claims: &[Claim]) -> i64 {
    policy(level).reimbursement(claims, "ama", MAY, None)
}

#[test]
fn only_the_month_and_the_allowed_categories_pay() {
    let taxi = claim("taxi", 9000, USD);
    assert_eq!(paid(1, &[taxi, Claim { month: 6, ..taxi }, claim("alcohol", 700, USD)]), 9000);
}

#[test]
fn the_cap_is_on_each_converted_meal_and_then_on_each_day() {
    let (lunch, dinner) = (claim(MEAL, 1500, USD), claim(MEAL, 3600, EUR));
    let meals = [lunch, dinner, Claim { day: 10, ..lunch }];
    assert_eq!(paid(2, &meals), 1500 + 4000 + 1500);
    assert_eq!(paid(3, &meals), 4000 + 1500);
}

#[test]
fn a_receipt_is_needed_only_above_the_converted_limit() {
    let taxi = |amount, currency| paid(2, &[no_receipt(claim("taxi", amount, currency))]);
    assert_eq!([taxi(2500, USD), taxi(2501, USD), taxi(1960, EUR), taxi(2040, EUR)], [2500, 0, 2450, 0]);
}

#[test]
fn a_refused_meal_leaves_the_daily_cap_whole() {
    let meals = [no_receipt(claim(MEAL, 3000, USD)), claim(MEAL, 3500, USD)];
    assert_eq!(paid(3, &meals), 3500);
    assert_eq!(policy(3).reimbursement(&meals, "ama", MAY, Some(Slip::RefusedMealUsesCap)), 1000);
}

#[test]
fn duplicates_share_a_currency_but_need_not_share_a_receipt() {
    let taxi = claim("taxi", 1000, USD);
    assert_eq!(paid(2, &[taxi, taxi]), 2000);
    assert_eq!(paid(3, &[taxi, no_receipt(taxi)]), 1000);
    assert_eq!(paid(3, &[taxi, Claim { currency: EUR, ..taxi }]), 2250);
    assert_eq!(paid(3, &[taxi, Claim { day: 10, ..taxi }, Claim { category: "parking", ..taxi }]), 3000);
}

#[test]
fn duplicates_must_share_the_date_and_the_employee() {
    let taxi = claim("taxi", 1000, USD);
    let claims = [Claim { employee: "bo", ..taxi }, taxi, Claim { day: 10, ..taxi }];
    let paid = |slip| policy(3).reimbursement(&claims, "ama", MAY, slip);
    assert_eq!([None, Some(Slip::IgnoredDate), Some(Slip::IgnoredEmployee)].map(paid), [2000, 1000, 1000]);
}

#[test]
fn only_the_total_is_rounded() {
    assert_eq!(paid(2, &[claim("taxi", 101, EUR); 4]), 505);
}

#[test]
fn only_a_converted_amount_can_be_too_near_the_limit() {
    let is_borderline = |amount, currency| policy(2).is_borderline(&claim("taxi", amount, currency));
    assert!(is_borderline(2000, EUR));
    assert!(!is_borderline(2001, EUR) && !is_borderline(2500, USD));
}

#[test]
fn rules_and_rates_vary_and_the_harder_tables_outgrow_three_reads() {
    let catalog = Catalog::built_in();
    for task_id in ["expense-policy-L2", "expense-policy-L3"] {
        let task = catalog.get(task_id).unwrap();
        let instances = Vec::from_iter((0..24).map(|seed| task.generate(seed).unwrap()));
        for name in ["policy.md", "rates.txt"] {
            let versions = BTreeSet::from_iter(instances.iter().map(|instance| &instance.files[name]));
            assert!(versions.len() > 20, "{task_id} {name}");
        }
        assert!(instances.iter().all(|instance| instance.files["expenses.csv"].len() > 7500));
    }
}
