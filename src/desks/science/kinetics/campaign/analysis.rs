//! Takes a catalyst's runs to rate constants under a policy, in the order of the rules.

use super::super::experiment::ZERO_CELSIUS_K;
use super::bench::{Campaign, Instrument, Run};
use super::rules::{
    Blank, Bubbles, Calibration, Loading, Mixing, Path, Policy, Range, Replicates, Salt, Slope, Span,
    Temperature, Thermostat,
};
use crate::desks::line::Line;
use crate::desks::reaction_order::{Fitting, Order};

/// The fewest readings that a run may be left with. Half of them still make a line.
const MIN_READINGS: usize = 3;

#[derive(Clone, Copy)]
pub struct Point {
    setpoint: i32,
    pub kelvin: f64,
    pub rate: f64,
}

pub struct Series {
    pub order: Order,
    /// By how much the order's mean R² beats the next best.
    pub lead: f64,
    pub points: Vec<Point>,
}

/// `None` if the policy leaves some run too few readings, or one without any reactant.
pub fn series(campaign: &Campaign, catalyst: usize, policy: &Policy) -> Option<Series> {
    let calibrations =
        Vec::from_iter(campaign.instruments.iter().map(|own| calibration(campaign, own, policy)));
    let mut curves = Vec::new();
    for run in &campaign.runs {
        if run.catalyst == catalyst && is_steady(run, campaign.limits.max_drift, policy) {
            curves.push((run, curve(campaign, run, calibrations[run.instrument], policy)?));
        }
    }
    let mut ranking = Order::ALL.map(|order| {
        let total: f64 = curves.iter().map(|(_, curve)| Fitting::Ordinary.line(order, curve).r_squared).sum();
        (order, total / curves.len() as f64)
    });
    ranking.sort_by(|one, other| other.1.total_cmp(&one.1));
    let [(order, best), (_, next), _] = ranking;

    let mut points = Vec::new();
    for (run, curve) in &curves {
        let rate = corrected(rate(order, curve, policy.slope), run, campaign.limits.poisoned, policy);
        points.push(Point { setpoint: run.setpoint, kelvin: kelvin(campaign, run, policy), rate });
    }
    // A stable sort keeps each setpoint's runs in the order of their table.
    points.sort_by_key(|point| point.setpoint);
    if let Some(replicates) = policy.replicates {
        let groups = points.chunk_by(|one, next| one.setpoint == next.setpoint);
        points = groups.map(|group| merged(group, replicates)).collect();
    }
    let (coldest, hottest) = (points.first()?.setpoint, points.last()?.setpoint);
    points.retain(|point| match policy.span {
        None => true,
        Some(Span::NotHottest) => point.setpoint < hottest,
        Some(Span::NotColdest) => point.setpoint > coldest,
        Some(Span::NeitherEnd) => point.setpoint > coldest && point.setpoint < hottest,
    });
    Some(Series { order, lead: best - next, points })
}

fn is_steady(run: &Run, limit: f64, policy: &Policy) -> bool {
    match policy.thermostat {
        None => true,
        Some(Thermostat::Wandered) => (run.temp_end - run.temp_start).abs() <= limit,
        Some(Thermostat::Warmed) => run.temp_end - run.temp_start <= limit,
        Some(Thermostat::OffSetpoint) => (run.temp_start - f64::from(run.setpoint)).abs() <= limit,
    }
}

/// The line from concentration to absorbance.
fn calibration(campaign: &Campaign, instrument: &Instrument, policy: &Policy) -> Line {
    let own = instrument.standards.iter();
    match policy.calibration {
        Calibration::OwnLine => Line::fit(&instrument.standards),
        Calibration::Pooled => {
            Line::fit(&Vec::from_iter(campaign.instruments.iter().flat_map(|any| &any.standards).copied()))
        }
        Calibration::OwnThroughOrigin => {
            Line::fit_through((0.0, 0.0), &Vec::from_iter(own.map(|&(x, y)| (x, y, 1.0))))
        }
        // With these weights the slope is the mean of y / x.
        Calibration::OwnRatios => {
            Line::fit_through((0.0, 0.0), &Vec::from_iter(own.map(|&(x, y)| (x, y, 1.0 / (x * x)))))
        }
    }
}

