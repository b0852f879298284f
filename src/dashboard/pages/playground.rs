//! Playing by hand. `static/playground.js` does the playing, through the same HTTP routes as any client.

use askama::Template;
use rusqlite::Connection;
use serde_json::Value;

use crate::dashboard::context::Context;
use crate::dashboard::respond::Rendered;
use crate::episode::{END_EPISODE, Tool, ToolNames};
use crate::store::PLAYGROUND_RUN;

#[derive(Template)]
#[template(path = "playground.html")]
struct Playground<'a> {
    context: &'a Context,
    forms: Vec<ToolForm>,
}

struct ToolForm {
    name: String,
    description: String,
    fields: Vec<Field>,
}

struct Field {
    name: String,
    is_required: bool,
    is_integer: bool,
    has_many_lines: bool,
}

impl ToolForm {
    fn from_schema(tool: &Value) -> Self {
        let arguments = &tool["inputSchema"];
        let field = |(name, schema): (&String, &Value)| Field {
            name: name.clone(),
            is_required: arguments["required"]
                .as_array()
                .is_some_and(|required| required.iter().any(|it| it == name)),
            is_integer: schema["type"] == "integer",
            has_many_lines: schema["contentMediaType"].is_string(),
        };
        let text = |key: &str| tool[key].as_str().unwrap_or_default().to_owned();
        let fields = arguments["properties"].as_object().into_iter().flatten().map(field).collect();
        Self { name: text("name"), description: text("description"), fields }
    }
}

pub fn render(context: &Context, _: &Connection) -> Rendered {
    let forms = Tool::ALL.iter().map(|&tool| ToolForm::from_schema(&ToolNames::PLAIN.schema(tool))).collect();
    Ok(Playground { context, forms }.render()?)
}
