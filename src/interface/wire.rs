//! What every interface sends: the envelope of an observation, the state and the schemas.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// The most that one WebSocket message or request body may hold.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// What a reset or a step returns.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Envelope {
    pub observation: Value,
    #[schemars(range(min = 0, max = 1))]
    pub reward: f64,
    pub done: bool,
    /// The kind of mistake that the action was, for the log.
    #[serde(skip)]
    pub mistake: Option<&'static str>,
    /// The interface's own part of the state, if this step has changed it.
    #[serde(skip)]
    pub state: Option<Value>,
}

/// A session's progress. It never holds the seed.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "State")]
pub struct State<T = Value> {
    pub episode_id: Option<String>,
    /// Every step since the reset, refused ones included.
    pub step_count: u64,
    pub task_id: Option<String>,
    pub calls_left: u32,
    pub done: bool,
    /// The interface's own fields.
    #[serde(flatten)]
    pub more: T,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Schemas {
    pub action: Value,
    pub observation: Value,
    pub reset_observation: Value,
    pub state: Value,
}