/// The seconds and the concentration of each reading that is left.
fn curve(campaign: &Campaign, run: &Run, calibration: Line, policy: &Policy) -> Option<Vec<(f64, f64)>> {
    let (limits, instrument) = (&campaign.limits, &campaign.instruments[run.instrument]);
    let has_bubble = |place: usize| run.readings.get(place).is_some_and(|reading| reading.has_bubble);
    let (lowest, highest) = match policy.range {
        None => (0.0, f64::INFINITY),
        Some(Range::BelowCeiling) => (0.0, limits.ceiling),
        Some(Range::BelowOwnCeiling) => (0.0, instrument.ceiling),
        Some(Range::AboveFloor) => (limits.floor, f64::INFINITY),
    };
    let to_standard_path = match policy.path {
        None => 1.0,
        Some(Path::ToTenMm) => 10.0 / run.cell_mm,
        Some(Path::ToStandardCell) => instrument.standard_cell_mm / run.cell_mm,
    };
    let (earliest_s, skipped) = match policy.mixing {
        None => (0.0, 0),
        Some(Mixing::UntilSettled) => (run.settled_s, 0),
        Some(Mixing::UntilTwiceSettled) => (2.0 * run.settled_s, 0),
        Some(Mixing::FirstFew) => (0.0, limits.skipped),
    };
    let (last_time, unit_s) =
        (run.readings.last()?.time, if policy.ignores_time_unit { 1.0 } else { run.unit.seconds });

    let mut curve = Vec::with_capacity(run.readings.len());
    for (place, reading) in run.readings.iter().enumerate() {
        let follows_bubble = place > 0 && has_bubble(place - 1);
        let is_spoilt = policy.bubbles.is_some_and(|bubbles| match bubbles {
            Bubbles::Marked => reading.has_bubble,
            Bubbles::AndNext => reading.has_bubble || follows_bubble,
            Bubbles::AndBothSides => reading.has_bubble || follows_bubble || has_bubble(place + 1),
        });
        let is_early = reading.time * run.unit.seconds < earliest_s;
        if is_spoilt || is_early || !(lowest..=highest).contains(&reading.absorbance) {
            continue;
        }
        let blank = policy.blank.map_or(0.0, |blank| {
            let share = match blank {
                Blank::Before => 0.0,
                Blank::Mean => 0.5,
                Blank::Interpolated => reading.time / last_time,
            };
            run.blank_before + share * (run.blank_after - run.blank_before)
        });
        let absorbance = (reading.absorbance - blank) * to_standard_path;
        curve.push((reading.time * unit_s, (absorbance - calibration.intercept) / calibration.slope));
    }
    curve.drain(..skipped.min(curve.len()));
    (curve.len() >= MIN_READINGS && curve.iter().all(|&(_, concentration)| concentration > 0.0))
        .then_some(curve)
}

fn rate(order: Order, curve: &[(f64, f64)], slope: Slope) -> f64 {
    let line = match slope {
        Slope::Whole => Fitting::Ordinary.line(order, curve),
        Slope::FirstHalf => Fitting::Ordinary.line(order, &curve[..curve.len().div_ceil(2)]),
        Slope::Weighted => Fitting::Weighted.line(order, curve),
        Slope::ThroughFirst => Fitting::ThroughFirst.line(order, curve),
    };
    line.slope.abs()
}

fn corrected(rate: f64, run: &Run, poisoned: f64, policy: &Policy) -> f64 {
    let loading = match policy.loading {
        None => 1.0,
        Some(Loading::FirstOrder) => run.loading,
        Some(Loading::HalfOrder) => libm::sqrt(run.loading),
        Some(Loading::OfActiveSites) => run.loading - poisoned,
    };
    let root = libm::sqrt(run.ionic_strength);
    let salt = match policy.salt {
        None => 1.0,
        Some(Salt::LimitingLaw) => libm::exp10(1.02 * root),
        Some(Salt::Guntelberg) => libm::exp10(1.02 * root / (1.0 + root)),
    };
    rate / loading / salt
}

fn kelvin(campaign: &Campaign, run: &Run, policy: &Policy) -> f64 {
    let listed = match policy.temperature {
        Temperature::Mean => (run.temp_start + run.temp_end) / 2.0,
        Temperature::Start => run.temp_start,
        Temperature::End => run.temp_end,
        Temperature::Setpoint => f64::from(run.setpoint),
    };
    listed + f64::from(policy.probe_sign) * campaign.instruments[run.instrument].probe_error + ZERO_CELSIUS_K
}

fn merged(group: &[Point], replicates: Replicates) -> Point {
    let mean = |term: fn(&Point) -> f64| group.iter().map(term).sum::<f64>() / group.len() as f64;
    let rate = match replicates {
        Replicates::Latest => return group[group.len() - 1],
        Replicates::Arithmetic => mean(|point| point.rate),
        Replicates::Geometric => libm::exp(mean(|point| libm::log(point.rate))),
    };
    Point { setpoint: group[0].setpoint, kelvin: mean(|point| point.kelvin), rate }
}
