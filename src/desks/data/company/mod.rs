//! Finds where and when an app's funnel broke, and reports it in figures, a summary and charts.

mod chart;
mod exports;
mod grader;
mod measures;
mod names;
mod picture;
mod summary;
mod usage;

use self::grader::ReportGrader;
use self::measures::Measures;
use self::usage::{Regression, Usage};
use super::solution::{a_few_of, decoys, run_script};
use crate::desks::drawn::Terms;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Instance};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "analyze-company-data",
    domain: Domain::Office,
    summary: "Trace a drop in an app's engagement to a platform, a funnel stage and a day, and report on it",
    levels: &[LevelSpec::plain(3, 60)],
    default_levels: 1,
    tools: |_| sets::shell(),
    draw,
};

const BRIEF: &str = include_str!("brief.md");
const SOLUTION: &str = include_str!("solution.py");
const MISREADINGS_PLAYED: usize = 2;

fn draw(draw: &mut Draw) -> Option<Instance> {
    // The same in each redraw, which would otherwise favour the drops that are easiest to see.
    let regression = Regression::draw(&mut draw.hidden.clone());
    let usage = Usage::draw(&mut draw.stream, regression);
    let measures = Measures { usage: &usage, regression };
    if !measures.is_unambiguous() {
        return None;
    }
    let files = exports::files(&usage, &mut draw.stream);
    let misreadings = decoys(SOLUTION, include_str!("misreadings.diff"), run_script);
    let mut decoys = decoys(SOLUTION, include_str!("mistakes.diff"), run_script);
    decoys.extend(a_few_of(misreadings, MISREADINGS_PLAYED, &mut draw.stream));
    let grader = ReportGrader::new(&measures);
    let instance = Instance::work(BRIEF.into(), files, grader, &run_script(SOLUTION), decoys);
    Some(instance.worked_in_shell(SOLUTION, &Terms::default()))
}
