//! Runs an agent's notebook on an input that it has not seen.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};

use super::calls::call::Ending;
use super::calls::executor::Executor;
use super::calls::job::{Folder, Job};
use super::error::{RunnerError, blocking, runner_error};
use super::policy::limits::NOTEBOOK_LIMITS;
use super::scheduling::machine::cores;
use super::scheduling::turns::Priority;
use super::workspace::contents::Files;
use super::workspace::files::FileError;
use super::workspace::folders::Workspace;

/// Where the run of a `Drawing` notebook describes its charts.
pub const CHARTS_FILE: &str = "/tmp/charts.json";
const MAX_FIXTURES: usize = 4;
/// A fixture only saves time, so it is kept only where the disk has room for this many more gradings.
const GRADINGS_BESIDE_A_FIXTURE: u64 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Notebook {
    pub path: &'static str,
    pub input_path: &'static str,
    pub kind: NotebookKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotebookKind {
    Drawing,
    /// It fails if its resident memory ever reaches this many bytes.
    Measured(u64),
}

/// Streams out a notebook's input.
pub type InputWriter = Arc<dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync>;

/// The right to have a notebook's input on disk. Keep it until the outputs have been judged.
pub struct Turn(Arc<OwnedSemaphorePermit>);

pub struct NotebookRun {
    pub ending: Ending,
    /// The most resident memory that it ever had, if the kernel said.
    pub peak_bytes: Option<u64>,
    pub outputs: Arc<Workspace>,
}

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

    pub async fn wait_for_turn(&self) -> Result<Turn, RunnerError> {
        let permit = self.turns.clone().acquire_owned().await.map_err(|_| RunnerError::Busy)?;
        Ok(Turn(Arc::new(permit)))
    }

    /// Runs `text` in a new folder. `fixture` keeps the input for other episodes of the same instance.
    pub async fn run(
        &self,
        turn: &Turn,
        notebook: Notebook,
        text: String,
        writer: InputWriter,
        fixture: Option<&Fixture>,
    ) -> Result<NotebookRun, RunnerError> {
        let stored = match fixture {
            Some(fixture) => self.stored_input(fixture, &writer).await,
            None => None,
        };
        let ticket = self.executor.admit(Priority::Tests).await;
        let files = Files::from([(notebook.path.into(), text)]);
        let mut folder = Folder::default();
        let outputs = self.executor.workspace(&files, &mut folder)?;
        // The writing holds the turn and the ticket, as it goes on if the grading is given up.
        let turn = turn.0.clone();
        let workspace = outputs.clone();
        let write = move || {
            let _turn = turn;
            let mut input = workspace.create(notebook.input_path).map_err(FileError::into_io)?;
            match stored {
                Some(mut stored) => io::copy(&mut stored, &mut input).map(drop)?,
                None => write_input(&writer, input)?,
            }
            Ok(ticket)
        };
        let ticket = blocking(write).await?.map_err(runner_error)?;

        let job = Job::new(notebook.path, &files, Priority::Tests, 1024);
        let finished = self.executor.run_admitted(ticket, &job, &mut folder).await?;
        Ok(NotebookRun { ending: finished.ending, peak_bytes: finished.peak_bytes, outputs })
    }

    /// `None` where there is no room to keep it.
    async fn stored_input(&self, fixture: &Fixture, writer: &InputWriter) -> Option<File> {
        let store = async || {
            let common = &self.executor.common;
            if common.queue.machine().free_disk()
                < GRADINGS_BESIDE_A_FIXTURE * NOTEBOOK_LIMITS.workspace_bytes
            {
                return None;
            }
            let permit = self.fixtures.clone().try_acquire_owned().ok()?;
            let workspace = common.workspaces.make(&Files::new()).ok()?;
            let path = workspace.working_folder().join("input");
            let writer = writer.clone();
            let write = move || {
                write_input(&writer, File::create_new(&path).ok()?).ok()?;
                Some(Stored { path, _held: (workspace, permit) })
            };
            blocking(write).await.ok()?
        };
        let stored = fixture.0.get_or_try_init(async || store().await.ok_or(())).await.ok()?;
        File::open(&stored.path).ok()
    }
}

fn write_input(writer: &InputWriter, file: File) -> io::Result<()> {
    let mut input = BufWriter::with_capacity(1 << 18, file);
    writer(&mut input)?;
    input.flush()
}
