//! A call's processes, as `/proc` shows them.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::process::Pid;

/// The unit of times in `/proc`, which is fixed on x86-64.
const CLOCK_TICK: Duration = Duration::from_millis(10);
const PAGE_BYTES: u64 = 4096;
const GROWTH_BETWEEN_READS: u64 = 1 << 20;

/// Every process on the machine, by group. All calls share one count, so many cost no more than one.
#[derive(Default)]
pub struct Census(Mutex<Option<(Instant, Groups)>>);

type Groups = HashMap<Pid, Vec<Pid>>;

pub struct Process {
    pub pid: Pid,
    pub parent: Option<Pid>,
    pub threads: usize,
    /// With that of the children that it has waited for.
    pub cpu: Duration,
    /// Grows with every child that it waits for.
    pub faults_of_children: u64,
    /// Resident, and backed by no file.
    pub memory_bytes: u64,
    state: char,
    /// Of a thread that is alive, as one that has ended shows no memory and no files.
    folder: String,
}

impl Census {
    pub fn members(&self, group: Pid, max_age: Duration) -> Vec<Pid> {
        let mut latest = self.0.lock();
        latest.take_if(|(taken, _)| taken.elapsed() > max_age);
        let (_, groups) = latest.get_or_insert_with(|| (Instant::now(), count_groups()));
        groups.get(&group).cloned().unwrap_or_default()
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

impl Process {
    pub fn read(pid: Pid) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let fields = fields_after_name(&stat)?;
        let number = |index: usize| fields.get(index)?.parse::<u32>().ok();
        let (state, threads) = (fields.first()?.chars().next()?, number(17)? as usize);
        let mut folder = format!("/proc/{pid}");
        if state == 'Z' && threads > 1 {
            let other =
                numbered_entries(&format!("{folder}/task")).find(|&thread| thread != pid.as_raw_pid());
            folder += &format!("/task/{}", other?);
        }
        let statm = fs::read_to_string(format!("{folder}/statm")).ok()?;
        let pages = |index| statm.split(' ').nth(index)?.parse::<u64>().ok();
        Some(Self {
            pid,
            parent: Pid::from_raw(number(1)?.try_into().ok()?),
            threads,
            faults_of_children: fields.get(8)?.parse().ok()?,
            cpu: CLOCK_TICK * (11..=14).map(number).sum::<Option<u32>>()?,
            memory_bytes: pages(1)?.saturating_sub(pages(2)?) * PAGE_BYTES,
            state,
            folder,
        })
    }

    /// Whether any of its threads is on a core or waiting for one.
    pub fn wants_a_core(&self) -> bool {
        let is_running = |thread| {
            fs::read(format!("/proc/{}/task/{thread}/stat", self.pid))
                .is_ok_and(|stat| fields_after_name(&stat).is_some_and(|fields| fields.first() == Some(&"R")))
        };
        self.state == 'R'
            || (self.threads > 1 && numbered_entries(&format!("/proc/{}/task", self.pid)).any(is_running))
    }

    /// Whether `child` borrows its memory, as after `vfork`. The parent sleeps for most of that time, but
    /// not just before or after, when the child may be waiting for a core. A real fork passes for that only
    /// until it sleeps or has run for a tick.
    pub fn lends_memory_to(&self, child: &Self) -> bool {
        child.parent == Some(self.pid)
            && child.memory_bytes.abs_diff(self.memory_bytes) <= GROWTH_BETWEEN_READS
            && (self.state == 'D' || (child.state == 'R' && child.cpu.is_zero()))
    }

    /// The inode and size of each file that it holds open although no folder names it.
    pub fn deleted_files(&self) -> impl Iterator<Item = (u64, u64)> {
        let descriptors = fs::read_dir(format!("{}/fd", self.folder)).into_iter().flatten().flatten();
        descriptors
            .filter_map(|descriptor| fs::metadata(descriptor.path()).ok())
            .filter(|file| file.is_file() && file.nlink() == 0)
            .map(|file| (file.ino(), file.len()))
    }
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

    fn process(pid: i32, state: char, ticks: u32, mebibytes: u64) -> Process {
        Process {
            pid: Pid::from_raw(pid).unwrap(),
            parent: Pid::from_raw(pid - 1),
            threads: 1,
            cpu: CLOCK_TICK * ticks,
            faults_of_children: 0,
            memory_bytes: mebibytes << 20,
            state,
            folder: String::new(),
        }
    }

    #[test]
    fn memory_is_lent_at_every_stage_of_a_vfork_and_never_to_a_fork_that_has_slept_or_run() {
        let lends = |state, child| process(2, state, 50, 900).lends_memory_to(&child);
        assert!(lends('D', process(3, 'D', 0, 900)));
        for state in ['R', 'D', 'S'] {
            assert!(lends(state, process(3, 'R', 0, 900)));
            assert!(!lends(state, process(3, 'R', 0, 700)) && !lends(state, process(4, 'R', 0, 900)));
        }
        for state in ['R', 'S'] {
            assert!(!lends(state, process(3, 'S', 0, 900)) && !lends(state, process(3, 'R', 1, 900)));
        }
    }
}
