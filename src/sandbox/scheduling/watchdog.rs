//! Measures one running call, and holds the limits that no rlimit can.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::clock::Clock;
use super::lag::Lag;
use super::machine::Amounts;
use super::machine::Reading;
use super::memory::MemoryGauge;
use super::mishaps::Mishaps;
use super::processes::{Census, Process, State, cpu_time};
use super::turns::Usage;
use crate::sandbox::policy::limits::{Limit, Limits};
use crate::sandbox::workspace::folders::Workspace;

/// A longer gap between two checks is a stall of the server, in which the call may have been held up too.
const LONGEST_GAP: Duration = Duration::from_millis(250);
const DISK_INTERVAL: Duration = Duration::from_millis(100);
/// Measuring the disk costs by the number of files, so it may take only this part of the time.
const REST_PER_DISK_CHECK: u32 = 10;
/// Waiting for the disk is the machine's doing. It is free up to this many times the limit, so that a
/// program that blocks itself still ends.
const FREE_DISK_WAITS: u32 = 10;
/// An allocator's churn comes to less than this between two checks.
const LEAST_GROWTH: u64 = 256 << 10;

/// What the checks of all calls share in one round.
pub struct Round {
    pub census: Census,
    pub reading: Reading,
}

pub struct Watchdog {
    limits: Limits,
    workspace: Arc<Workspace>,
    leader: Pid,
    can_fork: bool,
    /// In the order that they appeared.
    processes: Vec<Process>,
    began: Instant,
    last_check: Instant,
    clock: Clock,
    lag: Lag,
    disk_waits: Duration,
    memory: MemoryGauge,
    resident: MemoryGauge,
    disk_bytes: u64,
    next_disk_check: Instant,
    has_run_since_disk_check: bool,
    is_disk_growing: bool,
    usage: Option<Usage>,
    /// Whether it had nothing to do but sleep, when it was last read.
    is_asleep: bool,
    /// Whether the last two readings were the same. One alone can miss a child that was forked after the census.
    is_still: bool,
    pub mishaps: Mishaps,
}

impl Watchdog {
    /// Call it when the agent's code begins.
    pub fn new(
        limits: Limits,
        workspace: Arc<Workspace>,
        leader: Pid,
        can_fork: bool,
        at_start: Reading,
        lag: Lag,
    ) -> Self {
        Self {
            limits,
            workspace,
            leader,
            can_fork,
            processes: Vec::new(),
            began: Instant::now(),
            last_check: Instant::now(),
            clock: Clock::default(),
            lag,
            disk_waits: Duration::ZERO,
            memory: MemoryGauge::default(),
            resident: MemoryGauge::default(),
            disk_bytes: 0,
            next_disk_check: Instant::now(),
            has_run_since_disk_check: false,
            is_disk_growing: false,
            usage: None,
            is_asleep: false,
            is_still: false,
            mishaps: Mishaps::new(at_start),
        }
    }

    /// What the call uses, or the limit that it has passed. `was_paused` is about the time since the last check.
    pub fn check(&mut self, round: &Round, was_paused: bool) -> Result<Usage, Limit> {
        let gap = std::mem::replace(&mut self.last_check, Instant::now()).elapsed().min(LONGEST_GAP);
        let usage = match self.usage {
            // Most calls in a crowd are asleep or paused, and what has not run has not changed.
            Some(usage) if self.is_still && (self.is_asleep || was_paused) && !self.has_run() => {
                self.mishaps.note_rest(round.reading);
                if self.has_run_since_disk_check {
                    self.check_disk()?;
                }
                if self.is_asleep && !was_paused {
                    self.clock.sleep(gap);
                }
                usage
            }
            _ => self.measure(round, gap, was_paused)?,
        };
        self.usage = Some(usage);
        self.lag.update(self.last_check - self.began, self.clock.charged());
        if self.clock.charged() > self.limits.wall {
            return Err(Limit::Wall(self.limits.wall));
        }
        Ok(usage)
    }

    fn has_run(&self) -> bool {
        self.processes.iter().any(|process| cpu_time(process.pid) != Some(process.cpu))
    }

    fn measure(&mut self, round: &Round, gap: Duration, was_paused: bool) -> Result<Usage, Limit> {
        let now = self.read_processes(&round.census);
        let before = std::mem::replace(&mut self.processes, now);
        let clock_of = |process: &Process| (process.pid, process.cpu);
        self.is_still = before.iter().map(clock_of).eq(self.processes.iter().map(clock_of));
        let has_lost_one = before.iter().any(|old| !self.processes.iter().any(|new| new.pid == old.pid));
        let is_alive = |pid| self.processes.iter().any(|new| new.pid == pid && !new.has_ended());
        let has_one_died = before.iter().any(|old| !old.has_ended() && !is_alive(old.pid));
        self.mishaps.note_work(round.reading, has_one_died);

        let tasks: usize = self.processes.iter().map(|process| process.threads.len()).sum();
        if tasks > self.limits.tasks {
            return Err(Limit::Tasks(self.limits.tasks));
        }
        self.check_memory()?;
        if let Some(limit) = self.processes.iter().find_map(|process| self.limits.spent_cpu(process.cpu)) {
            return Err(limit);
        }
        self.has_run_since_disk_check = true;
        self.check_disk()?;

        let sum = |processes: &[Process], of: fn(&Process) -> u64| processes.iter().map(of).sum::<u64>();
        let reaped_faults = |processes| sum(processes, |process| process.faults_of_children);
        // A process that nobody waits for takes its last CPU time with it, so assume the most.
        let is_hiding = has_lost_one && reaped_faults(&self.processes) <= reaped_faults(&before);
        let runnable = self.charge(gap, was_paused, is_hiding);

        let memory = |processes| sum(processes, |process| process.memory_bytes);
        let largest = self.processes.iter().map(|process| process.memory_bytes).max().unwrap_or(0);
        // A call that was paused for growing has had no chance to show that it still is.
        let is_growing = self.is_disk_growing
            || memory(&self.processes) > memory(&before) + LEAST_GROWTH
            || (was_paused && self.usage.is_some_and(|usage| usage.is_growing));
        Ok(Usage {
            cpu: self.clock.cpu(),
            runnable,
            held: Some(Amounts { memory: largest, disk: self.disk_bytes, tasks: tasks as u64 }),
            is_growing,
        })
    }

