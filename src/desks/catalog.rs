//! Finds tasks by id.

use std::sync::Arc;

use serde::Serialize;

use crate::task::{Desk, Domain, Task, TaskRef};

const SUGGESTIONS: usize = 3;
/// Bounds both the echo of an unknown id and the cost of comparing it.
const MAX_ECHOED_CHARS: usize = 80;

#[derive(Clone, Debug)]
pub struct Catalog {
    tasks: Vec<Arc<Task>>,
}

/// A task, and the seed in its id's `-i<n>` suffix.
pub type Found<'a> = (&'a Arc<Task>, Option<u64>);

#[derive(Debug, thiserror::Error)]
#[error("unknown task {given:?}; the nearest ids are {}", nearest.join(", "))]
pub struct UnknownTask {
    given: String,
    nearest: Vec<String>,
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
}

impl Catalog {
    pub fn built_in() -> Self {
        Self::new(super::DESKS)
    }

    /// Panics if two tasks share an id.
    pub fn new(desks: &[&'static Desk]) -> Self {
        let mut catalog = Self { tasks: Vec::new() };
        for task in desks.iter().flat_map(|desk| desk.tasks()) {
            catalog.add(task).expect("each built-in task has an id of its own");
        }
        catalog
    }

    pub fn add(&mut self, task: Task) -> Result<(), UnusableId> {
        if TaskRef::parse(&task.id).instance.is_some() {
            return Err(UnusableId::Suffixed(task.id));
        }
        if self.get(&task.id).is_some() {
            return Err(UnusableId::Taken(task.id));
        }
        self.tasks.push(Arc::new(task));
        Ok(())
    }

    pub fn tasks(&self) -> &[Arc<Task>] {
        &self.tasks
    }

    pub fn listings(&self) -> impl Iterator<Item = Listing<'_>> {
        self.tasks.iter().map(|task| Listing {
            task_id: &task.id,
            desk: task.desk.name,
            family: task.family.name,
            level: task.level,
            domain: task.family.domain,
            budget_calls: task.budget_calls,
            family_version: task.family.version,
            summary: task.family.summary,
        })
    }

    pub fn get(&self, task_id: &str) -> Option<&Arc<Task>> {
        self.tasks.iter().find(|task| task.id.eq_ignore_ascii_case(task_id))
    }

    pub fn find(&self, text: &str) -> Result<Found<'_>, UnknownTask> {
        let TaskRef { task_id, instance } = TaskRef::parse(text);
        self.get(task_id).map(|task| (task, instance)).ok_or_else(|| self.unknown(task_id))
    }

    /// As `find` for each id, or every task where there is none. A desk's name stands for its tasks.
    pub fn select(&self, ids: &[String]) -> Result<Vec<Found<'_>>, UnknownTask> {
        if ids.is_empty() {
            return Ok(self.tasks.iter().map(|task| (task, None)).collect());
        }
        let mut found = Vec::new();
        for id in ids {
            let mut of_desk =
                self.tasks.iter().filter(|task| task.desk.name.eq_ignore_ascii_case(id)).peekable();
            match self.find(id) {
                Err(_) if of_desk.peek().is_some() => found.extend(of_desk.map(|task| (task, None))),
                task => found.push(task?),
            }
        }
        Ok(found)
    }

    fn unknown(&self, task_id: &str) -> UnknownTask {
        let given: String = task_id.chars().take(MAX_ECHOED_CHARS).collect();
        let mut ids: Vec<_> = self.tasks.iter().map(|task| task.id.clone()).collect();
        ids.sort_by_cached_key(|id| strsim::levenshtein(&id.to_lowercase(), &given.to_lowercase()));
        ids.truncate(SUGGESTIONS);
        UnknownTask { given, nearest: ids }
    }
}
