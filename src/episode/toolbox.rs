//! An episode's tools, and the names that they go by in it.

use serde_json::{Map, Value};

use crate::sandbox::Need;
use crate::task::{Instance, Reply, Solution, Stream, Task, Tool, ToolCall, ToolSpec, Tools};
use crate::text::clip;
use crate::tools::submit;

const MAX_ECHOED_CHARS: usize = 60;

#[derive(Clone)]
pub struct Toolbox {
    tools: Tools,
    /// One for each tool, or none if all have their plain names.
    drawn: Vec<Option<DrawnNames>>,
    /// Whether the agent gets the tools as schemas, and not in its briefing.
    is_native: bool,
}

#[derive(Clone)]
struct DrawnNames {
    tool: &'static str,
    parameters: Vec<&'static str>,
}

/// A tool, and what it and its parameters are called.
struct Named<'a> {
    tool: &'a dyn Tool,
    name: &'a str,
    drawn: Option<&'a DrawnNames>,
}

/// A call whose tool has been found, and that has every required argument.
pub(super) struct Resolved<'a> {
    pub tool: &'a dyn Tool,
    pub parameter_names: Vec<&'a str>,
    is_renamed: bool,
    given: &'a Map<String, Value>,
}

impl Toolbox {
    pub fn plain(tools: Tools) -> Self {
        Self { tools, drawn: Vec::new(), is_native: false }
    }

    /// `tools` under the names that the `tools` interface gives them at this seed.
    pub fn for_seed(task: &Task, tools: Tools, seed: u64, plain_names: bool) -> Self {
        if task.draws_tool_names && !plain_names {
            Self::drawn(tools, &task.id, seed)
        } else {
            Self::plain(tools)
        }
    }

    /// Names differ by instance, so that a model learns to read a tool list and not to recite one.
    fn drawn(tools: Tools, task_id: &str, seed: u64) -> Self {
        let mut stream = Stream::new(task_id, seed, "tool names");
        let mut drawn = Vec::new();
        // The order of the draws fixes the names: each tool and its required parameters, then the rest.
        for tool in tools.iter() {
            let required = tool.spec().parameters().filter(|(name, _)| tool.spec().requires(name)).count();
            drawn.push(tool.other_names().map(|names| DrawnNames {
                tool: stream.pick(names.tool),
                parameters: names.parameters[..required].iter().map(|names| stream.pick(names)).collect(),
            }));
        }
        for (tool, drawn) in tools.iter().zip(&mut drawn) {
            if let (Some(names), Some(drawn)) = (tool.other_names(), drawn) {
                let optional = &names.parameters[drawn.parameters.len()..];
                drawn.parameters.extend(optional.iter().map(|names| stream.pick(names)));
            }
        }
        Self { tools, drawn, is_native: false }
    }

    pub fn with_native_calls(self, is_native: bool) -> Self {
        Self { is_native, ..self }
    }

    pub fn with_plain_names(self) -> Self {
        Self { drawn: Vec::new(), ..self }
    }

    pub fn is_native(&self) -> bool {
        self.is_native
    }

    pub fn has_drawn_names(&self) -> bool {
        !self.drawn.is_empty()
    }

    /// Each tool under the names that it goes by here.
    pub fn specs(&self) -> impl Iterator<Item = ToolSpec> {
        self.named(false).map(|named| named.tool.spec().for_listing(named.name, &named.parameter_names()))
    }

    pub fn tools(&self) -> &Tools {
        &self.tools
    }

    pub fn has_shell(&self) -> bool {
        self.tools.iter().any(|tool| tool.need() == Some(Need::Shell))
    }

    /// The tool that goes by `name` here.
    pub fn find(&self, name: &str) -> Option<&dyn Tool> {
        self.named(false).find(|named| named.name == name).map(|named| named.tool)
    }

    pub fn find_plain(&self, name: &str) -> Option<&dyn Tool> {
        self.tools.iter().find(|tool| tool.spec().name == name).map(|tool| &**tool)
    }

    /// What the parameters of the tool whose plain name is `tool` are called here.
    pub(super) fn parameter_names(&self, tool: &str) -> Vec<&str> {
        let named = self.named(false).find(|named| named.tool.spec().name == tool);
        named.map(|named| named.parameter_names()).unwrap_or_default()
    }

    /// A call, under these names, of the tool whose plain name is `tool`, with `values` for its first arguments.
    pub fn call<V: Into<Value>>(&self, tool: &str, values: impl IntoIterator<Item = V>) -> ToolCall {
        let Some(named) = self.named(false).find(|named| named.tool.spec().name == tool) else {
            return ToolCall { tool: tool.to_owned(), args: Map::new() };
        };
        let names = named.parameter_names().into_iter().map(str::to_owned);
        ToolCall {
            tool: named.name.to_owned(),
            args: names.zip(values.into_iter().map(Into::into)).collect(),
        }
    }

