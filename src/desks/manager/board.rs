//! The to-do list, and the commands that change it.

use jiff::civil::Date;
use serde_json::{Map, Value, json};

use super::items::{Item, Priority, Progress};
use super::score::Level;
use crate::graders::Goal;
use crate::task::Verdict;

pub const MAX_TITLE_CHARS: usize = 200;

#[derive(Clone, Debug)]
pub struct Board {
    level: Level,
    today: Date,
    items: Vec<Item>,
    violations: Vec<String>,
    /// How many items there were at the last `list`.
    listed: Option<usize>,
}

impl Goal for Board {
    fn verdict(&self) -> Verdict {
        self.level.verdict(self.progress())
    }

    fn explain(&self) -> Option<String> {
        let mut lines = vec![format!("Goal: {}", self.level.goal()), self.listing()];
        lines.extend_from_slice(&self.violations);
        Some(lines.join("\n"))
    }

    fn score(&self) -> Option<f64> {
        Some(f64::from(self.level.thousandths(self.progress())) / 1000.0)
    }

    fn view(&self) -> Map<String, Value> {
        Map::from_iter([("tasks".into(), json!(self.items)), ("violations".into(), json!(self.violations))])
    }
}

/// A command's error tells the agent how to mend the call, and has changed nothing.
impl Board {
    pub fn new(level: Level, today: Date) -> Self {
        Self { level, today, items: Vec::new(), violations: Vec::new(), listed: None }
    }

    pub fn progress(&self) -> Progress<'_> {
        Progress { items: &self.items, listed: self.listed }
    }

    pub fn add(
        &mut self,
        title: &Value,
        priority: &Value,
        deadline: &Value,
        depends_on: &Value,
    ) -> Result<String, String> {
        let title = read_title(title)?;
        if self.find(title).is_ok() {
            return Err(format!("There is already a task {title:?}."));
        }
        self.items.push(Item {
            title: title.to_owned(),
            priority: read_priority(priority)?,
            deadline: read_deadline(deadline)?,
            depends_on: self.read_dependencies(depends_on)?,
            completed: false,
            deadline_missed: false,
            dep_violation: false,
        });
        Ok(format!("Added {title:?}."))
    }

    pub fn complete(&mut self, title: &Value) -> Result<String, String> {
        let index = self.find(read_title(title)?)?;
        let Item { title, deadline, depends_on, completed, .. } = &self.items[index];
        if *completed {
            return Err(format!("{title:?} is complete already."));
        }
        let open = self.items.iter().find(|other| !other.completed && depends_on.contains(&other.title));
        let early =
            open.map(|open| format!("DEP VIOLATION: {title:?} was completed before {:?}.", open.title));
        let late = deadline
            .filter(|&due| self.today > due)
            .map(|due| format!("DEADLINE MISSED: {title:?} was due on {due}."));
        let mut said = vec![format!("Completed {title:?}.")];
        let item = &mut self.items[index];
        item.completed = true;
        item.dep_violation = early.is_some();
        item.deadline_missed = late.is_some();
        said.extend(early.into_iter().chain(late));
        self.violations.extend_from_slice(&said[1..]);
        Ok(said.join(" "))
    }

    pub fn list(&mut self) -> String {
        self.listed = Some(self.items.len());
        self.listing()
    }

    fn listing(&self) -> String {
        let line = |Item { title, priority, deadline, depends_on, completed, .. }: &Item| {
            let due = deadline.map(|due| format!(", due {due}")).unwrap_or_default();
            let after = if depends_on.is_empty() { String::new() } else { format!(", after {depends_on:?}") };
            format!("\n[{}] {title:?}, {priority:?}{due}{after}", if *completed { 'x' } else { ' ' })
        };
        format!("Tasks: {}.{}", self.items.len(), self.items.iter().map(line).collect::<String>())
    }

    fn find(&self, title: &str) -> Result<usize, String> {
        let wanted = title.to_lowercase();
        let index = self.items.iter().position(|item| item.title.to_lowercase() == wanted);
        index.ok_or_else(|| format!("There is no task {title:?}."))
    }

    fn read_dependencies(&self, depends_on: &Value) -> Result<Vec<String>, String> {
        let named = match depends_on {
            Value::Array(titles) => titles.as_slice(),
            absent if is_absent(absent) => &[],
            one => std::slice::from_ref(one),
        };
        let mut titles = Vec::new();
        for name in named {
            let title = self.items[self.find(read_title(name)?)?].title.clone();
            if titles.contains(&title) {
                return Err(format!("depends_on names {title:?} twice."));
            }
            titles.push(title);
        }
        Ok(titles)
    }
}

fn is_absent(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn read_title(title: &Value) -> Result<&str, String> {
    let title =
        title.as_str().map(str::trim).filter(|title| (1..=MAX_TITLE_CHARS).contains(&title.chars().count()));
    title.ok_or_else(|| format!("A title is text of 1 to {MAX_TITLE_CHARS} characters."))
}

fn read_priority(priority: &Value) -> Result<Priority, String> {
    match priority.as_str().map(|name| name.trim().to_lowercase()).as_deref() {
        Some("low") => Ok(Priority::Low),
        Some("normal") => Ok(Priority::Normal),
        Some("high") => Ok(Priority::High),
        _ if is_absent(priority) => Ok(Priority::Normal),
        _ => Err("The priority must be Low, Normal or High.".into()),
    }
}

fn read_deadline(deadline: &Value) -> Result<Option<Date>, String> {
    if is_absent(deadline) {
        return Ok(None);
    }
    let date = deadline.as_str().and_then(|text| text.trim().parse().ok());
    date.map(Some).ok_or_else(|| "The deadline must be a real date, as YYYY-MM-DD.".into())
}
