//! Level 2: when a cue ends after a list of edits.

use super::cue::{Cue, timestamp};
use super::episode::{episode_file, loosely_timed_episode, stride_ms, worked};
use crate::desks::drawn::Terms;
use crate::graders::AnswerType;
use crate::task::{Decoy, Files, Instance, Stream};

/// Keeps the cue in question far enough from both ends for edits to lie on either side of it.
const EDIT_ROOM: usize = 15;

/// Moves every cue after the one that it names.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    RippleDelete { cue: usize },
    Shift { after: usize, ms: i64 },
}

impl Edit {
    fn cue_number(self) -> usize {
        let (Self::RippleDelete { cue: number } | Self::Shift { after: number, .. }) = self;
        number
    }

    pub fn movement_ms(self, cues: &[Cue]) -> i64 {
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
pub fn edited_end_ms(cues: &[Cue], edits: &[Edit], number: usize, movement_ms: impl Fn(Edit) -> i64) -> i64 {
    let earlier = edits.iter().filter(|edit| edit.cue_number() < number);
    cues[number - 1].end_ms + earlier.map(|&edit| movement_ms(edit)).sum::<i64>()
}

/// Deletions and shifts on both sides of `target`. No two name the same cue.
fn draw_edits(target: usize, cue_count: usize, stream: &mut Stream) -> Vec<Edit> {
    let before = stream.sample(&Vec::from_iter(1..target), 6);
    let after = stream.sample(&Vec::from_iter(target + 1..cue_count), 3);
    let mut deleted = before[3..stream.range(5..=6)].to_vec();
    deleted.extend(&after[1..stream.range(2..=3)]);
    // The target is moved both ways, and a shift after the target itself must leave it alone.
    let mut shifted = vec![(before[0], -1), (before[1], 1), (target, stream.pick(&[-1, 1]))];
    for cue in [before[2], after[0]] {
        if stream.chance(0.5) {
            shifted.push((cue, stream.pick(&[-1, 1])));
        }
    }

    let shift = |(after, sign): (usize, i64)| Edit::Shift { after, ms: sign * stream.range(250..=2400) };
    let mut edits: Vec<_> = shifted.into_iter().map(shift).collect();
    edits.extend(deleted.into_iter().map(|cue| Edit::RippleDelete { cue }));
    stream.shuffle(&mut edits);
    edits
}

/// Lengthens the pause that each backward shift closes, so that the edited cues never overlap.
pub fn make_room(cues: &mut [Cue], edits: &[Edit]) {
    for &edit in edits {
        if let Edit::Shift { after, ms: ms @ ..0 } = edit {
            for cue in &mut cues[after..] {
                cue.start_ms -= ms;
                cue.end_ms -= ms;
            }
        }
    }
}

pub fn question(stream: &mut Stream, fewest_cues: usize) -> Option<Instance> {
    let mut cues = loosely_timed_episode(fewest_cues, stream);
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
    let instance = Instance::question(instruction, files, AnswerType::Text, answer, decoys);
    let mut terms = Terms::default();
    terms.set("target", target);
    Some(worked(instance, include_str!("retiming.py.in"), terms))
}

fn retiming_decoys(cues: &[Cue], edits: &[Edit], target: usize) -> Option<Vec<Decoy>> {
    let movement_ms = |edit: Edit| edit.movement_ms(cues);
    let misread = |deleted_ms: fn(&[Cue], &Cue) -> i64, shift_ms: fn(i64) -> i64| {
        edited_end_ms(cues, edits, target, |edit| match edit {
            Edit::RippleDelete { cue } => -deleted_ms(cues, &cues[cue - 1]),
            Edit::Shift { ms, .. } => shift_ms(ms),
        })
    };
    let is_deleted =
        |number| edits.iter().any(|&edit| matches!(edit, Edit::RippleDelete { cue } if cue == number));
    let renumbered = (1..=cues.len()).filter(|&number| !is_deleted(number)).nth(target - 1)?;
    let after_every_edit = cues[target - 1].end_ms + edits.iter().copied().map(movement_ms).sum::<i64>();
    let right_end = edited_end_ms(cues, edits, target, movement_ms);
    let own_shift = edits.iter().find(|edit| edit.cue_number() == target)?;
    let last_move = edits.iter().rfind(|edit| edit.cue_number() < target)?;
    let wrong_ends = [
        ("moved only the starts", cues[target - 1].end_ms),
        ("gave the cue's start", right_end - cues[target - 1].duration_ms()),
        ("moved the cue that a shift names too", right_end + movement_ms(*own_shift)),
        ("let each move replace the one before", cues[target - 1].end_ms + movement_ms(*last_move)),
        ("took every shift as later", misread(|_, cue| cue.duration_ms(), i64::abs)),
        ("took every shift as earlier", misread(|_, cue| cue.duration_ms(), |ms| -ms.abs())),
        ("deleted cues without moving the later ones", misread(|_, _| 0, |ms| ms)),
        ("ignored the shifts", misread(|_, cue| cue.duration_ms(), |_| 0)),
        ("shifted in the wrong direction", misread(|_, cue| cue.duration_ms(), |ms| -ms)),
        ("removed the pause after a deleted cue too", misread(stride_ms, |ms| ms)),
        ("applied edits that only move later cues", after_every_edit),
        ("renumbered the cues after deleting", edited_end_ms(cues, edits, renumbered, movement_ms)),
    ];
    Some(wrong_ends.map(|(method, end_ms)| Decoy::new(method, timestamp(end_ms))).into())
}
