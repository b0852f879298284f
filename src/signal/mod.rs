//! The one definition of learning signal: verdicts, selection, weights, levels, curves and comparisons.
//!
//! What is learnable rests on groups, and every interval and test on instances.

mod chance;
pub mod compare;
pub mod curve;
mod difference;
pub mod figures;
pub mod learnable;
pub mod level;
pub mod memo;
pub mod pass;
pub mod rate;
pub mod select;
