//! Grades the files that an agent left, running its notebook first where the task has one.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};

use super::Ending;
use super::calls::executor::{Executor, blocking, runner_error};
use super::calls::job::{Folder, Job};
use super::policy::limits::{Limit, NOTEBOOK_LIMITS};
use super::scheduling::machine::cores;
use super::scheduling::turns::Priority;
use super::workspace::files::FileError;
use super::workspace::folders::Workspace;
use crate::task::{Files, Notebook, NotebookKind, Outputs, Rejection, RunnerError, Verdict, WorkGrader};

/// One that was run holds its pictures.
const MAX_NOTEBOOK_BYTES: u64 = 16 << 20;
const MAX_FIXTURES: usize = 4;
/// A fixture only saves time, so it is kept only where the disk has room for this many more gradings.
const GRADINGS_BESIDE_A_FIXTURE: u64 = 8;

/// The runner of one kind of notebook.
pub struct Notebooks {
    pub(super) executor: Executor,
    /// Bounds the inputs on disk, also of notebooks that sleep or are being judged.
    turns: Arc<Semaphore>,
    fixtures: Arc<Semaphore>,
    /// Where the warm interpreter keeps matplotlib's list of fonts.
    _home: Workspace,
}

/// A notebook's input, written once for all the episodes of an instance. Each grading gets a copy, as a
/// notebook may change its input.
#[derive(Default)]
pub struct Fixture(OnceCell<Stored>);

struct Stored {
    path: PathBuf,
    _held: (Workspace, OwnedSemaphorePermit),
}

impl Notebooks {
    pub(super) fn new(executor: Executor, home: Workspace) -> Self {
        let turns = Arc::new(Semaphore::new(2 * cores()));
        Self { executor, turns, fixtures: Arc::new(Semaphore::new(MAX_FIXTURES)), _home: home }
    }

    pub(super) async fn grade(
        &self,
        grader: &Arc<dyn WorkGrader>,
        notebook: Notebook,
        work: &dyn Outputs,
        fixture: Option<&Fixture>,
    ) -> Result<Verdict, RunnerError> {
        let turn = Arc::new(self.turns.clone().acquire_owned().await.map_err(|_| RunnerError::Busy)?);
        let text = match work.text(notebook.path, MAX_NOTEBOOK_BYTES) {
            Ok(text) => text,
            Err(rejection) => return verdict_of(Err(rejection)),
        };
        let stored = match fixture {
            Some(fixture) => self.stored_input(fixture, grader).await,
            None => None,
        };
        let ticket = self.executor.admit(Priority::Tests).await;
        let (files, mut folder) = (Files::from([(notebook.path.into(), text)]), Folder::default());
        let workspace = self.executor.workspace(&files, &mut folder)?;
        // The writer holds the turn and the ticket, as it goes on if the grading is given up.
        let (writer, place, writers_turn) = (grader.clone(), workspace.clone(), turn.clone());
        let write = move || {
            let _turn = writers_turn;
            let mut input = place.create(notebook.input_path).map_err(FileError::into_io)?;
            match stored {
                Some(mut stored) => io::copy(&mut stored, &mut input).map(drop)?,
                None => write_input(&*writer, input)?,
            }
            Ok(ticket)
        };
        let ticket = blocking(write).await?.map_err(runner_error)?;

        let job = Job::new(notebook.path, &files, Priority::Tests, 1024);
        let finished = self.executor.run_admitted(ticket, &job, &mut folder).await?;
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

    /// `None` where there is no room to keep it.
    async fn stored_input(&self, fixture: &Fixture, grader: &Arc<dyn WorkGrader>) -> Option<File> {
        let store = async || {
            let common = &self.executor.common;
            if common.queue.machine().free_disk()
                < GRADINGS_BESIDE_A_FIXTURE * NOTEBOOK_LIMITS.workspace_bytes
            {
                return None;
            }
            let permit = self.fixtures.clone().try_acquire_owned().ok()?;
            let workspace = common.workspaces.make(&Files::new()).ok()?;
            let (path, grader) = (workspace.working_folder().join("input"), grader.clone());
            let write = move || {
                write_input(&*grader, File::create_new(&path).ok()?).ok()?;
                Some(Stored { path, _held: (workspace, permit) })
            };
            blocking(write).await.ok()?
        };
        let stored = fixture.0.get_or_try_init(async || store().await.ok_or(())).await.ok()?;
        File::open(&stored.path).ok()
    }
}

fn write_input(grader: &dyn WorkGrader, file: File) -> io::Result<()> {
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
