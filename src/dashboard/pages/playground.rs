//! Playing by hand. `static/playground.js` does the playing, through the same HTTP routes as any client.

use askama::Template;
use serde_json::Value;

use crate::dashboard::context::Context;
use crate::dashboard::respond::Rendered;
use crate::episode::{END_EPISODE, Toolbox};
use crate::store::{PLAYGROUND_RUN, Reader};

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
    is_integer: bool,
    is_list: bool,
    has_many_lines: bool,
}

impl ToolForm {
    fn from_schema(tool: &Value, tasks: &str) -> Self {
        let arguments = &tool["inputSchema"];
        let field = |(name, schema): (&String, &Value)| Field {
            name: name.clone(),
            is_required: arguments["required"]
                .as_array()
                .is_some_and(|required| required.iter().any(|it| it == name)),
            is_integer: schema["type"] == "integer",
            is_list: schema["type"] == "array",
            has_many_lines: schema["contentMediaType"].is_string(),
        };
        let text = |key: &str| tool[key].as_str().unwrap_or_default().to_owned();
        let fields = arguments["properties"].as_object().into_iter().flatten().map(field).collect();
        Self { tasks: tasks.to_owned(), name: text("name"), description: text("description"), fields }
    }
}

pub fn render(context: &Context, _: &Reader) -> Rendered {
    let mut forms = Vec::new();
    for desk in context.service.catalog.tasks().chunk_by(|one, other| one.desk.name == other.desk.name) {
        let tasks = Vec::from_iter(desk.iter().map(|task| task.id.as_str())).join(" ");
        let toolbox = Toolbox::plain(desk[0].desk.kit);
        forms.extend(toolbox.tools().map(|tool| ToolForm::from_schema(&toolbox.schema(tool), &tasks)));
    }
    Ok(Playground { context, forms }.render()?)
}
