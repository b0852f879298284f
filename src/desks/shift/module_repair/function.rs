//! One function of a drawn module: its source, its hidden cases and the example of its bug.

use std::fmt;

use super::algorithm::{Algorithm, Mutation, Variant};
use super::case::Case;
use super::outcome::Outcome;
use super::python;
use crate::desks::Draw;
use crate::task::Stream;

const HIDDEN_CASES: usize = 150;
/// The example is the shortest of the cases, among this many, that expose the bug.
const EXAMPLE_CANDIDATES: usize = 60;
/// How many hidden cases besides the example must expose a bug, so that special-casing cannot pass.
const MIN_EXPOSURES: usize = 3;

pub struct Function {
    pub algorithm: &'static Algorithm,
    pub variant: Variant,
    /// The mutation in the file that the agent is given.
    pub bug: Option<Mutation>,
    /// The cases are drawn again at grading, which keeps an open instance small.
    hidden: Stream,
}

impl Function {
    pub fn draw(algorithm: &'static Algorithm, bug: Option<Mutation>, draw: &mut Draw) -> Self {
        Self { algorithm, variant: (algorithm.draw)(&mut draw.stream), bug, hidden: draw.hidden.fork() }
    }

    pub fn name(&self) -> &'static str {
        self.algorithm.name
    }

    pub fn given_source(&self) -> String {
        self.source(self.bug)
    }

    pub fn correct_source(&self) -> String {
        self.source(None)
    }

    pub fn source(&self, bug: Option<Mutation>) -> String {
        let template = self.algorithm.template;
        let correct = &template[template.find("def ").expect("a template defines a function")..];
        let edited = bug.map(|bug| correct.replacen(bug.correct, bug.broken, 1));
        python::fill_in(edited.as_deref().unwrap_or(correct), &self.variant.constants)
    }

    /// The same arguments on every call, with the outcomes under `bug`.
    pub fn hidden_cases(&self, bug: Option<Mutation>) -> impl Iterator<Item = Case> {
        self.cases(self.hidden.clone(), HIDDEN_CASES, bug).chain((self.variant.edge_cases)(bug))
    }

    /// Whether the hidden cases expose each of the algorithm's mutations, drawn or not, and reach the error
    /// that the docstring promises.
    pub fn is_well_checked(&self) -> bool {
        let exposes = |&mutation: &Mutation| {
            let mut pairs = self.hidden_cases(None).zip(self.hidden_cases(Some(mutation)));
            pairs.any(|(correct, broken)| correct.outcome != broken.outcome)
        };
        let raises = || self.hidden_cases(None).any(|case| case.outcome == Outcome::RaisedValueError);
        self.algorithm.mutations.iter().all(exposes)
            && (!self.algorithm.template.contains("ValueError") || raises())
    }

    /// A short case that the given source gets wrong. `None` if there is none, or if the hidden cases
    /// hardly expose the bug.
    pub fn failing_example(&self, stream: Stream) -> Option<Case> {
        let example = self
            .exposing_cases(stream, EXAMPLE_CANDIDATES)
            .min_by_key(|case| case.arguments.to_string().len())?;
        let mut unseen = self
            .exposing_cases(self.hidden.clone(), HIDDEN_CASES)
            .filter(|case| case.arguments != example.arguments);
        unseen.nth(MIN_EXPOSURES - 1).map(|_| example)
    }

    /// Those of `count` cases that the given source gets wrong, with their correct outcomes.
    fn exposing_cases(&self, stream: Stream, count: usize) -> impl Iterator<Item = Case> {
        let broken = self.cases(stream.clone(), count, self.bug);
        self.cases(stream, count, None)
            .zip(broken)
            .filter_map(|(correct, broken)| (correct.outcome != broken.outcome).then_some(correct))
    }

    fn cases(&self, mut stream: Stream, count: usize, bug: Option<Mutation>) -> impl Iterator<Item = Case> {
        (0..count).map(move |_| (self.variant.draw_case)(&mut stream, bug))
    }
}

/// Lists the hidden cases, since they are what a verdict depends on.
impl fmt::Debug for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct(self.name())
            .field("bug", &self.bug)
            .field("cases", &self.hidden_cases(None).collect::<Vec<_>>())
            .finish()
    }
}
