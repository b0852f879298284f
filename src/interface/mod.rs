//! Wire formats. An interface only translates: action in, observation out.

mod reset;
mod tools;
mod validation;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Value, json};

pub use reset::{Label, ResetRequest};
pub use validation::{Invalid, parse_json, validate};

use crate::episode::{Episode, Reply, ToolCall};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Interface {
    /// Actions are `{tool, args}`.
    Tools,
}

/// What a reset or a step returns.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Envelope {
    pub observation: Value,
    #[schemars(range(min = 0, max = 1))]
    pub reward: f64,
    pub done: bool,
    /// For the log alone.
    #[serde(skip)]
    pub mistake: Option<&'static str>,
}

/// A session's progress. It never holds the seed.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct State {
    pub episode_id: Option<String>,
    /// Every step since the reset, refused ones included.
    pub step_count: u64,
    pub task_id: Option<String>,
    pub calls_left: u32,
    pub done: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Schemas {
    pub action: Value,
    pub observation: Value,
    pub reset_observation: Value,
    pub state: Value,
}

impl Interface {
    pub const ALL: [Self; 1] = [Self::Tools];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tools => "tools",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|interface| interface.name() == name)
    }

    pub fn read_action(self, action: &Value) -> Result<ToolCall, Invalid> {
        match self {
            Self::Tools => validate(action),
        }
    }

    pub fn observe(self, episode: &Episode, reply: Reply) -> Envelope {
        let (reward, mistake, done) = (reply.reward, reply.mistake, episode.ending().is_some());
        let observation = match self {
            Self::Tools => json!(tools::Observation::new(episode, reply)),
        };
        Envelope { observation, reward, done, mistake }
    }

    pub fn schemas(self) -> Schemas {
        let (action, observation) = match self {
            Self::Tools => (schema_of::<ToolCall>(), schema_of::<WithEnvelopeFields<tools::Observation>>()),
        };
        Schemas { action, reset_observation: observation.clone(), observation, state: schema_of::<State>() }
    }
}

// OpenEnv's observation schemas include the fields that travel in the envelope.
#[derive(JsonSchema)]
#[schemars(rename = "Observation")]
#[expect(dead_code, reason = "only its schema is used")]
struct WithEnvelopeFields<T> {
    #[serde(flatten)]
    observation: T,
    #[serde(default)]
    reward: Option<f64>,
    #[serde(default)]
    done: bool,
    #[serde(default)]
    metadata: serde_json::Map<String, Value>,
}

/// Self-contained and without `$schema`, as trainers paste it into every prompt.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    Schema::to_value(settings.into_generator().into_root_schema_for::<T>())
}
