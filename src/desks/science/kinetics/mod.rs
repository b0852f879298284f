//! A reaction's order and rate constant, then its activation energy, from prescribed straight-line fits.

mod experiment;

use std::f64::consts::LN_10;

use self::experiment::{
    DIRECT, GAS_CONSTANT, MINUTES, Reaction, Response, Run, STANDARD_C, Sample, ZERO_CELSIUS_K, runs_csv,
};
use crate::desks::line::Line;
use crate::desks::reaction_order::Order;
use crate::desks::table::csv_text;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Domain, Files, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_kinetics",
    domain: Domain::Science,
    summary: "Find a reaction's order, rate constant and activation energy",
    levels: &[LevelSpec::plain(1, 32), LevelSpec::plain(1, 32), LevelSpec::plain(1, 32)],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

const TOLERANCE: Tolerance = Tolerance::Relative(0.01);
/// The R² by which the order must win in every run, so that each way of pooling the runs agrees.
const MIN_R_SQUARED_LEAD: f64 = 0.015;

const ONE_RUN: &str = "runs.csv (run,temp_c,time,time_unit,conc,qc) follows a reactant's concentration C \
    (conc, mol/L) through one run, timed in minutes. Fit C, ln C and 1/C against time in seconds by ordinary \
    least squares with a free intercept. The order is 0, 1 or 2 respectively, whichever line has the highest \
    R^2, and k is the absolute value of that line's slope. Write kinetics.json with exactly the keys order \
    and k (in mol/L and seconds; at least 4 significant digits).";
const CONCENTRATIONS: &str = "runs.csv (run,temp_c,time,time_unit,conc,qc) follows a reactant's \
    concentration C (conc, mol/L) through runs at five temperatures.";
const ABSORBANCES: &str = "runs.csv (run,temp_c,time,time_unit,absorbance,qc) follows a reactant through \
    runs at five temperatures. Get its concentration C (mol/L) by inverting the least-squares line \
    absorbance = a*conc + b through standards.csv (conc,absorbance).";
const ARRHENIUS_JOB: &str = "Following README.txt, write kinetics.json with exactly the keys order, \
    ea_kj_mol (activation energy, kJ/mol) and k_298 (fitted rate constant at 298.15 K, in mol/L and \
    seconds). Keep at least 4 significant digits.";
const ARRHENIUS_METHOD: &str = "\
Use only rows whose qc is PASS. Convert time to seconds; time_unit is s, min or h.
Every fit is an unweighted least-squares line with a free intercept.
1. For each run, fit C (order 0), ln C (order 1) and 1/C (order 2) against time.
2. order is the one with the highest mean R^2 over the runs.
3. A run's k is the absolute value of its slope at that order.
4. Fit ln k against 1/T, with T = temp_c + 273.15. Ea = -slope * R, with R = 8.314 J/(mol K).
5. k_298 is the k that this line gives at T = 298.15.
";

/// A way to analyse the runs, right or wrong.
#[derive(Clone, Copy)]
struct Method {
    order: Order,
    response: Response,
    converts_time: bool,
    keeps_failures: bool,
    zero_celsius: f64,
}

impl Method {
    fn prescribed(order: Order, response: Response) -> Self {
        Self { order, response, converts_time: true, keeps_failures: false, zero_celsius: ZERO_CELSIUS_K }
    }

    fn fit(self, run: &Run) -> Line {
        let seconds = if self.converts_time { run.unit.seconds } else { 1.0 };
        let point = |sample: &Sample| {
            let concentration = (sample.reading - self.response.blank) / self.response.gain;
            (sample.time * seconds, self.order.linearise(concentration))
        };
        let samples = run.samples.iter().filter(|sample| sample.passed || self.keeps_failures);
        Line::fit(&Vec::from_iter(samples.map(point)))
    }

    fn rate(self, run: &Run) -> f64 {
        self.fit(run).slope.abs()
    }

    /// The activation energy in kJ/mol, and the rate constant at 25 °C.
    fn arrhenius(self, runs: &[Run]) -> (f64, f64) {
        let coldness = |temp_c: f64| 1.0 / (temp_c + self.zero_celsius);
        let point = |run: &Run| (coldness(run.temp_c), libm::log(self.rate(run)));
        let line = Line::fit(&Vec::from_iter(runs.iter().map(point)));
        (-line.slope * GAS_CONSTANT / 1e3, libm::exp(line.intercept + line.slope * coldness(STANDARD_C)))
    }

    /// The same method at each other order.
    fn rivals(self) -> impl Iterator<Item = Self> {
        let others = Order::ALL.into_iter().filter(move |&order| order != self.order);
        others.map(move |order| Self { order, ..self })
    }

    fn clearly_fits_best(self, run: &Run) -> bool {
        self.rivals().all(|rival| self.fit(run).r_squared - rival.fit(run).r_squared >= MIN_R_SQUARED_LEAD)
    }

    /// The wrong methods that apply at every level.
    fn slips(self) -> Vec<(&'static str, Self)> {
        let names = ["assumed order 0", "assumed order 1", "assumed order 2"];
        let mut slips = Vec::from_iter(self.rivals().map(|rival| (names[rival.order as usize], rival)));
        slips.push(("did not convert the times to seconds", Self { converts_time: false, ..self }));
        slips
    }
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    // A clone gives every redraw the same order. Else the least rejected is the best guess.
    let order = draw.hidden.clone().pick(if draw.level == 1 { &Order::ALL } else { &Order::ALL[1..] });
    let stream = &mut draw.stream;
    let reaction = Reaction::draw(stream, order, draw.level >= 3);
    match draw.level {
        1 => rate_job(order, reaction.run(stream, STANDARD_C, MINUTES, 0)),
        2 => arrhenius_job(order, &reaction.runs(stream), None),
        _ => arrhenius_job(order, &reaction.runs(stream), Some(&reaction.standards(stream))),
    }
}

