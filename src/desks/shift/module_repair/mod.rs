//! Repair a Python module so that every function does what its docstring says.
//!
//! Each algorithm exists twice: as the Python that the agent reads, and as a Rust twin that gives the
//! expected results. Thus no expected result ever enters the sandbox.

mod algorithm;
mod algorithms;
mod case;
mod decoys;
mod function;
mod grader;
mod inputs;
mod outcome;
mod python;
#[cfg(test)]
mod tests;

use crate::desks::{BuiltIn, Draw, LevelSpec};
use crate::task::{Domain, Files, Instance};
use crate::tools::sets;
use function::Function;
use grader::RepairGrader;

pub const FAMILY: BuiltIn = BuiltIn {
    name: "module-repair",
    domain: Domain::Software,
    summary: "Fix the functions of a Python module that contradict their docstrings",
    levels: &[LevelSpec::plain(1, 8), LevelSpec::plain(1, 10), LevelSpec::plain(1, 12)],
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
    its docstring on hidden inputs. Answer with the whole corrected utils.py as text, not a diff: all of its \
    functions, with their names and parameters unchanged, using only the standard library. \
    You may leave out the docstrings.";

fn draw(draw: &mut Draw) -> Option<Instance> {
    let level = &LEVELS[usize::from(draw.level) - 1];
    let functions = draw_functions(draw, level);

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
    let instruction = format!("{} {REQUEST}", level.briefing);
    let reference = python::module(functions.iter().map(Function::correct_source));
    let decoys = decoys::all(&functions, &examples);
    Some(Instance::program(instruction, files, RepairGrader { functions }, reference, decoys))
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
