//! Checks a SubRip file: one speaker's time, a cue's time after edits, and cues too fast to read.

mod cue;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::graders::{AnswerType, Tolerance, Unit};
use crate::task::{Decoy, Domain, Files, Instance, Stream};
use crate::tools::sets;
use cue::{Cue, episode, srt, timestamp};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "subtitle-qc",
    domain: Domain::Media,
    summary: "Total, retime or speed-check the cues of a subtitle file",
    levels: &[LevelSpec::plain(1, 8), LevelSpec::plain(1, 10), LevelSpec::plain(1, 12)],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

const SHORT_EPISODE: RangeInclusive<usize> = 24..=32;
const LONG_EPISODE: RangeInclusive<usize> = 100..=140;
/// Keeps the cue in question far enough from both ends for edits to lie on either side of it.
const EDIT_ROOM: usize = 15;
/// The limit in characters a second that many style guides set. No instance has it.
const CUSTOMARY_LIMIT: i64 = 17;
const LIMITS: &[i64] = &[12, 13, 14, 15, 16, 18, 19, 20, 21];
/// Reading speeds in thousandths of the limit. Neither range comes within 1% of it.
const READABLE: RangeInclusive<i64> = 650..=985;
const TOO_FAST: RangeInclusive<i64> = 1015..=1200;
const TOO_FAST_CHANCE: f64 = 0.08;
const VIOLATIONS: RangeInclusive<usize> = 6..=14;
const MIN_DECOYS: usize = 3;

fn draw(draw: &mut Draw) -> Option<Instance> {
    match draw.level {
        1 => Some(speaking_time_question(&mut draw.stream)),
        2 => retiming_question(&mut draw.stream),
        _ => reading_speed_question(&mut draw.stream),
    }
}

fn loosely_timed_episode(length: RangeInclusive<usize>, stream: &mut Stream) -> Vec<Cue> {
    episode(stream.range(length), stream, |_, stream| stream.range(700..=4200))
}

fn episode_file(cues: &[Cue]) -> (String, String) {
    ("episode.srt".into(), srt(cues))
}

/// The time from a cue's start to the next one's, which is easily taken for its duration.
fn stride_ms(cues: &[Cue], cue: &Cue) -> i64 {
    cues.get(cue.number).map_or(cue.end_ms, |next| next.start_ms) - cue.start_ms
}

fn total_seconds<'a>(cues: impl Iterator<Item = &'a Cue>, length_ms: impl Fn(&Cue) -> i64) -> String {
    let total_ms: i64 = cues.map(length_ms).sum();
    format!("{}.{:03}", total_ms / 1000, total_ms % 1000)
}

fn speaking_time_question(stream: &mut Stream) -> Instance {
    let cues = loosely_timed_episode(SHORT_EPISODE, stream);
    let sample = stream.pick(&cues);
    let spoken = || cues.iter().filter(|cue| cue.speaker == sample.speaker);
    let naming = cues.iter().filter(|cue| cue.text().to_uppercase().contains(&sample.label()));
    let decoys = vec![
        Decoy::new("added up every speaker", total_seconds(cues.iter(), Cue::duration_ms)),
        Decoy::new("included cues that only mention the speaker", total_seconds(naming, Cue::duration_ms)),
        Decoy::new("ran each cue up to the next one", total_seconds(spoken(), |cue| stride_ms(&cues, cue))),
        Decoy::new(
            "dropped the milliseconds",
            total_seconds(spoken(), |cue| (cue.end_ms / 1000 - cue.start_ms / 1000) * 1000),
        ),
    ];
    let instruction = format!(
        "In episode.srt, each cue's text begins with its speaker's name and a colon. What is the total \
         duration (end minus start) of the cues spoken by {}? Answer in seconds with three decimals, \
         for example 123.456.",
        sample.label()
    );
    let answer_type = AnswerType::Number { tolerance: Tolerance::Absolute(0.0005), unit: Unit::Seconds };
    let answer = total_seconds(spoken(), Cue::duration_ms);
    Instance::question(instruction, Files::from([episode_file(&cues)]), answer_type, answer, decoys)
}

/// Moves every cue after the one that it names.
#[derive(Clone, Copy, Debug)]
enum Edit {
    RippleDelete { cue: usize },
    Shift { after: usize, ms: i64 },
}