    fn check_memory(&mut self) -> Result<(), Limit> {
        let mut processes = Vec::from_iter(&self.processes);
        if self.memory.is_over(self.limits.memory_bytes, &processes) {
            return Err(Limit::Memory(self.limits.memory_bytes));
        }
        let Some(limit) = self.limits.resident_bytes else { return Ok(()) };
        // The first process is the shell's warm interpreter, whose packages the command did not ask for.
        processes.retain(|process| process.pid != self.leader.as_raw_pid());
        let mapped = processes.iter().map(|process| process.mapped_bytes).max().unwrap_or(0);
        if self.resident.is_over(limit.saturating_sub(mapped), &processes) {
            return Err(Limit::Memory(limit));
        }
        Ok(())
    }

    /// Parents are read before their children, so that a child never counts both as itself and as reaped.
    fn read_processes(&self, census: &Census) -> Vec<Process> {
        let members = if self.can_fork { census.members(self.leader) } else { &[self.leader] };
        let mut pids: Vec<_> = members.iter().map(|pid| pid.as_raw_pid()).collect();
        pids.sort_by_key(|&pid| {
            self.processes.iter().position(|known| known.pid == pid).unwrap_or(usize::MAX)
        });
        let most = self.limits.tasks + 1;
        pids.into_iter().filter_map(|pid| Process::read(pid, most)).take(most).collect()
    }

    /// Moves the clock on, and returns how many threads want a core.
    fn charge(&mut self, gap: Duration, was_paused: bool, is_hiding: bool) -> usize {
        let strands: Vec<_> = self.processes.iter().flat_map(Process::strands).collect();
        let total_cpu = self.processes.iter().map(|process| process.cpu + process.reaped).sum();
        self.clock.advance(&strands, total_cpu);

        let threads_in =
            |state| self.processes.iter().map(|process| process.threads_in(state)).sum::<usize>();
        // A pause and its end wake every thread, so what they are doing says nothing about the program.
        if was_paused && threads_in(State::Stopped) + threads_in(State::Runnable) > 0 {
            return self.usage.map_or(1, |usage| usage.runnable);
        }
        let runnable = threads_in(State::Runnable);
        let has_no_child = |parent: &&Process| !self.processes.iter().any(|child| child.parent == parent.pid);
        let waits_for_disk = runnable == 0
            && self.disk_waits < self.limits.wall * FREE_DISK_WAITS
            && self
                .processes
                .iter()
                .filter(has_no_child)
                .any(|process| process.threads_in(State::Blocked) > 0);
        // With no thread alive the call is over, and only the news of it is late.
        let is_over = self.processes.iter().all(Process::has_ended);
        self.is_asleep = runnable == 0 && !waits_for_disk && !is_over;
        if waits_for_disk {
            self.disk_waits += gap;
        } else if self.is_asleep || (is_hiding && !is_over) {
            self.clock.sleep(gap);
        }
        runnable
    }

    fn check_disk(&mut self) -> Result<(), Limit> {
        let started = Instant::now();
        if started < self.next_disk_check {
            return Ok(());
        }
        let deleted: HashMap<_, _> = self.processes.iter().flat_map(Process::deleted_files).collect();
        let bytes =
            self.workspace.size_within(&self.limits, deleted.values().sum()).ok_or(self.limits.disk())?;
        self.is_disk_growing = bytes > self.disk_bytes + LEAST_GROWTH;
        self.disk_bytes = bytes;
        self.has_run_since_disk_check = false;
        self.next_disk_check = Instant::now() + DISK_INTERVAL.max(started.elapsed() * REST_PER_DISK_CHECK);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use rustix::process::{Signal, kill_process_group};

    use super::*;
    use crate::sandbox::policy::limits::SHELL_LIMITS;
    use crate::sandbox::workspace::folders::Workspaces;

    #[test]
    fn children_that_are_forked_just_after_the_census_are_found_although_their_parent_then_sleeps() {
        let mut command = Command::new("sh");
        command.args(["-c", "read go; sleep 20 & sleep 20 & echo forked; wait"]).process_group(0);
        let mut shell = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let leader = Pid::from_child(&shell);
        let reading = Reading { free_disk: u64::MAX, oom_kills: 0 };
        let round = || Round { census: Census::default(), reading };
        let workspaces = Workspaces::create().unwrap();
        let workspace = Arc::new(workspaces.make(&Default::default()).unwrap());
        let mut watchdog = Watchdog::new(
            Limits { tasks: 2, ..SHELL_LIMITS },
            workspace,
            leader,
            true,
            reading,
            Lag::new().unwrap(),
        );

        let stale = round();
        assert_eq!(stale.census.members(leader), [leader]);
        writeln!(shell.stdin.as_ref().unwrap()).unwrap();
        BufReader::new(shell.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        std::thread::sleep(Duration::from_millis(100));
        let checks = [stale, round()].map(|round| watchdog.check(&round, false).err());
        kill_process_group(leader, Signal::KILL).unwrap();
        shell.wait().unwrap();
        assert_eq!(checks, [None, Some(Limit::Tasks(2))]);
    }
}
