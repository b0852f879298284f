//! What a to-do list holds.

use jiff::civil::Date;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Priority {
    Low,
    Normal,
    High,
}

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub title: String,
    pub priority: Priority,
    pub deadline: Option<Date>,
    pub depends_on: Vec<String>,
    pub completed: bool,
    pub deadline_missed: bool,
    pub dep_violation: bool,
}

/// All that a goal is judged by.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    pub items: &'a [Item],
    /// How many items there were at the last `list`.
    pub listed: Option<usize>,
}
