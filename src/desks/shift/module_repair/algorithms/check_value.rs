//! A weighted checksum.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, text};
use crate::task::Stream;

const COUNTED_FROM_THE_LEFT: Mutation = Mutation::new("counted from the left", "reversed(digits)", "digits");
const PARITY_FLIPPED: Mutation = Mutation::new("parity flipped", "% 2 == 0", "% 2 == 1");
const ZERO_MISSED: Mutation =
    Mutation::new("zero missed", "(MODULUS - total % MODULUS) % MODULUS", "MODULUS - total % MODULUS");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "check_value",
    template: include_str!("check_value.py"),
    mutations: [COUNTED_FROM_THE_LEFT, PARITY_FLIPPED, ZERO_MISSED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let (weight, modulus): (u32, u32) = (stream.range(2..=7), stream.range(9..=13));
    let arguments = |stream: &mut Stream| (text(stream, 1..=10, "0123456789"),);
    let edges = ["0", "0070", "10000000000"].map(|text| (text.to_owned(),)).into();
    Variant::new(json!({"WEIGHT": weight, "MODULUS": modulus}), arguments, edges, move |(code,), bug| {
        let mut digits: Vec<_> = code.chars().filter_map(|digit| digit.to_digit(10)).collect();
        if bug != Some(COUNTED_FROM_THE_LEFT) {
            digits.reverse();
        }
        let weights = if bug == Some(PARITY_FLIPPED) { [1, weight] } else { [weight, 1] };
        let total: u32 =
            digits.iter().zip(weights.iter().cycle()).map(|(digit, weight)| digit * weight).sum();
        let shortfall = modulus - total % modulus;
        Ok(if bug == Some(ZERO_MISSED) { shortfall } else { shortfall % modulus })
    })
}
