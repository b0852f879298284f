//! The levels whose nuisances are drawn: each patient's heart, breathing and steady drift.

use super::super::signal::{Folder, policy_decoys};
use super::chest::Vitals;
use super::radar::{Recording, draw_recordings};
use super::rules::{Carrier, Fan, Gain, Policy, RULES, Rate};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Misreading, Rulebook, Sheet, Terms};
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["README.txt", "radar_notes.txt", "acquisition.txt"],
    opening: "\
Each file in ${folder}/ is a continuous-wave radar's echo from a chest, and has a row in ${recordings}. I \
and Q trace a circle, whose centre is off zero. The angle about it, from I towards Q, grows by 4 pi for \
each wavelength that the chest comes nearer. The chest drifts at a steady speed. Its breathing (6-30 per \
minute) and pulse (45-180) are steady. Every periodic motion has harmonics, which can exceed a pulse's \
fundamental in amplitude. No pulse's rate is a multiple of another motion's.

Unless a rule says otherwise, `${i}` is I and `${q}` is Q, in signed counts; every row is good; the rows \
come at 40 Hz; the radar sends 24 GHz; and only the patient moves. Allow for the rules in their order. If a \
rule names a column that the files in ${folder}/ lack, it is a column of ${recordings}.",
    site_kind: "ward",
    sites: &["Alder", "Birch", "Cedar", "Hazel", "Maple", "Rowan"],
};

const SLIPS: &[Misreading<Policy>] = &[
    ("left the I/Q offset in", |policy| policy.decoding.keeps_offsets = true),
    ("took a harmonic for a pulse", |policy| policy.keeps_harmonics = true),
];

const HEART_TOLERANCE: f64 = 2.0;
const BREATHING_TOLERANCE: f64 = 1.0;
const INTERVAL_TOLERANCE: f64 = 0.03;
const DRIFT_TOLERANCE: f64 = 2.5;

#[derive(Clone, Copy)]
struct Question {
    /// Whether seconds a cycle are wanted, or cycles a minute.
    asks_intervals: bool,
    /// Whether a drift away from the radar is positive.
    asks_retreat: bool,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let right = rulebook.policy();
    let mut steady = draw.steady_stream("question");
    let question = Question { asks_intervals: steady.chance(0.5), asks_retreat: steady.chance(0.5) };
    let recordings = draw_recordings(draw.knobs.rows, &right, &mut draw.stream);
    let phases = Vec::from_iter(recordings.iter().map(|recording| recording.phase(right.decoding)));
    for (recording, phase) in recordings.iter().zip(&phases) {
        if !is_close(phase.vitals(&recording.header, &right), recording.planted) {
            return None;
        }
    }
    let answer_by = |policy: &Policy| {
        question.table(recordings.iter().zip(&phases).map(|(recording, phase)| {
            if policy.decoding == right.decoding {
                return (recording, phase.vitals(&recording.header, policy));
            }
            (recording, recording.phase(policy.decoding).vitals(&recording.header, policy))
        }))
    };
    let decoys = policy_decoys(&rulebook, SLIPS, answer_by);
    let reference = question.table(recordings.iter().map(|recording| (recording, recording.planted)));

    let (mut terms, mut files) = (Terms::default(), Files::new());
    write_recordings(&recordings, &right, &mut draw.stream, &mut terms, &mut files);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    terms.set_passage("spectrum", include_str!("spectrum.py.in").trim_end());
    terms.set_passage("centre", include_str!("centre.py.in").trim_end());
    terms.set_passage("drop_fan", include_str!("fan.py.in").trim_end());
    let instance =
        Instance::job(question.instruction(&mut terms), files, question.output(), reference, decoys);
    Some(instance.worked_in_shell(include_str!("report.py.in"), &terms))
}

/// Whether the standard analysis is well within every tolerance.
fn is_close(found: Vitals, planted: Vitals) -> bool {
    (found.heart - planted.heart).abs() < HEART_TOLERANCE / 5.0
        && (found.breathing - planted.breathing).abs() < BREATHING_TOLERANCE / 5.0
        && (found.approach_mm - planted.approach_mm).abs() < DRIFT_TOLERANCE / 2.0
}

impl Question {
    fn columns(self) -> [&'static str; 3] {
        let drift = if self.asks_retreat { "retreat_mm_per_min" } else { "approach_mm_per_min" };
        if self.asks_intervals {
            ["beat_interval_s", "breath_interval_s", drift]
        } else {
            ["heart_rate_bpm", "breathing_rate_bpm", drift]
        }
    }

    fn header(self) -> String {
        format!("recording_id,{}", self.columns().join(","))
    }

