//! Turns a hall's readings and service intervals into work orders, by skill, parts and shift.

mod actions;
mod books;
mod cases;
mod crew;
mod hall;
mod machine;
mod policy;
mod roster;
mod rules;
mod worked;

use std::sync::LazyLock;

use super::company::{self, Firm, Job};
use crate::desks::drawn::Rulebook;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance, Tools};
use actions::ACTIONS;
use hall::Hall;
use policy::{Limits, Policy};
use rules::{FIRST_LEVEL_WITH_REPAIRS, OPENING, RULES};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "office-maintenance",
    domain: Domain::Industrial,
    summary: "Turn machines' readings and service intervals into work orders, by skill, parts and shift",
    // `rows` counts the machines in the hall.
    levels: &[
        LevelSpec { version: 1, budget_calls: 12, rules: 3, hops: 0, distractors: 0, rows: 4 },
        LevelSpec { version: 1, budget_calls: 14, rules: 4, hops: 0, distractors: 0, rows: 4 },
        LevelSpec { version: 1, budget_calls: 27, rules: 4, hops: 0, distractors: 1, rows: 5 },
        LevelSpec { version: 1, budget_calls: 33, rules: 5, hops: 1, distractors: 1, rows: 6 },
        LevelSpec { version: 1, budget_calls: 41, rules: 7, hops: 1, distractors: 1, rows: 8 },
        LevelSpec { version: 1, budget_calls: 47, rules: 8, hops: 1, distractors: 2, rows: 9 },
        LevelSpec { version: 1, budget_calls: 53, rules: 9, hops: 2, distractors: 2, rows: 10 },
        LevelSpec { version: 1, budget_calls: 59, rules: 10, hops: 2, distractors: 3, rows: 12 },
        LevelSpec { version: 1, budget_calls: 66, rules: 12, hops: 3, distractors: 3, rows: 14 },
        LevelSpec { version: 1, budget_calls: 72, rules: 13, hops: 3, distractors: 4, rows: 16 },
    ],
    default_levels: 3,
    tools: |_| TOOLS.clone(),
    draw,
};

/// Parts take a third of the calls, so without them a high level would be far shorter than its budget.
const FIRST_LEVEL_SURE_OF_PARTS: u8 = 7;

static TOOLS: LazyLock<Tools> = LazyLock::new(|| company::tools(&ACTIONS));

fn draw(draw: &mut Draw) -> Option<Instance> {
    // Later rules speak of repairs and temperatures, and like-named machines are mixed up by their readings.
    let has_repairs = draw.level >= FIRST_LEVEL_WITH_REPAIRS;
    let is_coherent = |policy: &Policy| {
        policy.temperature.is_some() == has_repairs
            && (policy.parts.is_some() || draw.level < FIRST_LEVEL_SURE_OF_PARTS)
    };
    let rulebook = Rulebook::draw_such_that(draw, &RULES, is_coherent)?;
    let mut firm = Firm::draw(&mut draw.stream, 0);
    let (policy, limits) = (rulebook.policy(), Limits::draw(&mut draw.stream, firm.today));
    let hall = Hall::draw(draw, &rulebook, limits)?;
    hall.write(&mut firm.books, &mut draw.stream);
    let name = hall.name;
    let job = Job {
        goal: &format!("Arrange the maintenance that the machines in the {name} hall need."),
        opening: OPENING,
        firm,
        rulebook,
        terms: limits.terms(),
        actions: &ACTIONS,
        stray: hall.stray(),
        mix_up: hall.mix_up(&policy),
        latitude: Some(hall.latitude(&policy)),
    };
    job.into_instance(
        draw,
        move |policy| hall.plan(policy),
        |clerk, policy| worked::work(clerk, name, policy, limits),
    )
}
