//! The levels whose nuisances are drawn: the true times of P and S, and the direction in which P begins.

use super::super::signal::{Folder, policy_decoys};
use super::detector::{Motion, Picks, THRESHOLD, pick};
use super::record::{Arrivals, Constants, MARKER, Record, draw_records};
use super::rules::{Axes, Policy, Pulse, RULES, Rate, Shear};
use crate::desks::Draw;
use crate::desks::drawn::{Handbook, Misreading, Rulebook, Sheet, Terms};
use crate::desks::table::csv_text;
use crate::graders::{Field, OutputFile, Tolerance};
use crate::task::{Files, Instance, Stream};

const HANDBOOK: Handbook = Handbook {
    names: &["README.txt", "network_notes.txt", "recorder_manual.txt"],
    opening: "\
Each file in ${folder}/ is a three-component seismogram, and has a row in ${records}, whose columns the \
rules below name. The records are unrelated. An earthquake is a P wave, mostly vertical, and then an S \
wave, mostly horizontal. Any two onsets in a record are over 3 s apart. There is also random noise, a \
strong, slow ocean swell and a few single-sample spikes. A filter that is not causal can ring ahead of an \
onset.

Unless a rule says otherwise, a record has one earthquake and a row for each sample, at 100 Hz; `${stamp}` \
is the true time of its first sample, in seconds after midnight; `${ch1}` is the vertical \
channel; and the vertical channel is positive when the ground moves up.",
    site_kind: "network",
    sites: &["Andes", "Baikal", "Iberia", "Kanto", "Rift", "Tonga"],
};

const SLIPS: &[Misreading<Policy>] = &[
    ("picked onsets without filtering out the swell", |policy| policy.cleaning.keeps_swell = true),
    ("picked onsets without removing the spikes", |policy| policy.cleaning.keeps_spikes = true),
];

const P_TOLERANCE_S: f64 = 0.15;
const S_TOLERANCE_S: f64 = 0.25;
/// How far a hypocentre is for each second by which S lags P.
const KM_PER_S: f64 = 8.0;

/// What is asked about S.
#[derive(Clone, Copy)]
enum Question {
    Time,
    Lag,
    Distance,
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let right = rulebook.policy();
    let question = draw.steady_stream("question").pick(&[Question::Time, Question::Lag, Question::Distance]);
    let constants = Constants::draw(&right, &mut draw.stream);
    let records = draw_records(draw.knobs.rows, &constants, &right, &mut draw.stream);
    let waves_each = if right.shear == Shear::Strongest { 2 } else { 3 };
    let mut detected = Vec::new();
    for record in &records {
        let motion = Motion::of(record, &constants, right.cleaning);
        if !is_clear(record, &motion, &right) {
            return None;
        }
        detected.push(motion.arrivals(THRESHOLD));
    }
    let row = |record: &Record, arrivals: &Arrivals, policy: &Policy| {
        question.row(&record.header.id, pick(record, arrivals, waves_each, &constants, policy))
    };
    let answer_by = |policy: &Policy| {
        question.table(records.iter().zip(&detected).map(|(record, arrivals)| {
            if policy.cleaning == right.cleaning {
                return row(record, arrivals, policy);
            }
            row(record, &Motion::of(record, &constants, policy.cleaning).arrivals(THRESHOLD), policy)
        }))
    };
    let decoys = policy_decoys(&rulebook, SLIPS, answer_by);
    let reference = question.table(records.iter().map(|record| row(record, &record.planted, &right)));

    let (mut terms, mut files) = (Terms::default(), Files::new());
    write_records(&records, &right, &mut draw.stream, &mut terms, &mut files);
    terms.set("marker", MARKER);
    terms.set("factor", constants.factor);
    terms.set("packet", constants.packet);
    terms.set("memory", constants.memory_s);
    terms.set("delay", constants.delay);
    HANDBOOK.write(&rulebook, draw, &mut terms, &mut files);
    rulebook.add_code(&mut terms);
    terms.set_passage("drop_swell", include_str!("swell.py.in").trim_end());
    let instance =
        Instance::job(question.instruction(&mut terms), files, question.output(), reference, decoys);
    Some(instance.worked_in_shell(include_str!("report.py.in"), &terms))
}

/// Whether a somewhat lower and a somewhat higher threshold both find the planted waves and nothing else.
fn is_clear(record: &Record, motion: &Motion, policy: &Policy) -> bool {
    let (planted, vertical) = (&record.planted.found, record.header.vertical(policy));
    [0.9, 1.1].into_iter().all(|share| {
        let found = motion.arrivals(share * THRESHOLD).found;
        found.len() == planted.len()
            && found.iter().zip(planted).all(|(found, planted)| {
                found.sample.abs_diff(planted.sample) <= 4
                    && found.first_motion[vertical] * planted.first_motion[vertical] > 0.0
            })
    })
}