    /// Also sets what the worked solution takes from the question.
    fn instruction(self, terms: &mut Terms) -> String {
        let [heart, breathing, drift] = self.columns();
        let (cycles, code) = if self.asks_intervals {
            let asked = format!(
                "`{heart}` is the seconds that one heartbeat takes and `{breathing}` the seconds that one \
                 breath takes, each within 3%"
            );
            (asked, "{60 / pulses[0]:.3f},{60 / breaths[0]:.3f}")
        } else {
            let asked = format!(
                "`{heart}` is the heartbeats per minute, within {HEART_TOLERANCE}. `{breathing}` is the \
                 breaths per minute, within {BREATHING_TOLERANCE}"
            );
            (asked, "{pulses[0]:.1f},{breaths[0]:.1f}")
        };
        let (direction, sign) = if self.asks_retreat { ("away from", "-") } else { ("towards", "") };
        terms.set_passage("header", self.header());
        terms.set_passage("values", format!("{code},{{{sign}approach:.1f}}"));
        terms.fill(&format!(
            "Measure the patient in each radar recording of ${{folder}}/; ${{handbook}} says how to read \
             them. Write vitals.csv with exactly the columns ${{header}} and a row for each `${{id}}` of \
             ${{recordings}}. {cycles}. `{drift}` is the speed at which the chest drifts {direction} the \
             radar in mm per minute (negative the other way), within {DRIFT_TOLERANCE}."
        ))
    }

    fn output(self) -> OutputFile {
        let [heart, breathing] = if self.asks_intervals {
            [Tolerance::Relative(INTERVAL_TOLERANCE); 2]
        } else {
            [HEART_TOLERANCE, BREATHING_TOLERANCE].map(Tolerance::Absolute)
        };
        let fields = self.columns().into_iter().zip([heart, breathing, Tolerance::Absolute(DRIFT_TOLERANCE)]);
        let values = fields.map(|(name, tolerance)| Field::number(name, tolerance)).collect();
        OutputFile::table("vitals.csv", vec![Field::text("recording_id")], values)
    }

    fn table<'a>(self, results: impl Iterator<Item = (&'a Recording, Vitals)>) -> String {
        let row = |(recording, vitals): (&Recording, Vitals)| {
            let [heart, breathing] = [vitals.heart, vitals.breathing]
                .map(|rate| if self.asks_intervals { 60.0 / rate } else { rate });
            let drift = if self.asks_retreat { -vitals.approach_mm } else { vitals.approach_mm };
            format!("{},{heart:.3},{breathing:.3},{drift:.2}", recording.header.id)
        };
        csv_text(&self.header(), results.map(row))
    }
}

fn write_recordings(
    all: &[Recording],
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let decoding = policy.decoding;
    let (has_flags, has_gains) = (decoding.jammed.is_some(), decoding.gain != Gain::One);
    let headings = stream.pick(&[["adc_i", "adc_q"], ["ch0", "ch1"], ["in_phase", "quadrature"]]);
    let mut columns = vec![("i", &headings[..1]), ("q", &headings[1..])];
    if has_flags {
        columns.push(("flag", &["flag", "status", "qc"]));
    }
    if has_gains {
        columns.push(("gain", &["gain", "agc", "pga"]));
    }
    let folder = Folder::draw(&["recordings", "captures", "echoes"], &columns, stream, terms);
    for recording in all {
        let mut cells = Vec::from(recording.words.each_ref().map(Vec::as_slice));
        cells.extend(has_flags.then_some(recording.flags.as_slice()));
        cells.extend(has_gains.then_some(recording.gains.as_slice()));
        let (path, text) = folder.file(&recording.header.id, &cells);
        files.insert(path, text);
    }
    let (has_rate, has_carrier) = (decoding.rate != Rate::Usual, policy.carrier != Carrier::Usual);
    Sheet::new("recordings", &["setups", "devices", "index"])
        .column("id", &["recording", "recording_id", "capture"], |one: &Recording| one.header.id.clone())
        .column_if(decoding.louder.is_some(), "imbalance", &["imbalance", "mismatch"], |one| {
            one.header.imbalance
        })
        .column_if(policy.mirrored.is_some(), "wiring", &["wiring", "board"], |one| one.header.wiring)
        .column_if(has_rate, "sampling", &["sampling", "timebase"], |one| one.header.sampling)
        .column_if(has_carrier, "carrier", &["carrier", "tuning"], |one| one.header.carrier)
        .column_if(policy.fan != Fan::Absent, "fan", &["tacho", "fan_reading"], |one| one.header.fan)
        .write(all, stream, terms, files);
}
