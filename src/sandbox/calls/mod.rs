//! Runs one job in a child of a warm interpreter.

pub mod call;
pub mod capture;
pub mod executor;
pub mod job;
pub mod warming;
pub mod zygote;
