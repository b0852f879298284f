//! Runs a submission on the hidden arguments, and compares its outcomes outside the sandbox.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::algorithm::Mutation;
use super::case::Case;
use super::function::Function;
use super::outcome::Outcome;
use super::python::literal;
use crate::graders::{CodeRunner, ProgramGrader};
use crate::sandbox::{ProgramOutcome, RunnerError};
use crate::task::{Files, Verdict};
use crate::text::clip;

const HARNESS: &str = include_str!("harness.py");
/// How many of the failing calls an explanation shows, and how much of each value.
const MAX_EXPLAINED: usize = 3;
const MAX_VALUE_CHARS: usize = 800;

/// What is wrong, and the wrong method that would explain it.
pub type Fault = (String, Option<&'static str>);

#[derive(Debug)]
pub struct RepairGrader {
    pub functions: Vec<Function>,
}

/// What the harness prints. The submission can forge one, but gains only by knowing the right outcomes.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    /// Holds the exception.
    LoadFailed(String),
    /// By function name, in the order of the arguments. A missing function has no entry.
    Outcomes(BTreeMap<String, Vec<Outcome>>),
}

#[async_trait]
impl ProgramGrader for RepairGrader {
    async fn grade(&self, source: &str, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError> {
        let names = self.functions.iter().map(Function::name);
        let ended = self.run(source, runner).await?;
        let cases_of = |place: usize| self.functions[place].hidden_cases(None).collect();
        Ok(judge(ended, names, cases_of, |place, outcomes| fault(&self.functions[place], outcomes)))
    }
}

impl RepairGrader {
    pub async fn run(&self, source: &str, runner: &dyn CodeRunner) -> Result<ProgramOutcome, RunnerError> {
        let inputs: Value = self
            .functions
            .iter()
            .map(|function| {
                (function.name(), Value::from_iter(function.hidden_cases(None).map(|case| case.arguments)))
            })
            .collect();
        run_harness(source, &inputs, runner).await
    }
}

/// `inputs` maps each function's name to the arguments of its calls.
pub async fn run_harness(
    source: &str,
    inputs: &Value,
    runner: &dyn CodeRunner,
) -> Result<ProgramOutcome, RunnerError> {
    let files = Files::from([
        ("utils.py".to_owned(), source.to_owned()),
        ("inputs.json".to_owned(), inputs.to_string()),
    ]);
    runner.run_python(HARNESS, &files).await
}

/// `cases_of` and `fault_of` are given a function's place among `names`.
pub fn judge(
    ended: ProgramOutcome,
    names: impl IntoIterator<Item = &'static str>,
    cases_of: impl Fn(usize) -> Vec<Case>,
    fault_of: impl Fn(usize, &[Outcome]) -> Option<Fault>,
) -> Verdict {
    // The runner's account may quote the submission, and reasons must be countable.
    let output = match ended {
        ProgramOutcome::Printed(output) => output,
        ProgramOutcome::Failed(account) => {
            return Verdict::wrong("the module crashed or hit a limit").explained(account);
        }
    };
    let outcomes = match serde_json::from_slice(&output) {
        Ok(Report::Outcomes(outcomes)) => outcomes,
        Ok(Report::LoadFailed(error)) => return Verdict::wrong("the module does not load").explained(error),
        Err(_) => return Verdict::wrong("the results are unreadable"),
    };
    for (place, name) in names.into_iter().enumerate() {
        let fault = match outcomes.get(name) {
            Some(outcomes) => fault_of(place, outcomes),
            None => Some(("missing".to_owned(), Some("left a function out"))),
        };
        if let Some((fault, decoy)) = fault {
            let explanation = outcomes.get(name).map(|outcomes| explain(name, &cases_of(place), outcomes));
            return Verdict::wrong(format!("{name}: {fault}")).by_method(decoy).explained(explanation);
        }
    }
    Verdict::solved("every function matches on every hidden input")
}

/// For the owner: how many hidden calls fail, and the shortest of them.
fn explain(name: &str, cases: &[Case], outcomes: &[Outcome]) -> String {
    let mut failures =
        Vec::from_iter(cases.iter().zip(outcomes).filter(|(case, given)| case.outcome != **given));
    failures.sort_by_cached_key(|(case, _)| case.arguments.to_string().len());
    let mut text = format!("{name} fails {} of {} hidden calls.", failures.len(), cases.len());
    for (case, given) in failures.into_iter().take(MAX_EXPLAINED) {
        let arguments =
            Vec::from_iter(case.arguments.as_array().into_iter().flatten().map(literal)).join(", ");
        text += &format!("\n\n{name}({})", clip(&arguments, MAX_VALUE_CHARS));
        text += &format!("\n  got {}\n  expected {}", in_words(given), in_words(&case.outcome));
    }
    text
}

fn in_words(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Returned(value) => clip(&literal(value), MAX_VALUE_CHARS),
        Outcome::RaisedValueError => "ValueError".into(),
        Outcome::RaisedAnotherError(error) => clip(error, MAX_VALUE_CHARS),
        Outcome::NotPlainData => "a result that is not plain data".into(),
    }
}

/// Why `outcomes`, which are wrong, may be so. `method` explains a result that is merely another.
pub fn wrong_outcomes(outcomes: &[Outcome], method: Option<&'static str>) -> Fault {
    if outcomes.contains(&Outcome::NotPlainData) {
        ("result is not plain data".to_owned(), None)
    } else if outcomes.iter().any(|outcome| matches!(outcome, Outcome::RaisedAnotherError(_))) {
        ("unexpected exception".to_owned(), None)
    } else {
        ("wrong result".to_owned(), method)
    }
}

fn fault(function: &Function, outcomes: &[Outcome]) -> Option<Fault> {
    if behaves_as(function, None, outcomes) {
        return None;
    }
    Some(if let Some(bug) = function.bug.filter(|&bug| behaves_as(function, Some(bug), outcomes)) {
        (format!("bug left in ({})", bug.name), Some("left a bug in"))
    } else {
        wrong_outcomes(outcomes, function.bug.is_none().then_some("broke a healthy function"))
    })
}

/// Whether `outcomes` are those of the twin under `bug`, and just as many.
pub fn behaves_as(function: &Function, bug: Option<Mutation>, outcomes: &[Outcome]) -> bool {
    function.hidden_cases(bug).map(|case| case.outcome).collect::<Vec<_>>() == outcomes
}
