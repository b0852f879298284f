//! Repair a Python module so that every function does what its docstring says, or from level 4 its
//! specification.
//!
//! Each algorithm exists twice: as the Python that the agent reads, and as a Rust twin that gives the
//! expected results. Thus no expected result ever enters the sandbox.

mod algorithm;
mod algorithms;
mod billing;
mod case;
mod decoys;
mod function;
mod grader;
mod inputs;
#[cfg(test)]
mod misreadings;
mod outcome;
mod python;
#[cfg(test)]
mod tests;
mod worked;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Files, Instance};
use crate::tools::pages::MAX_READ_CHARS;
use crate::tools::sets;
use function::Function;
use grader::RepairGrader;
use python::FORMAT;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "module-repair",
    domain: Domain::Software,
    summary: "Fix the functions of a Python module that contradict their docstrings or specification",
    // `rows` counts the rules that the given module breaks, besides its stale tax rates.
    levels: &[
        LevelSpec::plain(2, 8),
        LevelSpec::plain(2, 10),
        LevelSpec::plain(2, 12),
        LevelSpec { version: 1, budget_calls: 14, rules: 6, hops: 0, distractors: 0, rows: 3 },
        LevelSpec { version: 1, budget_calls: 14, rules: 7, hops: 1, distractors: 0, rows: 3 },
        LevelSpec { version: 1, budget_calls: 16, rules: 8, hops: 1, distractors: 1, rows: 4 },
        LevelSpec { version: 1, budget_calls: 16, rules: 10, hops: 2, distractors: 2, rows: 4 },
        LevelSpec { version: 1, budget_calls: 18, rules: 11, hops: 2, distractors: 3, rows: 5 },
        LevelSpec { version: 1, budget_calls: 18, rules: 12, hops: 3, distractors: 4, rows: 6 },
        LevelSpec { version: 1, budget_calls: 20, rules: 14, hops: 4, distractors: 5, rows: 7 },
    ],
    default_levels: 3,
    tools: sets::scripts_at_level,
    draw,
};

struct Level {
    broken: usize,
    healthy: usize,
    /// How many of the bugs get a failing assertion.
    asserted: usize,
    /// The same numbers, as the agent is told them.
    briefing: &'static str,
}

const LEVELS: [Level; 3] = [
    Level {
        broken: 1,
        healthy: 1,
        asserted: 1,
        briefing: "One function in utils.py has a bug. test_utils.py has a failing assertion for it.",
    },
    Level {
        broken: 2,
        healthy: 1,
        asserted: 2,
        briefing: "Two functions in utils.py have one bug each. \
                   test_utils.py has a failing assertion for each.",
    },
    Level {
        broken: 3,
        healthy: 2,
        asserted: 2,
        briefing: "Three functions in utils.py have one bug each. \
                   test_utils.py has a failing assertion for only two of them.",
    },
];

const REQUEST: &str = "The docstrings are right: every function, broken or not, will be checked against \
    its docstring on hidden inputs.";

fn draw(draw: &mut Draw) -> Option<Instance> {
    let Some(level) = LEVELS.get(usize::from(draw.level) - 1) else { return billing::draw(draw) };
    let functions = draw_functions(draw, level);
    if !functions.iter().all(Function::is_well_checked) {
        return None;
    }

    let mut examples = Vec::new();
    for function in functions.iter().filter(|function| function.bug.is_some()) {
        examples.push((function.name(), function.failing_example(draw.stream.fork())?));
    }
    // In file order, the bug without an assertion would always lie below the others.
    draw.stream.shuffle(&mut examples);
    examples.truncate(level.asserted);

    let files = Files::from([
        ("utils.py".to_owned(), python::module(functions.iter().map(Function::given_source))),
        ("test_utils.py".to_owned(), python::test_file(&examples)),
    ]);
    let instruction = format!("{} {REQUEST} {FORMAT} You may leave out the docstrings.", level.briefing);
    let reference = python::module(functions.iter().map(Function::correct_source));
    let decoys = decoys::all(&functions, &examples);
    let worked = worked::repair(&files, &reference, MAX_READ_CHARS);
    Some(
        Instance::program(instruction, files, RepairGrader { functions }, reference, decoys)
            .worked_by(worked),
    )
}

/// The module's functions, shuffled so that a position says nothing of a bug.
fn draw_functions(draw: &mut Draw, level: &Level) -> Vec<Function> {
    let mut functions = Vec::new();
    for algorithm in draw.stream.sample(algorithms::ALL, level.broken + level.healthy) {
        let bug = (functions.len() < level.broken).then(|| draw.stream.pick(&algorithm.mutations));
        functions.push(Function::draw(algorithm, bug, draw));
    }
    draw.stream.shuffle(&mut functions);
    functions
}
