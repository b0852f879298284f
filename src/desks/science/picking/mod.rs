//! The onsets of the P and S waves planted in three-component seismograms.

mod picker;

use std::f64::consts::TAU;

use self::picker::{Picks, Trace, pick};
use super::signal::{add_tone, index_of_max, noise, numeric_csv, oscillator, random_sign};
use crate::desks::table::csv_text;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Domain, Files, Instance, Stream};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "sci_picking",
    domain: Domain::Science,
    summary: "Pick the P and S arrivals in noisy seismograms",
    levels: &[LevelSpec::plain(1, 32), LevelSpec::plain(1, 32), LevelSpec::plain(1, 32)],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw,
};

const P_TOLERANCE: f64 = 10.0;
const S_TOLERANCE: f64 = 20.0;
const RATE_HZ: f64 = 100.0;
const SAMPLES: usize = 3000;
const TRACES: [usize; 3] = [4, 6, 8];
/// In standard deviations of the noise. Any stronger, and a band-pass's ringing shows ahead of the onset.
const AMPLITUDES: [f64; 3] = [12.0, 10.0, 9.0];
const RISE_S: f64 = 0.03;
const SWELL_HZ: f64 = 0.2;
const SPIKES: usize = 3;
const SPIKE_HEIGHT: f64 = 60.0;
/// How far a spike stays from the ends, the onsets and other spikes, so that mending it moves no pick.
const SPIKE_CLEARANCE: usize = 50;
/// The middle of the delays drawn, and so the best guess.
const TYPICAL_S_DELAY: usize = 600;

struct Wavelet {
    onset: usize,
    frequency_hz: f64,
    decay_s: f64,
    amplitudes: [f64; 3],
}

impl Wavelet {
    /// The phase at which the wavelet's area is zero. A zero-phase high-pass would spread any other area
    /// ahead of the onset, and so draw good pickers early.
    fn balanced_phase(&self) -> f64 {
        let lag = |damping_per_s: f64| libm::atan(TAU * self.frequency_hz / damping_per_s);
        -lag(1.0 / self.decay_s) - lag(1.0 / self.decay_s + 1.0 / RISE_S)
    }

    fn add_to(&self, trace: &mut Trace) {
        let kept_per_sample = |seconds: f64| libm::exp(-1.0 / (seconds * RATE_HZ));
        let (rise_step, decay_step) = (kept_per_sample(RISE_S), kept_per_sample(self.decay_s));
        let (mut unrisen, mut decay) = (1.0, 1.0);
        let carrier = oscillator(self.frequency_hz / RATE_HZ, self.balanced_phase());
        for (index, (_, sin)) in (self.onset..SAMPLES).zip(carrier) {
            for (component, amplitude) in trace.iter_mut().zip(&self.amplitudes) {
                component[index] += amplitude * (1.0 - unrisen) * decay * sin;
            }
            (unrisen, decay) = (unrisen * rise_step, decay * decay_step);
        }
    }
}

struct Record {
    truth: Picks,
    trace: Trace,
    /// The trace as a perfect filter would leave it, spikes included.
    without_swell: Trace,
}

impl Record {
    fn draw(level: u8, stream: &mut Stream) -> Self {
        let p = stream.range(500..=1200);
        let truth = Picks { p, s: p + stream.range(300..=900) };
        let mut trace = draw_earthquake(truth, AMPLITUDES[usize::from(level) - 1], stream);
        if level >= 3 {
            add_spikes(&mut trace, truth, stream);
        }
        let without_swell = trace.clone();
        if level >= 2 {
            for component in &mut trace {
                add_tone(component, stream.range(15.0..=30.0), SWELL_HZ / RATE_HZ, stream);
            }
        }
        Self { truth, trace, without_swell }
    }

    fn csv(&self) -> String {
        let [vertical, north, east] = &self.trace;
        numeric_csv("z,n,e", [2; 3], (0..SAMPLES).map(|index| [vertical[index], north[index], east[index]]))
    }
}

fn draw_earthquake(onsets: Picks, amplitude: f64, stream: &mut Stream) -> Trace {
    let mut trace = [(); 3].map(|()| noise(SAMPLES, 1.0, stream));
    let mut add_wavelet = |onset, frequencies_hz, decay_s, weights: [f64; 3], stream: &mut Stream| {
        let amplitudes = weights.map(|weight| weight * amplitude * random_sign(stream));
        Wavelet { onset, frequency_hz: stream.range(frequencies_hz), decay_s, amplitudes }.add_to(&mut trace);
    };
    add_wavelet(onsets.p, 6.0..=8.5, 0.8, [1.0, 0.3, 0.3], stream);
    // S outgrows P on about half of the verticals. Else the largest sample there would mark P well.
    add_wavelet(onsets.s, 4.0..=5.5, 1.5, [stream.range(0.6..=1.4), 2.0, 1.6], stream);
    trace
}

fn add_spikes(trace: &mut Trace, onsets: Picks, stream: &mut Stream) {
    let mut taken = vec![onsets.p, onsets.s];
    for _ in 0..SPIKES {
        let index = loop {
            let index = stream.range(SPIKE_CLEARANCE..=SAMPLES - SPIKE_CLEARANCE);
            if taken.iter().all(|other| other.abs_diff(index) >= SPIKE_CLEARANCE) {
                break index;
            }
        };
        trace[stream.range(0..=2_usize)][index] += SPIKE_HEIGHT * random_sign(stream);
        taken.push(index);
    }
}

