//! Grades an instance of a Python family: by its `grade` function if it has one, and else by its answer.

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value};

use super::calls::{PackedState, Request, call, call_and_listen};
use crate::graders::ValueGrader;
use crate::sandbox::{FamilyRunner, Need, Reads, RunnerError};
use crate::task::{Grader, Guesses, Judged, Standing, State, Submission, Takes, ToolCall, Verdict};
use crate::text::{clip, text_of};

const MAX_ECHOED_CHARS: usize = 1000;

pub struct PythonGrader {
    pub by_answer: ValueGrader,
    pub function: Option<GradeFunction>,
}

pub struct GradeFunction {
    pub runner: Arc<FamilyRunner>,
    pub first_state: PackedState,
    /// Each wrong method that is a list of calls.
    pub plans: Vec<(String, Vec<ToolCall>)>,
}

#[async_trait]
impl Grader for PythonGrader {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        match &self.function {
            Some(function) => self.grade_by(function, submission).await,
            None => Ok(self.by_answer.judge(submission.answer)),
        }
    }

    fn takes(&self) -> Takes {
        if self.function.is_some() { Takes::AnswerIfAsked } else { Takes::Answer }
    }

    fn expected(&self) -> Option<String> {
        self.by_answer.expected()
    }

    fn judged(&self) -> Judged {
        if self.function.is_some() { Judged::Changes } else { Judged::AnswerFile }
    }

    fn need(&self) -> Option<Need> {
        self.function.as_ref().map(|_| Need::Scripts)
    }

    fn standing(&self, state: &dyn State) -> Option<Standing> {
        Some(Standing { is_over: packed(state)?.is_over, score: None, view: Map::new() })
    }

    fn try_guesses(&self, guesses: &mut Guesses) -> Option<Vec<bool>> {
        if self.function.is_some() { None } else { self.by_answer.try_guesses(guesses) }
    }
}

impl PythonGrader {
    async fn grade_by(
        &self,
        function: &GradeFunction,
        submission: Submission<'_>,
    ) -> Result<Verdict, RunnerError> {
        let state = submission.state.and_then(packed).unwrap_or(&function.first_state);
        // An agent that ran no code has no workspace, and has left the files as they were.
        let workspace = submission.folder.path();
        let (reads, folder) = match &workspace {
            Some(path) => (Reads::Folder(path), path.to_string_lossy()),
            None => (Reads::Files(submission.files), ".".into()),
        };
        let submitted = self.as_python(submission.answer);
        let request = Request::Grade {
            submitted: &submitted,
            answer: &self.by_answer.expected,
            state,
            folder: &folder,
        };
        let (reward, printed) = match call_and_listen::<f64>(&function.runner, &request, reads).await? {
            Ok((reward, printed)) if (0.0..=1.0).contains(&reward) => (reward, printed),
            Ok((reward, _)) => {
                return Ok(Verdict::flagged("grade failed", format!("grade returned {reward}")));
            }
            Err(failure) => {
                return Ok(Verdict::flagged(&format!("grade {}", failure.cause), failure.in_full("grade")));
            }
        };
        if reward == 1.0 {
            return Ok(Verdict::solved("grade returned 1"));
        }
        let reason = if reward == 0.0 { "grade returned 0" } else { "grade gave part of the reward" };
        let method = match self.by_answer.method_of(submission.answer) {
            Some(method) => Some(method),
            None => function.method_that_leads_to(state).await,
        };
        let mut explanation = format!("grade returned {reward}");
        if !submitted.is_null() {
            explanation += &format!(" for the answer {}", clip(&submitted.to_string(), MAX_ECHOED_CHARS));
        }
        if !printed.is_empty() {
            explanation += &format!(", and printed:\n{printed}");
        }
        Ok(Verdict { reward, ..Verdict::wrong(reason).by_method(method).explained(explanation) })
    }

    /// What `grade` gets: the answer in the expected one's type if it can be read so, and else as it was sent.
    fn as_python(&self, answer: &Value) -> Value {
        let ValueGrader { reader, expected, .. } = &self.by_answer;
        if answer.is_null() || expected.is_null() {
            return answer.clone();
        }
        match reader.read_like(answer, expected) {
            Ok(read) => read,
            Err(_) if expected.is_string() => text_of(answer).into(),
            Err(_) => answer.clone(),
        }
    }
}

impl GradeFunction {
    /// The reward is known by now, so a failure here only leaves the method unnamed.
    async fn method_that_leads_to(&self, end: &PackedState) -> Option<&str> {
        // Decoys that only run commands all leave the state alone, so it cannot tell them apart.
        if self.plans.is_empty() || *end == self.first_state {
            return None;
        }
        let plans = self.plans.iter().map(|(_, calls)| calls.as_slice()).collect();
        let request = Request::FindPlan { plans, start: &self.first_state, end };
        let index: Option<usize> = call(&self.runner, &request, Reads::Nothing).await.ok()?.ok()?;
        Some(&self.plans.get(index?)?.0)
    }
}

fn packed(state: &dyn State) -> Option<&PackedState> {
    (state as &dyn Any).downcast_ref()
}
