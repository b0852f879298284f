//! The planets and the binary that dim a light curve, and how the wanted one is told from the rest.

use std::ops::Range;

use super::rules::{Planet, Policy};
use crate::task::Stream;

/// Most draws of four sources are rejected, and each costs next to nothing.
const MAX_TRIES: usize = 50_000;
/// Near these ratios of two periods, one fold would gather the dips of both.
const RESONANCES: [f64; 5] = [4.0 / 3.0, 1.5, 2.0, 2.5, 3.0];
/// How far a clean transit's middle is from any other dip's, and from its sector's ends.
const CLEARANCE_D: f64 = 0.25;
/// How many times the wanted planet's power a rival has, so that any search finds the rival first.
const RIVAL_LEAD: f64 = 1.3;
const CENTROID_SHIFT: f64 = 0.012;

/// One series of box-shaped dips.
#[derive(Clone, Copy)]
pub struct Source {
    pub period_d: f64,
    /// The middle of one dip.
    pub mid_d: f64,
    pub duration_d: f64,
    /// As a part of all the starlight.
    pub depth: f64,
    /// In pixels, during a dip.
    pub centroid_shift: f64,
}

impl Source {
    fn draw(centroid_shift: f64, stream: &mut Stream) -> Self {
        let period_d = 2.0 * libm::pow(3.0, stream.range(0.0..=1.0));
        Self {
            period_d,
            mid_d: stream.range(0.0..=period_d),
            duration_d: stream.range(0.09..=0.14),
            depth: stream.range(0.011..=0.02),
            centroid_shift,
        }
    }

    /// From `day` to the nearest dip's middle.
    pub fn distance_d(&self, day: f64) -> f64 {
        let since = day - self.mid_d;
        (since - self.period_d * (since / self.period_d).round()).abs()
    }

    pub fn covers(&self, day: f64) -> bool {
        self.distance_d(day) < self.duration_d / 2.0
    }

    pub fn mid_of(&self, orbit: i32) -> f64 {
        self.mid_d + f64::from(orbit) * self.period_d
    }

    /// What a box search makes of it, up to a constant.
    fn power(&self) -> f64 {
        self.depth * self.depth * self.duration_d / self.period_d
    }

    fn resonates_with(&self, longer: &Self) -> bool {
        let ratio = longer.period_d / self.period_d;
        ratio < 1.1 || RESONANCES.iter().any(|resonance| (ratio / resonance - 1.0).abs() < 0.03)
    }
}

pub struct System {
    /// Shortest period first.
    pub sources: Vec<Source>,
}

impl System {
    /// `spans` are the days that were observed.
    pub fn draw(policy: &Policy, spans: &[Range<f64>], stream: &mut Stream) -> Option<Self> {
        let shift = CENTROID_SHIFT * f64::from(policy.binary_side);
        let mut shifts = vec![shift; if policy.planet == Planet::Strongest { 1 } else { 3 }];
        if policy.binary_side != 0 {
            shifts.push(-shift);
        }
        for _ in 0..MAX_TRIES {
            let mut sources = Vec::from_iter(shifts.iter().map(|&shift| Source::draw(shift, stream)));
            sources.sort_by(|one, other| one.period_d.total_cmp(&other.period_d));
            let system = Self { sources };
            if !system.has_resonance() && system.needs_its_rules(policy) && system.is_well_observed(spans) {
                return Some(system);
            }
        }
        None
    }

    /// The place of the source that `policy` reports.
    pub fn chosen(&self, policy: &Policy) -> usize {
        let side = f64::from(policy.binary_side);
        let is_kept = |&place: &usize| self.sources[place].centroid_shift * side >= 0.0;
        let mut kept = Vec::from_iter((0..self.sources.len()).filter(is_kept));
        match policy.planet {
            Planet::Strongest => {
                kept.sort_by(|&one, &other| {
                    self.sources[other].power().total_cmp(&self.sources[one].power())
                });
                kept[0]
            }
            Planet::Innermost => kept[0],
            Planet::Outermost => kept[kept.len() - 1],
            Planet::Second => kept[1.min(kept.len() - 1)],
        }
    }

    /// The orbits on which the source at `place` is seen whole and alone.
    pub fn clean_orbits(&self, place: usize, spans: &[Range<f64>]) -> Vec<i32> {
        let source = &self.sources[place];
        let is_clean = |&orbit: &i32| {
            let mid = source.mid_of(orbit);
            let near = self.sources.iter().filter(|any| any.distance_d(mid) < CLEARANCE_D);
            spans.iter().any(|span| span.start + CLEARANCE_D < mid && mid < span.end - CLEARANCE_D)
                && near.count() == 1
        };
        let end = spans.last().map_or(0.0, |span| span.end);
        (0..).take_while(|&orbit| source.mid_of(orbit) < end).filter(is_clean).collect()
    }

    fn has_resonance(&self) -> bool {
        let resonates = |(place, source): (usize, &Source)| {
            self.sources[place + 1..].iter().any(|longer| source.resonates_with(longer))
        };
        self.sources.iter().enumerate().any(resonates)
    }

    /// Whether ignoring the binary, or the rule for choosing a planet, leads to another source.
    fn needs_its_rules(&self, policy: &Policy) -> bool {
        let wanted = self.chosen(policy);
        let strongest = |policy: Policy| &self.sources[self.chosen(&policy)];
        let is_outdone = |policy| strongest(policy).power() >= RIVAL_LEAD * self.sources[wanted].power();
        let without_binary = Policy { binary_side: 0, ..*policy };
        if policy.planet == Planet::Strongest {
            return policy.binary_side == 0 || is_outdone(without_binary);
        }
        is_outdone(Policy { planet: Planet::Strongest, ..*policy })
            && (policy.binary_side == 0 || self.chosen(&without_binary) != wanted)
    }

    /// Whether each source has two odd and two even clean dips. Else twice its period fits almost as well.
    fn is_well_observed(&self, spans: &[Range<f64>]) -> bool {
        (0..self.sources.len()).all(|place| {
            let orbits = self.clean_orbits(place, spans);
            (0..2).all(|parity| orbits.iter().filter(|&&orbit| orbit % 2 == parity).count() >= 2)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wanted_planet_is_never_the_strongest_and_not_always_the_weakest() {
        let policy = Policy { planet: Planet::Outermost, ..Policy::default() };
        let mut stream = Stream::new("sci_period", 0, "test");
        let mut ranks = [0; 3];
        for _ in 0..40 {
            let system = System::draw(&policy, &[0.0..20.0, 21.0..40.0], &mut stream).unwrap();
            let wanted = system.sources[system.chosen(&policy)];
            ranks[system.sources.iter().filter(|source| source.power() > wanted.power()).count()] += 1;
        }
        assert!(ranks[0] == 0 && ranks[1] >= 5 && ranks[2] >= 5, "{ranks:?}");
    }
}
