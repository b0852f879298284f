//! The levels whose rules are fixed: one shift's log, and a machine's run time or OEE.

use super::plant::State;
use crate::desks::Draw;
use crate::desks::drawn::Terms;
use crate::desks::table::csv_text;
use crate::graders::{AnswerType, Tolerance, Unit};
use crate::task::{Decoy, Files, Instance, Stream};

const TOLERANCE: Tolerance = Tolerance::Absolute(0.11);
const PERCENTAGE: AnswerType = AnswerType::Number { tolerance: TOLERANCE, unit: Unit::Percent };
/// The points by which the lowest OEE must trail the next.
const MIN_GAP: f64 = 1.0;
/// A run and the stop after it last at most this many minutes together.
const LONGEST_CYCLE: usize = 44;

const OEE_NOTES: &str = "\
production.csv has each machine's totals for the shift. For one machine:
planned time = shift length - its time in BREAK (DOWN and IDLE are planned time)
availability = time in RUN / planned time
performance = ideal_cycle_s * total_parts / seconds in RUN
quality = good_parts / total_parts
OEE = availability * performance * quality
";

/// A way to turn a machine's records into a fraction.
type Measure = fn(&Machine) -> f64;

const WRONG_OEE: [(&str, Measure); 11] = [
    ("assumed half an hour of breaks", |machine| machine.oee_over(machine.timeline.len() - 30)),
    ("assumed an hour of breaks", |machine| machine.oee_over(machine.timeline.len() - 60)),
    ("counted only the first break", |machine| {
        machine.oee_over(machine.timeline.len() - machine.first_break())
    }),
    ("left downtime out of planned time", |machine| {
        machine.oee_over(machine.planned_minutes() - machine.minutes_in(State::Down))
    }),
    ("took off the scrap twice", |machine| machine.oee() * machine.quality()),
    ("measured performance over planned time", |machine| {
        machine.oee() * ratio(machine.minutes_in(State::Run), machine.planned_minutes())
    }),
    ("divided by the whole shift", |machine| machine.oee_over(machine.timeline.len())),
    ("left idle time out of planned time", |machine| {
        machine.oee_over(machine.planned_minutes() - machine.minutes_in(State::Idle))
    }),
    ("left out availability", |machine| machine.performance() * machine.quality()),
    ("left out performance", |machine| machine.oee() / machine.performance()),
    ("counted scrap as good parts", |machine| machine.oee() / machine.quality()),
];

struct Machine {
    number: u8,
    /// The state in each minute of the shift.
    timeline: Vec<State>,
    ideal_cycle_s: usize,
    total_parts: usize,
    good_parts: usize,
}

impl Machine {
    fn draw(stream: &mut Stream, number: u8, shift_minutes: usize, has_breaks: bool) -> Self {
        let breaks = if has_breaks { stream.range(2..=4) } else { 0 };
        let timeline = draw_timeline(stream, shift_minutes, breaks);
        let ideal_cycle_s = stream.range(12..=45);
        let capacity = minutes_in(&timeline, State::Run) * 60 / ideal_cycle_s;
        let total_parts = capacity * stream.range(700..=980) / 1000;
        let good_parts = total_parts * stream.range(900..=985) / 1000;
        Self { number, timeline, ideal_cycle_s, total_parts, good_parts }
    }

    fn minutes_in(&self, state: State) -> usize {
        minutes_in(&self.timeline, state)
    }

    fn first_break(&self) -> usize {
        let from_break = self.timeline.iter().skip_while(|&&state| state != State::Break);
        from_break.take_while(|&&state| state == State::Break).count()
    }

    fn planned_minutes(&self) -> usize {
        self.timeline.len() - self.minutes_in(State::Break)
    }

    fn performance(&self) -> f64 {
        ratio(self.ideal_cycle_s * self.total_parts, self.minutes_in(State::Run) * 60)
    }

    fn quality(&self) -> f64 {
        ratio(self.good_parts, self.total_parts)
    }

    fn oee(&self) -> f64 {
        self.oee_over(self.planned_minutes())
    }

