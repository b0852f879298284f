//! States a job's rules, and chooses the items on which all of them bite.

use crate::desks::drawn::{Rulebook, Variant};
use crate::task::Stream;

/// How many items are drawn for each one that is kept.
const POOL_PER_CASE: usize = 40;

/// A variant has no code here, as a clerk plays the worked solution.
pub const fn variant<P>(method: &'static str, effect: fn(&mut P), wording: &'static str) -> Variant<P> {
    Variant { method, is_held_out: false, wording, effect, code: "" }
}

/// A variant that only test seeds draw.
pub const fn held_out<P>(method: &'static str, effect: fn(&mut P), wording: &'static str) -> Variant<P> {
    Variant { is_held_out: true, ..variant(method, effect, wording) }
}

/// `count` items in random order, such that each wrong policy decides one of them otherwise than the right one.
/// A dozen items that are merely drawn would hardly ever do that.
pub fn telling_cases<P: Default + PartialEq, Case, Decision: PartialEq>(
    rulebook: &Rulebook<P>,
    count: usize,
    stream: &mut Stream,
    mut draw_case: impl FnMut(&mut Stream) -> Case,
    decide: impl Fn(&Case, &P) -> Decision,
) -> Option<Vec<Case>> {
    let (right, wrong) = (rulebook.policy(), rulebook.wrong_policies());
    assert!(wrong.len() < 128, "each wrong policy has a bit");
    let mut pool = Vec::new();
    for _ in 0..count * POOL_PER_CASE {
        let case = draw_case(stream);
        let decision = decide(&case, &right);
        let departs = wrong.iter().enumerate().filter(|(_, (_, policy))| decide(&case, policy) != decision);
        let exposed: u128 = departs.map(|(place, _)| 1 << place).sum();
        pool.push((case, exposed));
    }
    let (mut cases, mut hidden) = (Vec::new(), (1_u128 << wrong.len()) - 1);
    while cases.len() < count {
        // Once nothing is hidden, all tie, and any item will do.
        let best = (0..pool.len()).max_by_key(|&place| (pool[place].1 & hidden).count_ones())?;
        let (case, exposed) = pool.swap_remove(best);
        hidden &= !exposed;
        cases.push(case);
    }
    stream.shuffle(&mut cases);
    (hidden == 0).then_some(cases)
}
