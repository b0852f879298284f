//! What each file in `algorithms` provides.

use serde::Serialize;
use serde_json::{Value, json};

use super::case::Case;
use super::outcome::Outcome;
use crate::task::Stream;

pub struct Algorithm {
    /// The Python function's name.
    pub name: &'static str,
    /// Placeholder constants, then the one correct function, which imports nothing. Its docstring must
    /// settle the result of every input that is drawn for it.
    pub template: &'static str,
    pub mutations: [Mutation; 3],
    pub draw: fn(&mut Stream) -> Variant,
}

/// An honest mistake, as an edit of the template. The edited function must end on every input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mutation {
    pub name: &'static str,
    /// Occurs once in the template.
    pub correct: &'static str,
    pub broken: &'static str,
}

impl Mutation {
    pub const fn new(name: &'static str, correct: &'static str, broken: &'static str) -> Self {
        Self { name, correct, broken }
    }
}

/// What a twin returns where the Python raises `ValueError`.
pub struct ValueError;

type DrawCase = dyn Fn(&mut Stream, Option<Mutation>) -> Case + Send + Sync;

/// An algorithm with its parameters drawn.
pub struct Variant {
    /// An object that maps each of the template's placeholders to its value.
    pub constants: Value,
    /// Draws arguments, and gives the twin's outcome on them under the mutation.
    pub draw_case: Box<DrawCase>,
}

impl Variant {
    /// `arguments` draws a tuple, an item for each Python parameter. `twin` does what the Python does,
    /// with the mutation or without one.
    pub fn new<Arguments: Serialize, Returned: Serialize>(
        constants: Value,
        arguments: impl Fn(&mut Stream) -> Arguments + Send + Sync + 'static,
        twin: impl Fn(Arguments, Option<Mutation>) -> Result<Returned, ValueError> + Send + Sync + 'static,
    ) -> Self {
        let draw_case = move |stream: &mut Stream, bug| {
            let drawn = arguments(stream);
            let arguments = json!(drawn);
            let outcome = match twin(drawn, bug) {
                Ok(returned) => Outcome::Returned(json!(returned)),
                Err(ValueError) => Outcome::RaisedValueError,
            };
            Case { arguments, outcome }
        };
        Self { constants, draw_case: Box::new(draw_case) }
    }
}
