//! Reviews a store's parts, and orders each that runs short from the right supplier, or asks for approval.

mod actions;
mod draft;
mod part;
mod review;
mod rules;
mod store;
mod worked;

use std::sync::LazyLock;

use super::company::{self, Firm, Job};
use crate::desks::drawn::Rulebook;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance, Tools};
use actions::ACTIONS;
use rules::{Limits, OPENING, Policy, RULES};
use store::Store;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "office-restock",
    domain: Domain::Industrial,
    summary: "Place purchase orders from stock, demand, lead times, pack sizes and suppliers' terms",
    // `rows` counts the parts to review.
    levels: &[
        LevelSpec { version: 1, budget_calls: 12, rules: 3, hops: 0, distractors: 0, rows: 1 },
        LevelSpec { version: 1, budget_calls: 17, rules: 4, hops: 0, distractors: 0, rows: 2 },
        LevelSpec { version: 1, budget_calls: 23, rules: 5, hops: 0, distractors: 1, rows: 3 },
        LevelSpec { version: 1, budget_calls: 36, rules: 6, hops: 1, distractors: 1, rows: 4 },
        LevelSpec { version: 1, budget_calls: 36, rules: 7, hops: 1, distractors: 1, rows: 4 },
        LevelSpec { version: 1, budget_calls: 42, rules: 8, hops: 1, distractors: 2, rows: 5 },
        LevelSpec { version: 1, budget_calls: 54, rules: 9, hops: 2, distractors: 2, rows: 6 },
        LevelSpec { version: 1, budget_calls: 60, rules: 10, hops: 2, distractors: 3, rows: 7 },
        LevelSpec { version: 1, budget_calls: 66, rules: 11, hops: 3, distractors: 3, rows: 8 },
        LevelSpec { version: 1, budget_calls: 72, rules: 13, hops: 3, distractors: 4, rows: 9 },
    ],
    default_levels: 3,
    tools: |_| TOOLS.clone(),
    draw,
};

static TOOLS: LazyLock<Tools> = LazyLock::new(|| company::tools(&ACTIONS));

fn draw(draw: &mut Draw) -> Option<Instance> {
    // Chasing needs open orders, and a handbook that knows of those says whether they count.
    let is_coherent = |policy: &Policy| policy.chase.is_none() || policy.inbound.is_some();
    let rulebook = Rulebook::draw_such_that(draw, &RULES, is_coherent)?;
    let (policy, limits) = (rulebook.policy(), Limits::draw(&mut draw.stream));
    let mut firm = Firm::draw(&mut draw.stream, 0);
    let store = Store::draw(draw, &rulebook, limits, &mut firm)?;
    let (today, names) = (firm.today, store.names_to_review());
    let job = Job {
        goal: &format!("Review the stock of these parts, and restock as needed: {}.", names.join(", ")),
        opening: OPENING,
        firm,
        rulebook,
        terms: limits.terms(),
        actions: &ACTIONS,
        stray: store.stray(),
        mix_up: store.mix_up(&policy),
        latitude: None,
    };
    job.into_instance(
        draw,
        move |policy| store.plan(policy),
        |clerk, policy| worked::work(clerk, &names, policy, limits, today),
    )
}
