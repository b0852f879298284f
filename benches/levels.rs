//! What a family's level 10 costs beside its level 3: the time to generate an instance, and the memory that an
//! open episode holds. Exits 1 if either is over its limit.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use deskgym::desks::Catalog;
use deskgym::interface::Interface;
use deskgym::task::{TEST_SEEDS, Task};

const SEEDS: u64 = 60;
const MAX_RATIO: f64 = 20.0;
const MAX_EPISODE_KIB: u64 = 2048;

fn main() -> Result<ExitCode> {
    let catalog = Catalog::built_in();
    let mut is_within_limits = true;
    // They stay open to the end, so that no family reuses the memory that another has freed.
    let mut episodes = Vec::new();
    println!("{:16} {:>8} {:>8} {:>6} {:>12}", "family", "L3 ms", "L10 ms", "ratio", "episode KiB");
    for tasks in catalog.families().filter(|tasks| tasks.len() == 10) {
        let (third, tenth) = (&tasks[2], &tasks[9]);
        let (mut third_time, mut tenth_time) = (Duration::ZERO, Duration::ZERO);
        let resident_before = resident_kib()?;
        for seed in (0..SEEDS / 2).flat_map(|seed| [seed, TEST_SEEDS.start + seed]) {
            third_time += time_to_generate(third, seed)?;
            tenth_time += time_to_generate(tenth, seed)?;
            episodes.push(
                Interface::Tools.start(tenth.clone(), seed, tenth.generate(seed)?, Default::default())?.0,
            );
        }
        let episode_kib = resident_kib()?.saturating_sub(resident_before) / SEEDS;
        let ratio = tenth_time.div_duration_f64(third_time);
        let [third_ms, tenth_ms] =
            [third_time, tenth_time].map(|time| 1000.0 * time.as_secs_f64() / SEEDS as f64);
        println!("{:16} {third_ms:8.2} {tenth_ms:8.2} {ratio:6.1} {episode_kib:12}", tenth.family_name);
        is_within_limits &= ratio <= MAX_RATIO && episode_kib <= MAX_EPISODE_KIB;
    }
    Ok(if is_within_limits { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn time_to_generate(task: &Arc<Task>, seed: u64) -> Result<Duration> {
    let start = Instant::now();
    task.generate(seed)?;
    Ok(start.elapsed())
}

fn resident_kib() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
