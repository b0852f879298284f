//! Grades binary files by what they say, whichever program wrote them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::sandbox::{Outputs, Rejection, RunnerError, blocking, runner_error};
use crate::task::{
    Decoy, Files, Grader, Guesses, Instance, Judged, Solution, Submission, Takes, ToolCall, Verdict,
};

/// The files that one instance asks for.
pub trait Deliverable: Sized + Send + Sync + 'static {
    /// What the files say. A reference or a decoy is this, as JSON.
    type Contents: Serialize + DeserializeOwned + Send + Sync;

    /// The files that the owner is shown.
    fn paths(&self) -> Vec<String>;

    fn read(&self, outputs: &dyn Outputs) -> Result<Self::Contents, Rejection>;

    /// Files that `read` takes for `contents`, each with its path. Each must fit a shell command as Base64.
    fn write(&self, contents: &Self::Contents) -> Vec<(String, Vec<u8>)>;

    fn compare(&self, given: &Self::Contents, expected: &Self::Contents) -> Result<(), Rejection>;

    fn solution(contents: &Self::Contents) -> Solution {
        Solution::answer(serde_json::to_string(contents).expect("the contents are plain data"))
    }

    /// A job whose result is these files. Make its decoys with `solution`.
    fn into_instance(
        self,
        instruction: String,
        files: Files,
        expected: Self::Contents,
        decoys: Vec<Decoy>,
    ) -> Instance {
        let reference = Self::solution(&expected);
        Instance::new(
            instruction,
            files,
            Delivered { deliverable: Arc::new(self), expected },
            reference,
            decoys,
        )
    }
}

struct Delivered<D: Deliverable> {
    deliverable: Arc<D>,
    expected: D::Contents,
}

impl<D: Deliverable> Delivered<D> {
    fn contents(text: &str) -> Option<D::Contents> {
        serde_json::from_str(text).ok()
    }

    fn is_alike(&self, given: &D::Contents, expected: &D::Contents) -> bool {
        self.deliverable.compare(given, expected).is_ok()
    }

    fn judge(&self, given: &D::Contents, decoys: &[Decoy]) -> Result<Verdict, RunnerError> {
        let Err(rejection) = self.deliverable.compare(given, &self.expected) else {
            return Ok(Verdict::solved("matches the expected result"));
        };
        let is_given = |decoy: &&Decoy| {
            Self::contents(decoy.solution.text()).is_some_and(|decoy| self.is_alike(given, &decoy))
        };
        Ok(verdict_on(rejection)?.by_method(decoys.iter().find(is_given).map(|decoy| decoy.method.as_str())))
    }
}

fn verdict_on(rejection: Rejection) -> Result<Verdict, RunnerError> {
    match rejection {
        Rejection::Wrong { reason, explanation } => Ok(Verdict::wrong(reason).explained(explanation)),
        Rejection::Io(error) => Err(runner_error(error)),
    }
}

#[async_trait]
impl<D: Deliverable> Grader for Delivered<D> {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        let (deliverable, outputs) = (self.deliverable.clone(), submission.outputs);
        // A parser that panics on the agent's bytes must not turn a wrong file into an error.
        let read = move || catch_unwind(AssertUnwindSafe(|| deliverable.read(&*outputs)));
        match blocking(read).await? {
            Ok(Ok(given)) => self.judge(&given, submission.decoys),
            Ok(Err(rejection)) => verdict_on(rejection),
            Err(_) => Ok(Verdict::wrong("an output is corrupt")),
        }
    }

    fn takes(&self) -> Takes {
        Takes::NoAnswer
    }

    fn expected(&self) -> Option<String> {
        serde_json::to_string(&self.expected).ok()
    }

    fn judged(&self) -> Judged {
        Judged::Paths(self.deliverable.paths())
    }

    fn calls_to_give(&self, text: &str) -> Option<Vec<ToolCall>> {
        let files =
            Self::contents(text).map(|contents| self.deliverable.write(&contents)).unwrap_or_default();
        let writing = |(path, bytes): (String, Vec<u8>)| {
            let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
            let command =
                format!("mkdir -p {folder} && echo {} | base64 -d >{path}", BASE64_STANDARD.encode(bytes));
            ToolCall::new("bash", json!({"command": command}))
        };
        Some(files.into_iter().map(writing).collect())
    }

    fn clearly_rejects(&self, decoys: &[Decoy]) -> bool {
        let mut wrong = decoys.iter().filter_map(|decoy| Self::contents(decoy.solution.text()));
        wrong.all(|decoy| !self.is_alike(&decoy, &self.expected))
    }

    fn try_guesses(&self, guesses: &mut Guesses) -> Option<Vec<bool>> {
        let kept = guesses.readings.take().and_then(|kept| kept.downcast::<Vec<Option<D::Contents>>>().ok());
        let read = || Box::new(Vec::from_iter(guesses.answers.iter().map(|text| Self::contents(text))));
        let readings = kept.unwrap_or_else(read);
        let wins = |guess: &Option<D::Contents>| {
            guess.as_ref().is_some_and(|guess| self.is_alike(guess, &self.expected))
        };
        let wins = readings.iter().map(wins).collect();
        guesses.readings = Some(readings);
        Some(wins)
    }
}
