//! The manager desk: a to-do list to be brought to a stated goal, at three levels.

mod board;
mod items;
mod plans;
mod score;
#[cfg(test)]
mod tests;
mod tools;

use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::desks::{BuiltIn, Desk, Draw, LevelSpec};
use crate::task::{Domain, Files, Instance, SeedRule};
use board::Board;
use score::Level;

pub static DESK: Desk = Desk {
    name: "manager",
    unseeded: SeedRule::Fixed,
    draws_tool_names: false,
    task_id: |family, level| format!("{}-{}", family.name, Level::at(level).name()),
    families: &[FAMILY],
};

const FAMILY: BuiltIn = BuiltIn {
    name: "task-manager",
    domain: Domain::Office,
    summary: "Plan and complete tasks with priorities, deadlines and dependencies",
    levels: &[LevelSpec::plain(2, 20), LevelSpec::plain(2, 30), LevelSpec::plain(2, 40)],
    default_levels: 3,
    tools: |_| tools::all(),
    draw,
};

const FIRST_DAY: Date = date(2025, 1, 1);
const DAYS: i32 = 3650;

fn draw(draw: &mut Draw) -> Option<Instance> {
    let level = Level::at(draw.level);
    let today = FIRST_DAY + draw.stream.range(0..=DAYS).days();
    let instruction = format!(
        "You keep a to-do list, which starts empty. Today is {today}. Each task has a title of your choice \
         and a priority: Low, Normal or High. {}A task cannot be changed or removed.\n\
         Goal: {} The episode ends when the goal is reached.",
        level.terms(),
        level.goal()
    );
    let (reference, decoys) = (plans::reference(level, today), plans::decoys(level, today));
    // The reference needs no value but the instruction's date, so it is also the worked solution.
    let worked = reference.clone();
    let board = Board::new(level, today);
    Some(Instance::stateful(instruction, Files::new(), board, reference, decoys).worked_by(worked))
}
