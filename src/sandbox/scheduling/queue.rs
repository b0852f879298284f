//! How a call waits for its turn in the sandbox, and holds its place while it runs.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::Pid;
use tokio::sync::oneshot;

use super::machine::{Machine, Reading, cores};
pub use super::scheduler::Load;
use super::scheduler::Scheduler;
use super::supervisor;
use super::turns::Claim;
use super::watchdog::Watchdog;
use crate::sandbox::policy::limits::Limit;

/// The most calls that may have started at once. A zygote has room for twice as many children.
pub const MAX_CALLS: usize = 512;

pub struct Queue(Arc<Scheduler>);

/// A call's place, first in the queue and then among the started calls. Dropping it gives that up.
pub struct Ticket {
    id: u64,
    scheduler: Arc<Scheduler>,
}

impl Queue {
    /// Without `max_calls`, memory and disk are the real bound, and this only keeps descriptors in check.
    pub fn new(machine: Machine, max_calls: Option<usize>) -> io::Result<Self> {
        let max_calls = max_calls.unwrap_or((16 * cores()).clamp(128, MAX_CALLS));
        let scheduler = Arc::new(Scheduler::new(machine, max_calls));
        supervisor::spawn(Arc::downgrade(&scheduler))?;
        Ok(Self(scheduler))
    }

    pub fn machine(&self) -> &Machine {
        &self.0.machine
    }

    /// The machine now, but with the count of kills that the supervisor last read, which is cheaper.
    pub fn reading(&self) -> Reading {
        let oom_kills = self.0.last_oom_kills();
        Reading { free_disk: self.0.machine.free_disk(), oom_kills }
    }

    pub fn load(&self) -> Load {
        self.0.load()
    }

    /// Waits until the call may start.
    pub async fn admit(&self, claim: Claim) -> Ticket {
        let (start, started) = oneshot::channel();
        let ticket = Ticket { id: self.0.enqueue(claim, start), scheduler: self.0.clone() };
        // The sender stays in the queue until it is used, or until this ticket is dropped.
        let _ = started.await;
        ticket
    }
}

impl Ticket {
    /// Has the call measured, paused and resumed from now on. The receiver gets the limit that it passes.
    pub fn watch(&self, group: Pid, watchdog: Arc<Mutex<Watchdog>>) -> oneshot::Receiver<Limit> {
        self.scheduler.watch(self.id, group, watchdog)
    }

    /// Call it when the call is over. Its core is free at once, and its memory when the ticket is dropped.
    pub fn stop_watching(&self) {
        self.scheduler.stop_watching(self.id);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.scheduler.remove(self.id);
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;
    use crate::sandbox::scheduling::machine::Amounts;
    use crate::sandbox::scheduling::turns::Priority;

    fn queue(max_calls: usize) -> Queue {
        Queue::new(Machine::new(tempfile::tempfile().unwrap()), Some(max_calls)).unwrap()
    }

    fn claim(priority: Priority) -> Claim {
        Claim { priority, at_start: Amounts::default(), limit: Amounts::default() }
    }

    #[tokio::test]
    async fn grading_overtakes_waiting_tool_calls() {
        let queue = queue(1);
        let running = queue.admit(claim(Priority::Tool)).await;
        let mut tool = pin!(queue.admit(claim(Priority::Tool)));
        let mut grading = pin!(queue.admit(claim(Priority::Grading)));
        assert!(tool.as_mut().now_or_never().is_none() && grading.as_mut().now_or_never().is_none());
        drop(running);
        assert!(tool.as_mut().now_or_never().is_none());
        drop(grading.await);
        assert!(tool.now_or_never().is_some());
    }

    #[tokio::test]
    async fn tool_calls_leave_a_place_for_grading_and_one_that_gives_up_leaves_the_queue() {
        let queue = queue(2);
        let _running = queue.admit(claim(Priority::Tool)).await;
        assert!(queue.admit(claim(Priority::Tool)).now_or_never().is_none());
        assert_eq!(queue.load().queued, 0);
        assert!(queue.admit(claim(Priority::Grading)).now_or_never().is_some());
    }
}
