//! A reaction's rate law and the ways to fit it, for the kinetics families of two desks.

use crate::desks::line::Line;
use crate::task::Stream;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Zero = 0,
    First = 1,
    Second = 2,
}

impl Order {
    pub const ALL: [Self; 3] = [Self::Zero, Self::First, Self::Second];

    /// The function of concentration that is linear in time at this order.
    pub fn linearise(self, concentration: f64) -> f64 {
        match self {
            Self::Zero => concentration,
            Self::First => libm::log(concentration),
            Self::Second => 1.0 / concentration,
        }
    }

    pub fn concentration(self, linearised: f64) -> f64 {
        match self {
            Self::Zero => linearised,
            Self::First => libm::exp(linearised),
            Self::Second => 1.0 / linearised,
        }
    }
}

/// A way to draw a rate law's line through a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fitting {
    Ordinary,
    /// By the square of the concentration, which is what a curve fitted to first-order data comes to.
    Weighted,
    ThroughFirst,
    ThroughEnds,
}

impl Fitting {
    /// What an agent may do in place of an ordinary fit.
    pub const SLIPS: [(&str, Self); 3] = [
        ("drew a line through the first and last rows", Self::ThroughEnds),
        ("forced the line through the first row", Self::ThroughFirst),
        ("weighted the rows by their concentration", Self::Weighted),
    ];

    /// `run` has times and concentrations.
    pub fn line(self, order: Order, run: &[(f64, f64)]) -> Line {
        let point = |&(time, concentration): &(f64, f64)| {
            let weight = if self == Self::Weighted { concentration * concentration } else { 1.0 };
            (time, order.linearise(concentration), weight)
        };
        let points = Vec::from_iter(run.iter().map(point));
        match (self, points.as_slice()) {
            (Self::ThroughFirst, &[(time, value, _), ..]) => Line::fit_through((time, value), &points),
            (Self::ThroughEnds, &[first, .., last]) => Line::fit_weighted(&[first, last]),
            _ => Line::fit_weighted(&points),
        }
    }
}

/// How a run's pace wanders, as with an imperfect thermostat. Without it, every `Fitting` finds the same
/// line.
#[derive(Clone, Copy)]
pub struct Wander {
    bow: f64,
    twist: f64,
}

impl Wander {
    pub fn draw(stream: &mut Stream) -> Self {
        let sign = stream.pick(&[-1.0, 1.0]);
        Self { bow: sign * stream.range(0.05..=0.08), twist: sign * stream.range(0.08..=0.12) }
    }

    /// The share of the run's change that has happened after `share` of its time.
    pub fn progress(self, share: f64) -> f64 {
        share + share * (1.0 - share) * (self.bow + self.twist * (1.0 - 2.0 * share))
    }
}
