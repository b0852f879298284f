use super::loan::Loan;
use crate::desks::Catalog;

/// 1,000 USD over a year at 1% a month.
const LOAN: Loan = Loan { principal: 100_000, apr_basis_points: 1200, years: 1 };

#[test]
fn the_payment_is_the_annuity_rounded_up() {
    assert_eq!(LOAN.payment(), 8885);
    assert_eq!(Loan { principal: 20_000_000, apr_basis_points: 600, years: 30 }.payment(), 119_911);
}

#[test]
fn only_a_payment_just_above_a_cent_tells_the_roundings_apart() {
    // The payments are 1,199.1010 and 88.8488.
    assert!(Loan { principal: 20_000_000, apr_basis_points: 600, years: 30 }.needs_rounding_up());
    assert!(!LOAN.needs_rounding_up());
}

#[test]
fn each_month_adds_rounded_interest_before_the_payment() {
    // The interest is 10.00, then 9.2115, then 8.4151.
    assert_eq!([1, 2, 3].map(|payments| LOAN.balance_after(payments, None)), [92_115, 84_151, 76_108]);
}

#[test]
fn the_last_payment_only_clears_the_balance() {
    let months = Vec::from_iter(LOAN.schedule(40_000, None).map(|month| (month.interest, month.balance)));
    assert_eq!(months, [(1000, 52_115), (521, 3751), (38, 0)]);
    assert_eq!(LOAN.total_interest(40_000, None), 1559);
}

#[test]
fn half_a_cent_of_interest_is_a_tie() {
    // An extra 0.65 leaves 920.50, on which the second month charges 9.205.
    assert!(LOAN.has_tie(65, 2));
    assert!(!LOAN.has_tie(65, 1) && !LOAN.has_tie(64, 2));
}

#[test]
fn the_one_active_row_lies_between_others_in_a_table_that_outgrows_three_reads() {
    let catalog = Catalog::built_in();
    for task_id in ["loan-desk-L2", "loan-desk-L3"] {
        for seed in 0..24 {
            let instance = catalog.get(task_id).unwrap().generate(seed).unwrap();
            let loan_id = instance.instruction.split(' ').find(|word| word.starts_with("LN")).unwrap();
            let table = &instance.files["loans.csv"];
            let own_rows = table.lines().filter(|row| row.starts_with(loan_id));
            let is_active = Vec::from_iter(own_rows.map(|row| row.ends_with("active")));
            assert!(matches!(is_active[..], [false, .., false]), "{task_id} {seed}");
            assert_eq!(is_active.iter().filter(|&&active| active).count(), 1);
            assert!(table.len() > 7500);
        }
    }
}
