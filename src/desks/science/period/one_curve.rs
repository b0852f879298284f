//! The first three levels: one planet, in a light curve that needs no decoding.

use std::ops::Range;

use super::super::signal::{add_tone, noise, numeric_csv};
use super::search::{Periodogram, RANGE_D, SAMPLES_PER_DAY, flatten};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Files, Instance, Stream};

const TOLERANCE: f64 = 0.005;
/// 27 days.
pub const SAMPLES: usize = 3888;
/// A day and a half.
const GAP_SAMPLES: usize = 216;
const FLAGGED_RUNS: usize = 16;
const QUALITY_FLAGS: [u8; 5] = [1, 4, 8, 32, 128];
/// Besides those in transits, which they outnumber.
const FLARES: usize = 14;
const FLARE_SAMPLES: usize = 12;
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

    /// Those in half of the transits give back the light that all the transits take.
    fn add_flares(&mut self, planet: &Planet, stream: &mut Stream) {
        let struck = stream.sample(&planet.transits, planet.transits.len().div_ceil(2));
        let mut starts =
            Vec::from_iter(struck.into_iter().map(|rows| stream.range(rows.start..=rows.end - 1)));
        starts.extend((0..FLARES).map(|_| stream.range(0..=SAMPLES - 1)));
        for start in starts {
            let (mut excess, kept_per_row) = (stream.range(0.07..=0.13), stream.range(0.2..=0.4));
            for flux in self.flux[start..].iter_mut().take(FLARE_SAMPLES) {
                *flux += excess;
                excess *= kept_per_row;
            }
        }
    }

    /// The flux of the rows whose quality `is_good`.
    fn flux_where(&self, is_good: fn(u8) -> bool) -> Vec<Option<f64>> {
        let is_kept = |row| is_good(self.quality[row]) && !self.gap.contains(&row);
        (0..SAMPLES).map(|row| is_kept(row).then_some(self.flux[row])).collect()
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

pub fn draw(draw: &mut Draw) -> Option<Instance> {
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
        curve.add_flares(&planet, stream);
    }
    let (flux, ceiling) = (curve.flux_where(|quality| quality == 0), 3.0 * level.noise);
    if !survives_detrending(planet.period_d, &flux, curve.gap.start, ceiling) {
        return None;
    }

    let days = |period_d: f64| format!("{period_d:.5}\n");
    let mut decoys = vec![
        Decoy::new("took the Lomb-Scargle peak", days(Periodogram::of_sines(&flux).best_period())),
        Decoy::new("reported half the period", days(planet.period_d / 2.0)),
        Decoy::new("reported twice the period", days(planet.period_d * 2.0)),
        Decoy::new("answered in hours", days(planet.period_d * 24.0)),
    ];
    let search = |flux: &[Option<f64>], ceiling| {
        days(Periodogram::of_boxes(&flatten(flux, 0.5, ceiling)).best_period())
    };
    if draw.level >= 2 {
        let undetrended = Periodogram::of_boxes(&flux).best_period();
        decoys.push(Decoy::new("searched for transits without detrending", days(undetrended)));
        decoys.push(Decoy::new("kept the flagged rows", search(&curve.flux_where(|_| true), ceiling)));
        let but_ones = curve.flux_where(|quality| quality != 1);
        decoys.push(Decoy::new("dropped only the rows of quality 1", search(&but_ones, ceiling)));
    }
    if draw.level >= 3 {
        decoys.push(Decoy::new("kept the flares", search(&flux, f64::INFINITY)));
    }
    let files = Files::from([("lightcurve.csv".into(), curve.csv(level.noise))]);
    let output = OutputFile::single("period.txt", Field::number("period", Tolerance::Relative(TOLERANCE)));
    let instance = Instance::job(instruction(draw.level), files, output, days(planet.period_d), decoys);
    Some(instance.worked_in_shell(include_str!("one_curve.py.in"), &worked_terms(draw.level)))
}

fn worked_terms(level: u8) -> Terms {
    let from_level = |first: u8, code| if level >= first { code } else { "" };
    let mut terms = Terms::default();
    terms.set_passage("search", include_str!("search.py.in").trim_end());
    terms.set_passage("drop_flagged", from_level(2, "rows = rows[rows[:, 3] == 0]"));
    let drop_flares = "is_calm = residual < 3 * noise\ntime, residual = time[is_calm], residual[is_calm]";
    terms.set_passage("drop_flares", from_level(3, drop_flares));
    terms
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
        1 => "",
        2 => " Rows with a nonzero `quality` are bad.",
        _ => " Rows with a nonzero `quality` are bad. There are also unflagged flares.",
    };
    format!(
        "lightcurve.csv (time_d,flux,flux_err,quality) holds a star's relative brightness over 27 days; \
         `time_d` is in days. One planet transits the star, dimming it for about 2-3 hours once per orbit. \
         The brightness also varies smoothly as the star rotates.{nuisances} Find the planet's orbital \
         period, which lies between {} and {} days, to within 0.5%. Write it to period.txt as one number, \
         in days, and nothing else.",
        RANGE_D.start(),
        RANGE_D.end(),
    )
}

#[cfg(test)]
mod tests {
    use super::super::FAMILY;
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

    #[test]
    fn a_search_that_keeps_the_flares_misses_the_planet() {
        let (mut stream, mut misses) = (Stream::new("sci_period", 0, "test"), 0);
        for _ in 0..8 {
            let planet = Planet::draw(&mut stream);
            let mut curve = LightCurve::draw(&LEVELS[2], &planet, 0..0, &mut stream);
            curve.add_flares(&planet, &mut stream);
            let error = |ceiling| {
                let residuals = flatten(&curve.flux_where(|_| true), 0.5, ceiling);
                (Periodogram::of_boxes(&residuals).best_period() / planet.period_d - 1.0).abs()
            };
            if error(0.003) < TOLERANCE && error(f64::INFINITY) > 3.0 * TOLERANCE {
                misses += 1;
            }
        }
        assert!(misses >= 6, "{misses} of 8, and an instance on which it does not is drawn again");
    }
}
