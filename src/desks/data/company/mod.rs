//! Finds where and when an app's funnel broke, and reports it in figures, a summary and charts.

mod chart;
mod grader;
mod measures;
mod names;
mod picture;
mod summary;
mod usage;

use self::grader::ReportGrader;
use self::measures::Measures;
use self::usage::{Regression, Usage};
use super::solution::{decoys, run_script};
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "analyze-company-data",
    domain: Domain::Office,
    summary: "Trace a drop in an app's engagement to a platform, a funnel stage and a day, and report on it",
    levels: &[LevelSpec::plain(2, 60)],
    default_levels: 1,
    tools: |_| sets::shell(),
    draw,
};

const BRIEF: &str = include_str!("brief.md");
const SOLUTION: &str = include_str!("solution.py");

fn draw(draw: &mut Draw) -> Option<Instance> {
    // The same in each redraw, which would otherwise favour the drops that are easiest to see.
    let regression = Regression::draw(&mut draw.hidden.clone());
    let usage = Usage::draw(&mut draw.stream, regression);
    let measures = Measures { usage: &usage, regression };
    if !measures.is_unambiguous() {
        return None;
    }
    let files = usage.files(&mut draw.stream);
    let decoys = decoys(SOLUTION, include_str!("mistakes.diff"), run_script);
    Some(Instance::work(BRIEF.into(), files, ReportGrader::new(&measures), &run_script(SOLUTION), decoys))
}
