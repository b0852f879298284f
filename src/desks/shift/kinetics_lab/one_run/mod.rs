//! Rate constants, half-lives and reaction orders, from least-squares fits to noisy concentrations.

use std::f64::consts::{LN_2, LN_10};

use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::line::Line;
use crate::desks::reaction_order::{Fitting, Order, Wander};
use crate::desks::table::csv_text;
use crate::graders::{AnswerType, Tolerance, Unit};
use crate::task::{Decoy, Files, Instance, Stream};

const TOLERANCE: Tolerance = Tolerance::Relative(0.003);
/// Wider, as the half-life then rests on both the slope and the intercept.
const TOLERANCE_WITH_ORDER: Tolerance = Tolerance::Relative(0.004);
/// The largest relative error of a sound sample. Much less, and two samples would do as well as a fit.
const NOISE: f64 = 0.04;
/// The chance of each of the two ways not to pass.
const REJECT_CHANCE: f64 = 0.18;
/// Some rejected samples are far off. The others lean one way and stay within the noise, so only `qc` tells.
const GROSS_CHANCE: f64 = 0.15;
const GROSS_FACTORS: [f64; 2] = [0.4, 2.2];
/// How far from the line a row lies that an agent would call an outlier.
const OUTLIER_SHARE: f64 = 0.2;
/// The R² by which the best order must beat the next.
const MIN_R_SQUARED_LEAD: f64 = 0.02;

const IN_SECONDS: &str = "answered in seconds";

const FIRST_ORDER_PROTOCOL: &str = "\
The reaction is first order. Fit a straight line to ln C against time by ordinary (unweighted) least \
squares, with slope and intercept both free. The rate constant k is minus the slope.
";
const ORDER_PROTOCOL: &str = "\
Fit three straight lines against time by ordinary (unweighted) least squares, with slope and intercept \
both free: C for order 0, ln C for order 1 and 1/C for order 2. The reaction's order is that of the line \
with the highest R^2.
Take k and C0 from that line, not from a measured row:
order 0: k = -slope, C0 = intercept, first half-life = C0 / (2 * k)
order 1: k = -slope, first half-life = ln(2) / k
order 2: k = slope, C0 = 1 / intercept, first half-life = 1 / (k * C0)
";

#[derive(Clone, Copy, PartialEq)]
enum Qc {
    Pass,
    Fail,
    Hold,
}

