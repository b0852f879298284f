//! Subtitle cues: their dialogue, their timing and their SubRip text.

use crate::task::Stream;

pub const NAMES: &[&str] =
    &["Mira", "Otto", "Juno", "Ravi", "Tess", "Kofi", "Lena", "Ivo", "Noor", "Pia", "Hugo", "Yuki"];
const CAST_SIZE: usize = 4;
const OPENERS: &[&str] = &["Listen,", "Well,", "No,", "Honestly,", "Wait...", "Look,", "Fine,", "Oh,"];
const SUBJECTS: &[&str] = &["I", "we", "you", "they", "the cook", "the captain", "your sister", "someone"];
const VERBS: &[&str] =
    &["found", "moved", "can't find", "never saw", "sold", "should check", "didn't touch", "hid", "forgot"];
const OBJECTS: &[&str] = &[
    "it",
    "the key",
    "my notebook",
    "that map",
    "the last ticket",
    "our boat",
    "the radio",
    "those letters",
];
const ENDINGS: &[&str] = &[
    "",
    " again",
    " last night",
    " before the storm",
    " at the harbour",
    ", I think",
    " on Friday",
    ", remember",
];
const STOPS: &[&str] = &[".", ".", "?", "!", "..."];
const LINE_WIDTH: usize = 42;
/// Reading speeds in characters a second. The customary 17 is not among them, so assuming it loses.
pub const LIMITS: &[i64] = &[12, 13, 14, 15, 16, 18, 19, 20, 21];

#[derive(Clone, Debug)]
pub struct Cue {
    /// Counted from 1.
    pub number: usize,
    pub start_ms: i64,
    pub end_ms: i64,
    pub speaker: &'static str,
    /// What follows the label, on one line or two.
    pub dialogue: String,
}

impl Cue {
    pub fn duration_ms(&self) -> i64 {
        self.end_ms - self.start_ms
    }

    pub fn label(&self) -> String {
        self.speaker.to_uppercase()
    }

    pub fn text(&self) -> String {
        format!("{}: {}", self.label(), self.dialogue)
    }
}

/// `count` cues that never overlap, each shown for as long as `duration_ms` says for its dialogue.
pub fn episode(
    count: usize,
    stream: &mut Stream,
    mut duration_ms: impl FnMut(&str, &mut Stream) -> i64,
) -> Vec<Cue> {
    let cast = stream.sample(NAMES, CAST_SIZE);
    let mut end_ms = stream.range(0..=3_600_000);
    let cue = |number| {
        let pair = stream.sample(&cast, 2);
        let (speaker, listener) = (pair[0], pair[1]);
        let dialogue = dialogue(speaker, listener, stream);
        let start_ms = end_ms + stream.range(80..=2500);
        end_ms = start_ms + duration_ms(&dialogue, stream);
        Cue { number, start_ms, end_ms, speaker, dialogue }
    };
    (1..=count).map(cue).collect()
}

/// A sentence that fits two lines, with the speaker's label before the first.
pub fn dialogue(speaker: &str, listener: &str, stream: &mut Stream) -> String {
    wrapped(sentence(listener, stream), LINE_WIDTH - speaker.len() - ": ".len())
}

fn sentence(listener: &str, stream: &mut Stream) -> String {
    let opener = match stream.range(0..=3) {
        0 => format!("{listener}, "),
        1 => format!("{} ", stream.pick(OPENERS)),
        _ => String::new(),
    };
    let [subject, verb, object, ending, stop] =
        [SUBJECTS, VERBS, OBJECTS, ENDINGS, STOPS].map(|choices| stream.pick(choices));
    let mut sentence = format!("{opener}{subject} {verb} {object}{ending}{stop}");
    sentence[..1].make_ascii_uppercase();
    sentence
}

/// Breaks ASCII `text` once, if it is longer than `width`.
fn wrapped(mut text: String, width: usize) -> String {
    if let Some(space) = text.get(..=width).and_then(|head| head.rfind(' ')) {
        text.replace_range(space..=space, "\n");
    }
    text
}

pub fn timestamp(ms: i64) -> String {
    marked_timestamp(ms, ',')
}

fn marked_timestamp(ms: i64, decimal_mark: char) -> String {
    format!(
        "{:02}:{:02}:{:02}{decimal_mark}{:03}",
        ms / 3_600_000,
        ms / 60_000 % 60,
        ms / 1000 % 60,
        ms % 1000
    )
}

pub fn srt(cues: &[Cue]) -> String {
    subtitles(cues.iter(), ',')
}

/// The cues' blocks, which differ between SubRip and WebVTT in the decimal mark alone.
pub fn subtitles<'a>(cues: impl Iterator<Item = &'a Cue>, decimal_mark: char) -> String {
    let block = |cue: &Cue| {
        let [start, end] = [cue.start_ms, cue.end_ms].map(|ms| marked_timestamp(ms, decimal_mark));
        format!("{}\n{start} --> {end}\n{}\n", cue.number, cue.text())
    };
    cues.map(block).collect::<Vec<_>>().join("\n")
}
