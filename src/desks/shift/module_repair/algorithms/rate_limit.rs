//! A sliding-window rate limiter.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, integers};
use crate::task::Stream;

const WINDOW_INCLUSIVE: Mutation = Mutation::new("window inclusive", "< WINDOW", "<= WINDOW");
const ALLOWS_ONE_MORE: Mutation = Mutation::new("allows one more", "< LIMIT", "<= LIMIT");
const REFUSALS_COUNTED: Mutation =
    Mutation::new("refusals counted", "        if allowed:\n            recent", "        recent");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "rate_limit",
    template: include_str!("rate_limit.py"),
    mutations: [WINDOW_INCLUSIVE, ALLOWS_ONE_MORE, REFUSALS_COUNTED],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let (limit, window): (usize, i64) = (stream.range(2..=4), stream.range(5..=12));
    let arguments = move |stream: &mut Stream| {
        let mut times = integers(stream, 0..=14, 0..=window * 3 / 2 + 2);
        times.sort_unstable();
        (times,)
    };
    let edges = vec![
        (vec![],),
        (vec![0; limit + 1],),
        ([vec![window - 1; limit], vec![window, 2 * window - 1]].concat(),),
        ([vec![0; limit], vec![window - 1, window]].concat(),),
    ];
    Variant::new(json!({"LIMIT": limit, "WINDOW": window}), arguments, edges, move |(times,), bug| {
        let (mut recent, mut decisions) = (Vec::new(), Vec::new());
        for now in times {
            recent.retain(|time| now - time < window + i64::from(bug == Some(WINDOW_INCLUSIVE)));
            let allowed = recent.len() < limit + usize::from(bug == Some(ALLOWS_ONE_MORE));
            if allowed || bug == Some(REFUSALS_COUNTED) {
                recent.push(now);
            }
            decisions.push(allowed);
        }
        Ok(decisions)
    })
}
