//! The tools, and the names that they go by in one instance.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::Reply;
use super::clip::clip;
use crate::task::{Command, Instance, Kit, Stream, Task};

/// Always accepted and never listed: trainers send it to force an end.
pub const END_EPISODE: &str = "end_episode";
const MAX_ECHOED_CHARS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    ListFiles,
    ReadFile,
    /// Reads one whole.
    OpenFile,
    Calc,
    Python,
    Bash,
    WriteFile,
    StrReplace,
    /// Grades the answer that it is given.
    Submit,
    /// Grades the workspace.
    Evaluate,
    Command(&'static Command),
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

/// The tools of one episode.
#[derive(Clone, Debug, PartialEq)]
pub struct Toolbox {
    kit: Kit,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    tool: Tool,
    name: &'static str,
    required: Vec<&'static str>,
    optional: Vec<&'static str>,
}

/// A call's arguments, in the order that its tool lists them. The optional ones are last, and may be null.
pub(super) struct Arguments<'a> {
    pub values: Vec<&'a Value>,
    /// The name of the first optional one.
    pub optional_name: &'static str,
}

impl Tool {
    fn plain(self) -> Entry {
        let (name, required, optional): (_, &[_], &[_]) = match self {
            Self::ListFiles => ("list_files", &[], &[]),
            Self::ReadFile => ("read_file", &["path"], &["offset"]),
            Self::OpenFile => ("read_file", &["path"], &[]),
            Self::Calc => ("calc", &[], &["expression", "numbers"]),
            Self::Command(command) => (command.name, command.required, command.optional),
            Self::Python => ("python", &["code"], &[]),
            Self::Bash => ("bash", &["command"], &[]),
            Self::WriteFile => ("write_file", &["path", "content"], &[]),
            Self::StrReplace => ("str_replace", &["path", "old_str", "new_str"], &[]),
            Self::Submit => ("submit", &["answer"], &[]),
            Self::Evaluate => ("submit", &[], &[]),
        };
        Entry { tool: self, name, required: required.to_vec(), optional: optional.to_vec() }
    }

    fn description(self) -> &'static str {
        match self {
            Self::ListFiles => "List the task's files.",
            Self::ReadFile | Self::OpenFile => "Read a file.",
            Self::Calc => "Evaluate an expression, or sum a list of numbers.",
            Self::Command(command) => command.purpose,
            Self::Python => "Run a Python script.",
            Self::Bash => "Run a command in a new shell.",
            Self::WriteFile => "Write a file.",
            Self::StrReplace => "Replace text that occurs once in a file.",
            Self::Submit => "Submit the answer, which ends the episode.",
            Self::Evaluate => "Have the files graded, which ends the episode.",
        }
    }
}

impl ToolCall {
    pub fn end_episode() -> Self {
        Self { tool: END_EPISODE.into(), args: Map::new() }
    }
}

impl Toolbox {
    pub fn plain(kit: Kit) -> Self {
        let tools = match kit {
            Kit::Scripts => vec![Tool::ListFiles, Tool::ReadFile, Tool::Python, Tool::Submit],
            Kit::Shell => vec![Tool::Bash, Tool::ReadFile, Tool::WriteFile, Tool::StrReplace, Tool::Evaluate],
            Kit::Calculator => vec![Tool::OpenFile, Tool::Calc, Tool::Submit],
            Kit::Commands(commands) => commands.iter().map(Tool::Command).collect(),
        };
        Self { kit, entries: tools.into_iter().map(Tool::plain).collect() }
    }

    /// The desk's own tools.
    pub fn for_instance(task: &Task, seed: u64, plain_names: bool) -> Self {
        match task.desk.kit {
            Kit::Scripts if !plain_names => Self::drawn(&task.id, seed),
            kit => Self::plain(kit),
        }
    }

    /// Names differ by instance, so that a model learns to read a tool list and not to recite one.
    fn drawn(task_id: &str, seed: u64) -> Self {
        let mut stream = Stream::new(task_id, seed, "tool names");
        let mut entry = |tool, names: &[&'static str], arguments: &[&'static str]| Entry {
            tool,
            name: stream.pick(names),
            required: Vec::from_iter((!arguments.is_empty()).then(|| stream.pick(arguments))),
            optional: Vec::new(),
        };
        let mut entries = vec![
            entry(Tool::ListFiles, &["ls", "list_files", "dir", "files"], &[]),
            entry(Tool::ReadFile, &["read", "cat", "open_file", "view_file"], &["path", "file", "filename"]),
            entry(
                Tool::Python,
                &["python", "run_python", "py", "exec_code", "sandbox"],
                &["code", "source", "script", "program"],
            ),
            entry(
                Tool::Submit,
                &["submit", "final_answer", "answer", "report", "submit_answer"],
                &["answer", "value", "result", "final"],
            ),
        ];
        entries[1].optional = vec![stream.pick(&["offset", "start_line", "from_line"])];
        Self { kit: Kit::Scripts, entries }
    }

