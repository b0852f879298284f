//! What one call may use.

use std::time::Duration;

use rustix::process::{Resource, getrlimit};

const MIB: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Time spent waiting for a core does not count.
    pub wall: Duration,
    pub cpu_s: u64,
    pub memory_bytes: u64,
    pub threads: usize,
    pub open_files: u64,
    pub file_bytes: u64,
    pub workspace_bytes: u64,
    pub workspace_entries: usize,
    pub output_bytes: u64,
}

pub const LIMITS: Limits = Limits {
    wall: Duration::from_secs(15),
    cpu_s: 8,
    memory_bytes: 768 * MIB,
    threads: 64,
    open_files: 64,
    file_bytes: 2 * MIB,
    workspace_bytes: 16 * MIB,
    workspace_entries: 1000,
    output_bytes: 32 * MIB,
};

/// A limit that ended a call. It reads as the rest of "stopped: ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("ran for more than {} s", LIMITS.wall.as_secs())]
    Wall,
    #[error("used more than {} s of CPU time", LIMITS.cpu_s)]
    Cpu,
    #[error("ran out of memory")]
    Memory,
    #[error("started more than {} threads", LIMITS.threads)]
    Threads,
    #[error(
        "wrote more than {} MiB or {} files, which were deleted",
        LIMITS.workspace_bytes / MIB,
        LIMITS.workspace_entries
    )]
    Disk,
    #[error("printed more than {} MiB", LIMITS.output_bytes / MIB)]
    Output,
}

/// The hard limits that a child sets on itself, by resource number.
pub fn rlimits() -> Vec<(u32, u64)> {
    // This limit counts every process of the uid, so it only keeps a share free for the server.
    let processes = getrlimit(Resource::Nproc).current.map_or(u64::from(u32::MAX), |own| own - own / 4);
    let wanted = [
        (Resource::Cpu, LIMITS.cpu_s),
        (Resource::As, LIMITS.memory_bytes),
        (Resource::Fsize, LIMITS.file_bytes),
        (Resource::Nofile, LIMITS.open_files),
        (Resource::Nproc, processes),
        (Resource::Core, 0),
        (Resource::Nice, 0),
        (MARK, 0),
    ];
    let within_ours = |(resource, limit): (Resource, u64)| {
        (resource as u32, getrlimit(resource).maximum.map_or(limit, |ours| ours.min(limit)))
    };
    wanted.map(within_ours).into()
}

/// Linux no longer enforces this limit, so nothing else sets it, and only root could raise it again.
const MARK: Resource = Resource::Locks;

/// Whether this process descends from agent code.
pub fn is_inside_sandbox() -> bool {
    getrlimit(MARK).maximum == Some(0)
}
