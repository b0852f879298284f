//! Rate constants, half-lives and reaction orders, from least-squares fits to noisy concentrations.

use std::f64::consts::{LN_2, LN_10};

use crate::desks::line::Line;
use crate::desks::reaction_order::Order;
use crate::desks::table::csv_text;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{AnswerType, Tolerance, Unit};
use crate::task::{Decoy, Domain, Files, Instance, Stream};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "kinetics-lab",
    domain: Domain::Science,
    summary: "Fit a rate law to a reaction's measured concentrations",
    levels: &[LevelSpec::plain(1, 8), LevelSpec::plain(1, 10), LevelSpec::plain(1, 12)],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

const TOLERANCE: Tolerance = Tolerance::Relative(0.003);
/// Wider, as the half-life then rests on both the slope and the intercept.
const TOLERANCE_WITH_ORDER: Tolerance = Tolerance::Relative(0.004);
/// The largest relative error of a sound sample. Much less, and two samples would do as well as a fit.
const NOISE: f64 = 0.04;
const FAIL_CHANCE: f64 = 0.08;
const FAIL_FACTORS: [f64; 2] = [0.4, 2.2];
/// The R² by which the best order must beat the next.
const MIN_R_SQUARED_LEAD: f64 = 0.02;

const TWO_POINTS: &str = "drew a line through the first and last rows";
const KEPT_FAILS: &str = "kept the FAIL rows";
const IN_SECONDS: &str = "answered in seconds";

const FIRST_ORDER_PROTOCOL: &str = "\
The reaction is first order. Fit a straight line to ln C against time by ordinary (unweighted) least \
squares, with slope and intercept both free. The rate constant k is minus the slope.
";
const ORDER_PROTOCOL: &str = "\
Fit three straight lines against time by ordinary (unweighted) least squares, with slope and intercept \
both free: C for order 0, ln C for order 1 and 1/C for order 2. The reaction's order is that of the line \
with the highest R^2, each computed on its own y values.
Take k and C0 from that line, not from a measured row:
order 0: k = -slope, C0 = intercept, first half-life = C0 / (2 * k)
order 1: k = -slope, first half-life = ln(2) / k
order 2: k = slope, C0 = 1 / intercept, first half-life = 1 / (k * C0)
";

#[derive(Clone, Copy)]
struct Sample {
    /// In the table's unit.
    time: u32,
    /// Already rounded as the table shows it.
    concentration: f64,
    passed: bool,
}

#[derive(Clone, Copy)]
struct Fit {
    order: Order,
    slope: f64,
    intercept: f64,
    r_squared: f64,
}

impl Fit {
    fn new(order: Order, samples: &[Sample]) -> Self {
        let point = |sample: &Sample| (f64::from(sample.time), order.linearise(sample.concentration));
        let Line { slope, intercept, r_squared } = Line::fit(&Vec::from_iter(samples.iter().map(point)));
        Self { order, slope, intercept, r_squared }
    }

    fn through_ends(order: Order, samples: &[Sample]) -> Self {
        Self::new(order, &[samples[0], samples[samples.len() - 1]])
    }

    /// The fit of each order, best first.
    fn ranked(samples: &[Sample]) -> [Self; 3] {
        let mut fits = Order::ALL.map(|order| Self::new(order, samples));
        fits.sort_by(|left, right| right.r_squared.total_cmp(&left.r_squared));
        fits
    }

    /// In the samples' unit of time.
    fn half_life(self) -> f64 {
        match self.order {
            Order::Zero => self.intercept / (2.0 * -self.slope),
            Order::First => LN_2 / -self.slope,
            Order::Second => self.intercept / self.slope,
        }
    }
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    match draw.level {
        1 => Some(rate_question(&draw_short_run(&mut draw.stream))),
        2 => Some(half_life_question(&draw_long_run(&mut draw.stream, Order::First))),
        _ => {
            // A clone gives every redraw the same order. Else the least rejected is the best guess.
            let order = draw.hidden.clone().pick(&Order::ALL);
            order_question(&draw_long_run(&mut draw.stream, order))
        }
    }
}

/// Timed in minutes.
fn draw_short_run(stream: &mut Stream) -> Vec<Sample> {
    let (rows, interval_min) = (stream.range(10..=14), stream.range(2..=12));
    draw_run(stream, Order::First, rows, interval_min, 0.0)
}

/// Timed in seconds.
fn draw_long_run(stream: &mut Stream, order: Order) -> Vec<Sample> {
    let (rows, interval_s) = (stream.range(460..=540), stream.range(5..=60));
    draw_run(stream, order, rows, interval_s, FAIL_CHANCE)
}

fn draw_run(stream: &mut Stream, order: Order, rows: u32, interval: u32, fail_chance: f64) -> Vec<Sample> {
    let initial = stream.range(0.4..=2.0);
    // The orders look alike until most of the reactant is gone.
    let (start, end) = (order.linearise(initial), order.linearise(initial * stream.range(0.12..=0.25)));
    let last = rows - 1;
    let sample = |row| {
        let exact = order.concentration(start + (end - start) * f64::from(row) / f64::from(last));
        let passed = row == 0 || row == last || !stream.chance(fail_chance);
        let fault = if passed { 1.0 } else { stream.pick(&FAIL_FACTORS) };
        let measured = exact * fault * (1.0 + stream.range(-NOISE..=NOISE));
        Sample { time: row * interval, concentration: (measured * 1e4).round() / 1e4, passed }
    };
    (0..rows).map(sample).collect()
}

