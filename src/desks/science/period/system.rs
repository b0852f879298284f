//! The planets and the binaries that dim a light curve, and how the wanted one is told from the rest.

use std::ops::Range;

use super::super::signal::index_of_max;
use super::rules::{Planet, Policy, Side};
use crate::task::Stream;

/// Most draws of three sources are rejected, and each costs next to nothing.
const MAX_TRIES: usize = 50_000;
/// Near these ratios of two periods, one fold would gather the dips of both.
const RESONANCES: [f64; 5] = [4.0 / 3.0, 1.5, 2.0, 2.5, 3.0];
/// How far a clean transit's middle is from any other dip's, and from its sector's ends.
const CLEARANCE_D: f64 = 0.25;
/// How many times the wanted planet's power a rival has, so that any search finds the rival first.
const RIVAL_LEAD: f64 = 1.3;

/// One series of box-shaped dips.
#[derive(Clone, Copy)]
pub struct Source {
    pub period_d: f64,
    /// The middle of one dip.
    pub mid_d: f64,
    pub duration_d: f64,
    /// As a part of all the starlight.
    pub depth: f64,
    /// From the centroid to the star that dims.
    pub offset_px: f64,
}

impl Source {
    fn draw(offset_px: f64, stream: &mut Stream) -> Self {
        let period_d = 2.0 * libm::pow(3.0, stream.range(0.0..=1.0));
        Self {
            period_d,
            mid_d: stream.range(0.0..=period_d),
            duration_d: stream.range(0.09..=0.14),
            depth: stream.range(0.011..=0.02),
            offset_px,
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
        let count = if policy.has_rivals() { 3 } else { 1 };
        // The stars lie alike whichever is ours. The middle one moves the centroid least, at any depth.
        let mut offsets_px = [0.0; 3];
        if policy.side != Side::NoBinaries {
            offsets_px = [-1.5..=-1.0, -0.2..=0.2, 1.0..=1.5].map(|range| stream.range(range));
        }
        // Short periods are the stronger, so the rank is drawn first. Else the planet's would be the longest.
        let rank = stream.range(0..=count - 1);
        for _ in 0..MAX_TRIES {
            let mut sources = Vec::from_iter(offsets_px[..count].iter().map(|&px| Source::draw(px, stream)));
            sources.sort_by(|one, other| one.period_d.total_cmp(&other.period_d));
            let system = Self { sources };
            if policy.side != Side::NoBinaries && system.chosen(policy) != rank {
                continue;
            }
            if !system.has_resonance() && system.needs_its_rule(policy) && system.is_well_observed(spans) {
                return Some(system);
            }
        }
        None
    }

    /// The place of the source that `policy` reports.
    pub fn chosen(&self, policy: &Policy) -> usize {
        let best = |merit: fn(&Source) -> f64| index_of_max(self.sources.iter().map(merit));
        match (policy.side, policy.planet) {
            (Side::Lowest, _) => best(|source| -source.offset_px),
            (Side::Between, _) => best(|source| -source.offset_px.abs()),
            (Side::Highest, _) => best(|source| source.offset_px),
            (Side::NoBinaries, Planet::Strongest) => best(Source::power),
            (Side::NoBinaries, Planet::Innermost) => 0,
            (Side::NoBinaries, Planet::Outermost) => self.sources.len() - 1,
            (Side::NoBinaries, Planet::Second) => 1.min(self.sources.len() - 1),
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

    /// Whether ignoring the rule for choosing a series leads to another source.
    fn needs_its_rule(&self, policy: &Policy) -> bool {
        let power = |policy: &Policy| self.sources[self.chosen(policy)].power();
        !policy.has_rivals() || power(&Policy::default()) >= RIVAL_LEAD * power(policy)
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

    #[test]
    fn the_planet_among_binaries_has_any_rank_in_period() {
        let policy = Policy { side: Side::Lowest, ..Policy::default() };
        let mut stream = Stream::new("sci_period", 0, "test");
        let mut ranks = [0; 3];
        for _ in 0..90 {
            let system = System::draw(&policy, &[0.0..20.0, 21.0..40.0], &mut stream).unwrap();
            ranks[system.chosen(&policy)] += 1;
        }
        assert!(ranks.iter().all(|count| (20..=40).contains(count)), "{ranks:?}");
    }
}