fn rate_job(order: Order, run: Run) -> Option<Instance> {
    let right = Method::prescribed(order, DIRECT);
    if !right.clearly_fits_best(&run) {
        return None;
    }
    let json = |order: Order, rate: f64| format!("{{\"order\": {}, \"k\": {rate:.5e}}}\n", order as u8);
    let decoy = |(name, method): (_, Method)| Decoy::new(name, json(method.order, method.rate(&run)));
    let mut decoys = Vec::from_iter(right.slips().into_iter().map(decoy));
    let rate = right.rate(&run);
    decoys.push(Decoy::new("gave a negative rate constant", json(order, -rate)));
    if order == Order::First {
        decoys.push(Decoy::new("took base-10 logarithms", json(order, rate / LN_10)));
    }
    let files = Files::from([("runs.csv".into(), runs_csv("conc", &[run]))]);
    let file =
        OutputFile::object("kinetics.json", vec![Field::integer("order"), Field::number("k", TOLERANCE)]);
    Some(Instance::job(ONE_RUN.into(), files, file, json(order, rate), decoys))
}

fn arrhenius_job(order: Order, runs: &[Run], standards: Option<&[(f64, f64)]>) -> Option<Instance> {
    let calibration = standards.map(Line::fit);
    let response = calibration.map_or(DIRECT, |line| Response { gain: line.slope, blank: line.intercept });
    let right = Method::prescribed(order, response);
    if !runs.iter().all(|run| right.clearly_fits_best(run)) {
        return None;
    }
    let mut slips = right.slips();
    slips.push(("kept the FAIL rows", Method { keeps_failures: true, ..right }));
    slips.push(("left the temperatures in Celsius", Method { zero_celsius: 0.0, ..right }));
    let (table, column) =
        if standards.is_some() { (ABSORBANCES, "absorbance") } else { (CONCENTRATIONS, "conc") };
    let mut files = Files::from([
        ("runs.csv".into(), runs_csv(column, runs)),
        ("README.txt".into(), ARRHENIUS_METHOD.into()),
    ]);
    if let Some(standards) = standards {
        let unblanked = Response { blank: 0.0, ..response };
        slips.push(("ignored the calibration's intercept", Method { response: unblanked, ..right }));
        // At first order the gain cancels, which makes this the slip above.
        if order != Order::First {
            slips.push(("took absorbance for concentration", Method { response: DIRECT, ..right }));
        }
        let rows = standards.iter().map(|(conc, absorbance)| format!("{conc:.3},{absorbance:.5}"));
        files.insert("standards.csv".into(), csv_text("conc,absorbance", rows));
    }

    let json = |order: Order, (energy, rate): (f64, f64)| {
        format!("{{\"order\": {}, \"ea_kj_mol\": {energy:.4}, \"k_298\": {rate:.5e}}}\n", order as u8)
    };
    let decoy = |(name, method): (_, Method)| Decoy::new(name, json(method.order, method.arrhenius(runs)));
    let mut decoys = Vec::from_iter(slips.into_iter().map(decoy));
    let (energy, rate) = right.arrhenius(runs);
    let nearest = runs.iter().min_by_key(|run| (run.temp_c - STANDARD_C).abs() as u32)?;
    decoys.push(Decoy::new("took k from the run nearest 25 °C", json(order, (energy, right.rate(nearest)))));
    decoys.push(Decoy::new("gave the energy in J/mol", json(order, (energy * 1e3, rate))));
    let fields = vec![
        Field::integer("order"),
        Field::number("ea_kj_mol", TOLERANCE),
        Field::number("k_298", TOLERANCE),
    ];
    let file = OutputFile::object("kinetics.json", fields);
    Some(Instance::job(format!("{table} {ARRHENIUS_JOB}"), files, file, json(order, (energy, rate)), decoys))
}

#[cfg(test)]
mod tests {
    use super::experiment::{SECONDS, TimeUnit};
    use super::*;

    /// One reading for each unit of time.
    fn run(temp_c: f64, unit: TimeUnit, readings: &[f64]) -> Run {
        let sample = |(time, &reading): (u8, _)| Sample { time: time.into(), reading, passed: true };
        Run { temp_c, unit, samples: (0..).zip(readings).map(sample).collect() }
    }

    #[test]
    fn each_order_has_its_own_rate_per_second() {
        let answer = |order, readings| {
            rate_job(order, run(25.0, MINUTES, readings)).unwrap().reference.answer.unwrap()
        };
        assert_eq!(answer(Order::Zero, &[2.0, 1.4, 0.8, 0.2]), "{\"order\": 0, \"k\": 1.00000e-2}\n");
        assert_eq!(answer(Order::First, &[1.6, 0.8, 0.4, 0.2]), "{\"order\": 1, \"k\": 1.15525e-2}\n");
        assert_eq!(
            answer(Order::Second, &[1.0, 0.25, 1.0 / 7.0, 0.1]),
            "{\"order\": 2, \"k\": 5.00000e-2}\n"
        );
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
}
