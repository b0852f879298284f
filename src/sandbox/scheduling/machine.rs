//! What the machine has left for calls. It is measured, so the server's own use and its neighbours' count.

use std::fs::{self, File};
use std::num::NonZeroUsize;

use super::cgroups::{Cgroups, field};

/// With less room than this, the disk counts as full: some file systems refuse a write before the last block.
pub const LEAST_FREE_DISK: u64 = 1 << 20;

/// An amount of each resource that a call can run out of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amounts {
    pub memory: u64,
    pub disk: u64,
    /// Processes and threads.
    pub tasks: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub free: Amounts,
    /// The tightest limit of the machine and the server's control groups.
    pub total_memory: u64,
}

/// The machine at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub free_disk: u64,
    pub oom_kills: u64,
}

pub struct Machine {
    cgroups: Cgroups,
    /// The folder of workspaces, which stands for its file system.
    disk: File,
}

impl Machine {
    pub fn new(disk: File) -> Self {
        Self { cgroups: Cgroups::of_this_process(), disk }
    }

    pub fn room(&self) -> Room {
        let meminfo = fs::read_to_string("/proc/meminfo").unwrap_or_default();
        let bytes = |name| field(&meminfo, name).map_or(u64::MAX, |kibibytes| kibibytes << 10);
        let mut total_memory = bytes("MemTotal");
        let mut memory = bytes("MemAvailable");
        for group in self.cgroups.memory(total_memory) {
            total_memory = total_memory.min(group.total);
            memory = memory.min(group.free);
        }
        let tasks = self.cgroups.free_tasks().unwrap_or(u64::MAX);
        Room { free: Amounts { memory, disk: self.free_disk(), tasks }, total_memory }
    }

    pub fn free_disk(&self) -> u64 {
        match rustix::fs::fstatvfs(&self.disk) {
            Ok(disk) if disk.f_files > 0 && disk.f_favail == 0 => 0,
            // A file system without a limit gives a total of 0.
            Ok(disk) if disk.f_blocks > 0 => disk.f_bavail.saturating_mul(disk.f_frsize),
            _ => u64::MAX,
        }
    }

    pub fn reading(&self) -> Reading {
        Reading { free_disk: self.free_disk(), oom_kills: self.oom_kills() }
    }

    /// A count that rises whenever the kernel kills a process for lack of memory, just before it does so.
    fn oom_kills(&self) -> u64 {
        let on_the_machine = || field(&fs::read_to_string("/proc/vmstat").ok()?, "oom_kill");
        self.cgroups.oom_kills().or_else(on_the_machine).unwrap_or(0)
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}
