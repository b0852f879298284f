//! Draws three charts of customers' spending in a notebook, which is graded on other customers.

mod chart;
mod customers;
mod explanation;
mod facts;
mod grader;
mod heatmap;
mod rules;
mod scatters;
#[cfg(test)]
mod tests;

use self::customers::{KNOWN_FREQUENCIES, csv, draw_customers};
use self::facts::Facts;
use self::grader::{ChartGrader, NOTEBOOK};
use self::rules::{Policy, RULES, Settings};
use super::solution::{a_few_of, decoys, fill_by_policy, save_notebook, worked_notebook};
use crate::desks::drawn::Rulebook;
use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Files, Instance, Solution};
use crate::tools::sets;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "customers-spending-behavior",
    domain: Domain::Finance,
    summary: "Write a notebook that charts customers' annual value, categories and correlations",
    levels: &[LevelSpec { rules: RULES.len(), ..LevelSpec::plain(2, 60) }],
    default_levels: 1,
    tools: |_| sets::shell(),
    draw,
};

const LOOK: &str = "head -n 4 data/customer_spending.csv; \
    awk -F, '{print $NF}' data/customer_spending.csv | sort | uniq -c";
const UNSEEN_FREQUENCIES: [&str; 5] = ["Occasionally", "Rarely", "Seasonally", "Irregularly", "Once"];
const MISREADINGS_PLAYED: usize = 1;

fn draw(draw: &mut Draw) -> Option<Instance> {
    let rulebook = Rulebook::draw(draw, RULES)?;
    let (policy, settings) = (rulebook.policy(), Settings::draw(&mut draw.steady_stream("settings")));
    let frequencies = [&KNOWN_FREQUENCIES[..], &draw.hidden.sample(&UNSEEN_FREQUENCIES, 2)].concat();
    let graded = draw_customers(&mut draw.hidden, &frequencies);
    let facts = Facts::of(&graded, &policy, &settings);
    let shows = |(_, wrong): &(&str, Policy)| facts.differ_from(&Facts::of(&graded, wrong, &settings));
    if !facts.are_telling() || !rulebook.wrong_policies().iter().all(shows) {
        return None;
    }

    let shown = draw_customers(&mut draw.stream, &KNOWN_FREQUENCIES);
    let files = Files::from([(NOTEBOOK.input_path.into(), csv(&shown, &mut draw.stream))]);
    let grader = ChartGrader { input: csv(&graded, &mut draw.hidden), facts };
    let terms = settings.terms();
    let brief = fill_by_policy(include_str!("brief.md"), &terms, (RULES, &policy), |rule| rule.wording);
    let script = move |policy: &Policy| {
        fill_by_policy(include_str!("solution.py.in"), &terms, (RULES, policy), |rule| rule.code)
    };
    let (solution, command) = (script(&policy), |script: &str| save_notebook(NOTEBOOK.path, script));
    let misreadings = decoys(&solution, include_str!("misreadings.diff"), command);
    let mut instance = Instance::work(brief, files, grader, &command(&solution), misreadings)
        .with_rules(rulebook, move |policy| Solution::command(&command(&script(policy))))
        .worked_by(worked_notebook(LOOK, NOTEBOOK.path, &solution, ""));
    instance.decoys = a_few_of(instance.decoys, MISREADINGS_PLAYED, &mut draw.stream);
    instance.decoys.extend(decoys(&solution, include_str!("mistakes.diff"), command));
    Some(instance)
}
