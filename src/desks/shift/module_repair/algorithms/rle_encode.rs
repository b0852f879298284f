//! Run-length encoding that leaves short runs alone.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, list};
use crate::task::Stream;

const SHORTEST_RUN_KEPT: Mutation = Mutation::new("shortest run kept", ">= MIN_RUN", "> MIN_RUN");
const LAST_LETTER_LOST: Mutation =
    Mutation::new("last letter lost", "start < len(text)", "start < len(text) - 1");
const SHORT_RUN_COLLAPSED: Mutation = Mutation::new("short run collapsed", "else run", "else run[0]");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "rle_encode",
    template: include_str!("rle_encode.py"),
    mutations: [SHORTEST_RUN_KEPT, LAST_LETTER_LOST, SHORT_RUN_COLLAPSED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let min_run: usize = stream.range(3..=6);
    let run = move |stream: &mut Stream| {
        let length = if stream.chance(0.3) { 1 } else { stream.range(2..=min_run + 5) };
        stream.pick(&["a", "b", "k", "w", "z"]).repeat(length)
    };
    let arguments = move |stream: &mut Stream| (list(stream, 0..=4, run).concat(),);
    let edges = vec![
        (String::new(),),
        ("a".repeat(min_run - 1),),
        ("a".repeat(12),),
        (format!("{0}b{0}", "a".repeat(min_run)),),
    ];
    Variant::new(json!({"MIN_RUN": min_run}), arguments, edges, move |(letters,), bug| {
        let mut runs: Vec<_> =
            letters.as_bytes().chunk_by(u8::eq).map(|run| (char::from(run[0]), run.len())).collect();
        if bug == Some(LAST_LETTER_LOST) {
            runs.pop_if(|(_, length)| *length == 1);
        }
        let encoded = runs.into_iter().map(|(letter, length)| {
            if length >= min_run + usize::from(bug == Some(SHORTEST_RUN_KEPT)) {
                format!("{length}{letter}")
            } else {
                letter.to_string().repeat(if bug == Some(SHORT_RUN_COLLAPSED) { 1 } else { length })
            }
        });
        Ok(encoded.collect::<String>())
    })
}
