//! What a tool is. Every interface and client takes a tool's name, description and schema from here.

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Reply, State};
use crate::sandbox::{Files, Folder, Need, RunnerError, Sandbox};

pub type Tools = Arc<[Arc<dyn Tool>]>;

/// A tool in Rust implements `tools::TypedTool`, which derives all this from its argument type.
#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> &ToolSpec;

    /// `arguments` has every required one. After `Busy` this is called again, so it must have changed nothing.
    async fn call(
        &self,
        arguments: Map<String, Value>,
        context: &mut Context<'_>,
    ) -> Result<Effect, RunnerError>;

    /// Values for its first arguments, to show as an example call. Without them, the briefing spells out
    /// its parameters.
    fn example(&self, _: &Files) -> Option<Vec<Value>> {
        None
    }

    /// The part of the sandbox that it uses, if it runs code.
    fn need(&self) -> Option<Need> {
        None
    }

    /// Whether a call is sure to take well under a millisecond.
    fn is_quick(&self) -> bool {
        false
    }

    /// Whether an agent that has a shell and the task's files can do without it.
    fn shell_can_replace(&self) -> bool {
        false
    }

    fn other_names(&self) -> Option<OtherNames> {
        None
    }

    fn reach(&self) -> Reach {
        Reach::Unknown
    }
}

/// What a tool's calls can read and change, for the rules of conduct. A path or code is its first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It may read any input, and the same call may do more a second time.
    Unknown,
    /// It reads no file, and changes no other call's result.
    Nothing,
    ReadsFile,
    WritesFile,
    RunsPython,
    RunsShell,
}

/// As MCP lists a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema of an object, whose properties are the parameters in order.
    pub input_schema: Value,
}

impl ToolSpec {
    /// Each parameter's name and schema.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &Value)> {
        let properties = self.input_schema["properties"].as_object().into_iter().flatten();
        properties.map(|(name, schema)| (name.as_str(), schema))
    }

    pub fn parameter_schemas_mut(&mut self) -> impl Iterator<Item = &mut Map<String, Value>> {
        let properties = self.input_schema.get_mut("properties").and_then(Value::as_object_mut);
        properties.into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut)
    }

    /// As a model's endpoint takes it: under these names, with a description of every parameter and the items
    /// of every array.
    pub fn for_listing(&self, name: &str, parameter_names: &[&str]) -> Self {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for ((plain_name, schema), &name) in self.parameters().zip(parameter_names) {
            let mut schema = schema.as_object().cloned().unwrap_or_default();
            // This null stands for an argument that was left out, and would not fit the type.
            schema.retain(|keyword, value| keyword != "default" || !value.is_null());
            schema.entry("description").or_insert_with(|| json!(format!("The {}.", name.replace('_', " "))));
            let mut schema = Value::Object(schema);
            give_arrays_items(&mut schema);
            properties.insert(name.to_owned(), schema);
            if self.requires(plain_name) {
                required.push(name);
            }
        }
        Self {
            name: name.to_owned(),
            description: self.description.clone(),
            input_schema: json!({"type": "object", "properties": properties, "required": required}),
        }
    }

    pub fn requires(&self, parameter: &str) -> bool {
        let required = self.input_schema["required"].as_array();
        required.is_some_and(|required| required.iter().any(|name| name == parameter))
    }
}

/// OpenAI refuses an array without `items`.
fn give_arrays_items(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    if keywords.get("type").is_some_and(|kind| kind == "array") {
        keywords.entry("items").or_insert_with(|| json!({}));
    }
    for (keyword, inner) in keywords {
        match (keyword.as_str(), inner) {
            ("anyOf", Value::Array(options)) => options.iter_mut().for_each(give_arrays_items),
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(give_arrays_items),
            ("items" | "additionalProperties", inner) => give_arrays_items(inner),
            _ => {}
        }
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

/// The JSON type of a parameter's schema. One that may also be null lists its own type first.
pub fn parameter_type(schema: &Value) -> Option<&str> {
    let schema = schema["anyOf"].get(0).unwrap_or(schema);
    schema["type"].as_str().or(schema["type"][0].as_str())
}

/// The names that an instance may draw for a tool and for each of its parameters.
#[derive(Clone, Copy, Debug)]
pub struct OtherNames {
    pub tool: &'static [&'static str],
    pub parameters: &'static [&'static [&'static str]],
}

/// What a call may use and change.
pub struct Context<'a> {
    /// The instance's own, which no call changes.
    pub files: &'a Arc<Files>,
    /// The episode's workspace.
    pub folder: &'a mut Folder,
    pub state: Option<&'a mut dyn State>,
    /// Shell text that goes before each of the agent's commands.
    pub shell_preamble: &'a str,
    /// What this episode calls the tool's parameters, in order.
    pub parameter_names: Vec<&'a str>,
    pub sandbox: &'a Sandbox,
}

impl Context<'_> {
    /// The episode's state. It is a fault of the family if that is no `T`.
    pub fn state<T: State>(&mut self) -> Result<&mut T, RunnerError> {
        let state = self.state.as_deref_mut().and_then(|state| (state as &mut dyn Any).downcast_mut());
        state.ok_or_else(|| RunnerError::Fault("the task lacks the state that its tool changes".into()))
    }
}

/// What a call comes to, before the budget is charged.
#[derive(Debug)]
pub enum Effect {
    Replied(Reply),
    /// The episode ends and is graded.
    Submitted {
        reply: Reply,
        answer: Option<Value>,
    },
}

impl From<Reply> for Effect {
    fn from(reply: Reply) -> Self {
        Self::Replied(reply)
    }
}
