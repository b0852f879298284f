//! Writes an integer in a drawn base.

use serde_json::json;

use super::{Algorithm, Mutation, Variant};
use crate::task::Stream;

const DIGITS_REVERSED: Mutation =
    Mutation::new("digits reversed", "digits = symbols[digit] + digits", "digits += symbols[digit]");
const LEADING_ONE_LOST: Mutation = Mutation::new("leading one lost", "rest > 0", "rest > 1");
const SIGN_LOST: Mutation = Mutation::new("sign lost", "if number < 0", "if rest < 0");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "to_base",
    template: include_str!("to_base.py"),
    mutations: [DIGITS_REVERSED, LEADING_ONE_LOST, SIGN_LOST],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let base: u32 = stream.pick(&[3, 5, 6, 7, 9, 11, 12, 13, 14, 15, 17, 18, 19, 20]);
    let arguments = |stream: &mut Stream| {
        let largest: i32 = stream.pick(&[2, 40, 700, 9_000, 500_000]);
        (stream.range(-largest..=largest),)
    };
    let edges = vec![(0,), (-1,), (base as i32,), (base as i32 - 1,)];
    Variant::new(json!({"BASE": base}), arguments, edges, move |(number,), bug| {
        let (mut digits, mut rest) = (Vec::new(), number.unsigned_abs());
        while rest > u32::from(bug == Some(LEADING_ONE_LOST)) {
            digits.extend(char::from_digit(rest % base, base));
            rest /= base;
        }
        if bug != Some(DIGITS_REVERSED) {
            digits.reverse();
        }
        if digits.is_empty() {
            digits.push('0');
        }
        let sign = if number < 0 && bug != Some(SIGN_LOST) { "-" } else { "" };
        Ok(format!("{sign}{}", String::from_iter(digits)))
    })
}
