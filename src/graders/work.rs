//! Grades the files that an agent leaves, or those that its notebook writes on an input that it has not seen.

use std::io::{self, Write};
use std::sync::Arc;

use async_trait::async_trait;

use crate::sandbox::{
    Ending, Fixture, InputWriter, Limit, Need, Notebook, NotebookKind, Outputs, Rejection, RunnerError,
    blocking, runner_error,
};
use crate::task::{Decoy, Files, Grader, Instance, Judged, Rerun, Solution, Submission, Takes, Verdict};

/// A notebook that was run holds its pictures.
const MAX_NOTEBOOK_BYTES: u64 = 16 << 20;

pub trait WorkGrader: Send + Sync {
    /// With a notebook, `judge` sees the new folder that it ran in, and not the agent's.
    fn notebook(&self) -> Option<Notebook> {
        None
    }

    /// Streams out the notebook's input.
    fn write_input(&self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    /// The outputs that the owner is shown: those that `judge` reads, or pictures of them.
    fn output_paths(&self) -> Vec<String>;

    /// The chief results, for the owner, if they are at hand and short.
    fn expected(&self) -> Option<String> {
        None
    }

    /// It may take its time: it runs on a thread of its own.
    fn judge(&self, outputs: &dyn Outputs) -> Result<(), Rejection>;
}

impl Instance {
    /// A task that is judged by the workspace. `command` solves it.
    pub fn work(
        instruction: String,
        files: Files,
        grader: impl WorkGrader + 'static,
        command: &str,
        decoys: Vec<Decoy>,
    ) -> Self {
        let grader = Work { grader: Arc::new(grader), fixture: Fixture::default() };
        Self::new(instruction, files, grader, Solution::command(command), decoys)
    }
}

struct Work {
    grader: Arc<dyn WorkGrader>,
    fixture: Fixture,
}

#[async_trait]
impl Grader for Work {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        match self.grader.notebook() {
            Some(notebook) => self.run_and_judge(notebook, submission).await,
            None => self.judge(submission.outputs).await,
        }
    }

    fn takes(&self) -> Takes {
        Takes::NoAnswer
    }

    fn expected(&self) -> Option<String> {
        self.grader.expected()
    }

    fn judged(&self) -> Judged {
        match self.grader.notebook() {
            Some(notebook) => Judged::Paths(vec![notebook.path.into()]),
            None => Judged::Paths(self.grader.output_paths()),
        }
    }

    fn need(&self) -> Option<Need> {
        self.grader.notebook().map(|notebook| Need::Notebooks(notebook.kind))
    }
}

impl Work {
    async fn run_and_judge(
        &self,
        notebook: Notebook,
        submission: Submission<'_>,
    ) -> Result<Verdict, RunnerError> {
        let runner = submission.sandbox.notebooks(notebook.kind).await?;
        let shell = submission.sandbox.shell().await?;
        let turn = runner.wait_for_turn().await?;
        let text = match submission.outputs.text(notebook.path, MAX_NOTEBOOK_BYTES) {
            Ok(text) => text,
            Err(rejection) => return verdict_of(Err(rejection)),
        };
        let grader = self.grader.clone();
        let writer: InputWriter = Arc::new(move |input| grader.write_input(input));
        let fixture = submission.is_shared.then_some(&self.fixture);
        let run = runner.run(&turn, notebook, text, writer, fixture, shell).await?;
        *submission.rerun = Some(Rerun { outputs: run.outputs.clone(), paths: self.grader.output_paths() });

        if let NotebookKind::Measured(limit) = notebook.kind
            && (run.peak_bytes.is_none_or(|peak| peak >= limit)
                || matches!(run.ending, Ending::Stopped(Limit::Memory(_))))
        {
            let verdict = Verdict::wrong(format!("the notebook's memory reached {} MB", limit / 1_000_000));
            let peak = run.peak_bytes.filter(|&peak| peak >= limit);
            let peak = peak.map(|peak| format!("Its resident memory peaked at {} MB.", peak / 1_000_000));
            return Ok(verdict.explained(peak.or(run.ending.complaint())));
        }
        match run.ending.complaint() {
            Some(complaint) => {
                Ok(Verdict::wrong(format!("the notebook failed: {complaint}")).explained(run.printed))
            }
            None => self.judge(run.outputs).await,
        }
    }

    async fn judge(&self, outputs: Arc<dyn Outputs>) -> Result<Verdict, RunnerError> {
        let grader = self.grader.clone();
        verdict_of(blocking(move || grader.judge(&*outputs)).await?)
    }
}

fn verdict_of(judged: Result<(), Rejection>) -> Result<Verdict, RunnerError> {
    match judged {
        Ok(()) => Ok(Verdict::solved("matches the expected result")),
        Err(Rejection::Wrong { reason, explanation }) => Ok(Verdict::wrong(reason).explained(explanation)),
        Err(Rejection::Io(error)) => Err(runner_error(error)),
    }
}
