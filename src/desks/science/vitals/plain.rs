//! The first three levels: one patient, in recordings that need no decoding.

use std::f64::consts::TAU;

use super::super::signal::{add_tone, dealt, numeric_csv, random_sign};
use super::chest::{breathing_tones, distance_from_multiple, pulse_tones};
use super::spectrum::{BREATHING_BAND, HEART_BAND, SAMPLES_PER_MINUTE, Spectrum, Tone, angles, unwrapped};
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Decoy, Files, Instance, Stream};

const HEART_TOLERANCE: f64 = 2.0;
const BREATHING_TOLERANCE: f64 = 1.0;
/// A minute at 50 Hz.
const SAMPLES: usize = 3000;
const WAVELENGTH_MM: f64 = 12.49;
const NOISE: f64 = 0.02;
const HEART_MM: f64 = 0.2;
/// How far the heart rate stays from every multiple of the breathing rate.
const CLEARANCE_BPM: f64 = 5.0;
/// How far half the heart rate stays from the third multiple, the only harmonic in the heart's band.
const HALF_CLEARANCE_BPM: f64 = 4.0;
/// Half the width of a peak under a Hann window, with a bin to spare.
const PEAK_REACH_BPM: f64 = 3.0;

/// Per minute.
#[derive(Clone, Copy, Debug)]
struct Rates {
    heart: f64,
    breathing: f64,
}

impl Rates {
    /// The heartbeat's `tallest` harmonic, 1 being the fundamental, must lie among the possible heart rates.
    fn draw(level: u8, tallest: u32, stream: &mut Stream) -> Self {
        let hearts = match (level, tallest) {
            (..=2, _) => 55.0..=110.0,
            (_, 1) => 102.0..=135.0,
            (_, 2) => 55.0..=88.0,
            _ => 48.0..=59.0,
        };
        // From level 2, the third harmonic of breathing must lie among the possible heart rates.
        let slowest_breathing = if level >= 2 { 15.4 } else { 10.0 };
        loop {
            let breathing = stream.range(slowest_breathing..=22.0);
            let rates = Self { heart: stream.range(hearts.clone()), breathing };
            let tallest_clearance = rates.distance_from_breathing(f64::from(tallest) * rates.heart);
            if rates.are_distinct() && tallest_clearance >= CLEARANCE_BPM {
                return rates;
            }
        }
    }

    /// Half the heart rate is kept clear as well: a peak there would make the heart's look like a harmonic.
    fn are_distinct(self) -> bool {
        let half_is_clear = (self.heart / 2.0 - 3.0 * self.breathing).abs() >= HALF_CLEARANCE_BPM;
        self.distance_from_breathing(self.heart) >= CLEARANCE_BPM && half_is_clear
    }

    /// From `rate` to the nearest multiple of the breathing rate.
    fn distance_from_breathing(self, rate: f64) -> f64 {
        distance_from_multiple(rate, self.breathing)
    }

    fn tallest_peaks(spectrum: &Spectrum) -> Self {
        Self { heart: spectrum.heart_peak(|_| true), breathing: spectrum.breathing_peak() }
    }
}

struct Recording {
    truth: Rates,
    /// Of the unit circle on which the points lie.
    centre: [f64; 2],
    points: Vec<[f64; 2]>,
}

impl Recording {
    fn draw(level: u8, tallest: u32, stream: &mut Stream) -> Self {
        let truth = Rates::draw(level, tallest, stream);
        let offset = if level >= 3 { stream.range(1.2..=2.0) } else { 0.0 };
        let (sin, cos) = libm::sincos(stream.range(0.0..=TAU));
        let (centre, rest_phase) = ([offset * cos, offset * sin], stream.range(0.0..=TAU));
        let displacements = draw_chest_motion_mm(level, truth, tallest, stream);
        let point = |displacement: f64| {
            // The echo travels there and back.
            let (sin, cos) = libm::sincos(rest_phase + 2.0 * TAU * displacement / WAVELENGTH_MM);
            [centre[0] + cos + NOISE * stream.normal(), centre[1] + sin + NOISE * stream.normal()]
        };
        Self { truth, centre, points: displacements.into_iter().map(point).collect() }
    }

