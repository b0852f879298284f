//! What the questions of all levels share: the moduli and the form of the answer.

use std::ops::RangeInclusive;

use crate::graders::AnswerType;
use crate::task::{Decoy, Files, Instance};

pub const MODULI: RangeInclusive<u64> = 100_000_000..=999_999_999;
/// Its decoy loses only if the count exceeds the stated modulus. So an answer that was not reduced loses too,
/// and no loop can list what is counted.
pub const CUSTOMARY_MODULUS: u64 = 1_000_000_007;
pub const CUSTOMARY_MODULUS_METHOD: &str = "reduced modulo 1000000007 instead of the stated modulus";

pub fn count_question(question: &str, files: Files, count: u64, decoys: Vec<Decoy>) -> Instance {
    let instruction = format!("{question} Answer with one exact integer, for example 12345.");
    Instance::question(instruction, files, AnswerType::Integer, count, decoys)
}