impl Edit {
    fn cue_number(self) -> usize {
        let (Self::RippleDelete { cue: number } | Self::Shift { after: number, .. }) = self;
        number
    }

    fn movement_ms(self, cues: &[Cue]) -> i64 {
        match self {
            Self::RippleDelete { cue } => -cues[cue - 1].duration_ms(),
            Self::Shift { ms, .. } => ms,
        }
    }

    fn note(self) -> String {
        match self {
            Self::RippleDelete { cue } => format!("- Ripple-delete cue {cue}.\n"),
            Self::Shift { after, ms } => {
                let direction = if ms < 0 { "earlier" } else { "later" };
                format!("- Move every cue after cue {after} {direction} by {} ms.\n", ms.abs())
            }
        }
    }
}

/// When cue `number` ends, if each edit before it moves it by `movement_ms`.
fn edited_end_ms(cues: &[Cue], edits: &[Edit], number: usize, movement_ms: impl Fn(Edit) -> i64) -> i64 {
    let earlier = edits.iter().filter(|edit| edit.cue_number() < number);
    cues[number - 1].end_ms + earlier.map(|&edit| movement_ms(edit)).sum::<i64>()
}

/// Deletions and shifts on both sides of `target`. No two name the same cue.
fn draw_edits(target: usize, cue_count: usize, stream: &mut Stream) -> Vec<Edit> {
    let before = stream.sample(&Vec::from_iter(1..target), 5);
    let after = stream.sample(&Vec::from_iter(target + 1..cue_count), 3);
    let mut deleted = before[2..stream.range(3..=5)].to_vec();
    deleted.extend(&after[1..stream.range(2..=3)]);
    let mut shifted = before[..stream.range(1..=2)].to_vec();
    // A shift after the target itself must leave the target alone.
    shifted.push(stream.pick(&[target, after[0]]));

    let shift = |after| Edit::Shift { after, ms: stream.pick(&[-1, 1]) * stream.range(250..=2400) };
    let mut edits: Vec<_> = shifted.into_iter().map(shift).collect();
    edits.extend(deleted.into_iter().map(|cue| Edit::RippleDelete { cue }));
    stream.shuffle(&mut edits);
    edits
}

/// Lengthens the pause that each backward shift closes, so that the edited cues never overlap.
fn make_room(cues: &mut [Cue], edits: &[Edit]) {
    for &edit in edits {
        if let Edit::Shift { after, ms: ms @ ..0 } = edit {
            for cue in &mut cues[after..] {
                cue.start_ms -= ms;
                cue.end_ms -= ms;
            }
        }
    }
}

fn retiming_question(stream: &mut Stream) -> Option<Instance> {
    let mut cues = loosely_timed_episode(LONG_EPISODE, stream);
    let target = stream.range(EDIT_ROOM..=cues.len() - EDIT_ROOM);
    let edits = draw_edits(target, cues.len(), stream);
    make_room(&mut cues, &edits);

    let answer = timestamp(edited_end_ms(&cues, &edits, target, |edit| edit.movement_ms(&cues)));
    let decoys = retiming_decoys(&cues, &edits, target)?;
    let notes = format!(
        "To ripple-delete a cue, remove it and move every cue after it earlier by the removed cue's duration \
         (its end minus its start).\nA move changes both start and end, and moves add up.\nCues keep their \
         numbers from episode.srt throughout.\n\nEdits:\n{}",
        edits.iter().map(|edit| edit.note()).collect::<String>()
    );
    let instruction = format!(
        "notes.txt lists edits to episode.srt. Once all of them are made, when does the cue that is numbered \
         {target} in episode.srt end? Answer exactly in the form HH:MM:SS,mmm, for example 02:03:04,056."
    );
    let files = Files::from([episode_file(&cues), ("notes.txt".into(), notes)]);
    Some(Instance::question(instruction, files, AnswerType::Text, answer, decoys))
}

