//! The tool that ends an episode and has it graded, in a form for each kind of thing that is handed in.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Lenient, TypedTool};
use crate::sandbox::RunnerError;
use crate::task::{Context, Effect, Files, OtherNames, Reach, Reply};

pub const NAME: &str = "submit";
const DESCRIPTION: &str = "Submit your answer, which ends the episode.";

#[derive(Deserialize, JsonSchema)]
#[schemars(description = DESCRIPTION)]
pub struct Submit {
    /// The answer alone, in the form that the task asks for.
    #[schemars(extend("contentMediaType" = "text/plain"))]
    answer: Lenient<String>,
}

#[async_trait]
impl TypedTool for Submit {
    const NAME: &str = NAME;
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::Nothing;
    const OTHER_NAMES: Option<OtherNames> = Some(OtherNames {
        tool: &["submit", "final_answer", "answer", "report", "submit_answer"],
        parameters: &[&["answer", "value", "result", "final"]],
    });

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("...")])
    }

    async fn call(self, _: &mut Context<'_>) -> Result<Effect, RunnerError> {
        Ok(submitted(self.answer.into_value()))
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(description = DESCRIPTION)]
pub struct SubmitObject {
    /// The object that the task asks for.
    answer: Lenient<Map<String, Value>>,
}

#[async_trait]
impl TypedTool for SubmitObject {
    const NAME: &str = NAME;
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::Nothing;

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("...")])
    }

    async fn call(self, _: &mut Context<'_>) -> Result<Effect, RunnerError> {
        Ok(submitted(self.answer.into_value()))
    }
}

/// End the episode and have your work graded, with your answer if the task asks for one.
#[derive(Deserialize, JsonSchema)]
pub struct SubmitWork {
    /// The answer alone, in the form that the task asks for.
    #[serde(default)]
    #[schemars(extend("contentMediaType" = "text/plain"))]
    answer: Lenient<String>,
}

#[async_trait]
impl TypedTool for SubmitWork {
    const NAME: &str = NAME;
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::Nothing;

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("...")])
    }

    async fn call(self, _: &mut Context<'_>) -> Result<Effect, RunnerError> {
        Ok(Effect::Submitted { reply: Reply::done("Submitted."), answer: Some(self.answer.into_value()) })
    }
}

/// Submit your files for grading, which ends the episode.
#[derive(Deserialize, JsonSchema)]
pub struct SubmitFiles {}

#[async_trait]
impl TypedTool for SubmitFiles {
    const NAME: &str = NAME;
    const SHELL_CAN_REPLACE: bool = true;
    const REACH: Reach = Reach::Nothing;

    async fn call(self, _: &mut Context<'_>) -> Result<Effect, RunnerError> {
        Ok(Effect::Submitted { reply: Reply::done("Files submitted."), answer: None })
    }
}

fn submitted(answer: Value) -> Effect {
    Effect::Submitted { reply: Reply::done("Answer submitted."), answer: Some(answer) }
}
