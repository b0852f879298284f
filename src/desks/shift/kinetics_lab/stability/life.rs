//! Works out each batch's life under a policy, in the order of the rules.

use super::rules::{
    Excursions, Fit, Flags, Limit, Model, Origin, Outliers, Policy, Pooling, Recovery, Replicates, Retests,
    Suitability, Water, Window,
};
use super::study::{Batch, Flag, Injection, Pull, Study};
use crate::desks::line::Line;
use crate::desks::reaction_order::Order;

/// A pull as it is fitted.
#[derive(Clone, Copy)]
struct Point {
    age: f64,
    x: f64,
    y: f64,
    injections: usize,
}

/// The fewest pulls that a batch's last line may rest on.
const MIN_PULLS: usize = 4;

/// In days. `None` if too few pulls are left, or the line does not fall to the limit after age 0.
pub fn life(study: &Study, batch: &Batch, policy: &Policy) -> Option<f64> {
    let mut points = points(study, batch, policy);
    let mut line = fit(&points, policy.fit)?;
    let rounds = match policy.outliers {
        None => 0,
        Some(Outliers::Worst | Outliers::BeyondRms) => 1,
        Some(Outliers::WorstTwice) => 2,
    };
    for _ in 0..rounds {
        let square = |point: &Point| (point.y - line.at(point.x)) * (point.y - line.at(point.x));
        if policy.outliers == Some(Outliers::BeyondRms) {
            let mean = points.iter().map(square).sum::<f64>() / points.len() as f64;
            points.retain(|point| square(point) <= mean);
        } else {
            let worst =
                points.iter().map(square).enumerate().max_by(|one, other| one.1.total_cmp(&other.1))?;
            points.remove(worst.0);
        }
        line = fit(&points, policy.fit)?;
    }
    let start = policy.model.order().concentration(line.intercept);
    let release = f64::from(batch.release) / 10.0;
    let limit = match policy.limit {
        Limit::OfClaim => f64::from(study.limits.percent),
        Limit::OfProduct => f64::from(study.products[batch.product].limit_percent),
        Limit::ShareOfRelease => release * f64::from(study.limits.percent) / 100.0,
        Limit::BelowRelease => release - f64::from(study.limits.loss),
    };
    let x = (policy.model.order().linearise(limit) - line.intercept) / line.slope;
    (start > limit && x > 0.0).then_some(if policy.model == Model::SquareRoot { x * x } else { x })
}

/// The shelf life of `group`, which has each batch with its life.
pub fn pooled(group: &[(&Batch, f64)], pooling: Pooling) -> f64 {
    let mut lives = Vec::from_iter(group.iter().map(|&(_, life)| life));
    match pooling {
        Pooling::Mean => mean(&lives),
        Pooling::Shortest => lives.into_iter().fold(f64::INFINITY, f64::min),
        Pooling::Median => median(&mut lives),
        Pooling::ByUnits => {
            let units: f64 = group.iter().map(|(batch, _)| f64::from(batch.units)).sum();
            group.iter().map(|(batch, life)| f64::from(batch.units) * life).sum::<f64>() / units
        }
    }
}

fn points(study: &Study, batch: &Batch, policy: &Policy) -> Vec<Point> {
    let mut points = Vec::with_capacity(batch.pulls.len());
    let (mut injections, mut potencies) = (Vec::new(), Vec::new());
    for pull in &batch.pulls {
        injections.clear();
        injections.extend(&pull.injections);
        screen(&mut injections, study, policy);
        if injections.is_empty() {
            continue;
        }
        potencies.clear();
        potencies.extend(injections.iter().map(|injection| potency(study, batch, pull, injection, policy)));
        let age = f64::from(age(study, batch, pull, policy));
        points.push(Point {
            age,
            x: if policy.model == Model::SquareRoot { libm::sqrt(age) } else { age },
            y: policy.model.order().linearise(policy.replicates.of(&mut potencies)),
            injections: injections.len(),
        });
    }
    match policy.window {
        Some(Window::NotYoung) => points.retain(|point| point.age >= f64::from(study.limits.youngest)),
        Some(Window::NotOld) => points.retain(|point| point.age <= f64::from(study.limits.oldest)),
        Some(Window::AfterFirst) => drop(points.drain(..points.len().min(1))),
        None => (),
    }
    points
}

