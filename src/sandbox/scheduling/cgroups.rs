//! The control groups that hold this process, in either version of the kernel's interface.

use std::fs;
use std::path::{Path, PathBuf};

/// The process's own group and all that enclose it, as a limit on any of them binds it.
pub struct Cgroups {
    memory: Vec<PathBuf>,
    pids: Vec<PathBuf>,
}

/// A group's limit on memory, and how much of it is free or can be freed.
#[derive(Debug, PartialEq)]
pub struct Memory {
    pub total: u64,
    pub free: u64,
}

impl Cgroups {
    pub fn of_this_process() -> Self {
        let read = |path| fs::read_to_string(path).unwrap_or_default();
        Self::find(&read("/proc/self/cgroup"), &read("/proc/self/mountinfo"))
    }

    fn find(memberships: &str, mounts: &str) -> Self {
        Self { memory: folders("memory", memberships, mounts), pids: folders("pids", memberships, mounts) }
    }

    /// One entry for each group whose limit is below `machine_total`.
    pub fn memory(&self, machine_total: u64) -> impl Iterator<Item = Memory> {
        self.memory.iter().filter_map(move |folder| memory_of(folder, machine_total))
    }

    /// How many more processes and threads may start, if any group limits that.
    pub fn free_tasks(&self) -> Option<u64> {
        let free = |folder: &PathBuf| {
            Some(number(folder, "pids.max")?.saturating_sub(number(folder, "pids.current")?))
        };
        self.pids.iter().filter_map(free).min()
    }

    /// How many of the group's processes the kernel has killed for lack of memory.
    pub fn oom_kills(&self) -> Option<u64> {
        let files = self
            .memory
            .iter()
            .flat_map(|folder| ["memory.events", "memory.oom_control"].map(|name| folder.join(name)));
        files.filter_map(|path| field(&fs::read_to_string(path).ok()?, "oom_kill")).next()
    }
}

/// The number after `name` in a file of lines such as `name 12` or `name: 12 kB`.
pub fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_ascii_whitespace();
        let key = words.next()?;
        if key.trim_end_matches(':') == name { words.next()?.parse().ok() } else { None }
    })
}

/// `None` also for `max`, which means no limit.
fn number(folder: &Path, name: &str) -> Option<u64> {
    fs::read_to_string(folder.join(name)).ok()?.trim().parse().ok()
}

fn memory_of(folder: &Path, machine_total: u64) -> Option<Memory> {
    // The kernel throttles a group at `memory.high` so hard that it is a limit too.
    let limits = ["memory.max", "memory.high", "memory.limit_in_bytes"];
    let total = limits.iter().filter_map(|name| number(folder, name)).min()?;
    if total >= machine_total {
        return None;
    }
    let (used, cache_names) = match number(folder, "memory.current") {
        Some(used) => (used, ["active_file", "inactive_file"]),
        None => (number(folder, "memory.usage_in_bytes")?, ["total_active_file", "total_inactive_file"]),
    };
    let statistics = fs::read_to_string(folder.join("memory.stat")).unwrap_or_default();
    let cache: u64 = cache_names.iter().filter_map(|name| field(&statistics, name)).sum();
    Some(Memory { total, free: total.saturating_sub(used.saturating_sub(cache)) })
}

/// From the process's own group up to the top of what is mounted. A controller that version 1 has is
/// missing from version 2.
fn folders(controller: &str, memberships: &str, mounts: &str) -> Vec<PathBuf> {
    let lists = |names: &str| names.split(',').any(|name| name == controller);
    let groups: Vec<_> =
        memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':')).collect();
    let in_version_1 = groups.iter().find(|(names, _)| lists(names));
    let Some((_, group)) = in_version_1.or_else(|| groups.iter().find(|(names, _)| names.is_empty())) else {
        return Vec::new();
    };
    let from_mount = |line: &str| {
        let (place, source) = line.split_once(" - ")?;
        let is_wanted = match source.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup", _, options] => in_version_1.is_some() && lists(options),
            ["cgroup2", ..] => in_version_1.is_none(),
            _ => false,
        };
        if !is_wanted {
            return None;
        }
        let mut fields = place.split(' ').skip(3);
        let (root, mount_point) = (fields.next()?, Path::new(fields.next()?));
        let inside = Path::new(group).strip_prefix(root).ok()?;
        Some(inside.ancestors().map(|path| mount_point.join(path)).collect())
    };
    mounts.lines().find_map(from_mount).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(texts: &[&str]) -> Vec<PathBuf> {
        texts.iter().map(PathBuf::from).collect()
    }

    #[test]
    fn finds_a_nested_group_and_those_around_it() {
        let mounts = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate";
        let found = Cgroups::find("0::/slurm/job_7\n", mounts);
        let expected = paths(&["/sys/fs/cgroup/slurm/job_7", "/sys/fs/cgroup/slurm", "/sys/fs/cgroup"]);
        assert_eq!((&found.memory, &found.pids), (&expected, &expected));
    }

    #[test]
    fn finds_a_containers_group_in_version_1_where_it_is_the_top_of_the_mount() {
        let mounts = "1 0 0:1 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n\
                      2 0 0:2 /docker/ab /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n\
                      3 0 0:3 /docker/ab /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory";
        let found = Cgroups::find("5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab\n0::/\n", mounts);
        assert_eq!(found.memory, paths(&["/sys/fs/cgroup/memory"]));
    }

    #[test]
    fn a_limit_on_an_outer_group_binds_and_its_cache_counts_as_free() {
        let outer = tempfile::tempdir().unwrap();
        let inner = outer.path().join("inner");
        fs::create_dir(&inner).unwrap();
        for (name, text) in [
            ("memory.max", "1000\n"),
            ("memory.high", "max\n"),
            ("memory.current", "900\n"),
            ("memory.stat", "anon 600\ninactive_file 200\nactive_file 100\n"),
            ("pids.max", "50\n"),
            ("pids.current", "8\n"),
            ("inner/memory.max", "max\n"),
            ("inner/memory.events", "oom 3\noom_kill 2\noom_group_kill 0\n"),
        ] {
            fs::write(outer.path().join(name), text).unwrap();
        }
        let mounts = format!("1 0 0:1 / {} rw - cgroup2 cgroup2 rw", outer.path().display());
        let found = Cgroups::find("0::/inner", &mounts);
        assert_eq!(Vec::from_iter(found.memory(5000)), [Memory { total: 1000, free: 400 }]);
        assert_eq!((found.free_tasks(), found.oom_kills()), (Some(42), Some(2)));
    }
}
