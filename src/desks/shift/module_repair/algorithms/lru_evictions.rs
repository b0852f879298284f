//! Plays requests against a least-recently-used cache.

use serde_json::json;

use super::{Algorithm, Mutation, Variant, integers};
use crate::task::Stream;

const HIT_NOT_REFRESHED: Mutation = Mutation::new("hit not refreshed", "cache.remove(key)", "continue");
const NEWEST_EVICTED: Mutation = Mutation::new("newest evicted", "pop(0)", "pop()");
const HOLDS_ONE_MORE: Mutation = Mutation::new("holds one more", ">= CAPACITY", "> CAPACITY");

pub const ALGORITHM: Algorithm = Algorithm {
    name: "lru_evictions",
    template: include_str!("lru_evictions.py"),
    mutations: [HIT_NOT_REFRESHED, NEWEST_EVICTED, HOLDS_ONE_MORE],
    draw,
};

fn draw(stream: &mut Stream) -> Variant {
    let capacity: usize = stream.range(2..=5);
    let arguments = move |stream: &mut Stream| (integers(stream, 0..=18, 1..=capacity as i64 + 3),);
    let edges = vec![(vec![],), (Vec::from_iter(0..=capacity as i64).repeat(3),)];
    Variant::new(json!({"CAPACITY": capacity}), arguments, edges, move |(keys,), bug| {
        let (mut cache, mut evicted) = (Vec::new(), Vec::new());
        for key in keys {
            if cache.contains(&key) {
                if bug == Some(HIT_NOT_REFRESHED) {
                    continue;
                }
                cache.retain(|&cached| cached != key);
            } else if cache.len() >= capacity + usize::from(bug == Some(HOLDS_ONE_MORE)) {
                evicted.push(cache.remove(if bug == Some(NEWEST_EVICTED) { cache.len() - 1 } else { 0 }));
            }
            cache.push(key);
        }
        Ok(evicted)
    })
}