fn retiming_decoys(cues: &[Cue], edits: &[Edit], target: usize) -> Option<Vec<Decoy>> {
    let movement_ms = |edit: Edit| edit.movement_ms(cues);
    let misread = |deleted_ms: fn(&[Cue], &Cue) -> i64, shift_sign: i64| {
        edited_end_ms(cues, edits, target, |edit| match edit {
            Edit::RippleDelete { cue } => -deleted_ms(cues, &cues[cue - 1]),
            Edit::Shift { ms, .. } => shift_sign * ms,
        })
    };
    let is_deleted =
        |number| edits.iter().any(|&edit| matches!(edit, Edit::RippleDelete { cue } if cue == number));
    let renumbered = (1..=cues.len()).filter(|&number| !is_deleted(number)).nth(target - 1)?;
    let after_every_edit = cues[target - 1].end_ms + edits.iter().copied().map(movement_ms).sum::<i64>();
    let wrong_ends = [
        ("deleted cues without moving the later ones", misread(|_, _| 0, 1)),
        ("ignored the shifts", misread(|_, cue| cue.duration_ms(), 0)),
        ("shifted in the wrong direction", misread(|_, cue| cue.duration_ms(), -1)),
        ("removed the pause after a deleted cue too", misread(stride_ms, 1)),
        ("applied edits that only move later cues", after_every_edit),
        ("renumbered the cues after deleting", edited_end_ms(cues, edits, renumbered, movement_ms)),
    ];
    Some(wrong_ends.map(|(method, end_ms)| Decoy::new(method, timestamp(end_ms))).into())
}

fn visible_characters(text: &str) -> usize {
    text.chars().filter(|letter| !letter.is_whitespace()).count()
}

fn counted_characters(cue: &Cue) -> usize {
    visible_characters(&cue.dialogue)
}

/// The numbers of the cues that show more than `limit` characters a second.
fn too_fast(cues: &[Cue], limit: i64, characters: fn(&Cue) -> usize) -> Vec<usize> {
    let fast = cues.iter().filter(|cue| characters(cue) as i64 * 1000 > limit * cue.duration_ms());
    fast.map(|cue| cue.number).collect()
}

fn number_list(numbers: &[usize]) -> String {
    numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}

fn reading_speed_question(stream: &mut Stream) -> Option<Instance> {
    let limit = stream.pick(LIMITS);
    let cues = episode(stream.range(LONG_EPISODE), stream, |dialogue, stream| {
        let speeds = if stream.chance(TOO_FAST_CHANCE) { TOO_FAST } else { READABLE };
        visible_characters(dialogue) as i64 * 1_000_000 / (limit * stream.range(speeds))
    });
    let violations = too_fast(&cues, limit, counted_characters);
    let decoys = reading_speed_decoys(&cues, limit);
    if !VIOLATIONS.contains(&violations.len()) || decoys.len() < MIN_DECOYS {
        return None;
    }
    let style = format!(
        "A cue's reading speed must not exceed {limit} characters per second.\nReading speed is the cue's \
         character count divided by its duration (end minus start), unrounded.\nCount every letter and \
         punctuation mark on all of the cue's text lines; `...` is three characters.\nDo not count spaces, \
         line breaks, or the speaker label (the name and colon that begin the text).\n"
    );
    let instruction = "Which cues in episode.srt break the reading-speed limit in style.txt? Answer with all \
                       their cue numbers, in any order, separated by commas, for example 4, 18, 25.";
    let files = Files::from([episode_file(&cues), ("style.txt".into(), style)]);
    let answer = number_list(&violations);
    Some(Instance::question(instruction.into(), files, AnswerType::IntegerSet, answer, decoys))
}

fn reading_speed_decoys(cues: &[Cue], limit: i64) -> Vec<Decoy> {
    let decoy = |method, limit, characters| {
        let numbers = too_fast(cues, limit, characters);
        (!numbers.is_empty()).then(|| Decoy::new(method, number_list(&numbers)))
    };
    let decoys = [
        decoy("counted the spaces", limit, |cue| cue.dialogue.len()),
        decoy("counted the speaker label", limit, |cue| visible_characters(&cue.text())),
        decoy("left out the punctuation", limit, |cue| cue.dialogue.matches(char::is_alphabetic).count()),
        decoy("read only a cue's first line", limit, |cue| {
            cue.dialogue.lines().next().map_or(0, visible_characters)
        }),
        decoy("assumed a limit of 17 characters per second", CUSTOMARY_LIMIT, counted_characters),
    ];
    // A method that flags no cue has no list to submit.
    decoys.into_iter().flatten().collect()
}
