//! A threshold detector for strong waves, and the choice of P and S among what it finds.

use super::super::signal::{index_of_max, interpolated};
use super::record::{Arrival, Arrivals, Constants, MARKER, Record};
use super::rules::{Cleaning, Marker, Policy, Quake, Shear};

/// As a multiple of the lower quartile of the ground's motion, which is noise.
pub const THRESHOLD: f64 = 7.0;
/// After an onset, its coda triggers nothing for this long.
const HOLD_OFF_S: f64 = 3.0;
/// Two running means of this many samples hold the swell alone.
const SWELL_WINDOW: usize = 31;
/// At each end, the samples that the running means spoil.
const EDGE: usize = 50;
/// The samples from an onset that hold its peak.
const PEAK_WINDOW: usize = 50;

#[derive(Clone, Copy)]
pub struct Picks {
    pub p_s: f64,
    pub s_s: f64,
    pub is_up: bool,
}

/// A record's ground motion, as one way of cleaning leaves it.
pub struct Motion {
    channels: [Vec<f64>; 3],
    sizes: Vec<f64>,
    noise: f64,
    hold_off: usize,
}

impl Motion {
    pub fn of(record: &Record, constants: &Constants, cleaning: Cleaning) -> Self {
        let channels = record.channels.each_ref().map(|rows| {
            let mut series = samples(rows, record.header.switch_row, constants, cleaning);
            if !cleaning.keeps_spikes {
                series = median_of_three(&series);
            }
            if !cleaning.keeps_swell {
                let swell = running_mean(&running_mean(&series));
                series.iter_mut().zip(swell).for_each(|(value, swell)| *value -= swell);
            }
            let length = series.len();
            series[..EDGE].fill(0.0);
            series[length - EDGE..].fill(0.0);
            series
        });
        let [one, two, three] = &channels;
        let size = |at: usize| (one[at] * one[at] + two[at] * two[at] + three[at] * three[at]).sqrt();
        let sizes = Vec::from_iter((0..one.len()).map(size));
        let noise = *sizes.clone().select_nth_unstable_by(sizes.len() / 4, f64::total_cmp).1;
        Self { channels, sizes, noise, hold_off: (HOLD_OFF_S * record.rate_hz) as usize }
    }

    pub fn arrivals(&self, threshold: f64) -> Arrivals {
        let mut found = Vec::<Arrival>::new();
        for (sample, &size) in self.sizes.iter().enumerate() {
            if size > threshold * self.noise
                && found.last().is_none_or(|last| sample > last.sample + self.hold_off)
            {
                let strength =
                    self.sizes[sample..].iter().take(PEAK_WINDOW).fold(0.0, |peak, size| size.max(peak));
                let first_motion = self.channels.each_ref().map(|channel| channel[sample]);
                found.push(Arrival { sample, strength, first_motion });
            }
        }
        Arrivals { found, samples: self.sizes.len() }
    }
}

/// One channel's rows as evenly spaced samples at one gain.
fn samples(rows: &[f64], switch_row: usize, constants: &Constants, cleaning: Cleaning) -> Vec<f64> {
    let step = libm::pow(constants.factor, (-cleaning.gain_step).into());
    let (mut places, mut values, mut place) = (Vec::new(), Vec::new(), 0);
    for (row, &value) in rows.iter().enumerate() {
        if value == MARKER {
            place += match cleaning.marker {
                Marker::Sample => 1,
                Marker::Packet => constants.packet,
                Marker::Padding => 0,
            };
        } else {
            places.push(place);
            values.push(if row >= switch_row { value * step } else { value });
            place += 1;
        }
    }
    interpolated(&places, &values)
}

fn median_of_three(series: &[f64]) -> Vec<f64> {
    let mut medians = series.to_vec();
    for (median, three) in medians[1..].iter_mut().zip(series.windows(3)) {
        *median = three[2].min(three[0].max(three[1])).max(three[0].min(three[1]));
    }
    medians
}

/// Centred, and zero where the window does not fit.
fn running_mean(series: &[f64]) -> Vec<f64> {
    let (mut means, mut sum) = (vec![0.0; series.len()], series[..SWELL_WINDOW - 1].iter().sum::<f64>());
    for (mean, window) in means[SWELL_WINDOW / 2..].iter_mut().zip(series.windows(SWELL_WINDOW)) {
        *mean = (sum + window[SWELL_WINDOW - 1]) / SWELL_WINDOW as f64;
        sum += window[SWELL_WINDOW - 1] - window[0];
    }
    means
}

/// What `policy` makes of `arrivals`. It is told how many waves an earthquake has, whatever else it ignores.
pub fn pick(
    record: &Record,
    arrivals: &Arrivals,
    waves_each: usize,
    constants: &Constants,
    policy: &Policy,
) -> Picks {
    let (header, mut found) = (&record.header, arrivals.found.clone());
    let rate_hz = header.rate_hz(policy);
    if let Some(pulse) = header.pulse_sample(arrivals.samples, policy) {
        found.retain(|arrival| (arrival.sample as f64 - pulse).abs() > rate_hz);
    }
    // Waves that were missed are put at the first sample.
    found.resize(found.len().max(waves_each), Arrival::default());
    let p_and_s = |waves: &[Arrival]| match policy.shear {
        Shear::Strongest => (waves[0], waves[1 + index_of_max(waves[1..].iter().map(|wave| wave.strength))]),
        Shear::Earlier => (waves[0], waves[1]),
        Shear::Later => (waves[0], waves[waves_each - 1]),
    };
    let quakes = Vec::from_iter(found.chunks_exact(waves_each).map(p_and_s));
    let merit = |(p, s): &(Arrival, Arrival)| match policy.quake {
        Quake::Strongest => s.strength,
        Quake::Earlier => -(p.sample as f64),
        Quake::Later => p.sample as f64,
        Quake::Nearer => p.sample as f64 - s.sample as f64,
        Quake::Farther => s.sample as f64 - p.sample as f64,
    };
    let (p, s) = quakes[index_of_max(quakes.iter().map(merit))];
    let start_s = header.start_s(arrivals.samples, constants, policy);
    Picks {
        p_s: start_s + p.sample as f64 / rate_hz,
        s_s: start_s + s.sample as f64 / rate_hz,
        is_up: (p.first_motion[header.vertical(policy)] > 0.0) != (policy.reversed == Some(header.wiring)),
    }
}