    fn oee_over(&self, planned_minutes: usize) -> f64 {
        ratio(self.minutes_in(State::Run), planned_minutes) * self.performance() * self.quality()
    }
}

/// A row of the log.
#[derive(Clone, Copy)]
struct Change {
    minute: usize,
    machine: u8,
    state: State,
}

struct Line {
    /// Minutes after midnight. No shift runs into the next day.
    start: usize,
    shift_minutes: usize,
    machines: Vec<Machine>,
}

impl Line {
    fn draw(stream: &mut Stream, machine_count: usize, has_breaks: bool) -> Self {
        let start = 30 * stream.range(10..=26);
        let shift_minutes = 30 * stream.range(15..=20);
        let mut numbers = stream.sample(&Vec::from_iter(10..=59), machine_count);
        numbers.sort_unstable();
        let machines =
            numbers.into_iter().map(|number| Machine::draw(stream, number, shift_minutes, has_breaks));
        Self { start, shift_minutes, machines: machines.collect() }
    }

    fn any_machine(&self, stream: &mut Stream) -> &Machine {
        &self.machines[stream.range(0..=self.machines.len() - 1)]
    }

    fn log(&self) -> Vec<Change> {
        let mut log = Vec::new();
        for minute in 0..self.shift_minutes {
            for Machine { number, timeline, .. } in &self.machines {
                if minute == 0 || timeline[minute] != timeline[minute - 1] {
                    log.push(Change { minute, machine: *number, state: timeline[minute] });
                }
            }
        }
        log
    }

    fn clock(&self, minute: usize) -> String {
        let time = self.start + minute;
        format!("{:02}:{:02}", time / 60, time % 60)
    }

    /// The log and its notes, which end with `more_notes`.
    fn log_files(&self, more_notes: &str) -> Files {
        let rows = self.log().into_iter().map(|Change { minute, machine, state }| {
            format!("{},M{machine},{}", self.clock(minute), state.name())
        });
        let notes = format!(
            "The shift runs from {} to {}.\n\
             states.csv logs the state changes of all machines in time order. A state holds from its row's \
             time until the same machine's next row or, if there is none, the end of the shift.\n\
             {more_notes}",
            self.clock(0),
            self.clock(self.shift_minutes),
        );
        Files::from([
            ("states.csv".into(), csv_text("time,machine,state", rows)),
            ("notes.txt".into(), notes),
        ])
    }

    /// `question` is the script's end, which prints the answer.
    fn worked(&self, instance: Instance, question: &str) -> Instance {
        let mut terms = Terms::default();
        terms.set("start", self.clock(0));
        terms.set("end", self.clock(self.shift_minutes));
        terms.set_passage("oee", include_str!("oee.py.in").trim_end());
        terms.set_passage("question", question);
        instance.worked_by_script(include_str!("one_shift.py.in"), &terms)
    }

    fn oee_files(&self) -> Files {
        let rows =
            self.machines.iter().map(|Machine { number, ideal_cycle_s, total_parts, good_parts, .. }| {
                format!("M{number},{ideal_cycle_s},{total_parts},{good_parts}")
            });
        let mut files = self.log_files(OEE_NOTES);
        files.insert("production.csv".into(), csv_text("machine,ideal_cycle_s,total_parts,good_parts", rows));
        files
    }

    /// Each machine's measure and number, lowest first.
    fn ranking(&self, measure: Measure) -> Vec<(f64, u8)> {
        let mut ranking =
            Vec::from_iter(self.machines.iter().map(|machine| (measure(machine), machine.number)));
        ranking.sort_by(|left, right| left.0.total_cmp(&right.0));
        ranking
    }

    fn lowest(&self, measure: Measure) -> String {
        let (fraction, number) = self.ranking(measure)[0];
        format!("M{number} {}", percent(fraction))
    }

    fn has_clear_lowest(&self) -> bool {
        let ranking = self.ranking(Machine::oee);
        100.0 * (ranking[1].0 - ranking[0].0) >= MIN_GAP && clear_percent(ranking[0].0).is_some()
    }
}

