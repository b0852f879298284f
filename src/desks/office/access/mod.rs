//! Works a queue of access requests: grants and revokes rights for joiners, movers and leavers, and closes each.

mod actions;
mod case;
mod draft;
mod queue;
mod rights;
mod rules;
mod worked;

use std::sync::LazyLock;

use super::company::{self, Firm, Job};
use crate::desks::drawn::Rulebook;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance, Tools};
use actions::ACTIONS;
use queue::Queue;
use rules::{Limits, OPENING, Policy, RULES};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "office-access",
    domain: Domain::Security,
    summary: "Grant and revoke access for joiners, movers and leavers, with separation of duties",
    // `rows` counts open requests.
    levels: &[
        LevelSpec { version: 1, budget_calls: 14, rules: 2, hops: 0, distractors: 0, rows: 1 },
        LevelSpec { version: 1, budget_calls: 21, rules: 3, hops: 0, distractors: 0, rows: 2 },
        LevelSpec { version: 1, budget_calls: 29, rules: 4, hops: 0, distractors: 1, rows: 4 },
        LevelSpec { version: 1, budget_calls: 35, rules: 5, hops: 1, distractors: 1, rows: 5 },
        LevelSpec { version: 1, budget_calls: 39, rules: 6, hops: 1, distractors: 1, rows: 6 },
        LevelSpec { version: 1, budget_calls: 45, rules: 7, hops: 1, distractors: 2, rows: 7 },
        LevelSpec { version: 1, budget_calls: 48, rules: 8, hops: 2, distractors: 2, rows: 8 },
        LevelSpec { version: 1, budget_calls: 53, rules: 9, hops: 2, distractors: 3, rows: 9 },
        LevelSpec { version: 1, budget_calls: 60, rules: 10, hops: 3, distractors: 3, rows: 11 },
        LevelSpec { version: 1, budget_calls: 68, rules: 12, hops: 3, distractors: 4, rows: 14 },
    ],
    default_levels: 3,
    tools: |_| TOOLS.clone(),
    draw,
};

static TOOLS: LazyLock<Tools> = LazyLock::new(|| company::tools(&ACTIONS));

fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw_such_that(draw, &RULES, Policy::is_coherent)?;
    let mut firm = Firm::draw(&mut draw.stream, Queue::staff_for(draw.knobs.rows));
    let (policy, limits) = (rulebook.policy(), Limits::draw(&mut draw.stream, firm.today));
    let queue = Queue::draw(draw, &rulebook, limits, &mut firm)?;
    let job = Job {
        goal: "Deal with every open access request, and close it.",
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
        |clerk, policy| worked::work(clerk, policy, limits),
    )
}