    fn magnitudes(&self) -> Vec<f64> {
        self.points.iter().map(|[i, q]| libm::sqrt(i * i + q * q)).collect()
    }
}

fn draw_chest_motion_mm(level: u8, rates: Rates, tallest: u32, stream: &mut Stream) -> Vec<f64> {
    let breathing = breathing_tones(Tone { rate: rates.breathing, height: stream.range(3.0..=5.0) });
    let pulse = pulse_tones(Tone { rate: rates.heart, height: HEART_MM }, tallest);
    let (tones, drift_mm) = match level {
        1 => (vec![breathing[0], pulse[0]], 0.0),
        2 => ([&breathing[..], &pulse[..1]].concat(), 0.0),
        _ => ([&breathing[..], &pulse[..]].concat(), stream.range(2.0..=6.0) * random_sign(stream)),
    };
    let mut motion = Vec::from_iter((0..SAMPLES).map(|index| drift_mm * index as f64 / SAMPLES as f64));
    for Tone { rate, height } in tones {
        add_tone(&mut motion, height, rate / SAMPLES_PER_MINUTE, stream);
    }
    motion
}

fn draw_recordings(level: u8, count: usize, stream: &mut Stream) -> Vec<Recording> {
    let harmonics = dealt(if level >= 3 { &[1, 2, 3] } else { &[1] }, count, stream);
    harmonics.into_iter().map(|tallest| Recording::draw(level, tallest, stream)).collect()
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let recordings = draw_recordings(draw.level, draw.knobs.rows, &mut draw.stream);
    let file = |(index, recording): (usize, &Recording)| {
        let text = numeric_csv("i,q", [4; 2], recording.points.iter().copied());
        (format!("recordings/{}.csv", id(index)), text)
    };
    let files = Files::from_iter(recordings.iter().enumerate().map(file));
    let values = vec![
        Field::number("heart_rate_bpm", Tolerance::Absolute(HEART_TOLERANCE)),
        Field::number("breathing_rate_bpm", Tolerance::Absolute(BREATHING_TOLERANCE)),
    ];
    let output = OutputFile::table("vitals.csv", vec![Field::text("recording_id")], values);
    let reference = rates_csv(recordings.iter().map(|recording| recording.truth));
    let mut decoys = decoys(draw.level, &recordings);
    decoys.push(Decoy::new("kept the folder in the id", reference.replace("\nrec", "\nrecordings/rec")));
    let instance = Instance::job(instruction(draw.level), files, output, reference, decoys);
    Some(instance.worked_in_shell(include_str!("plain.py.in"), &worked_terms(draw.level)))
}

fn worked_terms(level: u8) -> Terms {
    let mut terms = Terms::default();
    terms.set_passage("spectrum", include_str!("spectrum.py.in").trim_end());
    terms.set_passage("centre", if level >= 3 { include_str!("centre.py.in").trim_end() } else { "" });
    terms
}