    /// The calls that play `solution` and hand it in. Without a tool to submit with, they end the episode only
    /// if they win or lose it.
    pub fn calls_for(&self, instance: &Instance, solution: &Solution) -> Vec<ToolCall> {
        let mut calls = Vec::from_iter(solution.calls.iter().map(|call| self.renamed(call)));
        if self.find_plain(submit::NAME).is_none() {
            return calls;
        }
        let mut submitted = None;
        if let Some(giving) = solution.answer.as_ref().and_then(|text| instance.grader.calls_to_give(text)) {
            calls.extend(giving.iter().map(|call| self.renamed(call)));
        } else if let Some(answer) = &solution.answer {
            match instance.grader.takes().answer_file() {
                Some(path) if self.has_shell() => calls.push(self.call("write_file", [path, answer])),
                _ => submitted = Some(instance.grader.as_submitted(answer)),
            }
        }
        calls.push(self.call(submit::NAME, submitted));
        calls
    }

    fn renamed(&self, plain: &ToolCall) -> ToolCall {
        let named = self.named(false).find(|named| named.tool.spec().name == plain.tool);
        let Some(Named { tool, drawn: Some(drawn), .. }) = named else { return plain.clone() };
        let mut args = Map::new();
        for ((plain_name, _), name) in tool.spec().parameters().zip(&drawn.parameters) {
            if let Some(value) = plain.args.get(plain_name) {
                args.insert((*name).to_owned(), value.clone());
            }
        }
        ToolCall { tool: drawn.tool.to_owned(), args }
    }

    /// The tool that `call` names, or how to mend the call.
    pub(super) fn resolve<'a>(&'a self, call: &'a ToolCall) -> Result<Resolved<'a>, Reply> {
        self.resolve_by(false, call)
    }

    /// As `resolve`, by the plain names. A model that has read the drawn names may use those too.
    pub(super) fn resolve_plain<'a>(&'a self, call: &'a ToolCall) -> Result<Resolved<'a>, Reply> {
        self.resolve_by(true, call).or_else(|mistake| self.resolve(call).or(Err(mistake)))
    }

    fn resolve_by<'a>(&'a self, plain_names: bool, call: &'a ToolCall) -> Result<Resolved<'a>, Reply> {
        let Some(named) = self.named(plain_names).find(|named| named.name == call.tool) else {
            let given = clip(&call.tool, MAX_ECHOED_CHARS);
            let known = Vec::from_iter(self.named(plain_names).map(|named| named.name)).join(", ");
            return Err(Reply::mistake(
                "unknown tool",
                format!("Unknown tool {given:?}. The tools are: {known}."),
            ));
        };
        let spec = named.tool.spec();
        let parameter_names = named.parameter_names();
        let parameters = || spec.parameters().map(|(plain, _)| spec.requires(plain)).zip(&parameter_names);
        let missing = parameters().find(|&(is_required, &name)| is_required && !call.args.contains_key(name));
        if let Some((_, missing)) = missing {
            let place = if self.is_native { "" } else { " in \"args\"" };
            let mut remedy = format!("{} needs the argument {missing:?}{place}", named.name);
            for (_, optional) in parameters().filter(|(is_required, _)| !is_required) {
                remedy += &format!(", and takes {optional:?}");
            }
            return Err(Reply::mistake("missing argument", remedy + "."));
        }
        Ok(Resolved {
            tool: named.tool,
            parameter_names,
            is_renamed: named.drawn.is_some(),
            given: &call.args,
        })
    }

    fn named(&self, plain_names: bool) -> impl Iterator<Item = Named<'_>> {
        self.tools.iter().enumerate().map(move |(index, tool)| {
            let drawn = if plain_names { None } else { self.drawn.get(index).and_then(Option::as_ref) };
            Named { tool: &**tool, name: drawn.map_or(&tool.spec().name, |drawn| drawn.tool), drawn }
        })
    }
}

impl<'a> Named<'a> {
    fn parameter_names(&self) -> Vec<&'a str> {
        match self.drawn {
            Some(drawn) => drawn.parameters.clone(),
            None => self.tool.spec().parameters().map(|(name, _)| name).collect(),
        }
    }
}

impl Resolved<'_> {
    /// The path or the code, if the tool takes one.
    pub fn first_argument(&self) -> Option<&Value> {
        self.given.get(*self.parameter_names.first()?)
    }

    /// The arguments under their plain names.
    pub fn arguments(&self) -> Map<String, Value> {
        if !self.is_renamed {
            return self.given.clone();
        }
        let names = self.tool.spec().parameters().zip(&self.parameter_names);
        names
            .filter_map(|((plain, _), &name)| Some((plain.to_owned(), self.given.get(name)?.clone())))
            .collect()
    }
}
