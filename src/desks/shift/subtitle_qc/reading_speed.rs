//! Level 3: which cues are too fast to read.

use std::ops::RangeInclusive;

use num_integer::Integer;

use super::cue::{Cue, LIMITS, episode};
use super::episode::{cue_count, episode_file, stride_ms, worked};
use crate::desks::drawn::Terms;
use crate::graders::AnswerType;
use crate::task::{Decoy, Files, Instance, Stream};

/// The limit in characters a second that many style guides set. No instance has it.
const CUSTOMARY_LIMIT: i64 = 17;
/// Reading speeds in thousandths of the limit. No range comes within 1% of it.
const READABLE: RangeInclusive<i64> = 650..=985;
const BARELY_READABLE: RangeInclusive<i64> = 950..=985;
const BARELY_TOO_FAST: RangeInclusive<i64> = 1015..=1035;
const TOO_FAST: RangeInclusive<i64> = 1015..=1200;
const TOO_FAST_CHANCE: f64 = 0.11;
const ON_LIMIT_CHANCE: f64 = 0.04;
/// A cue exactly at the limit lasts a whole number of these, which a float holds exactly.
const EXACT_PARTS_OF_A_SECOND: i64 = 8;
const VIOLATIONS: RangeInclusive<usize> = 6..=20;

pub fn visible_characters(text: &str) -> usize {
    text.chars().filter(|letter| !letter.is_whitespace()).count()
}

pub fn counted_characters(cue: &Cue) -> usize {
    visible_characters(&cue.dialogue)
}

/// The numbers of the cues that show more than `limit` characters a second.
pub fn too_fast(cues: &[Cue], limit: i64, characters: fn(&Cue) -> usize) -> Vec<usize> {
    let fast = cues.iter().filter(|cue| characters(cue) as i64 * 1000 > limit * cue.duration_ms());
    fast.map(|cue| cue.number).collect()
}

fn number_list(numbers: &[usize]) -> String {
    if numbers.is_empty() {
        return "none".into();
    }
    numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}

fn draw_duration_ms(characters: i64, limit: i64, stream: &mut Stream) -> i64 {
    // One count in this many gives an exact duration, so the chance is the same under every limit.
    let rarity = limit / limit.gcd(&EXACT_PARTS_OF_A_SECOND);
    if characters % rarity == 0 && stream.chance(ON_LIMIT_CHANCE * rarity as f64) {
        return characters * 1000 / limit;
    }
    let speeds = match (stream.chance(TOO_FAST_CHANCE), stream.chance(0.6)) {
        (true, true) => BARELY_TOO_FAST,
        (true, false) => TOO_FAST,
        (false, true) => READABLE,
        (false, false) => BARELY_READABLE,
    };
    characters * 1_000_000 / (limit * stream.range(speeds))
}

/// Delays each cue to a time that a float holds exactly. A cue at the limit then ends on one too, so its
/// speed comes out exact even if the times are read as seconds.
fn align_starts(cues: &mut [Cue]) {
    let mut delay_ms = 0;
    for cue in cues {
        delay_ms += (-cue.start_ms - delay_ms).rem_euclid(1000 / EXACT_PARTS_OF_A_SECOND);
        cue.start_ms += delay_ms;
        cue.end_ms += delay_ms;
    }
}

pub fn question(stream: &mut Stream, fewest_cues: usize) -> Option<Instance> {
    let limit = stream.pick(LIMITS);
    let mut cues = episode(cue_count(fewest_cues, stream), stream, |dialogue, stream| {
        draw_duration_ms(visible_characters(dialogue) as i64, limit, stream)
    });
    align_starts(&mut cues);
    let violations = too_fast(&cues, limit, counted_characters);
    if !VIOLATIONS.contains(&violations.len()) {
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
    let instance =
        Instance::question(instruction.into(), files, AnswerType::IntegerSet, answer, decoys(&cues, limit));
    let mut terms = Terms::default();
    terms.set("limit", limit);
    Some(worked(instance, include_str!("reading_speed.py.in"), terms))
}

fn decoys(cues: &[Cue], limit: i64) -> Vec<Decoy> {
    let miscounted = |characters| too_fast(cues, limit, characters);
    // `is_flagged` gets a cue and a thousand times its character count.
    let misjudged = |is_flagged: &dyn Fn(&Cue, i64) -> bool| {
        let flagged = cues.iter().filter(|cue| is_flagged(cue, 1000 * counted_characters(cue) as i64));
        Vec::from_iter(flagged.map(|cue| cue.number))
    };
    let lists = [
        ("counted the spaces", miscounted(|cue| cue.dialogue.len())),
        (
            "counted the line breaks",
            miscounted(|cue| counted_characters(cue) + cue.dialogue.lines().count() - 1),
        ),
        ("counted the speaker label", miscounted(|cue| counted_characters(cue) + cue.speaker.len() + 1)),
        ("counted the label's colon", miscounted(|cue| counted_characters(cue) + 1)),
        ("left out the punctuation", miscounted(|cue| cue.dialogue.matches(char::is_alphabetic).count())),
        (
            "counted an ellipsis as one character",
            miscounted(|cue| counted_characters(cue) - 2 * cue.dialogue.matches("...").count()),
        ),
        (
            "read only a cue's first line",
            miscounted(|cue| cue.dialogue.lines().next().map_or(0, visible_characters)),
        ),
        ("assumed a limit of 17 characters per second", too_fast(cues, CUSTOMARY_LIMIT, counted_characters)),
        ("flagged a cue exactly at the limit", misjudged(&|cue, count| count >= limit * cue.duration_ms())),
        (
            "rounded the reading speed",
            misjudged(&|cue, count| 2 * count >= (2 * limit + 1) * cue.duration_ms()),
        ),
        ("ran each cue up to the next one", misjudged(&|cue, count| count > limit * stride_ms(cues, cue))),
    ];
    lists.iter().map(|(method, numbers)| Decoy::new(method, number_list(numbers))).collect()
}
