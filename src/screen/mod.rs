//! Plays a model as the OpenEnv Arena's trainer does.

mod endpoint;
mod play;
mod progress;
mod rules;
pub mod scripted;
mod tokens;

pub use endpoint::{Endpoint, EndpointSettings};
pub use play::{Budgets, Player};
pub use progress::{PlannedEpisode, Progress};
pub use tokens::TokenCounter;

/// Nothing more is to be asked of the model.
#[derive(Debug, thiserror::Error)]
#[error("the screening was stopped")]
pub struct Stopped;
