//! Draws a programme: its cues, shot changes and inserts. What a rule speaks of is common and comes at random
//! places, so nothing marks it out.

use super::super::cue::{Cue, LIMITS, NAMES, dialogue};
use super::rules::{Inserts, Italics, Policy, Repeats, Snapping, Sounds};
use crate::task::Stream;

pub const CAST_SIZE: usize = 5;
const SOUNDS: &[&str] = &[
    "[sighs]",
    "[laughs nervously, then coughs]",
    "[whispers something indistinct]",
    "[breathing heavily, footsteps slow]",
    "[humming an old, mournful melody]",
    "[speaks quietly in another language]",
];
const REPLIES: &[&str] =
    &["Yes.", "No!", "Why?", "Where?", "I see.", "Maybe...", "Not yet.", "Come on!", "So..."];
/// With this, starts lie so far apart that no rule can move one past another, or a cue's end before its
/// start.
const SHORTEST_CUE_MS: i64 = 700;

/// How many characters of each kind a cue's dialogue has, its tags aside.
#[derive(Clone, Copy, Default)]
pub struct Characters {
    pub visible: i64,
    pub punctuation: i64,
    pub spaces: i64,
    pub line_breaks: i64,
    pub ellipses: i64,
    /// Those of `visible` that are in italics. They are one word, so none is a space or a part of an
    /// ellipsis.
    pub italic: i64,
}

pub struct Line {
    pub cue: Cue,
    /// A place in `Programme::cast`.
    pub speaker: usize,
    pub characters: Characters,
    pub first_line: Characters,
    pub is_sound: bool,
    pub repeats_last: bool,
    /// The new picture that the table of inserts has for this cue.
    pub inserted_ms: i64,
}

/// The rules' constants.
pub struct Style {
    pub limit: i64,
    pub limits_by_speaker: [i64; CAST_SIZE],
    pub sound_ms: i64,
    pub merge_ms: i64,
    pub merged_ms: i64,
    pub longest_ms: i64,
    pub lead_ms: i64,
    pub reaction_ms: i64,
    pub shortest_ms: i64,
    pub padding_ms: i64,
    pub snap_ms: i64,
    pub chain_ms: i64,
    pub gap_ms: i64,
    pub frame_ms: i64,
}

pub struct Programme {
    pub cast: Vec<&'static str>,
    pub style: Style,
    pub lines: Vec<Line>,
    /// Rising, and so far apart that no time is near to two.
    pub cuts_ms: Vec<i64>,
}

impl Characters {
    fn of(text: &str) -> Self {
        let mut counts = Self { ellipses: text.matches("...").count() as i64, ..Self::default() };
        // The pieces are text, an opening tag, italic text, a closing tag, and text.
        for (place, piece) in text.split(['<', '>']).enumerate().step_by(2) {
            for letter in piece.bytes() {
                match letter {
                    b' ' => counts.spaces += 1,
                    b'\n' => counts.line_breaks += 1,
                    _ => counts.visible += 1,
                }
                counts.punctuation += i64::from(letter.is_ascii_punctuation());
            }
            if place == 2 {
                counts.italic = piece.len() as i64;
            }
        }
        counts
    }
}

impl Style {
    fn draw(stream: &mut Stream) -> Self {
        // At 20 characters a second, no reading time would need rounding.
        let limits = Vec::from_iter(LIMITS.iter().copied().filter(|limit| 1000 % limit != 0));
        let limits = stream.sample(&limits, CAST_SIZE + 1);
        Self {
            limit: limits[CAST_SIZE],
            limits_by_speaker: std::array::from_fn(|speaker| limits[speaker]),
            sound_ms: 50 * stream.range(22..=28),
            merge_ms: 10 * stream.range(30..=45),
            merged_ms: 100 * stream.range(38..=48),
            longest_ms: 100 * stream.range(42..=55),
            lead_ms: 10 * stream.range(8..=16),
            reaction_ms: 50 * stream.range(3..=8),
            shortest_ms: 50 * stream.range(23..=30),
            padding_ms: 50 * stream.range(4..=9),
            snap_ms: 20 * stream.range(7..=10),
            chain_ms: 50 * stream.range(10..=15),
            gap_ms: stream.pick(&[80, 83, 100, 120, 125]),
            frame_ms: stream.pick(&[20, 40]),
        }
    }
}

