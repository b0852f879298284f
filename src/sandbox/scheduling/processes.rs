//! A call's processes, as `/proc` shows them.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use rustix::process::Pid;

use super::cgroups::field;
use super::clock::Strand;
use crate::sandbox::policy::identity::as_sandbox_user;

/// The unit of times in `/proc`, which is fixed on x86-64 and aarch64.
const CLOCK_TICK: Duration = Duration::from_millis(10);
const GROWTH_BETWEEN_READS: u64 = 1 << 20;

/// On aarch64 the kernel chooses among 4, 16 and 64 KiB.
pub fn page_bytes() -> u64 {
    rustix::param::page_size() as u64
}

/// Every process on the machine, by group. It is counted when first needed, once for all calls.
#[derive(Default)]
pub struct Census(OnceCell<Groups>);

type Groups = HashMap<Pid, Vec<Pid>>;

#[derive(Default)]
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    /// The main thread first.
    pub threads: Vec<Thread>,
    /// Of all its threads, those that have ended too.
    pub cpu: Duration,
    /// The CPU time of the children that it has waited for.
    pub reaped: Duration,
    pub faults: u64,
    /// Grows with every child that it waits for.
    pub faults_of_children: u64,
    /// Resident, and backed by no file. Pages that it shares with a fork count in full.
    pub memory_bytes: u64,
    /// Resident, and backed by a file.
    pub mapped_bytes: u64,
    /// Of a thread that is alive, as one that has ended shows no memory and no files.
    folder: String,
}

pub struct Thread {
    id: i32,
    pub state: State,
    cpu: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// On a core, or waiting for one.
    Runnable,
    /// Waiting for the disk, or for a child after `vfork`.
    Blocked,
    Stopped,
    Asleep,
    Ended,
}

/// The bytes of a process's `memory_bytes`, by who else has them.
#[derive(Clone, Copy)]
pub struct Pages {
    pub private: u64,
    pub shared: u64,
    /// With each shared page divided among all the processes that have it.
    pub proportional: u64,
}

impl Census {
    pub fn members(&self, group: Pid) -> &[Pid] {
        self.0.get_or_init(count_groups).get(&group).map_or(&[], Vec::as_slice)
    }
}

fn count_groups() -> Groups {
    let mut groups = Groups::new();
    for pid in numbered_entries("/proc").filter_map(Pid::from_raw) {
        if let Some(group) = group_of(pid) {
            groups.entry(group).or_default().push(pid);
        }
    }
    groups
}

/// Not by rustix, which takes it for granted that a group is never 0, as a kernel thread's is.
#[allow(unsafe_code)]
fn group_of(pid: Pid) -> Option<Pid> {
    // SAFETY: the call takes and returns only numbers.
    Pid::from_raw(unsafe { libc::getpgid(pid.as_raw_pid()) }.max(0))
}

