//! The first three levels: one earthquake a seismogram, picked by sample.

use super::super::signal::{index_of_max, noise, numeric_csv, random_sign};
use super::picker::{Picks, Trace, pick};
use super::waves::{RATE_HZ, Wavelet, add_spikes, add_swell};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Files, Instance, Stream};

const P_TOLERANCE: f64 = 10.0;
const S_TOLERANCE: f64 = 20.0;
const SAMPLES: usize = 3000;
/// In standard deviations of the noise. Any stronger, and a band-pass's ringing shows ahead of the onset.
const AMPLITUDES: [f64; 3] = [12.0, 10.0, 9.0];
/// The middle of the delays drawn, and so the best guess.
const TYPICAL_S_DELAY: usize = 600;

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
        let mut trace = loop {
            let trace = draw_earthquake(truth, AMPLITUDES[usize::from(level) - 1], stream);
            if has_clear_onsets(&trace, truth) {
                break trace;
            }
        };
        if level >= 3 {
            add_spikes(&mut trace, 50..=SAMPLES - 50, &[truth.p, truth.s], stream);
        }
        let without_swell = trace.clone();
        if level >= 2 {
            add_swell(&mut trace, 15.0..=30.0, RATE_HZ, stream);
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
        Wavelet { onset, frequency_hz: stream.range(frequencies_hz), decay_s, amplitudes }
            .add_to(&mut trace, RATE_HZ);
    };
    add_wavelet(onsets.p, 6.0..=8.5, 0.8, [1.0, 0.3, 0.3], stream);
    // S outgrows P on about half of the verticals. Else the largest sample there would mark P well.
    add_wavelet(onsets.s, 4.0..=5.5, 1.5, [stream.range(0.6..=1.4), 2.0, 1.6], stream);
    trace
}

/// Whether no burst of noise just ahead of an onset draws a picker early, even if it were somewhat louder.
fn has_clear_onsets(trace: &Trace, onsets: Picks) -> bool {
    let mut louder = trace.clone();
    for component in &mut louder {
        for onset in [onsets.p, onsets.s] {
            component[onset - 40..onset].iter_mut().for_each(|value| *value *= 1.25);
        }
    }
    let Picks { p, s } = pick(&louder);
    p.abs_diff(onsets.p) as f64 <= P_TOLERANCE / 2.0 && s.abs_diff(onsets.s) as f64 <= S_TOLERANCE / 2.0
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let count = draw.knobs.rows;
    let records = Vec::from_iter((0..count).map(|_| Record::draw(draw.level, &mut draw.stream)));
    let files = Files::from_iter(
        records.iter().enumerate().map(|(index, record)| (format!("traces/{}", name(index)), record.csv())),
    );
    let pick =
        Field::number("pick_idx", Tolerance::Absolute(P_TOLERANCE)).wider_for("S", S_TOLERANCE / P_TOLERANCE);
    let output =
        OutputFile::table("picks.csv", vec![Field::text("file_name"), Field::text("phase")], vec![pick]);
    let reference = picks_csv(&records, |record| record.truth);
    let decoys = decoys(draw.level, &records);
    let instance = Instance::job(instruction(draw.level), files, output, reference, decoys);
    Some(instance.worked_in_shell(include_str!("plain.py.in"), &worked_terms(draw.level)))
}

fn worked_terms(level: u8) -> Terms {
    let from_level = |first: u8, code| if level >= first { code } else { "" };
    let drop_spikes = "median = np.median([np.roll(trace, shift, axis=0) for shift in (-1, 0, 1)], axis=0)\n\
                       trace = np.where(abs(trace - median) > 20, median, trace)";
    let mut terms = Terms::default();
    terms.set_passage("drop_spikes", from_level(3, drop_spikes));
    terms.set_passage("drop_swell", from_level(2, include_str!("swell.py.in").trim_end()));
    terms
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
        Decoy::new(
            "kept the folder in the file's name",
            picks_csv(records, |record| record.truth).replace("\ntr", "\ntraces/tr"),
        ),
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
         sample index. Write picks.csv with exactly the columns \
         file_name,phase,pick_idx and, for each trace, a row for phase P and one for S; `file_name` has no \
         folder, like {}. Every P must be within {P_TOLERANCE} samples and every S within {S_TOLERANCE}.",
        name(0),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_picker_finds_the_faintest_waves_when_nothing_is_in_the_way() {
        let mut stream = Stream::new("sci_picking", 0, "test");
        for _ in 0..5 {
            let Picks { p, s } = pick(&draw_earthquake(Picks { p: 800, s: 1100 }, 9.0, &mut stream));
            assert!(p.abs_diff(800) <= 5 && s.abs_diff(1100) <= 5, "{p} {s}");
        }
    }
}
