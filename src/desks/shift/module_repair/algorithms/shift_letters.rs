//! A Caesar cipher whose shift grows with each letter.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, text};
use crate::task::Stream;

const EVERY_CHARACTER_STEPS: Mutation =
    Mutation::new("every character steps", "            shift += STEP", "        shift += STEP");
const WRAPS_EARLY: Mutation = Mutation::new("wraps early", "% 26", "% 25");
const CAPITALS_SKIPPED: Mutation = Mutation::new("capitals skipped", "isalpha", "islower");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "shift_letters",
    template: include_str!("shift_letters.py"),
    mutations: [EVERY_CHARACTER_STEPS, WRAPS_EARLY, CAPITALS_SKIPPED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let (first_shift, step): (u32, u32) = (stream.range(1..=20), stream.range(1..=5));
    let arguments = |stream: &mut Stream| (text(stream, 0..=10, "abcemrstxyzABMYZ  -7!"),);
    let edges = ["", "aZ[_`{@ z", "The quick brown fox jumps over the lazy dog"]
        .map(|text| (text.to_owned(),))
        .into();
    Variant::new(json!({"FIRST_SHIFT": first_shift, "STEP": step}), arguments, edges, move |(plain,), bug| {
        let alphabet_size = if bug == Some(WRAPS_EARLY) { 25 } else { 26 };
        let (mut result, mut shift) = (String::new(), first_shift);
        for mut byte in plain.bytes() {
            let moves =
                byte.is_ascii_lowercase() || (byte.is_ascii_uppercase() && bug != Some(CAPITALS_SKIPPED));
            if moves {
                let base = if byte.is_ascii_uppercase() { b'A' } else { b'a' };
                byte = base + ((u32::from(byte - base) + shift) % alphabet_size) as u8;
            }
            if moves || bug == Some(EVERY_CHARACTER_STEPS) {
                shift += step;
            }
            result.push(char::from(byte));
        }
        Ok(result)
    })
}