pub fn draw(draw: &mut Draw) -> Option<Instance> {
    let stream = &mut draw.stream;
    let line = Line::draw(stream, draw.knobs.rows, draw.level > 1);
    match draw.level {
        1 => run_share_question(&line, stream),
        2 => oee_question(&line, stream),
        _ => lowest_oee_question(&line),
    }
}

fn draw_timeline(stream: &mut Stream, shift_minutes: usize, breaks: usize) -> Vec<State> {
    // Each machine has its own reliability, or the answers would crowd around one guessable value.
    let longest_run = stream.range(12..=LONGEST_CYCLE - 3);
    let mut timeline = Vec::new();
    let mut is_running = stream.chance(0.7);
    while timeline.len() < shift_minutes {
        let (state, minutes) = if is_running {
            (State::Run, stream.range(3..=longest_run))
        } else {
            (stream.pick(&[State::Down, State::Idle]), stream.range(1..=LONGEST_CYCLE - longest_run))
        };
        timeline.resize(timeline.len() + minutes, state);
        is_running = !is_running;
    }
    timeline.truncate(shift_minutes);
    // Run time cancels out of OEE, so it is each machine's own breaks that make the log worth reading.
    for index in 1..=breaks {
        let start = index * shift_minutes / (breaks + 1) - stream.range(0..=25);
        timeline[start..start + stream.range(5..=60)].fill(State::Break);
    }
    timeline
}

