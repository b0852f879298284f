//! Which tasks go into a submission or a dataset.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::desks::Catalog;
use crate::task::{Levels, Task, instance_id};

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
