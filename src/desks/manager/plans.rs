//! The commands that reach each goal, and those that miss it by one slip.

use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::{Value, json};

use super::score::{
    LEFT_OPEN, LISTED_FIRST, Level, MISSED, NO_DEADLINE, NO_DEPENDENCY, NO_HIGH, ONE_PRIORITY, OUT_OF_ORDER,
    TOO_FEW,
};
use crate::task::{Decoy, Solution, ToolCall};

const TITLES: [&str; 5] = ["Draft", "Review", "Revise", "Approve", "Publish"];

/// A wrong method's name, and what it does to the right plan.
type Slip = (&'static str, fn(&mut Plan));

const AT_EVERY_LEVEL: &[Slip] = &[
    (TOO_FEW, |plan| {
        plan.tasks.pop();
        plan.completed.retain(|&place| place < plan.tasks.len());
    }),
    ("made up a priority", |plan| plan.last_task().priority = "Urgent"),
    ("gave two tasks one title", |plan| plan.last_task().title = TITLES[0]),
];

const AT_EASY: &[Slip] = &[
    (ONE_PRIORITY, |plan| plan.tasks[0].priority = "Low"),
    (LISTED_FIRST, |plan| plan.listed_after = Some(plan.tasks.len() - 1)),
    ("never listed the tasks", |plan| plan.listed_after = None),
    ("added a task again to change its priority", |plan| {
        plan.tasks.insert(0, Task { priority: "Low", ..plan.tasks[0] });
        plan.listed_after = Some(plan.tasks.len());
    }),
];

const OF_DEADLINES: &[Slip] = &[
    (NO_DEADLINE, |plan| plan.tasks[0].deadline = None),
    ("gave only the High task a deadline", |plan| {
        for task in &mut plan.tasks[1..] {
            task.deadline = None;
        }
    }),
    (MISSED, |plan| plan.tasks[0].make_overdue()),
    ("added a task again to change its deadline", |plan| {
        plan.tasks.insert(0, plan.tasks[0]);
        plan.tasks[0].make_overdue();
    }),
    (LEFT_OPEN, |plan| plan.completed.truncate(plan.completed.len() - 1)),
];

const AT_MEDIUM: &[Slip] = &[
    (NO_HIGH, |plan| plan.tasks[0].priority = "Low"),
    ("completed only one of two High tasks", |plan| plan.tasks[1].priority = "High"),
    ("missed the deadline of a task that is not High", |plan| {
        plan.tasks[1].make_overdue();
        plan.completed.insert(0, 1);
    }),
];

const AT_HARD: &[Slip] = &[
    (NO_DEPENDENCY, |plan| {
        for task in &mut plan.tasks {
            task.depends_on = None;
        }
    }),
    (OUT_OF_ORDER, |plan| plan.completed.swap(0, 1)),
    ("named a dependency before adding it", |plan| plan.tasks.swap(3, 4)),
    ("completed only the High task", |plan| plan.completed.truncate(1)),
    ("missed the deadline of a task that is not High", |plan| plan.tasks[1].make_overdue()),
];

struct Plan {
    /// In the order in which they are added.
    tasks: Vec<Task>,
    /// How many are added before the list is asked for.
    listed_after: Option<usize>,
    /// Places in `TITLES`.
    completed: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Task {
    title: &'static str,
    priority: &'static str,
    deadline: Option<Date>,
    depends_on: Option<&'static str>,
}

pub fn reference(level: Level, today: Date) -> Solution {
    Plan::new(level, today).solution()
}

pub fn decoys(level: Level, today: Date) -> Vec<Decoy> {
    let slips = match level {
        Level::Easy => [AT_EVERY_LEVEL, AT_EASY].concat(),
        Level::Medium => [AT_EVERY_LEVEL, OF_DEADLINES, AT_MEDIUM].concat(),
        Level::Hard => [AT_EVERY_LEVEL, OF_DEADLINES, AT_HARD].concat(),
    };
    let mut decoys = Vec::new();
    for (method, slip) in slips {
        let mut plan = Plan::new(level, today);
        slip(&mut plan);
        decoys.push(Decoy::playing(method, plan.solution()));
    }
    decoys
}

impl Plan {
    /// The fewest tasks that reach the goal. Only the first is High.
    fn new(level: Level, today: Date) -> Self {
        let (count, listed_after, completed) = match level {
            Level::Easy => (3, Some(3), 0),
            Level::Medium => (4, None, 1),
            Level::Hard => (5, None, 5),
        };
        let task = |place: usize| Task {
            title: TITLES[place],
            priority: if place == 0 { "High" } else { "Low" },
            deadline: (level != Level::Easy).then_some(today),
            depends_on: (level == Level::Hard && place > 0).then(|| TITLES[place - 1]),
        };
        Self { tasks: (0..count).map(task).collect(), listed_after, completed: (0..completed).collect() }
    }

    fn last_task(&mut self) -> &mut Task {
        self.tasks.last_mut().expect("every plan has tasks")
    }

    fn solution(&self) -> Solution {
        let mut calls = Vec::from_iter(self.tasks.iter().map(|task| ToolCall::new("add", task.arguments())));
        if let Some(place) = self.listed_after {
            calls.insert(place.min(calls.len()), ToolCall::new("list", json!({})));
        }
        for &place in &self.completed {
            calls.push(ToolCall::new("complete", json!({"title": TITLES[place]})));
        }
        Solution::calls(calls)
    }
}

impl Task {
    fn make_overdue(&mut self) {
        self.deadline = self.deadline.map(|day| day - 1.day());
    }

    fn arguments(&self) -> Value {
        let mut arguments = json!({"title": self.title, "priority": self.priority});
        if let Some(deadline) = self.deadline {
            arguments["deadline"] = json!(deadline);
        }
        if let Some(title) = self.depends_on {
            arguments["depends_on"] = json!([title]);
        }
        arguments
    }
}
