//! Runs an agent's notebook on an input that it has not seen.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};

use super::calls::call::Ending;
use super::calls::executor::Executor;
use super::calls::job::{Finished, Folder, Job};
use super::error::{RunnerError, blocking, runner_error};
use super::policy::limits::{Limits, NOTEBOOK_LIMITS};
use super::scheduling::machine::cores;
use super::scheduling::queue::Ticket;
use super::scheduling::turns::Priority;
use super::shell::Shell;
use super::workspace::contents::Files;
use super::workspace::files::FileError;
use super::workspace::folders::Workspace;

/// Where the run of a `Drawing` notebook describes its charts.
pub const CHARTS_FILE: &str = "/tmp/charts.json";
/// Where that run leaves the pictures that it described, as in `programs/chart_axes.py`.
pub const CHART_PICTURES: [&str; 6] = [
    "graded-chart-1.png",
    "graded-chart-2.png",
    "graded-chart-3.png",
    "graded-chart-4.png",
    "graded-chart-5.png",
    "graded-chart-6.png",
];
/// From each end of the output: more than a review shows of it.
const KEPT_BYTES: usize = 16 << 10;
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
    /// It fails if its resident memory, with that of its processes, ever reaches this many bytes.
    Measured(u64),
}

/// Streams out a notebook's input.
pub type InputWriter = Arc<dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync>;

/// The right to have a notebook's input on disk. Keep it until the outputs have been judged.
pub struct Turn(Arc<OwnedSemaphorePermit>);

pub struct NotebookRun {
    pub ending: Ending,
    /// The most resident memory that any one of its processes ever had, if the kernel said.
    pub peak_bytes: Option<u64>,
    pub outputs: Arc<Workspace>,
    /// What it printed outside its cells, such as the traceback of the one that failed.
    pub printed: String,
}

/// The runner of one kind of notebook.
pub struct Notebooks {
    pub(super) executor: Executor,
    /// Runs the notebook that `GRADED_NOTEBOOK` names in the shell.
    shell_command: String,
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

impl From<Finished> for NotebookRun {
    fn from(finished: Finished) -> Self {
        Self {
            ending: finished.ending,
            peak_bytes: finished.peak_bytes,
            outputs: finished.workspace.clone(),
            printed: finished.into_text(),
        }
    }
}

impl Notebooks {
    pub(super) fn new(executor: Executor, shell_command: String, home: Workspace) -> Self {
        let turns = Arc::new(Semaphore::new(2 * cores()));
        let fixtures = Arc::new(Semaphore::new(MAX_FIXTURES));
        Self { executor, shell_command, turns, fixtures, _home: home }
    }

    pub async fn wait_for_turn(&self) -> Result<Turn, RunnerError> {
        let permit = self.turns.clone().acquire_owned().await.map_err(|_| RunnerError::Busy)?;
        Ok(Turn(Arc::new(permit)))
    }

    /// Runs `text` in a new folder. `fixture` keeps the input for other episodes of the same instance.
    ///
    /// This profile allows less than the `shell`, where the agent's own nbconvert ran. A refusal can show as any
    /// error, so a notebook that fails is run again from the top in another new folder, as a command there.
    pub async fn run(
        &self,
        turn: &Turn,
        notebook: Notebook,
        text: String,
        writer: InputWriter,
        fixture: Option<&Fixture>,
        shell: &Shell,
    ) -> Result<NotebookRun, RunnerError> {
        let files = Files::from([(notebook.path.into(), text)]);
        let (ticket, mut folder) = self.new_folder(turn, notebook, &files, &writer, fixture).await?;
        let job = Job::new(notebook.path, &files, Priority::Tests, KEPT_BYTES);
        let finished = self.executor.run_admitted(ticket, &job, &mut folder).await?;
        if !matches!(finished.ending, Ending::Exited(1..)) {
            return Ok(finished.into());
        }
        // A turn covers one input on disk.
        drop((finished, folder));

        let resident_bytes = match notebook.kind {
            NotebookKind::Measured(limit) => Some(limit),
            NotebookKind::Drawing => None,
        };
        let command = format!("GRADED_NOTEBOOK={} {}", notebook.path, self.shell_command);
        let job = Job { source: &command, limits: Some(Limits { resident_bytes, ..NOTEBOOK_LIMITS }), ..job };
        let (ticket, mut folder) = self.new_folder(turn, notebook, &files, &writer, fixture).await?;
        Ok(shell.0.run_admitted(ticket, &job, &mut folder).await?.into())
    }

    /// Waits to be admitted, and then writes `files` and the input.
    async fn new_folder(
        &self,
        turn: &Turn,
        notebook: Notebook,
        files: &Files,
        writer: &InputWriter,
        fixture: Option<&Fixture>,
    ) -> Result<(Ticket, Folder), RunnerError> {
        let stored = match fixture {
            Some(fixture) => self.stored_input(fixture, writer).await,
            None => None,
        };
        let ticket = self.executor.admit(Priority::Tests).await;
        let mut folder = Folder::default();
        let workspace = self.executor.workspace(files, &mut folder)?;
        // The writing holds the turn and the ticket, as it goes on if the grading is given up.
        let (turn, writer) = (turn.0.clone(), writer.clone());
        let write = move || {
            let _turn = turn;
            let mut input = workspace.create(notebook.input_path).map_err(FileError::into_io)?;
            match stored {
                Some(mut stored) => io::copy(&mut stored, &mut input).map(drop)?,
                None => write_input(&writer, input)?,
            }
            Ok(ticket)
        };
        Ok((blocking(write).await?.map_err(runner_error)?, folder))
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
