//! Work on the tasks themselves, away from a training run.

pub mod audit;
