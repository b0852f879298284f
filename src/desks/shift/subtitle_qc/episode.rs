//! What the questions of levels 1 to 3 have in common.

use super::cue::{Cue, episode, srt};
use crate::desks::drawn::Terms;
use crate::task::{Instance, Stream};

/// At least `fewest` cues, and up to a third more.
pub fn cue_count(fewest: usize, stream: &mut Stream) -> usize {
    stream.range(fewest..=fewest + fewest / 3)
}

pub fn loosely_timed_episode(fewest: usize, stream: &mut Stream) -> Vec<Cue> {
    episode(cue_count(fewest, stream), stream, |_, stream| stream.range(700..=4200))
}

pub fn episode_file(cues: &[Cue]) -> (String, String) {
    ("episode.srt".into(), srt(cues))
}

/// The time from a cue's start to the next one's, which is easily taken for its duration.
pub fn stride_ms(cues: &[Cue], cue: &Cue) -> i64 {
    cues.get(cue.number).map_or(cue.end_ms, |next| next.start_ms) - cue.start_ms
}

/// Adds the worked solution, in which `code` answers the question from the cues.
pub fn worked(instance: Instance, code: &str, mut terms: Terms) -> Instance {
    terms.set_passage("question", code.trim_end());
    instance.worked_by_script(include_str!("episode.py.in"), &terms)
}
