//! Plays a model, as the OpenEnv Arena's trainer does or with native tool calls.

mod chat;
mod completion;
mod endpoint;
mod ledger;
mod mismatch;
mod native;
mod play;
mod progress;
mod rules;
pub mod scripted;
mod tokens;
mod variety;

pub use endpoint::{Endpoint, EndpointSettings};
pub use ledger::Budgets;
pub use mismatch::Mismatch;
pub use play::Player;
pub use progress::{PlannedEpisode, Progress, Setup};
pub use tokens::TokenCounter;

/// Nothing more is to be asked of the model.
#[derive(Debug, thiserror::Error)]
#[error("the screening was stopped")]
pub struct Stopped;
