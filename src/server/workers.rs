//! The threads that do whatever is too slow for those that serve sockets.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;

use crate::sandbox::cores;

/// Generation gives way to the sockets, and shares the cores evenly with the agents' code.
const GENERATION_NICE: i32 = 10;

/// A step may block its thread for some milliseconds, so there are more threads than cores.
static STEPS: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime =
        Builder::new_multi_thread().worker_threads(2 * cores()).thread_name("steps").enable_all().build();
    runtime.expect("the system lets us start threads")
});

static GENERATORS: LazyLock<Runtime> = LazyLock::new(|| {
    // On Linux this sets the calling thread alone. It fails only if the server is nicer already.
    let be_nice = || _ = rustix::process::setpriority_process(None, GENERATION_NICE);
    let runtime = Builder::new_current_thread().thread_name("generator").on_thread_start(be_nice).build();
    runtime.expect("a runtime without threads of its own needs nothing of the system")
});

/// The work goes on whether or not anyone waits for it, until the handle is dropped.
pub fn spawn<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> AbortOnDropHandle<T> {
    AbortOnDropHandle::new(STEPS.spawn(work))
}

/// The caller bounds how many run at once.
pub fn spawn_generator<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> AbortOnDropHandle<T> {
    AbortOnDropHandle::new(GENERATORS.spawn_blocking(work))
}
