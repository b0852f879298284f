//! Admits calls in the order that they came, grading first.
//!
//! A slot stands for memory, not for a core. The kernel shares the cores among the admitted calls, so
//! a sleeping call holds none and a short call never waits for a long one.

use std::num::NonZeroUsize;
use std::sync::Arc;

use tokio::sync::{AcquireError, OwnedSemaphorePermit, Semaphore};

use super::limits::SCRIPT_LIMITS;

/// With more, calls that are well inside their CPU limit would miss the deadline together.
const SLOTS_PER_CORE: usize = 16;
/// The zygote's control socket holds about twice as many orders.
pub const MAX_SLOTS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    Grading,
    Tool,
}

pub struct Queue {
    slots: Arc<Semaphore>,
    /// Tool calls line up here first, so grading never finds them ahead of it in `slots`.
    tool_gate: Arc<Semaphore>,
    size: usize,
    /// Each waiting call holds a clone, so one that is cancelled leaves the count.
    waiting: Arc<()>,
}

#[derive(Default)]
pub struct Load {
    pub queued: usize,
    pub running: usize,
}

pub struct Slot {
    _permits: (OwnedSemaphorePermit, Option<OwnedSemaphorePermit>),
}

impl Queue {
    pub fn new(slots: usize) -> Self {
        let tool_slots = slots.saturating_sub(1).max(1);
        Self {
            slots: Arc::new(Semaphore::new(slots)),
            tool_gate: Arc::new(Semaphore::new(tool_slots)),
            size: slots,
            waiting: Arc::default(),
        }
    }

    pub fn load(&self) -> Load {
        Load {
            queued: Arc::strong_count(&self.waiting) - 1,
            running: self.size - self.slots.available_permits(),
        }
    }

    pub async fn admit(&self, priority: Priority) -> Result<Slot, AcquireError> {
        let _waiting = self.waiting.clone();
        let gate = match priority {
            Priority::Tool => Some(self.tool_gate.clone().acquire_owned().await?),
            Priority::Grading => None,
        };
        Ok(Slot { _permits: (self.slots.clone().acquire_owned().await?, gate) })
    }
}

/// As many scripts as could all reach their memory limit and leave a quarter of the memory free.
pub fn slots_for_this_machine() -> usize {
    let machine = rustix::system::sysinfo();
    let memory = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .iter()
        .filter_map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok())
        .fold(machine.totalram * u64::from(machine.mem_unit), u64::min);
    let by_memory = usize::try_from(memory / 4 * 3 / SCRIPT_LIMITS.memory_bytes).unwrap_or(MAX_SLOTS);
    by_memory.min(cores() * SLOTS_PER_CORE).clamp(1, MAX_SLOTS)
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn grading_overtakes_waiting_tool_calls() {
        let queue = Queue::new(1);
        let running = queue.admit(Priority::Tool).await.unwrap();
        let (mut tool, mut grading) =
            (pin!(queue.admit(Priority::Tool)), pin!(queue.admit(Priority::Grading)));
        assert!(tool.as_mut().now_or_never().is_none() && grading.as_mut().now_or_never().is_none());
        drop(running);
        assert!(tool.as_mut().now_or_never().is_none());
        drop(grading.await.unwrap());
        assert!(tool.now_or_never().is_some());
    }

    #[tokio::test]
    async fn tool_calls_leave_a_slot_for_grading() {
        let queue = Queue::new(2);
        let _running = queue.admit(Priority::Tool).await.unwrap();
        assert!(queue.admit(Priority::Tool).now_or_never().is_none());
        assert!(queue.admit(Priority::Grading).now_or_never().is_some());
    }
}
