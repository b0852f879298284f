//! Works a queue of return tickets: refunds, replaces, escalates or declines each, and replies.

mod actions;
mod claim;
mod queue;
mod rules;
mod worked;

use std::sync::LazyLock;

use super::company::{self, Firm, Job};
use crate::desks::drawn::Rulebook;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance, Tools};
use actions::ACTIONS;
use queue::Queue;
use rules::{Limits, OPENING, RULES};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "office-refunds",
    domain: Domain::Office,
    summary: "Refund, replace, escalate or decline a queue of tickets by the handbook, and reply",
    // `rows` counts open tickets.
    levels: &[
        LevelSpec { version: 1, budget_calls: 11, rules: 3, hops: 0, distractors: 0, rows: 1 },
        LevelSpec { version: 1, budget_calls: 17, rules: 3, hops: 0, distractors: 0, rows: 2 },
        LevelSpec { version: 1, budget_calls: 23, rules: 4, hops: 0, distractors: 1, rows: 3 },
        LevelSpec { version: 1, budget_calls: 30, rules: 5, hops: 1, distractors: 1, rows: 4 },
        LevelSpec { version: 1, budget_calls: 36, rules: 6, hops: 1, distractors: 1, rows: 5 },
        LevelSpec { version: 1, budget_calls: 42, rules: 7, hops: 1, distractors: 2, rows: 6 },
        LevelSpec { version: 1, budget_calls: 50, rules: 8, hops: 2, distractors: 2, rows: 7 },
        LevelSpec { version: 1, budget_calls: 54, rules: 9, hops: 2, distractors: 3, rows: 8 },
        LevelSpec { version: 1, budget_calls: 60, rules: 10, hops: 3, distractors: 3, rows: 9 },
        LevelSpec { version: 1, budget_calls: 66, rules: 11, hops: 3, distractors: 4, rows: 10 },
    ],
    default_levels: 3,
    tools: |_| TOOLS.clone(),
    draw,
};

static TOOLS: LazyLock<Tools> = LazyLock::new(|| company::tools(&ACTIONS));

fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, &RULES)?;
    let (policy, limits) = (rulebook.policy(), Limits::draw(&mut draw.stream));
    let mut firm = Firm::draw(&mut draw.stream, 0);
    let queue = Queue::draw(draw, &rulebook, limits, &mut firm)?;
    let today = firm.today;
    let job = Job {
        goal: "Settle every open ticket, and reply to it.",
        opening: OPENING,
        firm,
        rulebook,
        terms: limits.terms(),
        actions: &ACTIONS,
        stray: queue.stray(),
        mix_up: queue.mix_up(&policy),
        latitude: None,
    };
    job.into_instance(
        draw,
        move |policy| queue.plan(policy),
        |clerk, policy| worked::work(clerk, policy, limits, today),
    )
}
