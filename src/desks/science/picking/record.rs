//! One seismogram as a network's recorder writes it, with its row in the list of records.

use super::super::signal::{dealt, noise, random_sign, rounded};
use super::picker::Trace;
use super::rules::{Axes, Delay, Marker, Policy, Pulse, Quake, Rate, Shear, Stamp};
use super::waves::{RATE_HZ, Wavelet, add_spikes, add_swell};
use crate::task::Stream;

/// In every channel of a marker row.
pub const MARKER: f64 = -999_999.0;
/// The counts of one standard deviation of the noise.
const COUNTS: f64 = 30.0;
/// How much nearer, in the lag of S, one of two earthquakes is at least.
const MIN_LAG_CONTRAST_S: f64 = 0.9;

/// The figures that the rules state.
pub struct Constants {
    pub factor: f64,
    pub packet: usize,
    pub memory_s: f64,
    pub delay: f64,
}

/// What the list of records says of one.
pub struct Header {
    pub id: String,
    pub switch_row: usize,
    pub sampling: f64,
    pub stamp_s: f64,
    pub error_s: f64,
    pub axes: &'static str,
    pub wiring: char,
    pub pulse: f64,
}

/// A wave's onset.
#[derive(Clone, Copy, Default)]
pub struct Arrival {
    pub sample: usize,
    pub strength: f64,
    /// On each channel, as the file has it.
    pub first_motion: [f64; 3],
}

/// A record's arrivals in order, and its length in samples.
pub struct Arrivals {
    pub found: Vec<Arrival>,
    pub samples: usize,
}

pub struct Record {
    pub header: Header,
    pub rate_hz: f64,
    pub channels: Trace,
    pub planted: Arrivals,
}

#[derive(Clone, Copy, PartialEq)]
enum Wave {
    P,
    S,
    /// A reflected or converted wave.
    LikeS,
    Pulse,
}

/// The settings of which every instance needs each value, or a rule might not tell.
struct Settings {
    rate_hz: f64,
    axes: &'static str,
    wiring: char,
    twin: Twin,
}

/// The P or S that a calibration pulse looks like and lies next to, so that only its rule tells them apart.
#[derive(Clone, Copy)]
struct Twin {
    /// Among the earthquakes' waves.
    place: usize,
    precedes_pulse: bool,
}

impl Constants {
    pub fn draw(policy: &Policy, stream: &mut Stream) -> Self {
        let delays = if policy.delay == Delay::Samples { 70..=99 } else { 600..=990 };
        Self {
            factor: stream.pick(&[8.0, 10.0, 12.0]),
            packet: stream.range(24..=32),
            memory_s: f64::from(stream.range(3..=9)),
            delay: f64::from(stream.range(delays)),
        }
    }
}

impl Header {
    pub fn rate_hz(&self, policy: &Policy) -> f64 {
        match policy.rate {
            Rate::Usual => RATE_HZ,
            Rate::Hertz => self.sampling,
            Rate::Milliseconds => 1000.0 / self.sampling,
            Rate::Divisor => 2000.0 / self.sampling,
        }
    }

    pub fn vertical(&self, policy: &Policy) -> usize {
        let place = self.axes.find('Z').unwrap_or_default();
        match policy.axes {
            Axes::VerticalFirst => 0,
            Axes::Forward => place,
            Axes::Backward => 2 - place,
        }
    }

    /// The true time at which a wave arrived that shows at the first of `samples`.
    pub fn start_s(&self, samples: usize, constants: &Constants, policy: &Policy) -> f64 {
        let rate_hz = self.rate_hz(policy);
        let length_s = (samples - 1) as f64 / rate_hz;
        let stamped_s = match policy.stamp {
            Stamp::First => 0.0,
            Stamp::Last => length_s,
            Stamp::AfterFirst => constants.memory_s,
            Stamp::BeforeLast => length_s - constants.memory_s,
        };
        let delay_s = match policy.delay {
            Delay::Zero => 0.0,
            Delay::Samples => constants.delay / rate_hz,
            Delay::Milliseconds => constants.delay / 1000.0,
        };
        self.stamp_s - stamped_s - delay_s - f64::from(policy.clock_sign) * self.error_s
    }

