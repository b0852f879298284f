//! Fills a Word template with a payment reminder for each customer who is due one.

mod filling;
mod job;
mod ledger;
mod letter;
mod mailing;
mod merge;
mod package;
mod reading;
mod records;
mod rules;
mod sheets;
mod styles;
mod template;
mod writing;

use crate::desks::{BuiltIn, LevelSpec};
use crate::task::Domain;
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "doc-letters",
    domain: Domain::Office,
    summary: "Fill a Word template with a reminder for each customer who is due one",
    // `rows` counts customers.
    levels: &[
        LevelSpec { version: 1, budget_calls: 16, rules: 3, hops: 0, distractors: 0, rows: 6 },
        LevelSpec { version: 1, budget_calls: 16, rules: 4, hops: 0, distractors: 0, rows: 8 },
        LevelSpec { version: 1, budget_calls: 18, rules: 5, hops: 0, distractors: 0, rows: 9 },
        LevelSpec { version: 1, budget_calls: 20, rules: 6, hops: 1, distractors: 0, rows: 10 },
        LevelSpec { version: 1, budget_calls: 20, rules: 7, hops: 1, distractors: 1, rows: 11 },
        LevelSpec { version: 1, budget_calls: 22, rules: 8, hops: 2, distractors: 1, rows: 12 },
        LevelSpec { version: 1, budget_calls: 24, rules: 9, hops: 2, distractors: 2, rows: 13 },
        LevelSpec { version: 1, budget_calls: 26, rules: 10, hops: 3, distractors: 3, rows: 14 },
        LevelSpec { version: 1, budget_calls: 28, rules: 12, hops: 3, distractors: 4, rows: 15 },
        LevelSpec { version: 1, budget_calls: 30, rules: 13, hops: 4, distractors: 5, rows: 16 },
    ],
    default_levels: 3,
    tools: |_| sets::shell(),
    draw: job::draw,
};
