//! Makes a tool of the type of its arguments.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::sandbox::{Need, RunnerError};
use crate::task::{Context, Effect, Files, OtherNames, Reach, Reply, Tool, ToolSpec, schema_of};
use crate::text::clip;

const MAX_ECHOED_CHARS: usize = 300;

/// A struct whose fields are a tool's parameters. Its doc comment is the tool's description, and each
/// field's is that parameter's. `Tool` explains the optional items.
#[async_trait]
pub trait TypedTool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const NEED: Option<Need> = None;
    const IS_QUICK: bool = false;
    const SHELL_CAN_REPLACE: bool = false;
    const OTHER_NAMES: Option<OtherNames> = None;
    const REACH: Reach = Reach::Unknown;

    fn example(_: &Files) -> Option<Vec<Value>> {
        None
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError>;
}

pub fn tool<T: TypedTool>() -> Arc<dyn Tool> {
    let schema = schema_of::<T>();
    let spec = ToolSpec {
        name: T::NAME.into(),
        description: schema["description"].as_str().unwrap_or_default().replace('\n', " "),
        input_schema: json!({
            "type": "object",
            "properties": schema.get("properties").unwrap_or(&json!({})),
            "required": schema.get("required").unwrap_or(&json!([])),
        }),
    };
    Arc::new(Typed::<T> { spec, arguments: PhantomData })
}

struct Typed<T> {
    spec: ToolSpec,
    arguments: PhantomData<fn(T)>,
}

#[async_trait]
impl<T: TypedTool> Tool for Typed<T> {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(
        &self,
        arguments: Map<String, Value>,
        context: &mut Context<'_>,
    ) -> Result<Effect, RunnerError> {
        match serde_path_to_error::deserialize::<_, T>(Value::Object(arguments)) {
            Ok(arguments) => arguments.call(context).await,
            Err(error) => {
                Ok(Reply::mistake("wrong argument", clip(&error.to_string(), MAX_ECHOED_CHARS)).into())
            }
        }
    }

    fn example(&self, files: &Files) -> Option<Vec<Value>> {
        T::example(files)
    }

    fn need(&self) -> Option<Need> {
        T::NEED
    }

    fn is_quick(&self) -> bool {
        T::IS_QUICK
    }

    fn shell_can_replace(&self) -> bool {
        T::SHELL_CAN_REPLACE
    }

    fn other_names(&self) -> Option<OtherNames> {
        T::OTHER_NAMES
    }

    fn reach(&self) -> Reach {
        T::REACH
    }
}

/// A parameter that the schema shows as a `T`, and that takes any value. The tool reads it as models
/// really send it, and says in its own words how to mend it. One that is left out is null.
#[derive(Default, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Lenient<T> {
    value: Value,
    #[serde(skip)]
    shown_as: PhantomData<fn(T)>,
}

impl<T> Lenient<T> {
    pub fn into_value(self) -> Value {
        self.value
    }
}

impl<T> Deref for Lenient<T> {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.value
    }
}

impl<T: JsonSchema> JsonSchema for Lenient<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = T::json_schema(generator);
        // This names the Rust type, which says nothing to a model.
        schema.remove("format");
        schema
    }
}
