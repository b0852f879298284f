//! Competition ranking of capped scores.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, integers};
use crate::task::Stream;

const NO_RANKS_SKIPPED: Mutation = Mutation::new("no ranks skipped", "sorted(capped,", "sorted(set(capped),");
const LOWEST_FIRST: Mutation = Mutation::new("lowest first", ", reverse=True", "");
const ORDER_LOST: Mutation = Mutation::new("order lost", "for score in capped", "for score in ordered");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "rank_scores",
    template: include_str!("rank_scores.py"),
    mutations: [NO_RANKS_SKIPPED, LOWEST_FIRST, ORDER_LOST],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let cap = stream.range(20..=95);
    let arguments = move |stream: &mut Stream| (integers(stream, 0..=8, cap - 8..=cap + 3),);
    let edges = vec![(vec![],), (vec![0, -2, cap + 1, cap],)];
    Variant::new(json!({"CAP": cap}), arguments, edges, move |(scores,), bug| {
        let capped: Vec<_> = scores.iter().map(|&score| score.min(cap)).collect();
        let mut ordered = capped.clone();
        ordered.sort_unstable();
        if bug != Some(LOWEST_FIRST) {
            ordered.reverse();
        }
        if bug == Some(NO_RANKS_SKIPPED) {
            ordered.dedup();
        }
        let ranked = if bug == Some(ORDER_LOST) { &ordered } else { &capped };
        let rank = |score| ordered.iter().take_while(|&other| other != score).count() + 1;
        Ok(ranked.iter().map(rank).collect::<Vec<_>>())
    })
}
