//! Grades the files that an agent left, running its notebook first where the task has one.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use tokio::sync::Semaphore;

use super::Ending;
use super::executor::{Executor, Folder, Job, blocking, runner_error};
use super::files::FileError;
use super::limits::Limit;
use super::queue::{Priority, cores};
use super::workspace::Workspace;
use crate::task::{Files, Notebook, NotebookKind, Outputs, Rejection, RunnerError, Verdict, WorkGrader};

/// One that was run holds its pictures.
const MAX_NOTEBOOK_BYTES: u64 = 16 << 20;

/// The runner of one kind of notebook.
pub struct Notebooks {
    pub(super) executor: Executor,
    /// Bounds the inputs on disk. In turns, most of a crowd meet the deadline that all would miss together.
    turns: Semaphore,
    /// Where the warm interpreter keeps matplotlib's list of fonts.
    _home: Workspace,
}

impl Notebooks {
    pub(super) fn new(executor: Executor, home: Workspace) -> Self {
        Self { executor, turns: Semaphore::new(2 * cores().max(2)), _home: home }
    }

    pub(super) async fn grade(
        &self,
        grader: &Arc<dyn WorkGrader>,
        notebook: Notebook,
        work: &dyn Outputs,
    ) -> Result<Verdict, RunnerError> {
        let text = match work.text(notebook.path, MAX_NOTEBOOK_BYTES) {
            Ok(text) => text,
            Err(rejection) => return verdict_of(Err(rejection)),
        };
        let _turn = self.turns.acquire().await.map_err(|_| RunnerError::Busy)?;
        let (files, mut folder) = (Files::from([(notebook.path.into(), text)]), Folder::default());
        let workspace = self.executor.workspace(&files, &mut folder)?;
        let (writer, place) = (grader.clone(), workspace.clone());
        blocking(move || write_input(&*writer, notebook, &place)).await?.map_err(runner_error)?;

        let job = Job::new(notebook.path, &files, Priority::Grading, 1024);
        let finished = self.executor.run(&job, &mut folder).await?;
        if let NotebookKind::Measured(limit) = notebook.kind
            && (finished.peak_bytes.is_none_or(|peak| peak >= limit)
                || matches!(finished.ending, Ending::Stopped(Limit::Memory(_))))
        {
            return Ok(Verdict::wrong(format!("the notebook's memory reached {} MB", limit / 1_000_000)));
        }
        match finished.ending.complaint() {
            Some(complaint) => Ok(Verdict::wrong(format!("the notebook failed: {complaint}"))),
            None => judge(grader.clone(), workspace).await,
        }
    }
}

fn write_input(grader: &dyn WorkGrader, notebook: Notebook, workspace: &Workspace) -> io::Result<()> {
    let file = workspace.create(notebook.input_path).map_err(FileError::into_io)?;
    let mut input = BufWriter::with_capacity(1 << 18, file);
    grader.write_input(&mut input)?;
    input.flush()
}

pub(super) async fn judge(
    grader: Arc<dyn WorkGrader>,
    outputs: Arc<dyn Outputs>,
) -> Result<Verdict, RunnerError> {
    verdict_of(blocking(move || grader.judge(&*outputs)).await?)
}

fn verdict_of(judged: Result<(), Rejection>) -> Result<Verdict, RunnerError> {
    match judged {
        Ok(()) => Ok(Verdict::solved("matches the expected result")),
        Err(Rejection::Wrong(reason)) => Ok(Verdict::wrong(reason)),
        Err(Rejection::Io(error)) => Err(runner_error(error)),
    }
}
