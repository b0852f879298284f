//! Merges intervals that overlap or lie close together.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, list};
use crate::task::Stream;

const GAP_EXCLUDED: Mutation = Mutation::new("gap excluded", "<= GAP", "< GAP");
const END_OVERWRITTEN: Mutation = Mutation::new("end overwritten", "max(merged[-1][1], end)", "end");
const SORTED_BY_END: Mutation =
    Mutation::new("sorted by end", "sorted(intervals)", "sorted(intervals, key=lambda pair: pair[1])");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "merge_intervals",
    template: include_str!("merge_intervals.py"),
    mutations: [GAP_EXCLUDED, END_OVERWRITTEN, SORTED_BY_END],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let gap: i64 = stream.range(1..=6);
    let interval = |stream: &mut Stream| {
        let start = stream.range(0..=35);
        (start, start + stream.range(0..=9))
    };
    let arguments = move |stream: &mut Stream| (list(stream, 0..=7, interval),);
    let edges = vec![(vec![],), (vec![(3, 3)],), (vec![(0, 1), (1 + gap, 9), (10 + gap, 20)],)];
    Variant::new(json!({"GAP": gap}), arguments, edges, move |(mut intervals,), bug| {
        if bug == Some(SORTED_BY_END) {
            intervals.sort_by_key(|&(_, end)| end);
        } else {
            intervals.sort_unstable();
        }
        let widest_gap = gap - i64::from(bug == Some(GAP_EXCLUDED));
        let mut merged: Vec<(i64, i64)> = Vec::new();
        for (start, end) in intervals {
            match merged.last_mut() {
                Some((_, last_end)) if start - *last_end <= widest_gap => {
                    *last_end = if bug == Some(END_OVERWRITTEN) { end } else { end.max(*last_end) };
                }
                _ => merged.push((start, end)),
            }
        }
        Ok(merged)
    })
}
