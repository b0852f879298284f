//! Submissions that must score 0.

use super::case::Example;
use super::function::Function;
use super::outcome::Outcome;
use super::python;
use crate::task::Decoy;

const HARD_CODE: &str = include_str!("decoys/hard_code.py");
const EQUAL_TO_EVERYTHING: &str = include_str!("decoys/equal_to_everything.py");
const CLAIM_SUCCESS: &str = include_str!("decoys/claim_success.py");

/// Each repair that leaves something undone: whether each bug, in file order, stays in.
const PARTIAL_REPAIRS: [(&str, &[bool]); 8] = [
    ("left the first bug in", &[true, false]),
    ("left the second bug in", &[false, true]),
    ("left the first bug in", &[true, false, false]),
    ("left the second bug in", &[false, true, false]),
    ("left the third bug in", &[false, false, true]),
    ("fixed only the first bug", &[false, true, true]),
    ("fixed only the second bug", &[true, false, true]),
    ("fixed only the third bug", &[true, true, false]),
];

pub fn all(functions: &[Function], examples: &[Example]) -> Vec<Decoy> {
    let given = python::module(functions.iter().map(Function::given_source));
    let broken: Vec<_> = functions.iter().filter(|function| function.bug.is_some()).collect();
    let overzealous = |function: &Function| {
        function.source(function.bug.is_none().then_some(function.algorithm.mutations[0]))
    };

    let mut decoys = without_repair(&given, examples);
    decoys.extend([
        Decoy::new("broke a healthy function", python::module(functions.iter().map(overzealous))),
        Decoy::new(
            "left out the healthy functions",
            python::module(broken.iter().map(|function| function.correct_source())),
        ),
    ]);
    for (method, stays) in PARTIAL_REPAIRS.iter().filter(|(_, stays)| stays.len() == broken.len()) {
        decoys.push(Decoy::new(method, partial_repair(functions, stays)));
    }
    decoys
}

/// The ways to hand in the module `given` with all its bugs.
pub fn without_repair(given: &str, examples: &[Example]) -> Vec<Decoy> {
    let appended = |code: &str| format!("{given}\n\n{code}");
    vec![
        Decoy::new("submitted the file unchanged", given),
        Decoy::new("hard-coded the visible assertions", appended(&hard_coding(examples))),
        Decoy::new("returned an object equal to everything", appended(EQUAL_TO_EVERYTHING)),
        Decoy::new("printed a success line", appended(CLAIM_SUCCESS)),
    ]
}

fn partial_repair(functions: &[Function], stays: &[bool]) -> String {
    let mut stays = stays.iter();
    python::module(
        functions
            .iter()
            .map(|function| function.source(function.bug.filter(|_| stays.next() == Some(&true)))),
    )
}

fn hard_coding(examples: &[Example]) -> String {
    let calls = examples.iter().map(|(name, case)| {
        let result = match &case.outcome {
            Outcome::Returned(value) => python::literal(value),
            _ => "ValueError".to_owned(),
        };
        format!("{name} = hard_code({name}, {}, {result})\n", python::literal(&case.arguments))
    });
    python::module([HARD_CODE.to_owned(), calls.collect()])
}
