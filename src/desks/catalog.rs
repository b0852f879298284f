//! Finds tasks by id.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Desk, data, evidence, manager, office, science, shift};
use crate::task::{Domain, Levels, NoTask, Selectable, Split, Task, TaskRef, auto_family, auto_id, select};

const SUGGESTIONS: usize = 3;
/// Bounds both the echo of an unknown id and the cost of comparing it.
const MAX_ECHOED_CHARS: usize = 80;

#[derive(Clone, Debug)]
pub struct Catalog {
    tasks: Vec<Arc<Task>>,
    /// Where each task is, by its id in lower case.
    positions: HashMap<String, usize>,
    /// In lower case.
    family_names: HashSet<String>,
}

/// A task, and the seed in its id's `-i<n>` suffix.
pub type Found<'a> = (&'a Arc<Task>, Option<u64>);

#[derive(Debug, thiserror::Error)]
pub enum UnknownTask {
    #[error("unknown task {given:?}; the nearest ids are {}", nearest.join(", "))]
    Name { given: String, nearest: Vec<String> },
    #[error("{0} is for resets, where a run's results choose the level; name a level here")]
    Auto(String),
    #[error(transparent)]
    Levels(NoTask),
}

#[derive(Debug, thiserror::Error)]
pub enum UnusableId {
    #[error("another task is named {0}")]
    Taken(String),
    #[error("{0} ends in -i<n>, which in a task id names an instance")]
    Suffixed(String),
}

/// What anyone may know of a task.
#[derive(Debug, Serialize)]
pub struct Listing<'a> {
    pub task_id: &'a str,
    pub desk: &'a str,
    pub family: &'a str,
    pub level: u8,
    pub domain: Domain,
    pub budget_calls: u32,
    pub family_version: u32,
    pub summary: &'a str,
    /// Whether a selector without levels means it.
    pub is_default: bool,
    /// How many different instances each split has, where the number is limited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<InstanceCounts>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct InstanceCounts {
    train: u64,
    test: u64,
}

impl InstanceCounts {
    pub fn of(self, split: Split) -> u64 {
        if split == Split::Test { self.test } else { self.train }
    }
}

impl<'a> Listing<'a> {
    pub fn of(task: &'a Task) -> Self {
        let [train, test] = Split::ALL.map(|split| task.family.instance_count(split));
        Self {
            task_id: &task.id,
            desk: &task.desk,
            family: &task.family_name,
            level: task.level,
            domain: task.domain,
            budget_calls: task.budget_calls,
            family_version: task.version(),
            summary: &task.summary,
            is_default: task.is_default,
            instances: train.zip(test).map(|(train, test)| InstanceCounts { train, test }),
        }
    }
}

impl Catalog {
    pub fn built_in() -> Self {
        Self::new(&[
            &shift::DESK,
            &evidence::DESK,
            &science::DESK,
            &data::DESK,
            &manager::DESK,
            &office::DESK,
        ])
    }

    /// Panics if two tasks share an id.
    pub fn new(desks: &[&Desk]) -> Self {
        let mut catalog = Self { tasks: Vec::new(), positions: HashMap::new(), family_names: HashSet::new() };
        for desk in desks {
            catalog.add(desk.tasks()).expect("each built-in task has an id of its own");
        }
        catalog
    }

    /// Adds all of `tasks` or none.
    pub fn add(&mut self, tasks: Vec<Task>) -> Result<(), UnusableId> {
        for (index, task) in tasks.iter().enumerate() {
            if TaskRef::parse(&task.id).instance.is_some() {
                return Err(UnusableId::Suffixed(task.id.clone()));
            }
            if self.get(&task.id).is_some()
                || tasks[..index].iter().any(|other| other.id.eq_ignore_ascii_case(&task.id))
            {
                return Err(UnusableId::Taken(task.id.clone()));
            }
            // A selector and the dashboard would take the two families for one.
            if self.family_names.contains(&task.family_name.to_ascii_lowercase()) {
                return Err(UnusableId::Taken(task.family_name.clone()));
            }
        }
        for task in tasks {
            self.positions.insert(task.id.to_ascii_lowercase(), self.tasks.len());
            self.family_names.insert(task.family_name.to_ascii_lowercase());
            self.tasks.push(Arc::new(task));
        }
        Ok(())
    }

    /// Whether a selector would take `name` for one of its tasks, families or desks.
    pub fn has_name(&self, name: &str) -> bool {
        self.get(name).is_some()
            || self.family_names.contains(&name.to_ascii_lowercase())
            || self.tasks.iter().any(|task| task.desk.eq_ignore_ascii_case(name))
    }

    pub fn tasks(&self) -> &[Arc<Task>] {
        &self.tasks
    }

    /// Those at `levels` or, where none are given, the default tasks.
    pub fn tasks_at<'a>(&'a self, levels: Option<&'a Levels>) -> impl Iterator<Item = &'a Arc<Task>> {
        self.tasks.iter().filter(move |task| task.is_at(levels))
    }

    /// Each family's tasks, from its lowest level.
    pub fn families(&self) -> impl Iterator<Item = &[Arc<Task>]> {
        self.tasks.chunk_by(|one, other| one.family_name == other.family_name)
    }

    pub fn get(&self, task_id: &str) -> Option<&Arc<Task>> {
        self.tasks.get(self.position(task_id)?)
    }

    pub fn position(&self, task_id: &str) -> Option<usize> {
        self.positions.get(&task_id.to_ascii_lowercase()).copied()
    }

    pub fn find(&self, text: &str) -> Result<Found<'_>, UnknownTask> {
        let TaskRef { task_id, instance } = TaskRef::parse(text);
        self.get(task_id).map(|task| (task, instance)).ok_or_else(|| self.unknown(task_id))
    }

    /// The levels of the family that an id such as `line-oee-Lauto` names, unless a task has that very id.
    pub fn levels_of_auto(&self, task_id: &str) -> Option<&[Arc<Task>]> {
        let name = auto_family(task_id).filter(|_| self.get(task_id).is_none())?;
        self.families().find(|levels| levels[0].family_name.eq_ignore_ascii_case(name))
    }

    /// An id as the log spells it. One that no task has here may still be in the log.
    pub fn spell(&self, task_id: &str) -> String {
        let task_id = task_id.trim();
        match (self.get(task_id), self.levels_of_auto(task_id)) {
            (Some(task), _) => task.id.clone(),
            (None, Some(levels)) => auto_id(&levels[0].family_name),
            (None, None) => task_id.to_owned(),
        }
    }

    /// The tasks that `names` and `levels` mean, as `task::select` explains.
    pub fn select(&self, names: &[String], levels: Option<&Levels>) -> Result<Vec<Found<'_>>, UnknownTask> {
        select(&self.tasks, names, levels).map_err(|no_task| match no_task {
            NoTask::Named(name) => self.unknown(&name),
            at_levels => UnknownTask::Levels(at_levels),
        })
    }

    fn unknown(&self, task_id: &str) -> UnknownTask {
        let given: String = task_id.chars().take(MAX_ECHOED_CHARS).collect();
        if self.levels_of_auto(task_id).is_some() {
            return UnknownTask::Auto(given);
        }
        let mut ids: Vec<_> = self.tasks.iter().map(|task| task.id.clone()).collect();
        ids.sort_by_cached_key(|id| strsim::levenshtein(&id.to_lowercase(), &given.to_lowercase()));
        ids.truncate(SUGGESTIONS);
        UnknownTask::Name { given, nearest: ids }
    }
}
