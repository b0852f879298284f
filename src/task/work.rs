//! Tasks that are judged by the files that an agent, or its notebook, leaves behind.

use std::fmt::Debug;
use std::io::{self, Read, Write};
use std::time::Duration;

/// How long a notebook may take.
pub const NOTEBOOK_WALL: Duration = Duration::from_secs(35);
/// Where the run of a `Drawing` notebook describes its charts.
pub const CHARTS_FILE: &str = "/tmp/charts.json";

/// Its reference and its decoys are shell commands. `Debug` must show all that a verdict depends on.
pub trait WorkGrader: Debug + Send + Sync {
    /// With one, `judge` sees the new folder that it ran in, and not the agent's.
    fn notebook(&self) -> Option<Notebook> {
        None
    }

    /// Streams out the notebook's input.
    fn write_input(&self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    /// It may take its time: it runs on a thread of its own.
    fn judge(&self, outputs: &dyn Outputs) -> Result<(), Rejection>;
}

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

#[derive(Debug)]
pub enum Rejection {
    /// Why the work scores 0. It never quotes the work, so that reasons can be counted.
    Wrong(String),
    /// Not the agent's doing.
    Io(io::Error),
}

impl<T: Into<String>> From<T> for Rejection {
    fn from(reason: T) -> Self {
        Self::Wrong(reason.into())
    }
}

/// A folder that nothing changes any more.
pub trait Outputs: Send + Sync {
    /// A plain file of at most `max_bytes`.
    fn open_output(&self, path: &str, max_bytes: u64) -> Result<Box<dyn Read>, Rejection>;

    fn bytes(&self, path: &str, max_bytes: u64) -> Result<Vec<u8>, Rejection> {
        let mut bytes = Vec::new();
        self.open_output(path, max_bytes)?.read_to_end(&mut bytes).map_err(Rejection::Io)?;
        Ok(bytes)
    }

    fn text(&self, path: &str, max_bytes: u64) -> Result<String, Rejection> {
        String::from_utf8(self.bytes(path, max_bytes)?)
            .map_err(|_| format!("{path} is not UTF-8 text").into())
    }
}
