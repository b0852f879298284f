//! Playing by hand. `static/playground.js` does the playing, through the same HTTP routes as any client.

use std::sync::Arc;

use askama::Template;
use serde_json::Value;

use crate::dashboard::context::Context;
use crate::dashboard::respond::Rendered;
use crate::store::{PLAYGROUND_RUN, Reader};
use crate::task::{END_EPISODE, Task, ToolSpec, parameter_type};
use crate::text::text_of;

#[derive(Template)]
#[template(path = "playground.html")]
struct Playground<'a> {
    context: &'a Context,
    forms: Vec<ToolForm>,
}

struct ToolForm {
    /// The ids of the tasks that have this tool, with spaces between.
    tasks: String,
    name: String,
    description: String,
    fields: Vec<Field>,
}

struct Field {
    name: String,
    is_required: bool,
    /// How the script reads what is typed: as `text`, a `number`, a `list` of texts or `json`.
    kind: &'static str,
    has_many_lines: bool,
    /// The values that the schema allows, if it lists them.
    choices: Vec<String>,
}

impl ToolForm {
    fn new(tool: &ToolSpec, tasks: &str) -> Self {
        let field = |(name, schema): (&str, &Value)| Field {
            name: name.to_owned(),
            is_required: tool.requires(name),
            kind: kind_of(schema),
            has_many_lines: schema["contentMediaType"].is_string(),
            choices: schema["enum"].as_array().into_iter().flatten().map(text_of).collect(),
        };
        Self {
            tasks: tasks.to_owned(),
            name: tool.name.clone(),
            description: tool.description.clone(),
            fields: tool.parameters().map(field).collect(),
        }
    }
}

fn kind_of(schema: &Value) -> &'static str {
    match parameter_type(schema) {
        Some("string") => "text",
        Some("integer" | "number") => "number",
        Some("array") if schema["items"]["type"] == "string" => "list",
        _ => "json",
    }
}

pub fn render(context: &Context, _: &Reader) -> Rendered {
    context.allow_carried();
    context.query.allow(&["task_id", "seed"]);
    let mut forms = Vec::new();
    let may_play = context.visit.access.role.may_play();
    // The tasks that share a set of tools share its forms.
    let mut alike = Vec::<Vec<&Arc<Task>>>::new();
    for task in context.service.catalog.tasks() {
        let shares_tools = |tasks: &&mut Vec<&Arc<Task>>| {
            Arc::ptr_eq(&tasks[0].tools, &task.tools) && tasks[0].is_own == task.is_own
        };
        match alike.iter_mut().find(shares_tools) {
            Some(tasks) => tasks.push(task),
            None => alike.push(vec![task]),
        }
    }
    for tasks in alike {
        let ids = Vec::from_iter(tasks.iter().map(|task| task.id.as_str())).join(" ");
        if may_play || !tasks[0].is_own {
            forms.extend(tasks[0].tools.iter().map(|tool| ToolForm::new(tool.spec(), &ids)));
        }
    }
    Ok(Playground { context, forms }.render()?)
}