    pub fn pulse_sample(&self, samples: usize, policy: &Policy) -> Option<f64> {
        match policy.pulse {
            Pulse::Absent => None,
            Pulse::AfterFirst => Some(self.pulse * self.rate_hz(policy)),
            Pulse::BeforeLast => Some((samples - 1) as f64 - self.pulse * self.rate_hz(policy)),
            Pulse::AtSample => Some(self.pulse),
        }
    }
}

pub fn draw_records(
    count: usize,
    constants: &Constants,
    policy: &Policy,
    stream: &mut Stream,
) -> Vec<Record> {
    let rates =
        dealt(if policy.rate == Rate::Usual { &[RATE_HZ] } else { &[80.0, 125.0, 100.0] }, count, stream);
    let axes = dealt(&["ZNE", "ENZ", "ZEN", "NEZ", "NZE"], count, stream);
    let wirings = dealt(&['A', 'B', 'C'], count, stream);
    let twins = dealt(&twins(policy), count, stream);
    let record = |place: usize| {
        let (rate_hz, twin) = (rates[place], twins[place]);
        let settings = Settings { rate_hz, axes: axes[place], wiring: wirings[place], twin };
        Record::draw(format!("ev{:02}", place + 1), &settings, constants, policy, stream)
    };
    (0..count).map(record).collect()
}

/// The earthquakes' waves in a record, in order.
fn waves(policy: &Policy) -> Vec<Wave> {
    let quake: &[Wave] = match policy.shear {
        Shear::Strongest => &[Wave::P, Wave::S],
        Shear::Earlier => &[Wave::P, Wave::S, Wave::LikeS],
        Shear::Later => &[Wave::P, Wave::LikeS, Wave::S],
    };
    quake.repeat(if policy.quake == Quake::Strongest { 1 } else { 2 })
}

/// Each P comes first, so that even a few records have a pulse on either side of it.
fn twins(policy: &Policy) -> Vec<Twin> {
    let (waves, mut twins) = (waves(policy), Vec::new());
    for kind in [Wave::P, Wave::S] {
        for place in (0..waves.len()).filter(|&place| waves[place] == kind) {
            twins.extend([false, true].map(|precedes_pulse| Twin { place, precedes_pulse }));
        }
    }
    twins
}

/// Each wave with the second at which it begins. A wave has died down before the next.
fn draw_timeline(settings: &Settings, policy: &Policy, stream: &mut Stream) -> Vec<(Wave, f64)> {
    let mut waves = waves(policy);
    if policy.pulse != Pulse::Absent {
        waves.insert(settings.twin.place + usize::from(settings.twin.precedes_pulse), Wave::Pulse);
    }
    loop {
        let (mut timeline, mut second) = (Vec::<(Wave, f64)>::new(), stream.range(6.5..=10.0));
        for &wave in &waves {
            timeline.push((wave, second));
            second += stream.range(3.4..=if waves.len() > 4 { 5.5 } else { 8.0 });
        }
        let seconds = |kind| timeline.iter().filter(move |(wave, _)| *wave == kind).map(|(_, second)| second);
        let lags = Vec::from_iter(seconds(Wave::S).zip(seconds(Wave::P)).map(|(s, p)| s - p));
        if lags.windows(2).all(|pair| (pair[0] - pair[1]).abs() >= MIN_LAG_CONTRAST_S) {
            return timeline;
        }
    }
}

fn draw_wavelet(wave: Wave, onset: usize, vertical: usize, stream: &mut Stream) -> Wavelet {
    let (frequencies_hz, decay_s, upright, level) = if wave == Wave::P {
        (6.0..=8.0, 0.5, 24.0..=30.0, 8.0..=15.0)
    } else {
        (4.0..=5.5, 0.65, 10.0..=24.0, 20.0..=36.0)
    };
    let amplitude = |channel| {
        stream.range(if channel == vertical { &upright } else { &level }.clone()) * random_sign(stream)
    };
    let amplitudes = [0, 1, 2].map(amplitude);
    Wavelet { onset, frequency_hz: stream.range(frequencies_hz), decay_s, amplitudes }
}