/// The CPU time of all of a process's threads. It costs a tenth of what a file in `/proc` does.
#[allow(unsafe_code)]
pub fn cpu_time(pid: i32) -> Option<Duration> {
    let mut clock = 0;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: each call writes only to the variable that it is given.
    let is_read = unsafe {
        libc::clock_getcpuclockid(pid, &mut clock) == 0 && libc::clock_gettime(clock, &mut time) == 0
    };
    is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

impl Process {
    /// `None` once it has been waited for. It reads no more than `max_threads` of its threads.
    pub fn read(pid: i32, max_threads: usize) -> Option<Self> {
        // The clock comes first, so that anything which happens after it shows as a change the next time.
        let cpu = cpu_time(pid)?;
        let mut folder = format!("/proc/{pid}");
        let stat = read_line(&format!("{folder}/stat"))?;
        let fields = fields_after_name(&stat)?;
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        let threads: Vec<_> = if number(17)? > 1 {
            let ids = numbered_entries(&format!("{folder}/task")).take(max_threads);
            ids.filter_map(|id| Thread::read(pid, id)).collect()
        } else {
            // The process's own figures include the threads that have ended.
            vec![Thread::read(pid, pid)?]
        };
        if let Some(alive) = threads.iter().find(|thread| thread.state != State::Ended) {
            folder += &format!("/task/{}", alive.id);
        }
        let statm = String::from_utf8(read_line(&format!("{folder}/statm"))?).ok()?;
        let pages = |index| statm.split(' ').nth(index)?.parse::<u64>().ok();
        Some(Self {
            pid,
            parent: number(1)?.try_into().ok()?,
            threads,
            cpu,
            reaped: ticks(&fields, 13)?,
            faults: number(7)?,
            faults_of_children: number(8)?,
            memory_bytes: pages(1)?.saturating_sub(pages(2)?) * page_bytes(),
            mapped_bytes: pages(2)? * page_bytes(),
            folder,
        })
    }

    pub fn threads_in(&self, state: State) -> usize {
        self.threads.iter().filter(|thread| thread.state == state).count()
    }

    pub fn has_ended(&self) -> bool {
        self.threads_in(State::Ended) == self.threads.len()
    }

    pub fn strands(&self) -> impl Iterator<Item = Strand> {
        self.threads.iter().map(|&Thread { id, cpu, .. }| {
            if id == self.pid {
                Strand { id, parent: self.parent, cpu, reaped: self.reaped }
            } else {
                Strand { id, parent: self.pid, cpu, reaped: Duration::ZERO }
            }
        })
    }

    /// Whether `child` borrows its memory, as after `vfork`. The parent is blocked for most of that time, but
    /// not just before or after, when the child may be waiting for a core or paused. A real fork passes for
    /// that only until it sleeps or has run for a tick.
    pub fn lends_memory_to(&self, child: &Self) -> bool {
        let is_held_up = child.threads_in(State::Runnable) + child.threads_in(State::Stopped) > 0;
        child.parent == self.pid
            && child.memory_bytes.abs_diff(self.memory_bytes) <= GROWTH_BETWEEN_READS
            && (self.threads_in(State::Blocked) > 0 || (is_held_up && child.cpu < CLOCK_TICK))
    }

    /// `None` if it has ended. A process that hides its pages has them all to itself.
    pub fn pages(&self) -> Option<Pages> {
        match as_sandbox_user(|| fs::read_to_string(format!("{}/smaps_rollup", self.folder))) {
            Ok(rollup) => {
                let bytes = |name| field(&rollup, name).map(|kibibytes| kibibytes << 10);
                let all = bytes("Anonymous")?;
                let private = bytes("Private_Dirty")?.min(all);
                Some(Pages { private, shared: all - private, proportional: bytes("Pss_Anon").unwrap_or(0) })
            }
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                let bytes = Self::read(self.pid, 2)?.memory_bytes;
                Some(Pages { private: bytes, shared: 0, proportional: bytes })
            }
            Err(_) => None,
        }
    }

    /// The inode and size of each file that it holds open although no folder names it.
    pub fn deleted_files(&self) -> Vec<(u64, u64)> {
        as_sandbox_user(|| {
            let descriptors = fs::read_dir(format!("{}/fd", self.folder)).into_iter().flatten().flatten();
            descriptors
                .filter_map(|descriptor| fs::metadata(descriptor.path()).ok())
                .filter(|file| file.is_file() && file.nlink() == 0)
                .map(|file| (file.ino(), file.len()))
                .collect()
        })
    }
}

impl Thread {
    fn read(pid: i32, id: i32) -> Option<Self> {
        let stat = read_line(&format!("/proc/{pid}/task/{id}/stat"))?;
        let fields = fields_after_name(&stat)?;
        Some(Self { id, state: state_of(&fields)?, cpu: ticks(&fields, 11)? })
    }
}

/// `None` once its parent has counted its CPU time as reaped.
fn state_of(fields: &[&str]) -> Option<State> {
    match *fields.first()? {
        "R" => Some(State::Runnable),
        "D" => Some(State::Blocked),
        "T" => Some(State::Stopped),
        "Z" => Some(State::Ended),
        "X" => None,
        _ => Some(State::Asleep),
    }
}

/// The user time at `index`, and the system time that follows it.
fn ticks(fields: &[&str], index: usize) -> Option<Duration> {
    let number = |index: usize| fields.get(index)?.parse::<u32>().ok();
    Some(CLOCK_TICK * (number(index)? + number(index + 1)?))
}

/// In one read, where `fs::read` would take five.
fn read_line(path: &str) -> Option<Vec<u8>> {
    let mut line = vec![0; 1024];
    let length = File::open(path).ok()?.read(&mut line).ok()?;
    line.truncate(length);
    Some(line)
}

fn numbered_entries(folder: &str) -> impl Iterator<Item = i32> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// A program chooses its own name, which may hold any byte.
fn fields_after_name(stat: &[u8]) -> Option<Vec<&str>> {
    let after = stat.rsplit(|&byte| byte == b')').next()?;
    Some(str::from_utf8(after).ok()?.split_ascii_whitespace().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    use State::{Asleep, Blocked, Runnable};

    fn process(pid: i32, state: State, ticks: u32, mebibytes: u64) -> Process {
        let cpu = CLOCK_TICK * ticks;
        Process {
            pid,
            parent: pid - 1,
            threads: vec![Thread { id: pid, state, cpu }],
            cpu,
            memory_bytes: mebibytes << 20,
            ..Process::default()
        }
    }

    #[test]
    fn memory_is_lent_at_every_stage_of_a_vfork_and_never_to_a_fork_that_has_slept_or_run() {
        let lends = |state, child| process(2, state, 50, 900).lends_memory_to(&child);
        assert!(lends(Blocked, process(3, Blocked, 0, 900)));
        for state in [Runnable, Blocked, Asleep] {
            assert!(lends(state, process(3, Runnable, 0, 900)));
            assert!(
                !lends(state, process(3, Runnable, 0, 700)) && !lends(state, process(4, Runnable, 0, 900))
            );
        }
        for state in [Runnable, Asleep] {
            assert!(!lends(state, process(3, Asleep, 0, 900)) && !lends(state, process(3, Runnable, 1, 900)));
        }
    }
}