impl Programme {
    /// The data has only what the rules of `policy` explain.
    pub fn draw(stream: &mut Stream, count: usize, policy: &Policy) -> Self {
        let (cast, style) = (stream.sample(NAMES, CAST_SIZE), Style::draw(stream));
        let mut programme = Self { cast, style, lines: Vec::with_capacity(count), cuts_ms: Vec::new() };
        for _ in 0..count {
            let line = programme.draw_line(stream, policy);
            programme.lines.push(line);
        }
        if policy.snapping != Snapping::None {
            let last_ms = programme.lines.last().map_or(0, |line| line.cue.end_ms);
            let inserted_ms: i64 = programme.lines.iter().map(|line| line.inserted_ms).sum();
            let (frame_ms, mut cut_ms) = (programme.style.frame_ms, 0);
            while cut_ms < last_ms * 25 / 24 + inserted_ms {
                cut_ms += frame_ms * stream.range(1000 / frame_ms..=7000 / frame_ms);
                programme.cuts_ms.push(cut_ms);
            }
        }
        programme
    }

    fn draw_line(&self, stream: &mut Stream, policy: &Policy) -> Line {
        let last = self.lines.last();
        // No text comes three times in a row, on which the rule of repeats could be read in two ways.
        let copied =
            last.filter(|last| policy.repeats != Repeats::Kept && !last.repeats_last && stream.chance(0.07));
        let (speaker, text) = match copied {
            Some(last) => (last.speaker, last.cue.dialogue.clone()),
            None => self.draw_new_text(stream, policy),
        };
        let characters = Characters::of(&text);
        let pause_ms = if stream.chance(0.45) { stream.range(80..=450) } else { stream.range(450..=3000) };
        let start_ms = last.map_or(5000, |last| last.cue.end_ms) + pause_ms;
        let is_sound = text.starts_with('[');
        let character_ms = stream.range(if is_sound { 0..=25 } else { 5..=60 });
        let mut duration_ms = SHORTEST_CUE_MS + characters.visible * character_ms + stream.range(0..=400);
        if stream.chance(0.1) {
            duration_ms += stream.range(1500..=5500);
        }
        let has_insert = policy.inserts != Inserts::None && stream.chance(0.08);
        Line {
            speaker,
            characters,
            first_line: text.split_once('\n').map_or(characters, |(first, _)| Characters::of(first)),
            is_sound,
            repeats_last: copied.is_some(),
            inserted_ms: if has_insert { 40 * stream.range(10..=60) } else { 0 },
            cue: Cue {
                number: self.lines.len() + 1,
                start_ms,
                end_ms: start_ms + duration_ms,
                speaker: self.cast[speaker],
                dialogue: text,
            },
        }
    }

    /// A speaker and a dialogue that differs from the last cue's.
    fn draw_new_text(&self, stream: &mut Stream, policy: &Policy) -> (usize, String) {
        let last = self.lines.last();
        let speaker = match last {
            Some(last) if stream.chance(0.35) => last.speaker,
            _ => stream.range(0..=CAST_SIZE - 1),
        };
        loop {
            let text = if policy.sounds != Sounds::Kept && stream.chance(0.1) {
                stream.pick(SOUNDS).to_owned()
            } else if stream.chance(0.15) {
                stream.pick(REPLIES).to_owned()
            } else {
                let listener = self.cast[(speaker + stream.range(1..=CAST_SIZE - 1)) % CAST_SIZE];
                let text = dialogue(self.cast[speaker], listener, stream);
                let is_stressed = policy.italics != Italics::TagsCounted && stream.chance(0.3);
                if is_stressed { with_italic_word(text, stream) } else { text }
            };
            if last.is_none_or(|last| last.cue.dialogue != text) {
                return (speaker, text);
            }
        }
    }
}

fn with_italic_word(mut text: String, stream: &mut Stream) -> String {
    let spaces = Vec::from_iter(text.match_indices(' ').map(|(place, _)| place));
    let start = stream.pick(&spaces) + 1;
    let length =
        text[start..].bytes().take_while(|&letter| letter.is_ascii_alphabetic() || letter == b'\'').count();
    text.insert_str(start + length, "</i>");
    text.insert_str(start, "<i>");
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_are_counted_by_kind_without_their_tags() {
        let Characters { visible, punctuation, spaces, line_breaks, ellipses, italic } =
            Characters::of("No, <i>it's</i>\nme...");
        assert_eq!([visible, punctuation, spaces, line_breaks, ellipses, italic], [12, 5, 1, 1, 1, 4]);
    }
}
