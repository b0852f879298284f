//! The first observation: the question, the files, the tools and the budget.

use serde_json::{Value, json};

use super::toolbox::Toolbox;
use crate::task::{Instance, Takes, Tool, parameter_type};
use crate::tools::{pages, submit};

const TOOLS_HEADING: &str = "Tools, each with an example call:\n";

/// The two ways to open an episode. An interface uses one.
pub struct Briefing {
    /// For an agent that calls the tools by name: the instruction, the files, the tools unless they are native,
    /// and the budget.
    pub text: String,
    pub files: String,
}

impl Briefing {
    pub(super) fn new(instruction: &str, instance: &Instance, toolbox: &Toolbox, budget_calls: u32) -> Self {
        let files = instance.file_summary.clone().unwrap_or_else(|| pages::list(&instance.files));
        let mut text = format!("{instruction}\n\n");
        if toolbox.find_plain("read_file").is_some() {
            text += &format!("{files}\n\n");
        }
        if !toolbox.is_native() {
            text += TOOLS_HEADING;
            for tool in toolbox.tools().iter() {
                text += &explain(&**tool, instance, toolbox);
            }
            text += "\n";
        }
        let included =
            if toolbox.find_plain(submit::NAME).is_some() { ", the submission included" } else { "" };
        text += &format!("You have {budget_calls} calls{included}.");
        Self { text, files }
    }

    /// What the `text` of a briefing would have been with native tools.
    pub fn without_tools(text: &str) -> Option<String> {
        let (task, rest) = text.rsplit_once(TOOLS_HEADING)?;
        Some(format!("{task}{}", rest.lines().last()?))
    }
}

/// The question, and where its answer goes if it does not say.
pub fn instruction(instance: &Instance, has_shell: bool) -> String {
    let question = instance.instruction.trim_end();
    let takes = instance.grader.takes();
    let Some(path) = takes.answer_file().filter(|_| has_shell) else { return question.to_owned() };
    match takes {
        Takes::Answer => format!("{question}\nWrite the answer, and nothing else, to {path}."),
        Takes::AnswerIfAsked => {
            format!("{question}\nIf this asks for an answer, write it, and nothing else, to {path}.")
        }
        Takes::NamedFile(_) => format!(
            "{question}\nHere the answer is the file {path} itself, with no JSON around it: edit it in place."
        ),
        Takes::OutputFile(_) | Takes::NoAnswer => question.to_owned(),
    }
}

/// An instance that summarises its files may have thousands.
pub(super) fn file_names(instance: &Instance) -> Vec<String> {
    if instance.file_summary.is_some() { Vec::new() } else { instance.files.keys().cloned().collect() }
}

/// The tool's description, and an example call on the last line.
fn explain(tool: &dyn Tool, instance: &Instance, toolbox: &Toolbox) -> String {
    let spec = tool.spec();
    let mut text = format!("{}\n", spec.description);
    let example = tool.example(&instance.files).unwrap_or_else(|| {
        let mut values = Vec::new();
        for ((plain_name, schema), name) in spec.parameters().zip(toolbox.parameter_names(&spec.name)) {
            let optional = if spec.requires(plain_name) { "" } else { ", optional" };
            text += &format!("  {name} ({}{optional})", type_in_words(schema));
            text += &schema["description"].as_str().map_or("\n".into(), |meaning| format!(": {meaning}\n"));
            values.push(placeholder(schema));
        }
        values
    });
    text + &format!("{}\n", json!(toolbox.call(&spec.name, example)))
}

fn type_in_words(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return Vec::from_iter(choices.iter().map(Value::to_string)).join(" or ");
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        return Vec::from_iter(choices.iter().map(type_in_words)).join(" or ");
    }
    match parameter_type(schema) {
        Some("array") if schema["items"].is_object() => {
            format!("array of {}", type_in_words(&schema["items"]))
        }
        name => name.unwrap_or("any value").to_owned(),
    }
}

fn placeholder(schema: &Value) -> Value {
    if let Some(value) = schema.get("default").filter(|value| !value.is_null()).or(schema["enum"].get(0)) {
        return value.clone();
    }
    match parameter_type(schema) {
        Some("integer" | "number") => json!(1),
        Some("boolean") => json!(false),
        Some("array") => json!([]),
        Some("object") => json!({}),
        _ => json!("..."),
    }
}
