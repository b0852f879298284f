//! Books a queue of meeting requests across sites and rooms, moves what is in an urgent one's way, and replies.

mod actions;
mod choice;
mod conditions;
mod luck;
mod office;
mod planner;
mod queue;
mod records;
mod rules;
mod schedule;
mod setting;
#[cfg(test)]
mod tests;
mod urgent;
mod worked;

use std::sync::LazyLock;

use super::company::{self, Firm, Job};
use crate::desks::drawn::Rulebook;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance, Tools};
use actions::ACTIONS;
use queue::Queue;
use rules::{OPENING, Policy, RULES};
use setting::Size;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "office-scheduling",
    domain: Domain::Office,
    summary: "Book and move meetings across time zones, rooms, leave and priorities, and answer each request",
    // `rows` counts open requests.
    levels: &[
        LevelSpec { version: 1, budget_calls: 17, rules: 2, hops: 0, distractors: 0, rows: 2 },
        LevelSpec { version: 1, budget_calls: 20, rules: 3, hops: 0, distractors: 0, rows: 3 },
        LevelSpec { version: 1, budget_calls: 24, rules: 4, hops: 0, distractors: 1, rows: 4 },
        LevelSpec { version: 1, budget_calls: 32, rules: 5, hops: 1, distractors: 1, rows: 6 },
        LevelSpec { version: 1, budget_calls: 34, rules: 6, hops: 1, distractors: 1, rows: 6 },
        LevelSpec { version: 1, budget_calls: 38, rules: 7, hops: 1, distractors: 2, rows: 7 },
        LevelSpec { version: 1, budget_calls: 44, rules: 8, hops: 2, distractors: 2, rows: 9 },
        LevelSpec { version: 1, budget_calls: 48, rules: 9, hops: 2, distractors: 3, rows: 10 },
        LevelSpec { version: 1, budget_calls: 52, rules: 9, hops: 3, distractors: 3, rows: 11 },
        LevelSpec { version: 1, budget_calls: 56, rules: 10, hops: 3, distractors: 4, rows: 13 },
    ],
    default_levels: 3,
    tools: |_| TOOLS.clone(),
    draw,
};

static TOOLS: LazyLock<Tools> = LazyLock::new(|| company::tools(&ACTIONS));

fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw_such_that(draw, &RULES, Policy::can_be_told_apart)?;
    let policy = rulebook.policy();
    let size = Size::of(draw, &policy);
    let mut firm = Firm::draw(&mut draw.stream, size.people);
    let queue = Queue::draw(&mut draw.stream, &rulebook, size, &firm)?;
    records::write(&queue, &mut firm, &mut draw.stream);
    let limits = queue.office.limits;
    let job = Job {
        goal: "Book or decline every open meeting request, and reply to it.",
        opening: OPENING,
        firm,
        rulebook,
        terms: limits.terms(),
        actions: &ACTIONS,
        stray: queue.stray(&policy)?,
        mix_up: (size.namesakes > 0).then(|| queue.mix_up(&policy)),
        latitude: Some((conditions::latitude(&queue, policy), queue.other_plan(&policy)?)),
    };
    job.into_instance(
        draw,
        move |policy| queue.plan(policy),
        |clerk, policy| worked::work(clerk, policy, limits),
    )
}
