//! A reaction's order and rate constant, then its activation energy, from prescribed straight-line fits.
//! From level 4, a campaign over several catalysts and photometers, by drawn rules.

mod campaign;
mod experiment;
#[cfg(test)]
mod tests;

use std::f64::consts::LN_10;

use self::experiment::{
    DIRECT, GAS_CONSTANT, MINUTES, Reaction, Response, Run, SECONDS, STANDARD_C, Sample, TimeUnit,
    ZERO_CELSIUS_K, runs_csv,
};
use crate::desks::drawn::Terms;
use crate::desks::line::Line;
use crate::desks::reaction_order::{Fitting, Order};
use crate::desks::table::csv_text;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Domain, Files, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_kinetics",
    domain: Domain::Science,
    summary: "Find a reaction's order, rate constant and activation energy",
    // `rows` counts the readings of each of a campaign's runs.
    levels: &[
        LevelSpec::plain(2, 32),
        LevelSpec::plain(2, 32),
        LevelSpec::plain(2, 32),
        LevelSpec { version: 1, budget_calls: 32, rules: 5, hops: 0, distractors: 0, rows: 14 },
        LevelSpec { version: 1, budget_calls: 32, rules: 6, hops: 1, distractors: 0, rows: 15 },
        LevelSpec { version: 1, budget_calls: 32, rules: 7, hops: 1, distractors: 1, rows: 16 },
        LevelSpec { version: 1, budget_calls: 36, rules: 8, hops: 2, distractors: 2, rows: 18 },
        LevelSpec { version: 1, budget_calls: 36, rules: 10, hops: 2, distractors: 3, rows: 20 },
        LevelSpec { version: 1, budget_calls: 40, rules: 11, hops: 3, distractors: 4, rows: 22 },
        LevelSpec { version: 1, budget_calls: 40, rules: 13, hops: 4, distractors: 5, rows: 24 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

/// Four times what rounding to four digits can cost. Any wider, and other ways to draw the line would pass.
const TOLERANCE: Tolerance = Tolerance::Relative(0.002);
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
Use only rows whose `qc` is PASS. Convert `time` to seconds; `time_unit` is s, min or h.
Every fit is an unweighted least-squares line with a free intercept.
1. For each run, fit ${forms} against time.
2. order is the one with the highest R^2, which is the same in every run.
3. A run's k is the absolute value of its slope at that order.
4. Fit ln k against 1/T, with T = temp_c + 273.15. Ea = -slope * R, with R = 8.314 J/(mol K).
5. k_298 is the k that this line gives at T = 298.15.
";

/// Which of a run's rows are fitted.
#[derive(Clone, Copy)]
enum Rows {
    Passed,
    All,
    /// As many as passed, of those that lie nearest the line through all.
    NearestLine,
}

/// A way to analyse the runs, right or wrong.
#[derive(Clone, Copy)]
struct Method {
    order: Order,
    response: Response,
    fitting: Fitting,
    /// The unit that every time is taken to be in, if not its run's.
    assumed_unit: Option<TimeUnit>,
    rows: Rows,
    zero_celsius: f64,
}

impl Method {
    fn prescribed(order: Order, response: Response) -> Self {
        let (fitting, rows) = (Fitting::Ordinary, Rows::Passed);
        Self { order, response, fitting, assumed_unit: None, rows, zero_celsius: ZERO_CELSIUS_K }
    }

    fn fit(self, run: &Run) -> Line {
        let seconds = self.assumed_unit.unwrap_or(run.unit).seconds;
        let point = |sample: &Sample| {
            (sample.time * seconds, (sample.reading - self.response.blank) / self.response.gain)
        };
        let passed = run.samples.iter().filter(|sample| sample.passed);
        let mut points = match self.rows {
            Rows::Passed => Vec::from_iter(passed.clone().map(point)),
            Rows::All | Rows::NearestLine => Vec::from_iter(run.samples.iter().map(point)),
        };
        if let Rows::NearestLine = self.rows {
            let line = self.fitting.line(self.order, &points);
            let miss = |&(time, conc): &(f64, f64)| (self.order.linearise(conc) - line.at(time)).abs();
            points.sort_by(|one, other| miss(one).total_cmp(&miss(other)));
            points.truncate(passed.count());
        }
        self.fitting.line(self.order, &points)
    }

    fn rate(self, run: &Run) -> f64 {
        self.fit(run).slope.abs()
    }

    /// The activation energy in kJ/mol, and the rate constant at 298.15 K.
    fn arrhenius<'a>(self, runs: impl IntoIterator<Item = &'a Run>) -> (f64, f64) {
        let coldness = |temp_c: f64| 1.0 / (temp_c + self.zero_celsius);
        let point = |run: &Run| (coldness(run.temp_c), libm::log(self.rate(run)));
        let line = Line::fit(&Vec::from_iter(runs.into_iter().map(point)));
        (-line.slope * GAS_CONSTANT / 1e3, libm::exp(line.at(1.0 / (STANDARD_C + ZERO_CELSIUS_K))))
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
        slips.push(("did not convert the times to seconds", Self { assumed_unit: Some(SECONDS), ..self }));
        slips.extend(Fitting::SLIPS.map(|(name, fitting)| (name, Self { fitting, ..self })));
        slips
    }
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    if draw.knobs.rules > 0 {
        return campaign::draw(draw);
    }
    // A clone gives every redraw the same order. Else the least rejected is the best guess.
    let order = draw.hidden.clone().pick(if draw.level < 3 { &Order::ALL } else { &Order::ALL[1..] });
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
    let instance = Instance::job(ONE_RUN.into(), files, file, json(order, rate), decoys);
    Some(instance.worked_in_shell(include_str!("one_run.py.in"), &Terms::default()))
}

fn arrhenius_job(order: Order, runs: &[Run], standards: Option<&[(f64, f64)]>) -> Option<Instance> {
    let calibration = standards.map(Line::fit);
    let response = calibration.map_or(DIRECT, |line| Response { gain: line.slope, blank: line.intercept });
    let right = Method::prescribed(order, response);
    if !runs.iter().all(|run| right.clearly_fits_best(run)) {
        return None;
    }
    let mut slips = right.slips();
    slips.push(("kept the FAIL rows", Method { rows: Rows::All, ..right }));
    slips.push(("dropped outliers instead of reading qc", Method { rows: Rows::NearestLine, ..right }));
    slips.push(("took every time for minutes", Method { assumed_unit: Some(MINUTES), ..right }));
    slips.push(("added 273 to the temperatures", Method { zero_celsius: 273.0, ..right }));
    slips.push(("left the temperatures in Celsius", Method { zero_celsius: 0.0, ..right }));
    let (table, column) =
        if standards.is_some() { (ABSORBANCES, "absorbance") } else { (CONCENTRATIONS, "conc") };
    let terms = arrhenius_terms(standards.is_some());
    let mut files = Files::from([
        ("runs.csv".into(), runs_csv(column, runs)),
        ("README.txt".into(), terms.fill(ARRHENIUS_METHOD)),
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
    decoys.push(Decoy::new("took base-10 logarithms of k", json(order, (energy / LN_10, rate))));
    let by_temperature = |one: &&Run, other: &&Run| one.temp_c.total_cmp(&other.temp_c);
    let ends = [runs.iter().min_by(by_temperature)?, runs.iter().max_by(by_temperature)?];
    decoys.push(Decoy::new("took only the coldest and the hottest run", json(order, right.arrhenius(ends))));
    let fields = vec![
        Field::integer("order"),
        Field::number("ea_kj_mol", TOLERANCE),
        Field::number("k_298", TOLERANCE),
    ];
    let file = OutputFile::object("kinetics.json", fields);
    let instance =
        Instance::job(format!("{table} {ARRHENIUS_JOB}"), files, file, json(order, (energy, rate)), decoys);
    Some(instance.worked_in_shell(include_str!("arrhenius.py.in"), &terms))
}

/// Order 0 is not offered with absorbances, as the calibration's intercept would then cancel.
fn arrhenius_terms(by_absorbance: bool) -> Terms {
    let mut terms = Terms::default();
    if by_absorbance {
        terms.set_passage("forms", "ln C (order 1) and 1/C (order 2)");
        terms.set_passage("transforms", "1: math.log, 2: lambda c: 1 / c");
        terms.set_passage("calibrate", include_str!("calibrate.py.in").trim_end());
        terms.set_passage("conc", r#"(float(row["absorbance"]) - b) / a"#);
    } else {
        terms.set_passage("forms", "C (order 0), ln C (order 1) and 1/C (order 2)");
        terms.set_passage("transforms", "0: lambda c: c, 1: math.log, 2: lambda c: 1 / c");
        terms.set_passage("calibrate", "");
        terms.set_passage("conc", r#"float(row["conc"])"#);
    }
    terms
}
