//! Failures that are never the agent's doing.

use std::io;
use std::time::Duration;

/// Why code could not be run at all. An agent cannot cause either, and neither is ever a score.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RunnerError {
    /// The machine lacks room for now. Nothing has taken effect, so the call can be tried again.
    #[error("the machine has no room to run code")]
    Busy,
    #[error("the sandbox failed: {0}")]
    Fault(String),
}

impl RunnerError {
    /// The pause before a call that was `Busy` is tried again.
    pub async fn wait_for_room() {
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

/// Keeps slow work with files off the threads that follow calls.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, RunnerError> {
    tokio::task::spawn_blocking(work).await.map_err(|panic| RunnerError::Fault(panic.to_string()))
}

/// Running short of descriptors, memory, disk or room in a socket is overload, which passes.
pub fn runner_error(error: io::Error) -> RunnerError {
    match error.raw_os_error() {
        Some(
            libc::EAGAIN
            | libc::EMFILE
            | libc::ENFILE
            | libc::ENOMEM
            | libc::ENOSPC
            | libc::EDQUOT
            | libc::ETOOMANYREFS,
        ) => {
            tracing::debug!("a call has to wait: {error}");
            RunnerError::Busy
        }
        _ => RunnerError::Fault(error.to_string()),
    }
}
