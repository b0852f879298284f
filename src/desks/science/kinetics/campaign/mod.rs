//! The levels whose rules are drawn: each catalyst's order and dependence on temperature, by the laboratory's
//! own method.

mod analysis;
mod bench;
mod rules;
mod sheets;

use super::experiment::GAS_CONSTANT;
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Rulebook, Terms};
use crate::desks::line::Line;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Files, Instance};
use analysis::{Point, series};
use bench::Campaign;
use rules::{Policy, RULES, Slope};

/// Four times what rounding to six digits can cost. Every step is prescribed, so nothing else may differ.
const TOLERANCE: Tolerance = Tolerance::Relative(2e-5);
/// The mean R² by which each catalyst's order must win.
const MIN_R_SQUARED_LEAD: f64 = 0.001;

const HANDBOOK: Handbook = Handbook {
    names: &["method.txt", "README.txt", "workup.txt"],
    opening: "\
${runs} lists the runs, with temperatures in ${scale}. ${readings} has their readings. A reading's `${time}` \
is in its run's `${time_unit}` (s, min or h), and its A starts as its `${absorbance}`. ${standards} has \
calibration standards, whose concentration is `${standard}` (${standard_unit}); no rule drops or corrects a \
standard.

Work in seconds, mol/L and kelvin. A fit is by unweighted least squares with a free intercept, unless a rule \
says otherwise. Apply the rules in order, each to what those before it have left.
Between rules ${last_before_fit} and ${first_after_fit}, fit C (order 0), ln C (order 1) and 1/C (order 2) \
against time for each run. A catalyst's order is the one with the highest mean R^2 over its runs. A run's k \
is the absolute value of its slope at its catalyst's order.
From rule ${first_after_fit} on, each run is one point (T, k), and the rules work on the points. A \
catalyst's points are those that the last rule leaves.",
    site_kind: "laboratory",
    sites: &["Delft", "Graz", "Jena", "Leeds", "Lyon", "Umea"],
};

/// Temperatures are in kelvin.
#[derive(Clone, Copy)]
enum Question {
    Arrhenius { reference: u32 },
    Eyring { reference: u32 },
    Prediction { cold: u32, hot: u32 },
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let policy = rulebook.policy();
    let mut steady = draw.steady_stream("question");
    let (reference, cold, hot) = (steady.range(290..=315), steady.range(275..=285), steady.range(330..=345));
    let questions = [
        Question::Arrhenius { reference },
        Question::Eyring { reference },
        Question::Prediction { cold, hot },
    ];
    let question = steady.pick(&questions);
    let campaign = Campaign::draw(&mut draw.stream, draw.knobs.rows, &policy);
    for catalyst in 0..campaign.catalysts.len() {
        series(&campaign, catalyst, &policy).filter(|series| series.lead >= MIN_R_SQUARED_LEAD)?;
    }

    let (mut terms, mut files) = (Terms::default(), Files::new());
    sheets::write(&campaign, &policy, &mut draw.stream, &mut terms, &mut files);
    rules::add_shared_passages(&policy, &mut terms);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    if policy.slope == Slope::Whole {
        terms.set_passage("slope", "k = abs(np.polyfit(t, y, 1)[0])");
    }
    let instruction = question.instruction(&mut terms);

    let mut values = vec![Field::integer("order")];
    values.extend(question.columns().map(|name| Field::number(name, TOLERANCE)));
    let file = OutputFile::table("kinetics.csv", vec![Field::text("catalyst")], values);
    let instance = Instance::job(instruction, files, file, question.answer(&campaign, &policy), Vec::new());
    let solve = move |policy: &Policy| question.answer(&campaign, policy);
    Some(instance.with_rules(rulebook, solve).worked_in_shell(include_str!("campaign.py.in"), &terms))
}

impl Question {
    fn columns(self) -> [&'static str; 2] {
        match self {
            Self::Arrhenius { .. } => ["ea_kj_mol", "k_ref"],
            Self::Eyring { .. } => ["dh_kj_mol", "k_ref"],
            Self::Prediction { .. } => ["k_cold", "k_hot"],
        }
    }

    fn header(self) -> String {
        format!("catalyst,order,{}", self.columns().join(","))
    }

    /// Also sets the worked solution's `${question}`.
    fn instruction(self, terms: &mut Terms) -> String {
        let (asked, code) = match self {
            Self::Arrhenius { reference } => {
                terms.set("reference", reference);
                (
                    "fit ln k against 1/T. ea_kj_mol is -slope * 8.314 / 1000, and k_ref the k that the line \
                     gives at ${reference} K",
                    "slope, intercept = np.polyfit(1 / kelvin, np.log(k), 1)\n\
                     first, second = -slope * 8.314 / 1000, np.exp(intercept + slope / ${reference})",
                )
            }
            Self::Eyring { reference } => {
                terms.set("reference", reference);
                (
                    "fit ln(k/T) against 1/T. dh_kj_mol is -slope * 8.314 / 1000, and k_ref the k that the \
                     line gives at ${reference} K",
                    "slope, intercept = np.polyfit(1 / kelvin, np.log(k / kelvin), 1)\n\
                     first = -slope * 8.314 / 1000\n\
                     second = ${reference} * np.exp(intercept + slope / ${reference})",
                )
            }
            Self::Prediction { cold, hot } => {
                terms.set("cold", cold);
                terms.set("hot", hot);
                (
                    "fit ln k against 1/T. k_cold is the k that the line gives at ${cold} K, and k_hot that \
                     at ${hot} K",
                    "slope, intercept = np.polyfit(1 / kelvin, np.log(k), 1)\n\
                     first, second = np.exp(intercept + slope / ${cold}), np.exp(intercept + slope / ${hot})",
                )
            }
        };
        terms.set("header", self.header());
        terms.set_passage("asked", asked);
        terms.set_passage("question", code);
        terms.fill(
            "A reaction was followed by photometer at several temperatures, with each ${catalyst} of \
             ${runs}. Following ${handbook}, find each one's order and its points (T, k). Through each \
             one's points, by unweighted least squares, ${asked}. Write kinetics.csv with exactly the \
             columns ${header} and a row for each ${catalyst}. Round nothing on the way, and keep at least \
             6 significant digits.",
        )
    }

    /// It has no row for a catalyst that the policy cannot analyse.
    fn answer(self, campaign: &Campaign, policy: &Policy) -> String {
        let mut text = self.header() + "\n";
        for (catalyst, name) in campaign.catalysts.iter().enumerate() {
            if let Some(series) = series(campaign, catalyst, policy) {
                let [first, second] = self.figures(&series.points);
                text += &format!("{name},{},{first:.7e},{second:.7e}\n", series.order as u8);
            }
        }
        text
    }

    fn figures(self, points: &[Point]) -> [f64; 2] {
        let prefactor = |kelvin: f64| if let Self::Eyring { .. } = self { kelvin } else { 1.0 };
        let plotted = |point: &Point| (1.0 / point.kelvin, libm::log(point.rate / prefactor(point.kelvin)));
        let line = Line::fit(&Vec::from_iter(points.iter().map(plotted)));
        let rate_at = |kelvin: u32| prefactor(kelvin.into()) * libm::exp(line.at(1.0 / f64::from(kelvin)));
        match self {
            Self::Arrhenius { reference } | Self::Eyring { reference } => {
                [-line.slope * GAS_CONSTANT / 1e3, rate_at(reference)]
            }
            Self::Prediction { cold, hot } => [rate_at(cold), rate_at(hot)],
        }
    }
}