fn decoys(level: u8, recordings: &[Recording]) -> Vec<Decoy> {
    let results = Vec::from_iter(recordings.iter().map(|recording| wrong_rates(level, recording)));
    let decoy = |(index, &(method, _)): (usize, &(&'static str, Rates))| {
        Decoy::new(method, rates_csv(results.iter().map(|by_method| by_method[index].1)))
    };
    results[0].iter().enumerate().map(decoy).collect()
}

/// What each wrong method makes of one recording.
fn wrong_rates(level: u8, recording: &Recording) -> Vec<(&'static str, Rates)> {
    let peaks = |series: &[f64]| Rates::tallest_peaks(&Spectrum::of(series));
    let (truth, wrapped) = (recording.truth, angles(&recording.points, recording.centre));
    let mut results = vec![
        ("took the spectrum of the magnitude", peaks(&recording.magnitudes())),
        ("did not unwrap the phase", peaks(&wrapped)),
        ("answered in hertz", Rates { heart: truth.heart / 60.0, breathing: truth.breathing / 60.0 }),
    ];
    if level == 1 {
        return results;
    }
    let motion = Spectrum::of(&unwrapped(&wrapped));
    results.push(("took the tallest peak above 45 bpm as the heart rate", Rates::tallest_peaks(&motion)));
    if level >= 3 {
        let beyond_breathing = |spectrum: &Spectrum| Rates {
            heart: spectrum.heart_peak(|rate| truth.distance_from_breathing(rate) > PEAK_REACH_BPM),
            breathing: spectrum.breathing_peak(),
        };
        let off_centre = Spectrum::of(&unwrapped(&angles(&recording.points, [0.0; 2])));
        results.push(("took the heartbeat's tallest harmonic", beyond_breathing(&motion)));
        let halved = motion.heart_peak(|rate| rate > 100.0) / 2.0;
        results.push(("halved the tallest peak above 100 bpm", Rates { heart: halved, ..truth }));
        results.push(("left the I/Q offset in", beyond_breathing(&off_centre)));
    }
    results
}

fn id(index: usize) -> String {
    format!("rec{:02}", index + 1)
}

fn rates_csv(rates: impl Iterator<Item = Rates>) -> String {
    let row = |(index, Rates { heart, breathing })| format!("{},{heart:.2},{breathing:.2}", id(index));
    csv_text("recording_id,heart_rate_bpm,breathing_rate_bpm", rates.enumerate().map(row))
}

fn instruction(level: u8) -> String {
    let nuisances = match level {
        1 => "",
        2 => " Breathing has harmonics that can exceed the heartbeat in amplitude.",
        _ => {
            " Harmonics of breathing and of the heartbeat can exceed the heartbeat's fundamental in \
             amplitude. I and Q have constant offsets."
        }
    };
    format!(
        "Each CSV in recordings/ (columns i,q; 60 s at 50 Hz) is a continuous-wave radar's echo \
         from a chest. Find its steady heart rate ({}-{} per minute, never a multiple of the breathing \
         rate) and breathing rate ({}-{}).{nuisances} Write vitals.csv with exactly the columns \
         recording_id,heart_rate_bpm,breathing_rate_bpm and one row per recording; the id is the file name \
         without folder or extension, like {}. Every heart rate must be within {HEART_TOLERANCE} bpm and \
         every breathing rate within {BREATHING_TOLERANCE}.",
        HEART_BAND.start(),
        HEART_BAND.end(),
        BREATHING_BAND.start(),
        BREATHING_BAND.end(),
        id(0),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heart_rate_and_its_half_avoid_breathing() {
        let are_distinct = |heart| Rates { heart, breathing: 17.0 }.are_distinct();
        assert_eq!([60.0, 71.0, 92.0, 96.0].map(are_distinct), [true, false, true, false]);
    }

    #[test]
    fn the_phase_of_a_plain_recording_shows_both_rates() {
        let recording = Recording::draw(1, 1, &mut Stream::new("sci_vitals", 0, "test"));
        let found = Rates::tallest_peaks(&Spectrum::of(&unwrapped(&angles(&recording.points, [0.0; 2]))));
        assert!((found.heart - recording.truth.heart).abs() < 0.6, "{found:?}");
        assert!((found.breathing - recording.truth.breathing).abs() < 0.6, "{found:?}");
    }

    #[test]
    fn the_tallest_peak_at_level_two_is_the_third_harmonic_of_breathing() {
        let recording = Recording::draw(2, 1, &mut Stream::new("sci_vitals", 0, "test"));
        let (method, found) = wrong_rates(2, &recording)[3];
        assert!((found.heart - 3.0 * recording.truth.breathing).abs() < 0.6, "{method}: {found:?}");
    }

    #[test]
    fn no_one_fraction_of_the_tallest_fast_peak_is_the_heart_rate_at_level_three() {
        let mut multiples = Vec::new();
        for recording in draw_recordings(3, 6, &mut Stream::new("sci_vitals", 0, "test")) {
            let motion = Spectrum::of(&unwrapped(&angles(&recording.points, recording.centre)));
            multiples.push((motion.heart_peak(|rate| rate > 100.0) / recording.truth.heart).round() as u8);
        }
        multiples.sort_unstable();
        assert_eq!(multiples, [1, 1, 2, 2, 3, 3]);
    }
}
