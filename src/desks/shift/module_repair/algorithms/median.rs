//! The median of the values that reach a floor.

use serde_json::json;

use super::{Algorithm, Mutation, ValueError, Variant, integers};
use crate::task::Stream;

const FLOOR_EXCLUDED: Mutation = Mutation::new("floor excluded", "value >= FLOOR", "value > FLOOR");
const UNSORTED: Mutation = Mutation::new("unsorted", "    kept.sort()\n", "");
const MEAN_ROUNDED_DOWN: Mutation = Mutation::new("mean rounded down", ") / 2", ") // 2");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "median",
    template: include_str!("median.py"),
    mutations: [FLOOR_EXCLUDED, UNSORTED, MEAN_ROUNDED_DOWN],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let floor = stream.range(2..=40);
    let arguments = move |stream: &mut Stream| (integers(stream, 0..=9, floor - 4..=floor + 12),);
    let edges = vec![(vec![],), (vec![floor - 1],), (vec![floor],)];
    Variant::new(json!({"FLOOR": floor}), arguments, edges, move |(mut values,), bug| {
        values.retain(|&value| value >= floor + i64::from(bug == Some(FLOOR_EXCLUDED)));
        if values.is_empty() {
            return Err(ValueError);
        }
        if bug != Some(UNSORTED) {
            values.sort_unstable();
        }
        let mean = (values[(values.len() - 1) / 2] + values[values.len() / 2]) as f64 / 2.0;
        Ok(if bug == Some(MEAN_ROUNDED_DOWN) { mean.floor() } else { mean })
    })
}
