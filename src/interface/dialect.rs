//! What each wire format supplies.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Invalid, Schemas, State, schema_of, validate};
use crate::episode::{Action, Briefing, Episode, Reply, Toolbox};
use crate::task::Task;

/// A wire format, in its own types.
pub(super) trait Format: Sync {
    const NAME: &str;
    type Action: DeserializeOwned + JsonSchema;
    type Observation: Serialize + JsonSchema;
    /// What the state has besides the common fields.
    type State: Default + Serialize + JsonSchema;

    fn toolbox(task: &Task, seed: u64, plain_names: bool) -> Toolbox;
    fn translate(action: Self::Action) -> Action;
    fn brief(episode: &Episode, briefing: Briefing) -> Self::Observation;
    fn observe(episode: &Episode, action: &Value, reply: Reply) -> Self::Observation;
    /// After `action`, which is null for the reset.
    fn state(_action: &Value, _observation: &Value) -> Self::State {
        Self::State::default()
    }
    /// A logged action's name and arguments, if it has the format's shape.
    fn recount_action(action: &Value) -> Option<(&str, Map<String, Value>)>;
    /// A logged observation's text, and whether it reports success.
    fn recount_observation(observation: &Value) -> (String, bool);
}

#[derive(Default, Serialize, JsonSchema)]
pub struct NoMoreState {}

/// A `Format` in plain JSON, so that the server can choose one as it runs.
pub trait Dialect: Sync {
    fn name(&self) -> &'static str;
    fn toolbox(&self, task: &Task, seed: u64, plain_names: bool) -> Toolbox;
    fn read_action(&self, action: &Value) -> Result<Action, Invalid>;
    fn brief(&self, episode: &Episode, briefing: Briefing) -> Value;
    fn observe(&self, episode: &Episode, action: &Value, reply: Reply) -> Value;
    /// `last` is the latest action and its observation.
    fn state(&self, last: Option<(&Value, &Value)>) -> Value;
    fn schemas(&self) -> Schemas;
    fn recount_action<'a>(&self, action: &'a Value) -> Option<(&'a str, Map<String, Value>)>;
    fn recount_observation(&self, observation: &Value) -> (String, bool);
}

impl<F: Format> Dialect for F {
    fn name(&self) -> &'static str {
        F::NAME
    }

    fn toolbox(&self, task: &Task, seed: u64, plain_names: bool) -> Toolbox {
        F::toolbox(task, seed, plain_names)
    }

    fn read_action(&self, action: &Value) -> Result<Action, Invalid> {
        validate(action).map(F::translate)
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

    fn recount_action<'a>(&self, action: &'a Value) -> Option<(&'a str, Map<String, Value>)> {
        F::recount_action(action)
    }

    fn recount_observation(&self, observation: &Value) -> (String, bool) {
        F::recount_observation(observation)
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
    metadata: Map<String, Value>,
}