fn run_share_question(line: &Line, stream: &mut Stream) -> Option<Instance> {
    let machine = line.any_machine(stream);
    let instruction = format!(
        "states.csv is one shift's machine log, and notes.txt explains it. For what percentage of the shift \
         was machine M{} in state RUN? Answer with the percentage to one decimal place, like 7.5.",
        machine.number
    );
    let answer = clear_percent(ratio(machine.minutes_in(State::Run), line.shift_minutes))?;
    let decoys = run_share_decoys(line, machine);
    let instance = Instance::question(instruction, line.log_files(""), PERCENTAGE, answer, decoys);
    let run = format!("minutes['M{}']['RUN']", machine.number);
    Some(line.worked(instance, &format!(r#"print(f"{{100 * {run} / (end - start):.1f}}")"#)))
}

fn run_share_decoys(line: &Line, machine: &Machine) -> Vec<Decoy> {
    let log = line.log();
    let own = Vec::from_iter(log.iter().copied().filter(|row| row.machine == machine.number));
    let starts_run = |row: &Change| row.machine == machine.number && row.state == State::Run;
    let minutes_to_next_row = |rows: &[Change]| -> usize {
        rows.windows(2).filter(|pair| starts_run(&pair[0])).map(|pair| pair[1].minute - pair[0].minute).sum()
    };
    let run_rows = own.iter().filter(|row| starts_run(row)).count();
    let minutes_to_run_rows =
        own.windows(2).filter(|pair| starts_run(&pair[1])).map(|pair| pair[1].minute - pair[0].minute).sum();
    let not_down = line.shift_minutes - machine.minutes_in(State::Down);
    [
        ("counted rows instead of minutes", run_rows, own.len()),
        ("counted idle time as running", not_down, line.shift_minutes),
        ("took a row for the end of its state", minutes_to_run_rows, line.shift_minutes),
        ("ended a state at the next row of any machine", minutes_to_next_row(&log), line.shift_minutes),
        ("ended the shift at the machine's last row", minutes_to_next_row(&own), own[own.len() - 1].minute),
    ]
    .map(|(method, part, whole)| Decoy::new(method, percent(ratio(part, whole))))
    .into()
}

fn oee_question(line: &Line, stream: &mut Stream) -> Option<Instance> {
    let machine = line.any_machine(stream);
    let instruction = format!(
        "states.csv and production.csv record one shift, and notes.txt defines OEE. What was the OEE of \
         machine M{}? Answer with a percentage to one decimal place, like 7.5.",
        machine.number
    );
    let decoys = WRONG_OEE.map(|(method, measure)| Decoy::new(method, percent(measure(machine))));
    let answer = clear_percent(machine.oee())?;
    let instance = Instance::question(instruction, line.oee_files(), PERCENTAGE, answer, decoys.into());
    Some(line.worked(instance, &format!("${{oee}}\nprint(f\"{{oee['M{}']:.1f}}\")", machine.number)))
}

fn lowest_oee_question(line: &Line) -> Option<Instance> {
    let instruction = "states.csv and production.csv record one shift, and notes.txt defines OEE. Which \
        machine had the lowest OEE? Answer with the machine, a space, and its OEE as a percentage to one \
        decimal place, like M99 7.5.";
    let answer_type = AnswerType::Labelled { tolerance: TOLERANCE, unit: Unit::Percent };
    if !line.has_clear_lowest() {
        return None;
    }
    let decoys = WRONG_OEE.map(|(method, measure)| Decoy::new(method, line.lowest(measure)));
    let answer = line.lowest(Machine::oee);
    let instance =
        Instance::question(instruction.into(), line.oee_files(), answer_type, answer, decoys.into());
    Some(
        line.worked(
            instance,
            "${oee}\nlowest = min(oee, key=oee.get)\nprint(lowest, f\"{oee[lowest]:.1f}\")",
        ),
    )
}

fn minutes_in(timeline: &[State], state: State) -> usize {
    timeline.iter().filter(|&&held| held == state).count()
}

fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole as f64
}

fn percent(fraction: f64) -> String {
    format!("{:.1}", 100.0 * fraction)
}

/// `None` if the order of the arithmetic could decide the last digit.
fn clear_percent(fraction: f64) -> Option<String> {
    (((1000.0 * fraction).fract() - 0.5).abs() > 1e-6).then(|| percent(fraction))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::State::{Break, Down, Idle, Run};
    use super::*;
    use crate::desks::Catalog;

    /// Runs 60 of 80 planned minutes, at 5/6 of its ideal speed.
    fn machine(number: u8, good_parts: usize) -> Machine {
        let stretches = [(Run, 40), (Down, 15), (Break, 20), (Idle, 5), (Run, 20)];
        let timeline = stretches.into_iter().flat_map(|(state, minutes)| vec![state; minutes]).collect();
        Machine { number, timeline, ideal_cycle_s: 15, total_parts: 200, good_parts }
    }

    fn line(machines: Vec<Machine>) -> Line {
        Line { start: 6 * 60 + 30, shift_minutes: 100, machines }
    }

    #[test]
    fn a_break_is_not_planned_time() {
        let machine = machine(17, 160);
        assert_eq!(percent(machine.oee()), "50.0");
        let wrong = WRONG_OEE.map(|(_, measure)| percent(measure(&machine)));
        assert_eq!(
            wrong,
            ["57.1", "100.0", "50.0", "61.5", "40.0", "37.5", "40.0", "53.3", "66.7", "60.0", "62.5"]
        );
    }

    #[test]
    fn the_log_has_a_row_for_each_change_and_none_for_the_end() {
        let files = line(vec![machine(17, 160)]).log_files("");
        assert_eq!(
            &files["states.csv"],
            "time,machine,state\n06:30,M17,RUN\n07:10,M17,DOWN\n07:25,M17,BREAK\n\
             07:45,M17,IDLE\n07:50,M17,RUN\n"
        );
        assert!(files["notes.txt"].starts_with("The shift runs from 06:30 to 08:10."));
    }

    #[test]
    fn the_lowest_machine_must_trail_by_a_point() {
        // A good part is worth 0.3125 points.
        let question =
            |good_parts| lowest_oee_question(&line(vec![machine(11, good_parts), machine(17, 160)]));
        assert!(question(163).is_none());
        assert_eq!(question(164).unwrap().reference.text(), "M17 50.0");
    }

    #[test]
    fn shifts_vary_and_the_harder_logs_outgrow_three_reads() {
        let catalog = Catalog::built_in();
        for task_id in ["line-oee-L2", "line-oee-L3"] {
            let mut notes = BTreeSet::new();
            for seed in 0..24 {
                let files = catalog.get(task_id).unwrap().generate(seed).unwrap().files.clone();
                assert!(files["states.csv"].len() > 7500, "{task_id} {seed}");
                notes.insert(files["notes.txt"].to_owned());
            }
            assert!(notes.len() > 12, "{task_id}");
        }
    }
}
