//! Grades a task that is won or lost by changing its state.

use std::any::Any;
use std::marker::PhantomData;

use async_trait::async_trait;
use serde_json::{Map, Value};

use crate::sandbox::RunnerError;
use crate::task::{Decoy, Files, Grader, Instance, Solution, Standing, State, Submission, Takes, Verdict};

/// A state that knows whether its goal is reached.
pub trait Goal: State + Clone {
    /// What ending now would earn. The episode ends once this is solved.
    fn verdict(&self) -> Verdict;

    /// For the owner: how the state falls short of the goal.
    fn explain(&self) -> Option<String> {
        None
    }

    /// Whether the goal is out of reach, which ends the episode too.
    fn is_lost(&self) -> bool {
        false
    }

    /// Progress in [0, 1], if the agent may see it.
    fn score(&self) -> Option<f64> {
        None
    }

    /// The state, for an interface that shows it.
    fn view(&self) -> Map<String, Value> {
        Map::new()
    }
}

impl Instance {
    /// A task whose tools change `state`.
    pub fn stateful<G: Goal>(
        instruction: String,
        files: Files,
        state: G,
        reference: Solution,
        decoys: Vec<Decoy>,
    ) -> Self {
        let grader = ByState::<G>(PhantomData);
        Self { state: Some(Box::new(state)), ..Self::new(instruction, files, grader, reference, decoys) }
    }
}

struct ByState<G>(PhantomData<G>);

#[async_trait]
impl<G: Goal> Grader for ByState<G> {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        match submission.state.and_then(|state| (state as &dyn Any).downcast_ref::<G>()) {
            Some(state) => Ok(state.verdict().explained(state.explain())),
            None => Err(RunnerError::Fault("the episode lacks its state".into())),
        }
    }

    fn takes(&self) -> Takes {
        Takes::NoAnswer
    }

    fn standing(&self, state: &dyn State) -> Option<Standing> {
        let state = (state as &dyn Any).downcast_ref::<G>()?;
        let is_over = state.verdict().is_solved() || state.is_lost();
        Some(Standing { is_over, score: state.score(), view: state.view() })
    }
}
