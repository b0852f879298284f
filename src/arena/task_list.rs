//! Which tasks go into a submission or a dataset.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::contract::MAX_TASKS;
use crate::desks::Catalog;
use crate::interface::Interface;
use crate::task::{Levels, Split, Task, instance_id};

const SAMPLES: u64 = 2;

/// A task, or one instance of it.
#[derive(Clone)]
pub struct ListedTask {
    pub task: Arc<Task>,
    pub instance: Option<u64>,
}

impl ListedTask {
    pub fn id(&self) -> String {
        self.instance.map_or_else(|| self.task.id.clone(), |seed| instance_id(&self.task.id, seed))
    }

    pub fn sample_seeds(&self) -> Vec<u64> {
        let first = self.task.first_seed();
        self.instance.map_or_else(|| Vec::from_iter(first..first + SAMPLES), |seed| vec![seed])
    }
}

pub fn at_levels(catalog: &Catalog, levels: Option<&Levels>) -> Result<Vec<ListedTask>> {
    let found = catalog.select(&[], levels)?;
    Ok(found.into_iter().map(|(task, instance)| ListedTask { task: task.clone(), instance }).collect())
}

/// The ids in a file such as `select` writes, in its order and each once.
pub fn read(path: &Path, catalog: &Catalog) -> Result<Vec<ListedTask>> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut task_list: Vec<ListedTask> = Vec::new();
    for (number, line) in
        (1..).zip(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']))
    {
        let is_separator = |symbol: char| symbol.is_whitespace() || ",;\"".contains(symbol);
        for id in line.split('#').next().unwrap_or_default().split(is_separator).filter(|id| !id.is_empty()) {
            let (task, instance) =
                catalog.find(id).with_context(|| format!("{}, line {number}", path.display()))?;
            if !task_list.iter().any(|listed| listed.task.id == task.id && listed.instance == instance) {
                task_list.push(ListedTask { task: task.clone(), instance });
            }
        }
    }
    ensure!(!task_list.is_empty(), "{} names no task", path.display());
    Ok(task_list)
}

/// As many of `task_list` as the Arena takes, and those that did not fit.
///
/// Training goes down the list and may not reach its end, so the domains take turns. Each starts with the
/// user's own tasks, then its lowest level.
pub fn by_default(
    mut task_list: Vec<ListedTask>,
    interface: Interface,
) -> (Vec<ListedTask>, Vec<ListedTask>) {
    let is_wanted = |task: &Task| interface == Interface::Manager || !Interface::Manager.serves(task);
    task_list.retain(|listed| interface.serves(&listed.task) && is_wanted(&listed.task));
    task_list.retain(|listed| listed.task.has_split(Split::Train));
    task_list.sort_by_key(|listed| (!listed.task.is_own, listed.task.level));
    let turn = |index: usize| {
        let domain = task_list[index].task.domain;
        task_list[..index].iter().filter(|earlier| earlier.task.domain == domain).count()
    };
    let mut order: Vec<_> = (0..task_list.len()).collect();
    order.sort_by_cached_key(|&index| turn(index));
    let mut ordered = order.into_iter().map(|index| task_list[index].clone());
    (ordered.by_ref().take(MAX_TASKS).collect(), ordered.collect())
}
