//! Work on the tasks and the log, away from a training run.

pub mod audit;
pub mod export;
mod guessing;
pub mod harbor;
pub mod http;
pub mod remote;
pub mod replay;
pub mod screen;
pub mod scripted;
pub mod select;
pub mod weights;
