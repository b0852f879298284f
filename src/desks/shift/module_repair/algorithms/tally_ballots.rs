//! Adds up points from ranked ballots.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Algorithm, Mutation, Variant, list};
use crate::task::Stream;

const NEGATIVE_POINTS: Mutation =
    Mutation::new("negative points", "max(TOP_POINTS - place * DROP, 0)", "TOP_POINTS - place * DROP");
const TOTAL_OVERWRITTEN: Mutation =
    Mutation::new("total overwritten", "totals.get(name, 0) + points", "points");
const PLACES_FROM_ONE: Mutation =
    Mutation::new("places from one", "enumerate(ballot)", "enumerate(ballot, 1)");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "tally_ballots",
    template: include_str!("tally_ballots.py"),
    mutations: [NEGATIVE_POINTS, TOTAL_OVERWRITTEN, PLACES_FROM_ONE],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let drop: i64 = stream.range(2..=5);
    // Low enough that a full ballot runs out of points.
    let top_points = stream.range(drop + 1..=3 * drop - 1);
    let ballot = |stream: &mut Stream| {
        let length = stream.range(0..=5);
        stream.sample(&["ann", "bo", "cy", "dee", "eli"], length)
    };
    let arguments = move |stream: &mut Stream| (list(stream, 0..=4, ballot),);
    let edges = vec![(vec![],), (vec![vec![]],), (vec![vec!["ann", "bo", "cy", "dee", "eli"]],)];
    Variant::new(json!({"TOP_POINTS": top_points, "DROP": drop}), arguments, edges, move |(ballots,), bug| {
        let mut totals = BTreeMap::new();
        for ballot in ballots {
            for (place, name) in (i64::from(bug == Some(PLACES_FROM_ONE))..).zip(ballot) {
                let points = top_points - place * drop;
                let points = if bug == Some(NEGATIVE_POINTS) { points } else { points.max(0) };
                let total = totals.entry(name).or_insert(0);
                *total = points + if bug == Some(TOTAL_OVERWRITTEN) { 0 } else { *total };
            }
        }
        Ok(totals)
    })
}
