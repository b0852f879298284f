//! What each wire format supplies.

use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Schemas, State, mcp, native};
use crate::episode::{Action, Briefing, Episode, Toolbox};
use crate::task::{Reply, Task, ToolCall, Tools, schema_of};
use crate::text::clip;

const MAX_ECHOED_CHARS: usize = 60;

/// A wire format, in its own types.
///
/// An action whose fields are plain `Value`s takes anything, so that a wrong one costs a call and cannot
/// pass for a fault of ours.
pub(super) trait Format: Sync {
    const NAME: &str;
    /// Whether each step pays the score so far, in place of one reward at the end.
    const PAYS_RUNNING_SCORE: bool = false;
    type Action: DeserializeOwned + JsonSchema;
    type Observation: Serialize + JsonSchema;
    /// What the state has besides the common fields.
    type State: Default + Serialize + JsonSchema;

    /// What it makes of the task's `tools`, or `None` if it does not serve the task.
    fn toolbox(task: &Task, tools: &Tools, seed: u64, plain_names: bool) -> Option<Toolbox>;
    fn translate(action: Self::Action) -> Action;
    fn brief(episode: &Episode, briefing: Briefing) -> Self::Observation;
    fn observe(episode: &Episode, action: &Value, reply: Reply) -> Self::Observation;
    /// The state after `action`, which is null for the reset.
    fn state(_action: &Value, _observation: &Value) -> Self::State {
        Self::State::default()
    }
    /// A logged action's name and arguments, if it has the format's shape.
    fn logged_call(action: &Value) -> Option<ToolCall>;
    /// The task in a logged first observation, without what that says of the format's own actions.
    fn logged_task(observation: &Value) -> Option<String>;
    /// A logged observation's text, and whether it reports success.
    fn logged_output(observation: &Value) -> (String, bool) {
        (observation["output"].as_str().unwrap_or_default().to_owned(), observation["ok"] == true)
    }
}

#[derive(Default, Serialize, JsonSchema)]
pub struct NoMoreState {}

/// A `Format` in plain JSON, so that the server can choose one as it runs.
pub trait Dialect: Sync {
    fn name(&self) -> &'static str;
    fn pays_running_score(&self) -> bool;
    fn toolbox(&self, task: &Task, tools: &Tools, seed: u64, plain_names: bool) -> Option<Toolbox>;
    /// Every format takes a native call and MCP's `call_tool` step as well as its own action. Nothing is an
    /// error: trainers discard those, so a model could escape a 0 by writing nonsense.
    fn read_action(&self, action: &Value) -> Action;
    fn brief(&self, episode: &Episode, briefing: Briefing) -> Value;
    fn observe(&self, episode: &Episode, action: &Value, reply: Reply) -> Value;
    /// `last` is the latest action and its observation.
    fn state(&self, last: Option<(&Value, &Value)>) -> Value;
    fn schemas(&self) -> Schemas;
    fn logged_call(&self, action: &Value) -> Option<ToolCall>;
    fn logged_task(&self, observation: &Value) -> Option<String>;
    fn logged_output(&self, observation: &Value) -> (String, bool);
}

impl<F: Format> Dialect for F {
    fn name(&self) -> &'static str {
        F::NAME
    }

    fn pays_running_score(&self) -> bool {
        F::PAYS_RUNNING_SCORE
    }

    fn toolbox(&self, task: &Task, tools: &Tools, seed: u64, plain_names: bool) -> Option<Toolbox> {
        F::toolbox(task, tools, seed, plain_names)
    }

    fn read_action(&self, action: &Value) -> Action {
        if let Some(mistake) = native::as_unreadable(action) {
            return Action::Mistaken(mistake);
        }
        if mcp::is_call_tool(action) {
            return mcp::read_call(action).map_or_else(Action::Mistaken, Action::PlainCall);
        }
        if native::is_call(action) {
            return native::read_action(action);
        }
        // serde would also fill a struct from a list, field by field.
        match F::Action::deserialize(action) {
            Ok(own) if !action.is_array() => F::translate(own),
            _ => Action::Mistaken(native::unreadable("An action is one JSON object.")),
        }
    }

    fn brief(&self, episode: &Episode, briefing: Briefing) -> Value {
        json!(F::brief(episode, briefing))
    }

    fn observe(&self, episode: &Episode, action: &Value, reply: Reply) -> Value {
        json!(F::observe(episode, action, reply))
    }

    fn state(&self, last: Option<(&Value, &Value)>) -> Value {
        json!(last.map(|(action, observation)| F::state(action, observation)).unwrap_or_default())
    }

    fn schemas(&self) -> Schemas {
        let observation = schema_of::<WithEnvelopeFields<F::Observation>>();
        Schemas {
            action: schema_of::<F::Action>(),
            reset_observation: observation.clone(),
            observation,
            state: schema_of::<State<F::State>>(),
        }
    }

    fn logged_call(&self, action: &Value) -> Option<ToolCall> {
        if mcp::is_call_tool(action) {
            mcp::read_call(action).ok()
        } else if native::is_call(action) {
            native::read_call(action).ok()
        } else {
            F::logged_call(action)
        }
    }

    fn logged_task(&self, observation: &Value) -> Option<String> {
        F::logged_task(observation)
    }

    fn logged_output(&self, observation: &Value) -> (String, bool) {
        mcp::logged_output(observation).unwrap_or_else(|| F::logged_output(observation))
    }
}

/// The name in an action's field, whatever its case or type.
pub(super) fn action_name(field: &Value) -> String {
    let name = field.as_str().map_or_else(|| field.to_string(), |name| name.trim().to_lowercase());
    clip(&name, MAX_ECHOED_CHARS)
}

pub(super) fn unknown_action(field: &str, name: &str, known: &[&str]) -> Action {
    Action::Mistaken(Reply::mistake(
        "unknown tool",
        format!("Unknown {field} {name:?}. Use one of: {}.", known.join(", ")),
    ))
}

/// A call of `tool` with those of `names` that are not empty in `action`.
pub(super) fn with_given_fields(tool: &str, action: &Value, names: &[&str]) -> ToolCall {
    let given = |&name: &&str| {
        let value = action.get(name).filter(|value| !value.is_null() && *value != "")?;
        Some((name.to_owned(), value.clone()))
    };
    ToolCall { tool: tool.to_owned(), args: names.iter().filter_map(given).collect() }
}

/// A null that stands for an absent field is no default to show a model.
pub(super) fn no_default(schema: &mut Schema) {
    schema.remove("default");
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
    metadata: Map<String, Value>,
}
