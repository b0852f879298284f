//! Answers on runs that can be checked by hand.

use super::*;
use crate::task::Stream;

/// One reading for each unit of time.
fn run(temp_c: f64, unit: TimeUnit, readings: &[f64]) -> Run {
    let sample = |(time, &reading): (u8, _)| Sample { time: time.into(), reading, passed: true };
    Run { temp_c, unit, samples: (0..).zip(readings).map(sample).collect() }
}

#[test]
fn each_order_has_its_own_rate_per_second() {
    let answer =
        |order, readings| rate_job(order, run(25.0, MINUTES, readings)).unwrap().reference.answer.unwrap();
    assert_eq!(answer(Order::Zero, &[2.0, 1.4, 0.8, 0.2]), "{\"order\": 0, \"k\": 1.00000e-2}\n");
    assert_eq!(answer(Order::First, &[1.6, 0.8, 0.4, 0.2]), "{\"order\": 1, \"k\": 1.15525e-2}\n");
    assert_eq!(answer(Order::Second, &[1.0, 0.25, 1.0 / 7.0, 0.1]), "{\"order\": 2, \"k\": 5.00000e-2}\n");
}

#[test]
fn a_run_that_fits_two_orders_is_redrawn() {
    assert!(rate_job(Order::Zero, run(25.0, MINUTES, &[1.0, 0.95, 0.9, 0.85])).is_none());
}

#[test]
fn a_rate_that_doubles_from_25_to_35_degrees_gives_53_kilojoules() {
    // The absorbance is 2 C + 0.1, and the last row of the warm run has failed.
    let mut warm = run(35.0, SECONDS, &[3.3, 0.9, 0.3, 5.0]);
    warm.samples[3].passed = false;
    let runs = [run(25.0, SECONDS, &[3.3, 1.7, 0.9, 0.5]), warm];
    let job = arrhenius_job(Order::First, &runs, Some(&[(0.5, 1.1), (1.0, 2.1)])).unwrap();
    assert_eq!(job.reference.text(), "{\"order\": 1, \"ea_kj_mol\": 52.9459, \"k_298\": 6.93147e-1}\n");
}

#[test]
fn the_row_that_is_furthest_off_has_not_always_failed() {
    let mut stream = Stream::new("runs", 0, "");
    let reaction = Reaction::draw(&mut stream, Order::First, false);
    let mut sound_outliers = 0;
    for run in (0..10).flat_map(|_| reaction.runs(&mut stream)) {
        let line = Method::prescribed(Order::First, DIRECT).fit(&run);
        let miss =
            |sample: &Sample| (libm::log(sample.reading) - line.at(sample.time * run.unit.seconds)).abs();
        let furthest = run.samples.iter().max_by(|one, other| miss(one).total_cmp(&miss(other))).unwrap();
        sound_outliers += usize::from(furthest.passed);
    }
    assert!(sound_outliers >= 5, "{sound_outliers} of 50");
}