/// Leaves those of a pull's injections that count.
fn screen(injections: &mut Vec<&Injection>, study: &Study, policy: &Policy) {
    match policy.flags {
        Some(Flags::DropAll) => injections.retain(|row| row.flag == Flag::None),
        Some(Flags::DropBubbles) => injections.retain(|row| row.flag != Flag::Bubble),
        Some(Flags::BubblesVoidPull) if injections.iter().any(|row| row.flag == Flag::Bubble) => {
            injections.clear()
        }
        _ => (),
    }
    if let Some(suitability) = policy.suitability {
        injections.retain(|row| {
            let (sequence, limits) = (&study.sequences[row.sequence], &study.limits);
            match suitability {
                Suitability::RsdAbove => sequence.rsd <= limits.rsd,
                Suitability::RsdFrom => sequence.rsd < limits.rsd,
                Suitability::EitherAbove => sequence.rsd <= limits.rsd && sequence.tailing <= limits.tailing,
            }
        });
    }
    let originals = injections.iter().filter(|row| !row.is_retest).count();
    match policy.retests {
        Some(Retests::Replace) if originals < injections.len() => injections.retain(|row| row.is_retest),
        Some(Retests::OnlyIfNeeded) if originals < 3 => (),
        Some(Retests::OnlyIfNeeded | Retests::Dropped) => injections.retain(|row| !row.is_retest),
        _ => (),
    }
}

/// In percent of the label's claim.
fn potency(study: &Study, batch: &Batch, pull: &Pull, injection: &Injection, policy: &Policy) -> f64 {
    let found = f64::from(injection.assay) / f64::from(study.products[batch.product].claim_mg);
    let recovery = study.sequences[injection.sequence].recovery;
    let corrected = match policy.recovery {
        None => found,
        Some(Recovery::DivideIfFarOff) if (990..=1010).contains(&recovery) => found,
        Some(Recovery::Divide | Recovery::DivideIfFarOff) => found * 1e3 / f64::from(recovery),
        Some(Recovery::Subtract) => found + f64::from(1000 - recovery) / 10.0,
    };
    let dry = |water: i32| f64::from(1000 - water) / 1e3;
    match policy.water {
        None => corrected,
        Some(Water::OfPull) => corrected / dry(pull.water),
        Some(Water::OfBatch) => corrected / dry(batch.water),
        Some(Water::SinceRelease) => corrected * dry(batch.water) / dry(pull.water),
    }
}

fn age(study: &Study, batch: &Batch, pull: &Pull, policy: &Policy) -> i32 {
    let origin = match policy.origin {
        Origin::Made => batch.made,
        Origin::Stored => batch.stored,
        Origin::Packed => batch.packed,
    };
    let mut age = pull.day - origin;
    let Some(rule) = policy.excursions else { return age };
    let earliest = if policy.counts_excursions_before_storage { 0 } else { batch.stored };
    for excursion in study.excursions.iter().filter(|excursion| excursion.chamber == batch.chamber) {
        let exposure =
            ((excursion.began + excursion.days).min(pull.day) - excursion.began.max(earliest)).max(0);
        age += match rule {
            Excursions::Accelerate => exposure * (excursion.factor - 1),
            Excursions::Pause => -exposure,
            Excursions::Double => exposure,
        };
    }
    age.max(0)
}

fn fit(points: &[Point], fit: Fit) -> Option<Line> {
    if points.len() < MIN_PULLS {
        return None;
    }
    let weighted = Vec::from_iter(points.iter().map(|point| match fit {
        Fit::Ordinary | Fit::ThroughFirst => (point.x, point.y, 1.0),
        Fit::ByInjections => (point.x, point.y, point.injections as f64),
        Fit::ByAge => (point.x, point.y, point.age),
    }));
    Some(match fit {
        Fit::ThroughFirst => Line::fit_through((points[0].x, points[0].y), &weighted),
        _ => Line::fit_weighted(&weighted),
    })
}

impl Model {
    fn order(self) -> Order {
        match self {
            Self::ZeroOrder | Self::SquareRoot => Order::Zero,
            Self::FirstOrder => Order::First,
            Self::SecondOrder => Order::Second,
        }
    }
}

impl Replicates {
    fn of(self, potencies: &mut [f64]) -> f64 {
        match self {
            Self::Median => median(potencies),
            Self::Lowest => potencies.iter().copied().fold(f64::INFINITY, f64::min),
            Self::WithoutHighest if potencies.len() >= 3 => {
                potencies.sort_unstable_by(f64::total_cmp);
                mean(&potencies[..potencies.len() - 1])
            }
            Self::Mean | Self::WithoutHighest => mean(potencies),
        }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn median(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
