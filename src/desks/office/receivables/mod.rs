//! Matches partial and mislabelled payments to invoices, adds late fees, and chases the overdue.

mod account;
mod actions;
mod cases;
mod ledger;
mod policy;
mod rules;
mod tables;
mod worked;

use std::sync::LazyLock;

use super::company::{self, Firm, Job};
use crate::desks::drawn::Rulebook;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance, Tools};
use actions::ACTIONS;
use ledger::Ledger;
use policy::{Limits, Policy};
use rules::{OPENING, RULES};

pub const FAMILY: BuiltIn = BuiltIn {
    name: "office-receivables",
    domain: Domain::Finance,
    summary: "Match partial and mislabelled payments to invoices, add late fees, and chase the overdue",
    // `rows` counts customers.
    levels: &[
        LevelSpec { version: 1, budget_calls: 12, rules: 2, hops: 0, distractors: 0, rows: 1 },
        LevelSpec { version: 1, budget_calls: 24, rules: 4, hops: 0, distractors: 0, rows: 2 },
        LevelSpec { version: 1, budget_calls: 32, rules: 4, hops: 0, distractors: 1, rows: 3 },
        LevelSpec { version: 1, budget_calls: 36, rules: 5, hops: 1, distractors: 1, rows: 3 },
        LevelSpec { version: 1, budget_calls: 39, rules: 6, hops: 1, distractors: 1, rows: 3 },
        LevelSpec { version: 1, budget_calls: 48, rules: 7, hops: 1, distractors: 2, rows: 4 },
        LevelSpec { version: 1, budget_calls: 57, rules: 8, hops: 2, distractors: 2, rows: 5 },
        LevelSpec { version: 1, budget_calls: 63, rules: 9, hops: 2, distractors: 3, rows: 6 },
        LevelSpec { version: 1, budget_calls: 66, rules: 10, hops: 3, distractors: 3, rows: 6 },
        LevelSpec { version: 1, budget_calls: 72, rules: 11, hops: 3, distractors: 4, rows: 7 },
    ],
    default_levels: 3,
    tools: |_| TOOLS.clone(),
    draw,
};

static TOOLS: LazyLock<Tools> = LazyLock::new(|| company::tools(&ACTIONS));

fn draw(draw: &mut Draw) -> Option<Instance> {
    // Three payments can seldom show both rules, beside a payment with a reference and one without.
    let has_room =
        |policy: &Policy| draw.knobs.rows > 3 || policy.crossed.is_none() || policy.remainder.is_none();
    let rulebook = Rulebook::draw_such_that(draw, &RULES, has_room)?;
    let (policy, limits) = (rulebook.policy(), Limits::draw(&mut draw.stream));
    let mut firm = Firm::draw(&mut draw.stream, 0);
    let ledger = Ledger::draw(draw, &rulebook, limits, &mut firm)?;
    let mix_up = if draw.knobs.distractors > 0 { Some(ledger.mix_up(&policy)?) } else { None };
    let today = firm.today;
    let job = Job {
        goal: "Deal with the open payments, and then with the overdue invoices.",
        opening: OPENING,
        firm,
        rulebook,
        terms: limits.terms(),
        actions: &ACTIONS,
        stray: ledger.stray(),
        mix_up,
        latitude: None,
    };
    job.into_instance(
        draw,
        move |policy| ledger.plan(policy),
        |clerk, policy| worked::work(clerk, policy, limits, today),
    )
}
