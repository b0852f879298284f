//! Wrong methods that apply from some level on.

use crate::task::Decoy;

/// Each of `methods` comes after the level from which it applies, and before its name.
pub fn decoys_at_level<M: Copy>(
    level: u8,
    methods: &[(u8, M, &'static str)],
    answer_by: impl Fn(M) -> String,
) -> Vec<Decoy> {
    let applying = methods.iter().filter(|&&(from, ..)| from <= level);
    applying.map(|&(_, method, name)| Decoy::new(name, answer_by(method))).collect()
}
