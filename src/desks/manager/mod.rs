//! The manager desk: a to-do list to be brought to a stated goal, at three levels.

mod board;
mod plans;
mod score;
#[cfg(test)]
mod tests;

use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::task::{Command, Desk, Domain, Draw, Family, Files, Grader, Instance, Kit, SeedRule};
use board::Board;
use score::Level;

pub static DESK: Desk = Desk {
    name: "manager",
    unseeded: SeedRule::Fixed,
    kit: Kit::Commands(&[ADD, COMPLETE, LIST]),
    task_id: |family, level| format!("{}-{}", family.name, Level::at(level).name()),
    families: &[Family {
        name: "task-manager",
        version: 1,
        domain: Domain::Office,
        summary: "Plan and complete tasks with priorities, deadlines and dependencies",
        budgets: &[20, 30, 40],
        draw: &draw,
    }],
};

const ADD: Command = Command {
    name: "add",
    purpose: "Add a task. Only the title is needed.",
    required: &["title"],
    optional: &["priority", "deadline", "depends_on"],
    example: &[r#""...""#, r#""Normal""#, r#""YYYY-MM-DD""#, "[]"],
};
const COMPLETE: Command = Command {
    name: "complete",
    purpose: "Mark a task as done.",
    required: &["title"],
    optional: &[],
    example: &[r#""...""#],
};
const LIST: Command =
    Command { name: "list", purpose: "Show every task.", required: &[], optional: &[], example: &[] };

const FIRST_DAY: Date = date(2025, 1, 1);
const DAYS: i32 = 3650;

fn draw(draw: &mut Draw) -> Option<Instance> {
    let level = Level::at(draw.level);
    let today = FIRST_DAY + draw.stream.range(0..=DAYS).days();
    let instruction = format!(
        "You keep a to-do list, which starts empty. Today is {today}. Each task has a title of your choice and \
         a priority: Low, Normal or High. It may have a deadline (YYYY-MM-DD), and may depend on tasks already \
         added. A task cannot be changed or removed. Completing one after its deadline is a missed deadline, and \
         before a task that it depends on is a violation.\n\
         Goal: {} The episode ends when the goal is reached.",
        level.goal()
    );
    Some(Instance {
        instruction,
        files: Files::new(),
        grader: Grader::World(Box::new(Board::new(level, today))),
        reference: plans::reference(level, today),
        decoys: plans::decoys(level, today),
    })
}
