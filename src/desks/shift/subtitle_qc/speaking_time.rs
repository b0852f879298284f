//! Level 1: how long one speaker's cues last.

use super::cue::Cue;
use super::episode::{episode_file, loosely_timed_episode, stride_ms, worked};
use crate::desks::drawn::Terms;
use crate::graders::{AnswerType, Tolerance, Unit};
use crate::task::{Decoy, Files, Instance, Stream};

pub fn total_seconds<'a>(cues: impl Iterator<Item = &'a Cue>, length_ms: impl Fn(&Cue) -> i64) -> String {
    let total_ms: i64 = cues.map(length_ms).sum();
    format!("{}.{:03}", total_ms / 1000, total_ms % 1000)
}

pub fn question(stream: &mut Stream, fewest_cues: usize) -> Instance {
    let cues = loosely_timed_episode(fewest_cues, stream);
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
    let instance =
        Instance::question(instruction, Files::from([episode_file(&cues)]), answer_type, answer, decoys);
    let mut terms = Terms::default();
    terms.set("speaker", sample.label());
    worked(instance, include_str!("speaking_time.py.in"), terms)
}
