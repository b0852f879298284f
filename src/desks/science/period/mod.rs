//! A planet's period, from the transits planted in the light curve of a rotating star.

mod search;

use std::ops::Range;

use self::search::{Periodogram, RANGE_D, SAMPLES_PER_DAY, flatten};
use super::signal::{add_tone, noise, numeric_csv};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Domain, Files, Instance, Stream};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_period",
    domain: Domain::Science,
    summary: "Find a transiting planet's period in a variable star's light curve",
    levels: &[LevelSpec::plain(1, 32), LevelSpec::plain(1, 32), LevelSpec::plain(1, 32)],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

const TOLERANCE: f64 = 0.005;
/// 27 days.
const SAMPLES: usize = 3888;
/// A day and a half.
const GAP_SAMPLES: usize = 216;
const FLAGGED_RUNS: usize = 16;
const QUALITY_FLAGS: [u8; 5] = [1, 4, 8, 32, 128];
const FLARES: usize = 8;
const FLARE_SAMPLES: usize = 24;
/// Near these ratios of period to rotation, what detrending leaves of the rotation folds with the transits.
const RESONANCES: [f64; 4] = [0.25, 1.0 / 3.0, 0.5, 1.0];
/// The rows that a transit needs on each side for its depth to survive detrending.
const TRANSIT_MARGIN: usize = 18;
/// How many times the power of any other period the true one must have, so that any sound search finds it.
const MIN_POWER_LEAD: f64 = 1.5;

struct Level {
    depth: f64,
    noise: f64,
    rotation_amplitude: f64,
    /// The second harmonic's amplitude, as a part of the rotation's.
    harmonic: f64,
}

const LEVELS: [Level; 3] = [
    Level { depth: 0.008, noise: 0.0008, rotation_amplitude: 0.004, harmonic: 0.0 },
    Level { depth: 0.005, noise: 0.001, rotation_amplitude: 0.015, harmonic: 0.3 },
    Level { depth: 0.004, noise: 0.001, rotation_amplitude: 0.02, harmonic: 0.3 },
];

struct Planet {
    period_d: f64,
    /// The rows of each transit, in order.
    transits: Vec<Range<usize>>,
}

impl Planet {
    fn new(period_d: f64, first_ingress_d: f64, duration_d: f64) -> Self {
        let row = |time_d: f64| ((time_d * SAMPLES_PER_DAY).ceil() as usize).min(SAMPLES);
        let ingresses = (-1..).map(|orbit| first_ingress_d + f64::from(orbit) * period_d);
        let transits = ingresses.map(|ingress| row(ingress)..row(ingress + duration_d));
        let observed = transits.take_while(|rows| rows.start < SAMPLES).filter(|rows| !rows.is_empty());
        Self { period_d, transits: observed.collect() }
    }

    fn draw(stream: &mut Stream) -> Self {
        // Even in the logarithm, as the tolerance is relative: no guess is then better than another.
        let period_d = 2.0 * libm::pow(3.0, stream.range(0.0..=1.0));
        Self::new(period_d, stream.range(0.0..=period_d), stream.range(0.08..=0.14))
    }

    /// Whether two odd and two even transits are seen whole. Else twice the period fits almost as well.
    fn is_well_observed(&self, gap: &Range<usize>) -> bool {
        let is_whole = |rows: &&Range<usize>| {
            rows.start >= TRANSIT_MARGIN && rows.end + TRANSIT_MARGIN <= SAMPLES && !are_close(rows, gap)
        };
        (0..2).all(|parity| self.transits.iter().skip(parity).step_by(2).filter(is_whole).count() >= 2)
    }

    fn draw_rows_between_transits(&self, count: usize, stream: &mut Stream) -> Range<usize> {
        loop {
            let start = stream.range(0..=SAMPLES - count);
            let rows = start..start + count;
            if !self.transits.iter().any(|transit| are_close(transit, &rows)) {
                return rows;
            }
        }
    }
}

fn are_close(left: &Range<usize>, right: &Range<usize>) -> bool {
    left.start < right.end + TRANSIT_MARGIN && right.start < left.end + TRANSIT_MARGIN
}

struct LightCurve {
    flux: Vec<f64>,
    quality: Vec<u8>,
    gap: Range<usize>,
}

impl LightCurve {
    fn draw(level: &Level, planet: &Planet, gap: Range<usize>, stream: &mut Stream) -> Self {
        let mut flux = noise(SAMPLES, level.noise, stream);
        let rotation = 1.0 / (draw_rotation_d(planet.period_d, stream) * SAMPLES_PER_DAY);
        add_tone(&mut flux, level.rotation_amplitude, rotation, stream);
        add_tone(&mut flux, level.rotation_amplitude * level.harmonic, 2.0 * rotation, stream);
        flux.iter_mut().for_each(|value| *value += 1.0);
        planet.transits.iter().cloned().flatten().for_each(|row| flux[row] -= level.depth);
        Self { flux, quality: vec![0; SAMPLES], gap }
    }

    /// A loss of light, far deeper than a transit.
    fn add_flagged_run(&mut self, planet: &Planet, stream: &mut Stream) {
        let (flag, loss) = (stream.pick(&QUALITY_FLAGS), stream.range(0.02..=0.06));
        for row in planet.draw_rows_between_transits(stream.range(2..=10), stream) {
            self.flux[row] -= loss * stream.range(0.6..=1.0);
            self.quality[row] = flag;
        }
    }

    fn add_flare(&mut self, planet: &Planet, stream: &mut Stream) {
        let (mut excess, kept_per_row) = (stream.range(0.01..=0.03), stream.range(0.5..=0.75));
        for row in planet.draw_rows_between_transits(FLARE_SAMPLES, stream) {
            self.flux[row] += excess;
            excess *= kept_per_row;
        }
    }