fn rate_question(samples: &[Sample]) -> Instance {
    let instruction = "run.csv holds a reaction's measurements. Following protocol.txt, what is the rate \
        constant k, per minute? Answer with a number to five decimal places, like 0.98765.";
    let protocol = format!(
        "run.csv gives time in minutes and the reactant's concentration C. Use every row.\n\
         {FIRST_ORDER_PROTOCOL}"
    );
    let rate = |slope: f64| format!("{:.5}", -slope);
    let slope = Fit::new(Order::First, samples).slope;
    let decoys = vec![
        Decoy::new(TWO_POINTS, rate(Fit::through_ends(Order::First, samples).slope)),
        Decoy::new("forced the line through the first row", rate(slope_from_first_row(samples))),
        Decoy::new("took base-10 logarithms", rate(slope / LN_10)),
        Decoy::new("fitted C instead of ln C", rate(Fit::new(Order::Zero, samples).slope)),
        Decoy::new("kept the slope's sign", rate(-slope)),
    ];
    let answer_type = AnswerType::Number { tolerance: TOLERANCE, unit: Unit::PerMinute };
    let files = files("time_min", samples, protocol);
    Instance::question(instruction.into(), files, answer_type, rate(slope), decoys)
}

fn half_life_question(samples: &[Sample]) -> Instance {
    let instruction = "run.csv holds a reaction's measurements. Following protocol.txt, what is the \
        half-life, in minutes? Answer with a number to two decimal places, like 987.65.";
    let passed = passed(samples);
    let half_life_s = Fit::new(Order::First, &passed).half_life();
    let decoys = vec![
        Decoy::new(TWO_POINTS, minutes(Fit::through_ends(Order::First, &passed).half_life())),
        Decoy::new(KEPT_FAILS, minutes(Fit::new(Order::First, samples).half_life())),
        Decoy::new(IN_SECONDS, minutes(half_life_s * 60.0)),
        Decoy::new("forced the line through the first row", minutes(LN_2 / -slope_from_first_row(&passed))),
        Decoy::new("took base-10 logarithms", minutes(half_life_s * LN_10)),
    ];
    let answer_type = AnswerType::Number { tolerance: TOLERANCE, unit: Unit::Minutes };
    let files = long_run_files(samples, &format!("{FIRST_ORDER_PROTOCOL}The half-life is ln(2) / k.\n"));
    Instance::question(instruction.into(), files, answer_type, minutes(half_life_s), decoys)
}

fn order_question(samples: &[Sample]) -> Option<Instance> {
    let instruction = "run.csv holds a reaction's measurements. Following protocol.txt, what are the \
        reaction's order and its first half-life? Answer with the order (0, 1 or 2), a space, and the \
        half-life in minutes to two decimal places, like 2 987.65.";
    let passed = passed(samples);
    let [best, runner_up, _] = Fit::ranked(&passed);
    if best.r_squared - runner_up.r_squared < MIN_R_SQUARED_LEAD {
        return None;
    }
    let answer = |fit: Fit| format!("{} {}", fit.order as u8, minutes(fit.half_life()));
    let mut decoys = vec![
        Decoy::new(TWO_POINTS, answer(Fit::through_ends(best.order, &passed))),
        Decoy::new(KEPT_FAILS, answer(Fit::ranked(samples)[0])),
        Decoy::new(IN_SECONDS, answer(Fit { slope: best.slope / 60.0, ..best })),
        Decoy::new("chose the order with the second-best fit", answer(runner_up)),
    ];
    // A first-order half-life does not depend on C0.
    if best.order != Order::First {
        let intercept = best.order.linearise(passed[0].concentration);
        decoys.push(Decoy::new("took C0 from the first row", answer(Fit { intercept, ..best })));
    }
    let answer_type = AnswerType::Labelled { tolerance: TOLERANCE_WITH_ORDER, unit: Unit::Minutes };
    let files = long_run_files(samples, ORDER_PROTOCOL);
    Some(Instance::question(instruction.into(), files, answer_type, answer(best), decoys))
}

fn passed(samples: &[Sample]) -> Vec<Sample> {
    samples.iter().copied().filter(|sample| sample.passed).collect()
}

/// The least-squares slope of ln(C / C0) with no intercept, where C0 is the sample at time 0.
fn slope_from_first_row(samples: &[Sample]) -> f64 {
    let time = |sample: &Sample| f64::from(sample.time);
    let decay = |sample: &Sample| libm::log(sample.concentration / samples[0].concentration);
    samples.iter().map(|sample| time(sample) * decay(sample)).sum::<f64>()
        / samples.iter().map(|sample| time(sample) * time(sample)).sum::<f64>()
}

fn minutes(seconds: f64) -> String {
    format!("{:.2}", seconds / 60.0)
}

fn long_run_files(samples: &[Sample], method: &str) -> Files {
    let protocol = format!(
        "run.csv gives time in seconds and the reactant's concentration C. Use every row whose qc is PASS, \
         and no other.\n{method}"
    );
    files("time_s", samples, protocol)
}

fn files(time_column: &str, samples: &[Sample], protocol: String) -> Files {
    let rows = samples.iter().map(|Sample { time, concentration, passed }| {
        format!("{time},{concentration:.4},{}", if *passed { "PASS" } else { "FAIL" })
    });
    let table = csv_text(&format!("{time_column},conc_mol_per_L,qc"), rows);
    Files::from([("run.csv".into(), table), ("protocol.txt".into(), protocol)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::desks::Catalog;

    fn each_minute(concentrations: &[f64]) -> Vec<Sample> {
        let sample = |(time, &concentration)| Sample { time, concentration, passed: true };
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
        samples[1].passed = false;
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
            let count =
                instances.iter().filter(|instance| instance.reference.text().starts_with(order)).count();
            assert!(count >= 12, "order {order} came {count} times");
        }
        assert!(instances.iter().all(|instance| instance.files["run.csv"].len() > 7500));
    }
}