fn draw(draw: &mut Draw) -> Option<Instance> {
    let count = TRACES[usize::from(draw.level) - 1];
    let records = Vec::from_iter((0..count).map(|_| Record::draw(draw.level, &mut draw.stream)));
    let files = Files::from_iter(
        records.iter().enumerate().map(|(index, record)| (format!("traces/{}", name(index)), record.csv())),
    );
    let pick =
        Field::number("pick_idx", Tolerance::Absolute(P_TOLERANCE)).wider_for("S", S_TOLERANCE / P_TOLERANCE);
    let output =
        OutputFile::table("picks.csv", vec![Field::text("file_name"), Field::text("phase")], vec![pick]);
    let reference = picks_csv(&records, |record| record.truth);
    Some(Instance::job(instruction(draw.level), files, output, reference, decoys(draw.level, &records)))
}

fn decoys(level: u8, records: &[Record]) -> Vec<Decoy> {
    let decoy = |method, picks: fn(&Record) -> Picks| Decoy::new(method, picks_csv(records, picks));
    let mut decoys = vec![
        decoy("took the largest vertical sample as P", |record| Picks {
            p: index_of_max(record.trace[0].iter().map(|value| value.abs())),
            ..record.truth
        }),
        decoy("put S a fixed time after P", |record| Picks {
            s: record.truth.p + TYPICAL_S_DELAY,
            ..record.truth
        }),
        decoy("took the first arrival on the horizontals as S", |record| Picks {
            s: record.truth.p,
            ..record.truth
        }),
        decoy("answered in seconds", |record| Picks {
            p: record.truth.p / RATE_HZ as usize,
            s: record.truth.s / RATE_HZ as usize,
        }),
    ];
    if level >= 2 {
        decoys.push(decoy("picked onsets without filtering out the swell", |record| pick(&record.trace)));
    }
    if level >= 3 {
        decoys.push(decoy("picked onsets without removing the spikes", |record| pick(&record.without_swell)));
    }
    decoys
}

fn name(index: usize) -> String {
    format!("tr{:02}.csv", index + 1)
}

fn picks_csv(records: &[Record], picks: fn(&Record) -> Picks) -> String {
    let row = |(index, Picks { p, s })| format!("{0},P,{p}\n{0},S,{s}", name(index));
    csv_text("file_name,phase,pick_idx", records.iter().map(picks).enumerate().map(row))
}

fn instruction(level: u8) -> String {
    let nuisances = match level {
        1 => "random noise",
        2 => "random noise and a strong, slow ocean swell",
        _ => "random noise, a strong, slow ocean swell and a few single-sample spikes",
    };
    format!(
        "Each CSV in traces/ is a 30 s seismogram at 100 Hz, with columns z (vertical), n and e \
         (horizontal). After 3 s or more, a P wave arrives, mostly on z; seconds later an S wave, mostly \
         on n and e. There is also {nuisances}. Find each wave's onset (its start, not its peak) as a \
         sample index, the first data row being 0. Write picks.csv with exactly the columns \
         file_name,phase,pick_idx and, for each trace, a row for phase P and one for S; file_name has no \
         folder, like {}. Every P must be within {P_TOLERANCE} samples and every S within {S_TOLERANCE}.",
        name(0),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wavelet_is_silent_until_its_onset_and_has_no_area() {
        let mut trace = [(); 3].map(|()| vec![0.0; SAMPLES]);
        Wavelet { onset: 700, frequency_hz: 5.0, decay_s: 1.0, amplitudes: [10.0, 0.0, -5.0] }
            .add_to(&mut trace);
        assert!(trace[0][..=700].iter().all(|&value| value == 0.0));
        assert!(trace[0].iter().sum::<f64>().abs() < 0.5, "half a cycle alone sums to about 60");
        // Five whole cycles on, the rise is over and only the decay differs.
        assert!((trace[0][900] / trace[0][800] - 0.3679).abs() < 1e-4);
        assert_eq!((trace[1][800], trace[2][800]), (0.0, trace[0][800] / -2.0));
    }

    #[test]
    fn the_picker_finds_the_faintest_waves_when_nothing_is_in_the_way() {
        let mut stream = Stream::new("sci_picking", 0, "test");
        for _ in 0..5 {
            let Picks { p, s } = pick(&draw_earthquake(Picks { p: 800, s: 1100 }, 9.0, &mut stream));
            assert!(p.abs_diff(800) <= 5 && s.abs_diff(1100) <= 5, "{p} {s}");
        }
    }

    #[test]
    fn spikes_keep_clear_of_the_onsets() {
        let mut stream = Stream::new("sci_picking", 0, "test");
        for _ in 0..50 {
            let mut trace = [(); 3].map(|()| vec![0.0; SAMPLES]);
            add_spikes(&mut trace, Picks { p: 800, s: 1100 }, &mut stream);
            let is_spike = |&index: &usize| trace.iter().any(|component| component[index] != 0.0);
            assert_eq!((0..SAMPLES).filter(is_spike).count(), 3);
            assert_eq!((751..850).chain(1051..1150).find(is_spike), None);
        }
    }
}
