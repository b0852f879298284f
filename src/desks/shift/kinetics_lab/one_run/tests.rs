//! Fits and answers on runs that can be checked by hand.

use super::*;
use crate::desks::Catalog;

fn each_minute(concentrations: &[f64]) -> Vec<Sample> {
    let sample = |(time, &concentration)| Sample { time, concentration, qc: Qc::Pass };
    (0..).step_by(60).zip(concentrations).map(sample).collect()
}

#[test]
fn a_fit_has_a_free_intercept() {
    let fit = Fit::new(Order::Zero, &each_minute(&[4.0, 2.0, 3.0, 1.0]));
    for (value, expected) in [(fit.slope * 60.0, -0.8), (fit.intercept, 3.7), (fit.r_squared, 0.64)] {
        assert!((value - expected).abs() < 1e-12, "{value} for {expected}");
    }
}

#[test]
fn each_order_has_its_own_half_life() {
    let answer =
        |concentrations| order_question(&each_minute(concentrations)).unwrap().reference.answer.unwrap();
    assert_eq!(answer(&[2.0, 1.6, 1.2, 0.8, 0.4]), "0 2.50");
    assert_eq!(answer(&[1.6, 0.8, 0.4, 0.2, 0.1]), "1 1.00");
    assert_eq!(answer(&[1.2, 0.4, 0.24, 1.2 / 7.0, 1.2 / 9.0]), "2 0.50");
}

#[test]
fn a_failed_sample_is_left_out() {
    let mut samples = each_minute(&[1.6, 1.76, 0.4, 0.2]);
    samples[1].qc = Qc::Fail;
    assert_eq!(half_life_question(&samples).reference.text(), "1.00");
}

#[test]
fn a_run_that_fits_two_orders_is_redrawn() {
    assert!(order_question(&each_minute(&[1.0, 0.95, 0.9, 0.85])).is_none());
}

#[test]
fn every_order_is_common_and_the_table_outgrows_three_reads() {
    let catalog = Catalog::built_in();
    let task = catalog.get("kinetics-lab-L3").unwrap();
    let instances = Vec::from_iter((0..60).map(|seed| task.generate(seed).unwrap()));
    for order in ['0', '1', '2'] {
        let count = instances.iter().filter(|instance| instance.reference.text().starts_with(order)).count();
        assert!(count >= 12, "order {order} came {count} times");
    }
    assert!(instances.iter().all(|instance| instance.files["run.csv"].len() > 7500));
}

#[test]
fn most_rejected_samples_lie_as_near_the_line_as_sound_ones() {
    let samples = draw_long_run(&mut Stream::new("run", 0, ""), Order::First);
    let passed = passed(&samples);
    let [.., (_, near)] = wrong_selections(Fit::new(Order::First, &passed), &samples);
    assert!(near.len() - passed.len() > 2 * (samples.len() - near.len()));
}
