//! Shares out seats by the largest remainder.

use serde_json::json;

use super::{Algorithm, Mutation, ValueError, Variant, integers};
use crate::task::Stream;

const EXACT_FIT_REFUSED: Mutation = Mutation::new("exact fit refused", "spare < 0", "spare <= 0");
const LARGEST_WEIGHT_FIRST: Mutation =
    Mutation::new("largest weight first", "-(spare * weights[i] % total)", "-weights[i]");
const WRONG_REMAINDER: Mutation = Mutation::new("wrong remainder", "-(spare * weights", "-(seats * weights");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "allocate",
    template: include_str!("allocate.py"),
    mutations: [EXACT_FIT_REFUSED, LARGEST_WEIGHT_FIRST, WRONG_REMAINDER],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let minimum: i64 = stream.range(2..=7);
    let arguments = move |stream: &mut Stream| {
        let weights = integers(stream, 1..=5, 1..=9);
        let spare = if stream.chance(0.25) { stream.range(-1..=0) } else { stream.range(1..=25) };
        (minimum * weights.len() as i64 + spare, weights)
    };
    let edges = vec![
        (3 * minimum + 1, vec![1, 1, 1]),
        (2 * minimum + 2, vec![1, 3]),
        (2 * minimum + 2, vec![3, 1]),
        (2 * minimum - 1, vec![1, 2]),
        // Floats miss these ties.
        (3 * minimum + 2, vec![4, 1, 1]),
        (3 * minimum + 3, vec![1, 1, 7]),
    ];
    Variant::new(json!({"MINIMUM": minimum}), arguments, edges, move |(seats, weights), bug| {
        let spare = seats - minimum * weights.len() as i64;
        if spare < i64::from(bug == Some(EXACT_FIT_REFUSED)) {
            return Err(ValueError);
        }
        let total: i64 = weights.iter().sum();
        let mut shares: Vec<_> = weights.iter().map(|weight| minimum + spare * weight / total).collect();
        let mut order: Vec<_> = (0..weights.len()).collect();
        order.sort_by_key(|&party| match bug {
            Some(LARGEST_WEIGHT_FIRST) => -weights[party],
            Some(WRONG_REMAINDER) => -(seats * weights[party] % total),
            _ => -(spare * weights[party] % total),
        });
        let left_over = seats - shares.iter().sum::<i64>();
        for &party in &order[..left_over as usize] {
            shares[party] += 1;
        }
        Ok(shares)
    })
}