impl Record {
    fn draw(
        id: String,
        settings: &Settings,
        constants: &Constants,
        policy: &Policy,
        stream: &mut Stream,
    ) -> Self {
        let rate_hz = settings.rate_hz;
        let sample_at = |second: f64| (second * rate_hz) as usize;
        let timeline = draw_timeline(settings, policy, stream);
        let onsets = Vec::from_iter(timeline.iter().map(|&(_, second)| sample_at(second)));
        let (first, last) = (onsets[0], onsets[onsets.len() - 1]);
        let samples = last + sample_at(stream.range(8.0..=10.0));
        let pulse = timeline.iter().find(|(wave, _)| *wave == Wave::Pulse).map_or(0.0, |&(_, second)| second);
        let header = Header {
            id,
            switch_row: stream.range(samples / 6..=samples / 2),
            sampling: match policy.rate {
                Rate::Usual | Rate::Hertz => rate_hz,
                Rate::Milliseconds => 1000.0 / rate_hz,
                Rate::Divisor => 2000.0 / rate_hz,
            },
            stamp_s: rounded(stream.range(600.0..=86_000.0), 2),
            error_s: rounded(stream.range(0.8..=3.0), 2),
            axes: settings.axes,
            wiring: settings.wiring,
            pulse: match policy.pulse {
                Pulse::Absent | Pulse::AfterFirst => rounded(pulse, 2),
                Pulse::BeforeLast => rounded((samples - 1) as f64 / rate_hz - pulse, 2),
                Pulse::AtSample => sample_at(pulse) as f64,
            },
        };

        let (mut channels, mut found) = ([(); 3].map(|()| noise(samples, 1.0, stream)), Vec::new());
        for (&(wave, _), &sample) in timeline.iter().zip(&onsets) {
            let look = if wave == Wave::Pulse { waves(policy)[settings.twin.place] } else { wave };
            let wavelet = draw_wavelet(look, sample, header.vertical(policy), stream);
            wavelet.add_to(&mut channels, rate_hz);
            let first_motion = wavelet.amplitudes.map(|amplitude| -amplitude);
            found.push(Arrival { sample, first_motion, ..Arrival::default() });
        }
        add_spikes(&mut channels, first - sample_at(1.5)..=last + sample_at(2.5), &onsets, stream);
        // Any higher, and the corners at which a line bridges a lost packet would look like waves.
        add_swell(&mut channels, 10.0..=16.0, rate_hz, stream);
        channels.iter_mut().flatten().for_each(|value| *value *= COUNTS);
        let mut record = Self { header, rate_hz, channels, planted: Arrivals { found, samples } };
        // One run lies on each side of the waves, so that it tells whichever end is stamped.
        for start in [samples - sample_at(stream.range(3.8..=4.5)), sample_at(stream.range(1.0..=2.0))] {
            record.add_markers(start, constants, policy, stream);
        }
        record.digitise(constants, policy);
        record
    }

    fn add_markers(&mut self, start: usize, constants: &Constants, policy: &Policy, stream: &mut Stream) {
        let (rows, samples_each) = match policy.cleaning.marker {
            Marker::Sample => return,
            Marker::Packet => (stream.range(4..=6), constants.packet),
            Marker::Padding => (stream.range(70..=130), 0),
        };
        for channel in &mut self.channels {
            channel.splice(start..start + rows * samples_each, vec![MARKER; rows]);
        }
    }

    fn digitise(&mut self, constants: &Constants, policy: &Policy) {
        let step = libm::pow(constants.factor, policy.cleaning.gain_step.into());
        for channel in &mut self.channels {
            for (row, value) in channel.iter_mut().enumerate().filter(|(_, value)| **value != MARKER) {
                *value = if row >= self.header.switch_row { *value * step } else { *value }.round();
            }
        }
    }
}
