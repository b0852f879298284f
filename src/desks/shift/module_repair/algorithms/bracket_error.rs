//! Finds the first fault in nested brackets.

use std::collections::VecDeque;

use serde_json::json;

use super::{Algorithm, Mutation, Variant};
use crate::task::Stream;

const ONE_LEVEL_TOO_DEEP: Mutation = Mutation::new("one level too deep", ">= MAX_DEPTH", "> MAX_DEPTH");
const OUTERMOST_MATCHED: Mutation = Mutation::new("outermost matched", "pop()", "pop(0)");
const STRAY_CLOSER_ACCEPTED: Mutation = Mutation::new(
    "stray closer accepted",
    "(not awaited or awaited.pop() != char)",
    "awaited and awaited.pop() != char",
);

pub const ALGORITHM: Algorithm = Algorithm {
    name: "bracket_error",
    template: include_str!("bracket_error.py"),
    mutations: [ONE_LEVEL_TOO_DEEP, OUTERMOST_MATCHED, STRAY_CLOSER_ACCEPTED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let max_depth: usize = stream.range(2..=4);
    let edges = ["", "(", "(]", "x)", "[(x)", "()()()()()"].map(|text| (text.to_owned(),)).into();
    Variant::new(json!({"MAX_DEPTH": max_depth}), arguments, edges, move |(brackets,), bug| {
        let deepest = max_depth + usize::from(bug == Some(ONE_LEVEL_TOO_DEEP));
        let mut awaited = VecDeque::new();
        for (index, character) in brackets.char_indices() {
            match character {
                '(' | '[' if awaited.len() >= deepest => return Ok(Some(index)),
                '(' => awaited.push_back(')'),
                '[' => awaited.push_back(']'),
                ')' | ']' => {
                    let closer =
                        if bug == Some(OUTERMOST_MATCHED) { awaited.pop_front() } else { awaited.pop_back() };
                    if closer.map_or(bug != Some(STRAY_CLOSER_ACCEPTED), |closer| closer != character) {
                        return Ok(Some(index));
                    }
                }
                _ => {}
            }
        }
        Ok((!awaited.is_empty()).then_some(brackets.len()))
    })
}

/// Balanced text, often with one character slipped in: random brackets would all fail at once.
fn arguments(stream: &mut Stream) -> (String,) {
    let mut brackets = String::new();
    for _ in 0..stream.range(0..=6) {
        let (opener, closer) = stream.pick(&[('(', ')'), ('[', ']')]);
        brackets = if stream.chance(0.8) {
            format!("{opener}{brackets}{closer}")
        } else {
            format!("{brackets}{opener}x{closer}")
        };
    }
    if stream.chance(0.5) {
        let position = if stream.chance(0.4) { brackets.len() } else { stream.range(0..=brackets.len()) };
        brackets.insert(position, stream.pick(&['(', '[', ')', ']', ')', ']', 'y']));
    }
    (brackets,)
}
