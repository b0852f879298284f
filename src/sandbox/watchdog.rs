//! The limits that no rlimit can hold, checked from outside while a call runs.

use std::fs;
use std::time::{Duration, Instant};

use super::limits::{LIMITS, Limit};
use super::workspace::Workspace;

pub const INTERVAL: Duration = Duration::from_millis(20);

pub struct Watchdog {
    started: Instant,
    waited_for_a_core: Duration,
}

impl Watchdog {
    pub fn start() -> Self {
        Self { started: Instant::now(), waited_for_a_core: Duration::ZERO }
    }

    pub fn check(&mut self, pid: u32, workspace: &Workspace) -> Option<Limit> {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        let threads: Vec<_> = threads.take(LIMITS.threads + 1).collect();
        if threads.len() > LIMITS.threads {
            return Some(Limit::Threads);
        }
        if self.started.elapsed() > LIMITS.wall + self.waited_for_a_core {
            // The longest wait, not the sum, or a call could buy time by making its own threads queue.
            let waits = threads.iter().filter_map(|thread| run_queue_wait(&thread.path()));
            self.waited_for_a_core = waits.fold(self.waited_for_a_core, Duration::max);
            if self.started.elapsed() > LIMITS.wall + self.waited_for_a_core {
                return Some(Limit::Wall);
            }
        }
        workspace.is_over_quota().then_some(Limit::Disk)
    }
}

fn run_queue_wait(thread: &std::path::Path) -> Option<Duration> {
    let statistics = fs::read_to_string(thread.join("schedstat")).ok()?;
    Some(Duration::from_nanos(statistics.split(' ').nth(1)?.parse().ok()?))
}
