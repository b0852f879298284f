//! Finds the values that stand out from their neighbours.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, list};
use crate::task::Stream;

const NEGATIVE_SLICE_START: Mutation =
    Mutation::new("negative slice start", "max(index - RADIUS, 0)", "index - RADIUS");
const RIGHT_SIDE_SHORT: Mutation = Mutation::new("right side short", "index + RADIUS + 1", "index + RADIUS");
const MARGIN_EXCLUDED: Mutation = Mutation::new("margin excluded", ">= MARGIN", "> MARGIN");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "find_peaks",
    template: include_str!("find_peaks.py"),
    mutations: [NEGATIVE_SLICE_START, RIGHT_SIDE_SHORT, MARGIN_EXCLUDED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let (radius, margin): (usize, i64) = (stream.range(2..=4), stream.range(1..=5));
    // Spikes of nearly equal height over a low floor put many differences close to the margin.
    let value = move |stream: &mut Stream| stream.range(0..=2) + margin * stream.pick(&[0, 0, 0, 1, 1, 2]);
    let arguments = move |stream: &mut Stream| (list(stream, 0..=16, value),);
    let edges = vec![(vec![],), (vec![0],), (vec![-3],), (vec![margin, 0],), (vec![0, margin],)];
    Variant::new(json!({"RADIUS": radius, "MARGIN": margin}), arguments, edges, move |(values,), bug| {
        let reach = radius - usize::from(bug == Some(RIGHT_SIDE_SHORT));
        let least = margin + i64::from(bug == Some(MARGIN_EXCLUDED));
        let is_peak = |&index: &usize| {
            // Python counts a negative start from the end.
            let wraps = bug == Some(NEGATIVE_SLICE_START) && index < radius;
            let start = (index + if wraps { values.len() } else { 0 }).saturating_sub(radius);
            let after = index + 1..values.len().min(index + reach + 1);
            (start..index).chain(after).all(|other| values[index] - values[other] >= least)
        };
        Ok((0..values.len()).filter(is_peak).collect::<Vec<_>>())
    })
}