#[derive(Clone, Copy)]
struct Sample {
    /// In the table's unit.
    time: u32,
    /// Already rounded as the table shows it.
    concentration: f64,
    qc: Qc,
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
        Self::by(Fitting::Ordinary, order, samples)
    }

    fn by(fitting: Fitting, order: Order, samples: &[Sample]) -> Self {
        let run = Vec::from_iter(samples.iter().map(|sample| (f64::from(sample.time), sample.concentration)));
        let Line { slope, intercept, r_squared } = fitting.line(order, &run);
        Self { order, slope, intercept, r_squared }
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

pub fn draw(draw: &mut Draw) -> Option<Instance> {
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
    draw_run(stream, order, rows, interval_s, 2.0 * REJECT_CHANCE)
}

fn draw_run(stream: &mut Stream, order: Order, rows: u32, interval: u32, reject_chance: f64) -> Vec<Sample> {
    let initial = stream.range(0.4..=2.0);
    // The orders look alike until most of the reactant is gone.
    let (start, end) = (order.linearise(initial), order.linearise(initial * stream.range(0.12..=0.25)));
    let (wander, lean, last) = (Wander::draw(stream), stream.pick(&[-1.0, 1.0]), rows - 1);
    let sample = |row| {
        let share = f64::from(row) / f64::from(last);
        let exact = order.concentration(start + (end - start) * wander.progress(share));
        let is_rejected = row != 0 && row != last && stream.chance(reject_chance);
        let qc = if is_rejected { stream.pick(&[Qc::Fail, Qc::Hold]) } else { Qc::Pass };
        let factor = if !is_rejected {
            1.0 + stream.range(-NOISE..=NOISE)
        } else if stream.chance(GROSS_CHANCE) {
            stream.pick(&GROSS_FACTORS)
        } else {
            1.0 + lean * stream.range(NOISE / 2.0..=NOISE).copysign(share - 0.5)
        };
        Sample { time: row * interval, concentration: (exact * factor * 1e4).round() / 1e4, qc }
    };
    (0..rows).map(sample).collect()
}

fn rate_question(samples: &[Sample]) -> Instance {
    let instruction = "run.csv holds a reaction's measurements. Following protocol.txt, what is the rate \
        constant k, per minute? Answer with a number to five decimal places, like 0.98765.";
    let protocol =
        format!("run.csv gives time in minutes and the reactant's concentration C.\n{FIRST_ORDER_PROTOCOL}");
    let rate = |fit: Fit| format!("{:.5}", -fit.slope);
    let fit = Fit::new(Order::First, samples);
    let mut decoys = fitting_decoys(Order::First, samples, rate);
    decoys.extend([
        Decoy::new("took base-10 logarithms", rate(Fit { slope: fit.slope / LN_10, ..fit })),
        Decoy::new("fitted C instead of ln C", rate(Fit::new(Order::Zero, samples))),
        Decoy::new("kept the slope's sign", rate(Fit { slope: -fit.slope, ..fit })),
    ]);
    let answer_type = AnswerType::Number { tolerance: TOLERANCE, unit: Unit::PerMinute };
    let files = files("time_min", samples, protocol);
    Instance::question(instruction.into(), files, answer_type, rate(fit), decoys)
        .worked_by_script(include_str!("rate.py.in"), &Terms::default())
}

fn half_life_question(samples: &[Sample]) -> Instance {
    let instruction = "run.csv holds a reaction's measurements. Following protocol.txt, what is the \
        half-life, in minutes? Answer with a number to two decimal places, like 987.65.";
    let passed = passed(samples);
    let fit = Fit::new(Order::First, &passed);
    let answer = |fit: Fit| minutes(fit.half_life());
    let mut decoys = fitting_decoys(Order::First, &passed, answer);
    for (method, rows) in wrong_selections(fit, samples) {
        decoys.push(Decoy::new(method, answer(Fit::new(Order::First, &rows))));
    }
    decoys.extend([
        Decoy::new(IN_SECONDS, minutes(fit.half_life() * 60.0)),
        Decoy::new("took base-10 logarithms", minutes(fit.half_life() * LN_10)),
        Decoy::new("took 1 / k for the half-life", minutes(fit.half_life() / LN_2)),
        Decoy::new("fitted C instead of ln C", minutes(LN_2 / -Fit::new(Order::Zero, &passed).slope)),
    ]);
    let answer_type = AnswerType::Number { tolerance: TOLERANCE, unit: Unit::Minutes };
    let files = long_run_files(samples, &format!("{FIRST_ORDER_PROTOCOL}The half-life is ln(2) / k.\n"));
    Instance::question(instruction.into(), files, answer_type, answer(fit), decoys)
        .worked_by_script(include_str!("half_life.py.in"), &Terms::default())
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
    let mut decoys = fitting_decoys(best.order, &passed, answer);
    for (method, rows) in wrong_selections(best, samples) {
        decoys.push(Decoy::new(method, answer(Fit::ranked(&rows)[0])));
    }
    decoys.push(Decoy::new(IN_SECONDS, answer(Fit { slope: best.slope / 60.0, ..best })));
    decoys.push(Decoy::new("chose the order with the second-best fit", answer(runner_up)));
    // A first-order half-life does not depend on C0.
    if best.order != Order::First {
        let intercept = best.order.linearise(passed[0].concentration);
        decoys.push(Decoy::new("took C0 from the first row", answer(Fit { intercept, ..best })));
        let as_first_order = format!("{} {}", best.order as u8, minutes(LN_2 / best.slope.abs()));
        decoys.push(Decoy::new("took ln(2) / k for the half-life at any order", as_first_order));
    }
    let answer_type = AnswerType::Labelled { tolerance: TOLERANCE_WITH_ORDER, unit: Unit::Minutes };
    let files = long_run_files(samples, ORDER_PROTOCOL);
    let instance = Instance::question(instruction.into(), files, answer_type, answer(best), decoys);
    Some(instance.worked_by_script(include_str!("order.py.in"), &Terms::default()))
}

fn fitting_decoys(order: Order, samples: &[Sample], answer: impl Fn(Fit) -> String) -> Vec<Decoy> {
    Fitting::SLIPS
        .map(|(method, fitting)| Decoy::new(method, answer(Fit::by(fitting, order, samples))))
        .into()
}

/// The rows that each misreading of the rule on `qc` keeps.
fn wrong_selections(right: Fit, samples: &[Sample]) -> [(&'static str, Vec<Sample>); 3] {
    let is_near = |sample: &Sample| {
        let fitted = right.order.concentration(right.intercept + right.slope * f64::from(sample.time));
        (sample.concentration / fitted - 1.0).abs() < OUTLIER_SHARE
    };
    let rows = || samples.iter().copied();
    [
        ("kept the FAIL rows", samples.to_vec()),
        ("dropped only the FAIL rows", rows().filter(|sample| sample.qc != Qc::Fail).collect()),
        ("dropped outliers instead of reading qc", rows().filter(is_near).collect()),
    ]
}

fn passed(samples: &[Sample]) -> Vec<Sample> {
    samples.iter().copied().filter(|sample| sample.qc == Qc::Pass).collect()
}

fn minutes(seconds: f64) -> String {
    format!("{:.2}", seconds / 60.0)
}

fn long_run_files(samples: &[Sample], method: &str) -> Files {
    let protocol = format!(
        "run.csv gives time in seconds and the reactant's concentration C. Use every row whose `qc` is \
         PASS, and no other.\n{method}"
    );
    files("time_s", samples, protocol)
}

fn files(time_column: &str, samples: &[Sample], protocol: String) -> Files {
    let rows = samples.iter().map(|Sample { time, concentration, qc }| {
        let qc = match qc {
            Qc::Pass => "PASS",
            Qc::Fail => "FAIL",
            Qc::Hold => "HOLD",
        };
        format!("{time},{concentration:.4},{qc}")
    });
    let table = csv_text(&format!("{time_column},conc_mol_per_L,qc"), rows);
    Files::from([("run.csv".into(), table), ("protocol.txt".into(), protocol)])
}

#[cfg(test)]
mod tests;