    pub fn kit(&self) -> Kit {
        self.kit
    }

    pub fn tools(&self) -> impl Iterator<Item = Tool> {
        self.entries.iter().map(|entry| entry.tool)
    }

    pub fn find(&self, name: &str) -> Option<Tool> {
        self.entries.iter().find(|entry| entry.name == name).map(|entry| entry.tool)
    }

    /// A call of `tool` under these names, with `values` for its first arguments.
    pub fn call<V: Into<Value>>(&self, tool: Tool, values: impl IntoIterator<Item = V>) -> ToolCall {
        let Entry { name, required, optional, .. } = self.entry(tool);
        let names = required.into_iter().chain(optional).map(str::to_owned);
        ToolCall { tool: name.to_owned(), args: names.zip(values.into_iter().map(Into::into)).collect() }
    }

    /// The calls that hand `answer` in. Those of a world end the episode only if they solve it.
    pub fn submission(&self, instance: &Instance, answer: &str) -> Vec<ToolCall> {
        match self.kit {
            Kit::Scripts | Kit::Calculator => vec![self.call(Tool::Submit, [instance.as_submitted(answer)])],
            Kit::Commands(_) => serde_json::from_str(answer).unwrap_or_default(),
            Kit::Shell if instance.is_solved_by_commands() => {
                let work = (!answer.is_empty()).then(|| self.call(Tool::Bash, [answer]));
                work.into_iter().chain([self.call(Tool::Evaluate, None::<Value>)]).collect()
            }
            Kit::Shell => vec![
                self.call(Tool::WriteFile, [instance.answer_file(), answer]),
                self.call(Tool::Evaluate, None::<Value>),
            ],
        }
    }

    fn entry(&self, tool: Tool) -> Entry {
        self.entries.iter().find(|entry| entry.tool == tool).cloned().unwrap_or_else(|| tool.plain())
    }

    /// The tool that `call` names and its arguments, or how to mend the call.
    pub(super) fn resolve<'a>(&self, call: &'a ToolCall) -> Result<(Tool, Arguments<'a>), Reply> {
        let Some(entry) = self.entries.iter().find(|entry| entry.name == call.tool) else {
            let known: Vec<_> = self.entries.iter().map(|entry| entry.name).collect();
            let (given, known) = (clip(&call.tool, MAX_ECHOED_CHARS), known.join(", "));
            return Err(Reply::mistake(
                "unknown tool",
                format!("Unknown tool {given:?}. The tools are: {known}."),
            ));
        };
        let lacking = |argument| {
            let optional =
                entry.optional.iter().map(|name| format!(", and takes {name:?}")).collect::<String>();
            let remedy = format!("{} needs the argument {argument:?} in \"args\"{optional}.", entry.name);
            Reply::mistake("missing argument", remedy)
        };
        let required = entry.required.iter().map(|&name| call.args.get(name).ok_or_else(|| lacking(name)));
        let optional = entry.optional.iter().map(|&name| Ok(call.args.get(name).unwrap_or(&Value::Null)));
        let values = required.chain(optional).collect::<Result<_, _>>()?;
        Ok((
            entry.tool,
            Arguments { values, optional_name: entry.optional.first().copied().unwrap_or_default() },
        ))
    }

    /// The tool's name, what it does, and a JSON Schema of its arguments.
    pub fn schema(&self, tool: Tool) -> Value {
        let Entry { name, required, optional, .. } = self.entry(tool);
        let schema_of = |plain_name| match plain_name {
            "numbers" | "depends_on" => json!({"type": "array"}),
            "answer" | "content" | "old_str" | "new_str" => {
                json!({"type": "string", "contentMediaType": "text/plain"})
            }
            "offset" => json!({"type": "integer", "minimum": 1}),
            "code" => json!({"type": "string", "contentMediaType": "text/x-python"}),
            "command" => json!({"type": "string", "contentMediaType": "text/x-shellscript"}),
            _ => json!({"type": "string"}),
        };
        let plain = tool.plain();
        let names = required.iter().copied().chain(optional).map(str::to_owned);
        let properties: Map<_, _> =
            names.zip(plain.required.into_iter().chain(plain.optional).map(schema_of)).collect();
        let arguments = json!({"type": "object", "properties": properties, "required": required});
        json!({"name": name, "description": tool.description(), "inputSchema": arguments})
    }
}
