//! How often a training run should draw each task.

use serde::Serialize;

use crate::store::{ReadError, Reader, TaskStats};

/// How many of a task's latest groups count.
const RECENT_GROUPS: u32 = 16;
/// The weight of a task with no signal at all, so that it is still tried.
const FLOOR: f64 = 0.05;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Weight {
    /// From 0 to 1. Only ratios matter, so any subset of the tasks can be drawn by it.
    pub weight: f64,
    pub recent_groups: usize,
    pub recent_mixed_groups: usize,
}

impl Weight {
    /// `stats` is `None` for a task that the run has not played.
    pub fn of(log: &Reader, run: &str, stats: Option<&TaskStats>) -> Result<Self, ReadError> {
        let groups = match stats {
            Some(stats) => log.latest_groups(Some(run), stats, RECENT_GROUPS)?,
            None => Vec::new(),
        };
        let mixed = groups.iter().filter(|group| group.is_mixed).count();
        // The mean under Jeffreys' prior, which is a half before any group.
        let signal = (mixed as f64 + 0.5) / (groups.len() as f64 + 1.0);
        Ok(Self {
            weight: FLOOR + (1.0 - FLOOR) * signal,
            recent_groups: groups.len(),
            recent_mixed_groups: mixed,
        })
    }
}
