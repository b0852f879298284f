//! One of the functions in a family's `TOOLS`.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::calls::{PackedState, Request, call};
use crate::sandbox::{FamilyRunner, Need, Reads, RunnerError};
use crate::task::{Context, Effect, Reply, Tool, ToolSpec};
use crate::text::clip;

const MAX_OUTPUT_CHARS: usize = 10_000;

pub struct PythonTool {
    pub spec: ToolSpec,
    pub runner: Arc<FamilyRunner>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Returned {
    Done {
        output: String,
        state: PackedState,
    },
    /// The text of a `ValueError`.
    Refused(String),
    WrongArgument(String),
}

#[async_trait]
impl Tool for PythonTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    /// The function changes a copy of the state, which is kept only if it returns.
    async fn call(
        &self,
        arguments: Map<String, Value>,
        context: &mut Context<'_>,
    ) -> Result<Effect, RunnerError> {
        let name = &self.spec.name;
        let state = context.state::<PackedState>()?;
        let request = Request::CallTool { name, arguments: &arguments, state };
        let reply = match call(&self.runner, &request, Reads::Nothing).await? {
            Ok(Returned::Done { output, state: changed }) => {
                let changed_nothing = *state == changed;
                *state = changed;
                Reply { changed_nothing, ..Reply::done(output) }
            }
            Ok(Returned::Refused(remedy)) => Reply::of_command(Err(remedy)),
            Ok(Returned::WrongArgument(remedy)) => Reply::mistake("wrong argument", remedy),
            Err(failure) => Reply {
                flag: Some(failure.in_full(&format!("the tool {name}"))),
                ..Reply::mistake("tool failed", format!("{name} failed, and has changed nothing."))
            },
        };
        Ok(Reply { output: clip(&reply.output, MAX_OUTPUT_CHARS), ..reply }.into())
    }

    fn need(&self) -> Option<Need> {
        Some(Need::Scripts)
    }
}
