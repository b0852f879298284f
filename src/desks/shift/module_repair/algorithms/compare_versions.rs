//! Orders dotted version numbers by their first parts.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, list};
use crate::task::Stream;

const NOT_PADDED: Mutation = Mutation::new("not padded", "        parts += [0] * (DEPTH - len(parts))\n", "");
const NOT_CUT: Mutation = Mutation::new("not cut", "parts[:DEPTH]", "parts");
const FIRST_DIGIT_ONLY: Mutation = Mutation::new("first digit only", "int(part) for", "int(part[0]) for");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "compare_versions",
    template: include_str!("compare_versions.py"),
    mutations: [NOT_PADDED, NOT_CUT, FIRST_DIGIT_ONLY],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let depth: usize = stream.range(2..=4);
    let arguments = move |stream: &mut Stream| versions(stream, depth);
    let edges = [("9", "10"), ("1.100", "1.99"), ("1.1000", "2"), ("01", "1"), ("1", "1.0"), ("1", "1.1")]
        .map(|(left, right)| (left.to_owned(), right.to_owned()))
        .into();
    Variant::new(json!({"DEPTH": depth}), arguments, edges, move |(left, right), bug| {
        let key = |version: &str| {
            let digits =
                version.split('.').map(|part| if bug == Some(FIRST_DIGIT_ONLY) { &part[..1] } else { part });
            let mut parts: Vec<u32> = digits.flat_map(str::parse).collect();
            if bug != Some(NOT_PADDED) {
                parts.resize(depth.max(parts.len()), 0);
            }
            if bug != Some(NOT_CUT) {
                parts.truncate(depth);
            }
            parts
        };
        Ok(key(&left).cmp(&key(&right)) as i8)
    })
}

/// Two versions that start alike, so that their later numbers decide.
fn versions(stream: &mut Stream, depth: usize) -> (String, String) {
    let number = |stream: &mut Stream| stream.pick(&["0", "2", "3", "9", "10", "12", "21", "25"]);
    let shared = list(stream, 0..=depth, number);
    let mut version = || {
        let length = usize::from(shared.is_empty())..=2;
        let ending = list(stream, length, |stream| if stream.chance(0.4) { "0" } else { number(stream) });
        [shared.as_slice(), &ending].concat().join(".")
    };
    (version(), version())
}
