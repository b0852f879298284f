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
type EdgeCases = dyn Fn(Option<Mutation>) -> Vec<Case> + Send + Sync;

/// An algorithm with its parameters drawn.
pub struct Variant {
    /// An object that maps each of the template's placeholders to its value.
    pub constants: Value,
    /// Draws arguments, and gives the twin's outcome on them under the mutation.
    pub draw_case: Box<DrawCase>,
    /// The cases that the docstring settles and drawn arguments may miss, under the mutation.
    pub edge_cases: Box<EdgeCases>,
}

impl Variant {
    /// `arguments` draws a tuple, an item for each Python parameter, and `edges` has such tuples. `twin` does
    /// what the Python does, with the mutation or without one.
    pub fn new<Arguments: Serialize + Clone + Send + Sync + 'static, Returned: Serialize>(
        constants: Value,
        arguments: impl Fn(&mut Stream) -> Arguments + Send + Sync + 'static,
        edges: Vec<Arguments>,
        twin: impl Fn(Arguments, Option<Mutation>) -> Result<Returned, ValueError> + Copy + Send + Sync + 'static,
    ) -> Self {
        let case = move |given: Arguments, bug| {
            let arguments = json!(given);
            let outcome = match twin(given, bug) {
                Ok(returned) => Outcome::Returned(json!(returned)),
                Err(ValueError) => Outcome::RaisedValueError,
            };
            Case { arguments, outcome }
        };
        Self {
            constants,
            draw_case: Box::new(move |stream, bug| case(arguments(stream), bug)),
            edge_cases: Box::new(move |bug| edges.iter().map(|edge| case(edge.clone(), bug)).collect()),
        }
    }
}