impl Question {
    fn column(self) -> &'static str {
        match self {
            Self::Time => "s_time_s",
            Self::Lag => "s_minus_p_s",
            Self::Distance => "distance_km",
        }
    }

    fn tolerance(self) -> f64 {
        if let Self::Distance = self { KM_PER_S * S_TOLERANCE_S } else { S_TOLERANCE_S }
    }

    /// Also sets what the worked solution takes from the question.
    fn instruction(self, terms: &mut Terms) -> String {
        let (meaning, code) = match self {
            Self::Time => ("the same for S".into(), "s_time".into()),
            Self::Lag => ("the seconds from P's onset to S's".into(), "s_time - p_time".into()),
            Self::Distance => (
                format!("{KM_PER_S} km for each second from P's onset to S's"),
                format!("{KM_PER_S} * (s_time - p_time)"),
            ),
        };
        let (column, tolerance) = (self.column(), self.tolerance());
        terms.set_passage("s_column", column);
        terms.set_passage("s_value", code);
        terms.fill(&format!(
            "Pick the earthquake in each seismogram of ${{folder}}/; ${{handbook}} says how to read them. \
             Write picks.csv with exactly the columns record_id,p_time_s,{column},first_motion and a row \
             for each `${{id}}` of ${{records}}. `p_time_s` is the true time of the P wave's onset (its \
             start, not its peak) in seconds after midnight, within {P_TOLERANCE_S}. `{column}` is \
             {meaning}, within {tolerance}. `first_motion` is up or down, as the ground moves in P's first \
             half cycle."
        ))
    }

    fn output(self) -> OutputFile {
        let values = vec![
            Field::number("p_time_s", Tolerance::Absolute(P_TOLERANCE_S)),
            Field::number(self.column(), Tolerance::Absolute(self.tolerance())),
            Field::text("first_motion"),
        ];
        OutputFile::table("picks.csv", vec![Field::text("record_id")], values)
    }

    fn row(self, id: &str, Picks { p_s, s_s, is_up }: Picks) -> String {
        let value = match self {
            Self::Time => s_s,
            Self::Lag => s_s - p_s,
            Self::Distance => KM_PER_S * (s_s - p_s),
        };
        format!("{id},{p_s:.3},{value:.3},{}", if is_up { "up" } else { "down" })
    }

    fn table(self, rows: impl Iterator<Item = String>) -> String {
        csv_text(&format!("record_id,p_time_s,{},first_motion", self.column()), rows)
    }
}

fn write_records(
    records: &[Record],
    policy: &Policy,
    stream: &mut Stream,
    terms: &mut Terms,
    files: &mut Files,
) {
    let headings = stream.pick(&[["ch1", "ch2", "ch3"], ["adc_a", "adc_b", "adc_c"], ["HH1", "HH2", "HH3"]]);
    let columns = [("ch1", &headings[..1]), ("ch2", &headings[1..2]), ("ch3", &headings[2..])];
    let folder = Folder::draw(&["traces", "waveforms", "seismograms"], &columns, stream, terms);
    for record in records {
        let (path, text) = folder.file(&record.header.id, &record.channels.each_ref().map(Vec::as_slice));
        files.insert(path, text);
    }
    let (has_step, has_rate) = (policy.cleaning.gain_step != 0, policy.rate != Rate::Usual);
    let (has_axes, has_pulse) = (policy.axes != Axes::VerticalFirst, policy.pulse != Pulse::Absent);
    Sheet::new("records", &["records", "headers", "inventory"])
        .column("id", &["record", "record_id", "event"], |record: &Record| record.header.id.clone())
        .column("stamp", &["stamp", "ref_time", "time_tag"], |record| record.header.stamp_s)
        .column_if(has_step, "switch", &["switch_row", "gain_change"], |record| record.header.switch_row)
        .column_if(has_rate, "sampling", &["sampling", "timebase"], |record| record.header.sampling)
        .column_if(policy.clock_sign != 0, "error", &["clock_error", "skew"], |record| record.header.error_s)
        .column_if(has_axes, "axes", &["axes", "orientation"], |record| record.header.axes)
        .column_if(policy.reversed.is_some(), "wiring", &["wiring", "cable"], |record| record.header.wiring)
        .column_if(has_pulse, "pulse", &["cal_pulse", "calibration"], |record| record.header.pulse)
        .write(records, stream, terms, files);
}
