//! The limits that no rlimit can hold, summed over a call's processes while it runs.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::limits::{Limit, Limits};
use super::processes::{Census, Process};
use super::workspace::Workspace;

pub const INTERVAL: Duration = Duration::from_millis(20);
/// Measuring the disk costs by the number of files.
const CHECKS_PER_DISK_CHECK: u32 = 5;

pub struct Watchdog<'a> {
    limits: &'a Limits,
    workspace: &'a Workspace,
    /// `None` where a call cannot fork.
    census: Option<&'a Census>,
    started: Instant,
    last_check: Instant,
    checks: u32,
    charged: Duration,
    last_seen: Seen,
}

#[derive(Default)]
struct Seen {
    pids: Vec<Pid>,
    cpu: Duration,
    faults_of_children: u64,
}

impl<'a> Watchdog<'a> {
    pub fn new(limits: &'a Limits, workspace: &'a Workspace, census: Option<&'a Census>) -> Self {
        let (now, charged, last_seen) = (Instant::now(), Duration::ZERO, Seen::default());
        Self { limits, workspace, census, started: now, last_check: now, checks: 0, charged, last_seen }
    }

    pub fn limits(&self) -> &'a Limits {
        self.limits
    }

    /// Call it when the agent's code begins.
    pub fn start_clock(&mut self) {
        self.started = Instant::now();
        self.last_check = self.started;
    }

    pub fn check(&mut self, leader: Pid) -> Option<Limit> {
        let limits = self.limits;
        let pids = self.census.map_or_else(|| vec![leader], |census| census.members(leader, INTERVAL / 2));
        let processes: Vec<_> = pids.into_iter().filter_map(Process::read).take(limits.tasks + 1).collect();
        self.checks += 1;
        if processes.iter().map(|process| process.threads).sum::<usize>() > limits.tasks {
            Some(Limit::Tasks(limits.tasks))
        } else if memory_bytes(&processes) > limits.memory_bytes {
            Some(Limit::Memory(limits.memory_bytes))
        } else if let Some(limit) = processes.iter().find_map(|process| limits.spent_cpu(process.cpu)) {
            Some(limit)
        } else if self.time_charged(&processes) > limits.wall {
            Some(Limit::Wall(limits.wall))
        } else if self.checks.is_multiple_of(CHECKS_PER_DISK_CHECK) {
            let deleted: HashMap<_, _> = processes.iter().flat_map(Process::deleted_files).collect();
            self.workspace.is_over_quota(limits, deleted.values().sum()).then(|| limits.disk())
        } else {
            None
        }
    }

    /// What the call would have taken on a core of its own, unless it really took less. Neither another
    /// call's load nor a crowd of its own processes changes that.
    fn time_charged(&mut self, processes: &[Process]) -> Duration {
        let since_last_check = std::mem::replace(&mut self.last_check, Instant::now()).elapsed();
        let seen = Seen {
            pids: processes.iter().map(|process| process.pid).collect(),
            cpu: processes.iter().map(|process| process.cpu).sum(),
            faults_of_children: processes.iter().map(|process| process.faults_of_children).sum(),
        };
        // A process that nobody in the call waits for takes its CPU time with it, so assume the most.
        let has_lost_one = seen.faults_of_children <= self.last_seen.faults_of_children
            && self.last_seen.pids.iter().any(|pid| !seen.pids.contains(pid));
        if has_lost_one || !processes.iter().any(Process::wants_a_core) {
            self.charged += since_last_check;
        }
        self.charged += seen.cpu.saturating_sub(self.last_seen.cpu);
        self.last_seen = seen;
        self.started.elapsed().min(self.charged)
    }
}

fn memory_bytes(processes: &[Process]) -> u64 {
    let is_lending = |parent: &Process| processes.iter().any(|child| parent.lends_memory_to(child));
    processes.iter().filter(|process| !is_lending(process)).map(|process| process.memory_bytes).sum()
}
