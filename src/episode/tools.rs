//! The tools, and the names that they go by in one instance.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::Reply;
use super::clip::clip;
use crate::task::Stream;

/// Always accepted and never listed: trainers send it to force an end.
pub const END_EPISODE: &str = "end_episode";
const MAX_ECHOED_CHARS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    ListFiles,
    ReadFile,
    Python,
    Submit,
}

impl Tool {
    pub const ALL: [Self; 4] = [Self::ListFiles, Self::ReadFile, Self::Python, Self::Submit];
}

/// One tool call. The first observation lists the tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    /// The tool's name, exactly as listed.
    pub tool: String,
    /// Its arguments, by name.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub args: Map<String, Value>,
}

fn null_as_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map<String, Value>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// Drawn for each instance, so that a model learns to read a tool list and not to recite one.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolNames {
    /// By `Tool`: its name, and that of the argument it requires.
    tools: [(&'static str, Option<&'static str>); 4],
    offset: &'static str,
}

impl ToolNames {
    pub const PLAIN: Self = Self {
        tools: [
            ("list_files", None),
            ("read_file", Some("path")),
            ("python", Some("code")),
            ("submit", Some("answer")),
        ],
        offset: "offset",
    };

    pub fn for_episode(task_id: &str, seed: u64, plain_names: bool) -> Self {
        if plain_names { Self::PLAIN } else { Self::draw(task_id, seed) }
    }

    pub fn draw(task_id: &str, seed: u64) -> Self {
        let mut stream = Stream::new(task_id, seed, "tool names");
        let mut pick = |names: &[&'static str]| stream.pick(names);
        let tools = [
            (pick(&["ls", "list_files", "dir", "files"]), None),
            (pick(&["read", "cat", "open_file", "view_file"]), Some(pick(&["path", "file", "filename"]))),
            (
                pick(&["python", "run_python", "py", "exec_code", "sandbox"]),
                Some(pick(&["code", "source", "script", "program"])),
            ),
            (
                pick(&["submit", "final_answer", "answer", "report", "submit_answer"]),
                Some(pick(&["answer", "value", "result", "final"])),
            ),
        ];
        Self { tools, offset: pick(&["offset", "start_line", "from_line"]) }
    }

    pub fn offset(&self) -> &'static str {
        self.offset
    }

    /// A call of `tool` under these names, with `value` for the argument that it requires.
    pub fn call(&self, tool: Tool, value: impl Into<Value>) -> ToolCall {
        let (name, argument) = self.tools[tool as usize];
        let args = argument.map(|argument| (argument.to_owned(), value.into())).into_iter().collect();
        ToolCall { tool: name.to_owned(), args }
    }

    pub fn find(&self, name: &str) -> Option<Tool> {
        Tool::ALL.into_iter().find(|&tool| self.tools[tool as usize].0 == name)
    }

    /// The tool that `call` names and its required argument, or how to mend the call.
    pub(super) fn resolve<'a>(&self, call: &'a ToolCall) -> Result<(Tool, &'a Value), Reply> {
        let Some(tool) = self.find(&call.tool) else {
            let (given, known) =
                (clip(&call.tool, MAX_ECHOED_CHARS), self.tools.map(|(name, _)| name).join(", "));
            return Err(Reply::mistake(
                "unknown tool",
                format!("Unknown tool {given:?}. The tools are: {known}."),
            ));
        };
        let (name, Some(argument)) = self.tools[tool as usize] else {
            return Ok((tool, &Value::Null));
        };
        call.args.get(argument).map(|value| (tool, value)).ok_or_else(|| {
            let optional =
                if tool == Tool::ReadFile { format!(", and takes {:?}", self.offset) } else { String::new() };
            Reply::mistake(
                "missing argument",
                format!("{name} needs the argument {argument:?} in \"args\"{optional}."),
            )
        })
    }

    /// The tool's name, what it does, and a JSON Schema of its arguments.
    pub fn schema(&self, tool: Tool) -> Value {
        let (name, argument) = self.tools[tool as usize];
        let (description, required) = match tool {
            Tool::ListFiles => ("List the task's files.", Value::Null),
            Tool::ReadFile => ("Read one of the task's files.", json!({"type": "string"})),
            Tool::Python => {
                ("Run a Python script.", json!({"type": "string", "contentMediaType": "text/x-python"}))
            }
            Tool::Submit => (
                "Submit the answer, which ends the episode.",
                json!({"type": "string", "contentMediaType": "text/plain"}),
            ),
        };
        let mut properties: Map<_, _> =
            argument.map(|argument| (argument.to_owned(), required)).into_iter().collect();
        if tool == Tool::ReadFile {
            properties.insert(self.offset.to_owned(), json!({"type": "integer", "minimum": 1}));
        }
        let arguments = json!({"type": "object", "properties": properties, "required": argument.as_slice()});
        json!({"name": name, "description": description, "inputSchema": arguments})
    }
}
