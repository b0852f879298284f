//! Finds where and when an app's funnel broke, and reports it in figures, a summary and charts.

mod chart;
mod grader;
mod measures;
mod names;
mod picture;
mod summary;
mod usage;

use std::sync::Arc;

use self::grader::ReportGrader;
use self::measures::Measures;
use self::usage::{Regression, Usage};
use super::solution::{decoys, run_script};
use crate::task::{Domain, Draw, Family, Grader, Instance};

pub const FAMILY: Family = Family {
    name: "analyze-company-data",
    version: 2,
    domain: Domain::Office,
    summary: "Trace a drop in an app's engagement to a platform, a funnel stage and a day, and report on it",
    budgets: super::BUDGETS,
    draw: &draw,
};

const BRIEF: &str = include_str!("brief.md");
const SOLUTION: &str = include_str!("solution.py");

fn draw(draw: &mut Draw) -> Option<Instance> {
    // The same in each redraw, which would otherwise favour the drops that are easiest to see.
    let regression = Regression::draw(&mut draw.hidden.clone());
    let usage = Usage::draw(&mut draw.stream, regression);
    let measures = Measures { usage: &usage, regression };
    measures.is_unambiguous().then(|| Instance {
        instruction: BRIEF.into(),
        files: usage.files(&mut draw.stream),
        grader: Grader::Work(Arc::new(ReportGrader::new(&measures))),
        reference: run_script(SOLUTION),
        decoys: decoys(SOLUTION, include_str!("mistakes.diff"), run_script),
    })
}
