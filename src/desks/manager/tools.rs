//! The tools that change the to-do list.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::board::{Board, MAX_TITLE_CHARS};
use crate::sandbox::RunnerError;
use crate::task::{Context, Effect, Files, Reach, Reply, Tools};
use crate::tools::{Lenient, TypedTool, tool};

pub fn all() -> Tools {
    Arc::new([tool::<Add>(), tool::<Complete>(), tool::<List>()])
}

/// Add a task. Only the title is needed.
#[derive(Deserialize, JsonSchema)]
struct Add {
    #[schemars(description = format!("A title that no other task has, of at most {MAX_TITLE_CHARS} characters."))]
    title: Lenient<String>,
    /// Low, Normal or High. Normal if left out.
    #[serde(default)]
    priority: Lenient<String>,
    /// The last day for it, as YYYY-MM-DD.
    #[serde(default)]
    deadline: Lenient<String>,
    /// The titles of tasks already added, which must be completed first.
    #[serde(default)]
    depends_on: Lenient<Vec<String>>,
}

#[async_trait]
impl TypedTool for Add {
    const NAME: &str = "add";
    const IS_QUICK: bool = true;

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("..."), json!("Normal"), json!("YYYY-MM-DD"), json!([])])
    }

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        let board = context.state::<Board>()?;
        Ok(Reply::of_command(board.add(&self.title, &self.priority, &self.deadline, &self.depends_on)).into())
    }
}

/// Mark a task as done.
#[derive(Deserialize, JsonSchema)]
struct Complete {
    /// The task's title.
    title: Lenient<String>,
}

#[async_trait]
impl TypedTool for Complete {
    const NAME: &str = "complete";
    const IS_QUICK: bool = true;

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        Ok(Reply::of_command(context.state::<Board>()?.complete(&self.title)).into())
    }

    fn example(_: &Files) -> Option<Vec<Value>> {
        Some(vec![json!("...")])
    }
}

/// Show every task.
#[derive(Deserialize, JsonSchema)]
struct List {}

#[async_trait]
impl TypedTool for List {
    const NAME: &str = "list";
    const IS_QUICK: bool = true;
    const REACH: Reach = Reach::Nothing;

    async fn call(self, context: &mut Context<'_>) -> Result<Effect, RunnerError> {
        Ok(Reply::done(context.state::<Board>()?.list()).into())
    }
}
