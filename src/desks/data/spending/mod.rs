//! Draws three charts of customers' spending in a notebook, which is graded on other customers.

mod customers;
mod facts;
mod grader;

use self::customers::{KNOWN_FREQUENCIES, csv, draw_customers};
use self::facts::Facts;
use self::grader::{ChartGrader, NOTEBOOK};
use super::solution::{decoys, save_notebook};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Files, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "customers-spending-behavior",
    domain: Domain::Finance,
    summary: "Write a notebook that charts customers' annual value, categories and correlations",
    levels: &[LevelSpec::plain(1, 60)],
    default_levels: 1,
    tools: |_| sets::shell(),
    draw,
};

const SOLUTION: &str = include_str!("solution.py");
const UNSEEN_FREQUENCIES: [&str; 5] = ["Occasionally", "Rarely", "Seasonally", "Irregularly", "Once"];

fn draw(draw: &mut Draw) -> Option<Instance> {
    let frequencies = [&KNOWN_FREQUENCIES[..], &draw.hidden.sample(&UNSEEN_FREQUENCIES, 2)].concat();
    let graded = draw_customers(&mut draw.hidden, &frequencies);
    let facts = Facts::of(&graded)?;
    let shown = draw_customers(&mut draw.stream, &KNOWN_FREQUENCIES);
    let command = |script: &str| save_notebook(NOTEBOOK.path, script);
    let files = Files::from([(NOTEBOOK.input_path.into(), csv(&shown, &mut draw.stream))]);
    let grader = ChartGrader { input: csv(&graded, &mut draw.hidden), facts };
    let decoys = decoys(SOLUTION, include_str!("mistakes.diff"), command);
    Some(Instance::work(include_str!("brief.md").into(), files, grader, &command(SOLUTION), decoys))
}