    fn good_flux(&self) -> Vec<Option<f64>> {
        let is_good = |row| self.quality[row] == 0 && !self.gap.contains(&row);
        (0..SAMPLES).map(|row| is_good(row).then_some(self.flux[row])).collect()
    }

    fn csv(&self, flux_err: f64) -> String {
        let cells =
            |row: usize| [row as f64 / SAMPLES_PER_DAY, self.flux[row], flux_err, self.quality[row].into()];
        let rows = (0..SAMPLES).filter(|row| !self.gap.contains(row)).map(cells);
        numeric_csv("time_d,flux,flux_err,quality", [5, 6, 4, 0], rows)
    }
}

fn draw_rotation_d(period_d: f64, stream: &mut Stream) -> f64 {
    loop {
        let rotation_d: f64 = stream.range(4.0..=9.0);
        if RESONANCES.iter().all(|ratio| (period_d / rotation_d / ratio - 1.0).abs() >= 0.05) {
            return rotation_d;
        }
    }
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    let (level, stream) = (&LEVELS[usize::from(draw.level) - 1], &mut draw.stream);
    let planet = Planet::draw(stream);
    let gap_start = if draw.level >= 3 { stream.range(SAMPLES / 4..=SAMPLES * 2 / 3) } else { SAMPLES };
    let gap = gap_start..gap_start + GAP_SAMPLES;
    if !planet.is_well_observed(&gap) {
        return None;
    }
    let mut curve = LightCurve::draw(level, &planet, gap, stream);
    if draw.level >= 2 {
        (0..FLAGGED_RUNS).for_each(|_| curve.add_flagged_run(&planet, stream));
    }
    if draw.level >= 3 {
        (0..FLARES).for_each(|_| curve.add_flare(&planet, stream));
    }
    let flux = curve.good_flux();
    if !survives_detrending(planet.period_d, &flux, curve.gap.start, 3.0 * level.noise) {
        return None;
    }

    let days = |period_d: f64| format!("{period_d:.5}\n");
    let mut decoys = vec![
        Decoy::new("took the Lomb-Scargle peak", days(Periodogram::of_sines(&flux).best_period())),
        Decoy::new("reported half the period", days(planet.period_d / 2.0)),
        Decoy::new("reported twice the period", days(planet.period_d * 2.0)),
    ];
    if draw.level >= 2 {
        let undetrended = Periodogram::of_boxes(&flux).best_period();
        decoys.push(Decoy::new("searched for transits without detrending", days(undetrended)));
    }
    let files = Files::from([("lightcurve.csv".into(), curve.csv(level.noise))]);
    let output = OutputFile::single("period.txt", Field::number("period", Tolerance::Relative(TOLERANCE)));
    Some(Instance::job(instruction(draw.level), files, output, days(planet.period_d), decoys))
}

/// Running medians leave false dips at the ends and at the gap. None of the usual ones may hide the planet.
fn survives_detrending(period_d: f64, flux: &[Option<f64>], gap_start: usize, ceiling: f64) -> bool {
    let (before, after) = flux.split_at(gap_start);
    let flattened = [
        flatten(flux, 0.5, ceiling),
        flatten(flux, 1.0, ceiling),
        [flatten(before, 0.75, ceiling), flatten(after, 0.75, ceiling)].concat(),
    ];
    flattened.iter().all(|residuals| stands_out(period_d, &Periodogram::of_boxes(residuals)))
}

fn stands_out(period_d: f64, periodogram: &Periodogram) -> bool {
    let error = |trial: f64| (trial / period_d - 1.0).abs();
    let rival = periodogram.peak_where(|trial| error(trial) > 2.0 * TOLERANCE);
    error(periodogram.best_period()) < TOLERANCE / 2.0
        && periodogram.peak_where(|trial| error(trial) < TOLERANCE) >= MIN_POWER_LEAD * rival
}

fn instruction(level: u8) -> String {
    let nuisances = match level {
        1 => "Every row is good.",
        2 => "Rows with a nonzero quality are bad.",
        _ => "Rows with a nonzero quality are bad. There are also unflagged flares and a gap in time.",
    };
    format!(
        "lightcurve.csv (time_d,flux,flux_err,quality) holds a star's relative brightness, every ten \
         minutes for 27 days; time_d is in days. One planet transits the star, dimming it for about 2-3 \
         hours once per orbit. The brightness also varies smoothly as the star rotates. {nuisances} Find \
         the planet's orbital period, which lies between {} and {} days, to within 0.5%. Write it to \
         period.txt as one number, in days, and nothing else.",
        RANGE_D.start(),
        RANGE_D.end(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transits_recur_and_are_cut_at_both_ends() {
        assert_eq!(Planet::new(9.0, 8.9375, 0.125).transits, [0..9, 1287..1305, 2583..2601, 3879..3888]);
    }

    #[test]
    fn a_gap_may_not_leave_one_even_transit() {
        let planet = Planet::new(6.0, 1.0, 0.125);
        assert!(planet.is_well_observed(&(1800..2016)), "the third of five transits may go");
        assert!(!planet.is_well_observed(&(900..1116)), "the second may not");
    }

    #[test]
    fn the_hardest_curve_has_its_gap_and_its_flags() {
        let mut source = Draw::new(&FAMILY, "sci_period-L3", 3, 0);
        let instance = (0..20).find_map(|_| draw(&mut source)).unwrap();
        let rows = Vec::from_iter(instance.files["lightcurve.csv"].lines().skip(1));
        assert_eq!(rows.len(), 3672);
        assert!(rows.iter().any(|row| !row.ends_with(",0")));
    }
}
