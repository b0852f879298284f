//! A tool that changes the books, and calls of it.

use serde_json::{Map, Value};

use super::books::{Books, Fields};
use super::parameter::{Kind, Parameter};
use crate::task::ToolCall;

/// For each item of a job, the calls that deal with it.
pub type Plan = Vec<Vec<Call>>;

pub struct Action {
    /// The plain name, and then the others that an instance may draw.
    pub names: &'static [&'static str],
    pub description: &'static str,
    pub parameters: &'static [Parameter],
    /// Returns what the agent is told. An error is a refusal, after which the books are as they were. It refuses what
    /// the system cannot do, and never what the handbook forbids, or a refusal would give the answer away.
    pub effect: fn(&mut Books, &Call) -> Result<String, String>,
}

/// An action and its arguments, as the books spell them.
#[derive(Clone)]
pub struct Call {
    action: &'static Action,
    values: Vec<String>,
}

impl Action {
    /// A family's own call, with a value for each parameter in order. Prose may be left out.
    pub fn call(&'static self, values: Vec<String>) -> Call {
        let call = self.read(values.iter().map(String::as_str));
        call.unwrap_or_else(|_| panic!("{} does not take {values:?}", self.names[0]))
    }

    /// An error is the place of the first argument that cannot be read.
    pub(super) fn read<'a>(&'static self, mut given: impl Iterator<Item = &'a str>) -> Result<Call, usize> {
        let mut values = Vec::new();
        for (place, parameter) in self.parameters.iter().enumerate() {
            values.push(parameter.kind.read(given.next().unwrap_or_default()).ok_or(place)?);
        }
        Ok(Call { action: self, values })
    }
}

impl Call {
    /// The books after the call and what the agent is told, or why it is refused.
    pub(super) fn applied_to(&self, books: &Books) -> Result<(Books, String), String> {
        for (parameter, id) in self.action.parameters.iter().zip(&self.values) {
            if let Kind::Id(table) = parameter.kind
                && books.find(id).is_none()
            {
                return Err(format!("There is no {id} in {}.", table.name));
            }
        }
        let mut books = books.clone();
        let told = (self.action.effect)(&mut books, self)?;
        Ok((books, told))
    }

    pub(super) fn as_tool_call(&self) -> ToolCall {
        let given = self.action.parameters.iter().zip(&self.values).filter(|(_, value)| !value.is_empty());
        let argument = |(parameter, value): (&Parameter, &String)| {
            (parameter.names[0].to_owned(), parameter.kind.as_argument(value))
        };
        ToolCall::new(self.action.names[0], Value::Object(Map::from_iter(given.map(argument))))
    }
}

impl Fields for Call {
    fn get(&self, name: &str) -> &str {
        let place = self.action.parameters.iter().position(|parameter| parameter.names[0] == name);
        &self.values[place.unwrap_or_else(|| panic!("{} has no parameter {name}", self.action.names[0]))]
    }
}

/// A line a call. An instance keeps its dozens of decoys so, in a twentieth of the room that they take as JSON values.
pub(super) fn write_calls<'a>(calls: impl IntoIterator<Item = &'a Call>) -> String {
    let line = |call: &Call| format!("{}\t{}\n", call.action.names[0], call.values.join("\t"));
    calls.into_iter().map(line).collect()
}

pub(super) fn read_calls(text: &str, actions: &[&'static Action]) -> Vec<Call> {
    let call = |line: &str| {
        let mut cells = line.split('\t');
        let name = cells.next()?;
        actions.iter().find(|action| action.names[0] == name)?.read(cells).ok()
    };
    text.lines().filter_map(call).collect()
}
