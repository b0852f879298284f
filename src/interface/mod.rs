//! Wire formats. An interface only translates: action in, observation out.

mod dialect;
mod evidence;
mod game;
mod manager;
pub mod mcp;
mod prompt;
mod reset;
mod terminal;
mod tools;
mod validation;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::Value;

pub use dialect::Dialect;
pub use game::{Game, StepError};
pub use prompt::{finish_action, system_prompt};
pub use reset::{Label, MAX_LABEL_CHARS, ResetRequest};
pub use validation::{Invalid, parse_json, validate};

use crate::task::Task;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Interface {
    /// Actions are `{tool, args}`.
    Tools,
    /// Actions are `{action_type, command, file_path, content}`.
    Terminal,
    /// Actions are `{action, path, expression, numbers, answer, work}`.
    Evidence,
    /// Actions are `{command, title, priority, deadline, depends_on}`.
    Manager,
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

impl Interface {
    pub const ALL: [Self; 4] = [Self::Tools, Self::Terminal, Self::Evidence, Self::Manager];

    pub fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::Tools => &tools::Tools,
            Self::Terminal => &terminal::Terminal,
            Self::Evidence => &evidence::Evidence,
            Self::Manager => &manager::Manager,
        }
    }

    pub fn name(self) -> &'static str {
        self.dialect().name()
    }

    pub fn serves(self, task: &Task) -> bool {
        self.dialect().toolbox(task, 0, true).is_some()
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|interface| interface.name() == name)
    }

    pub fn schemas(self) -> Schemas {
        self.dialect().schemas()
    }
}

/// Self-contained and without `$schema`, as trainers paste it into every prompt.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    Schema::to_value(settings.into_generator().into_root_schema_for::<T>())
}
