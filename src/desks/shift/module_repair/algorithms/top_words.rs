//! The most frequent words of a text.

use std::cmp::Reverse;

use serde_json::json;

use super::{Algorithm, Mutation, Variant, list, text};
use crate::task::Stream;

const CASE_KEPT: Mutation = Mutation::new("case kept", "token.lower()", "token");
const FRONT_NOT_STRIPPED: Mutation = Mutation::new("front not stripped", ".strip(", ".rstrip(");
const TIES_UNORDERED: Mutation = Mutation::new("ties unordered", "(-counts[word], word)", "-counts[word]");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "top_words",
    template: include_str!("top_words.py"),
    mutations: [CASE_KEPT, FRONT_NOT_STRIPPED, TIES_UNORDERED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let min_length: usize = stream.range(2..=5);
    let edges =
        [("", 2), ("maple", 0), ("re.read reread", 3), ("maple; (cedar) willow'", 3), ("?aspen!., .,!?", 3)]
            .map(|(text, k)| (text.to_owned(), k))
            .into();
    Variant::new(json!({"MIN_LENGTH": min_length}), arguments, edges, move |(sentence, k), bug| {
        let sentence = if bug == Some(CASE_KEPT) { sentence } else { sentence.to_ascii_lowercase() };
        let mut counts: Vec<(&str, usize)> = Vec::new();
        for token in sentence.split(' ') {
            let word = if bug == Some(FRONT_NOT_STRIPPED) {
                token.trim_end_matches(MARKS)
            } else {
                token.trim_matches(MARKS)
            };
            match counts.iter_mut().find(|(seen, _)| *seen == word) {
                Some((_, count)) => *count += 1,
                None if word.len() >= min_length => counts.push((word, 1)),
                None => {}
            }
        }
        if bug != Some(TIES_UNORDERED) {
            counts.sort_unstable();
        }
        counts.sort_by_key(|&(_, count)| Reverse(count));
        Ok(counts.iter().take(k).map(|&(word, _)| word.to_owned()).collect::<Vec<_>>())
    })
}

const MARKS: [char; 4] = ['.', ',', '!', '?'];
const WORDS: [&str; 11] =
    ["a", "ox", "elm", "Elm", "fern", "maple", "Maple", "cedar", "willow", "WILLOW", "aspen"];

fn arguments(stream: &mut Stream) -> (String, usize) {
    let tokens = list(stream, 0..=12, |stream| {
        let front = if stream.chance(0.15) { text(stream, 1..=2, ".,!?") } else { String::new() };
        format!("{front}{}{}", stream.pick(&WORDS), stream.pick(&["", "", "", ".", ",", "?!"]))
    });
    (tokens.join(" "), stream.range(0..=5))
}
