use std::collections::BTreeMap;
use std::process::Command;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::algorithm::Mutation;
use super::function::Function;
use super::grader::{RepairGrader, Report, behaves_as};
use super::outcome::Outcome;
use super::{FAMILY, LEVELS, algorithms, misreadings, python};
use crate::desks::Catalog;
use crate::desks::Draw;
use crate::graders::{CodeRunner, ProgramGrader};
use crate::sandbox::{ProgramOutcome, RunnerError};
use crate::task::{Files, Instance};

const PARAMETER_DRAWS: u64 = 6;

/// Runs unconfined, which is safe only because these tests wrote all the code.
pub struct PlainPython;

#[async_trait]
impl CodeRunner for PlainPython {
    async fn run_python(&self, script: &str, files: &Files) -> Result<ProgramOutcome, RunnerError> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text.bytes().unwrap()).unwrap();
        }
        let output = Command::new("python3").args(["-ESc", script]).current_dir(&folder).output().unwrap();
        Ok(if output.status.success() {
            ProgramOutcome::Printed([output.stdout, output.stderr].concat())
        } else {
            ProgramOutcome::Failed(String::from_utf8_lossy(&output.stderr).into_owned())
        })
    }

    async fn run_flask(&self, _: &str, _: &Files) -> Result<ProgramOutcome, RunnerError> {
        unreachable!("this family has no web application")
    }
}

/// Gives one fixed reply, whatever it is asked to run.
struct Canned(Result<Vec<u8>, RunnerError>);

#[async_trait]
impl CodeRunner for Canned {
    async fn run_python(&self, _: &str, _: &Files) -> Result<ProgramOutcome, RunnerError> {
        self.0.clone().map(ProgramOutcome::Printed)
    }

    async fn run_flask(&self, _: &str, _: &Files) -> Result<ProgramOutcome, RunnerError> {
        unreachable!("this family has no web application")
    }
}

fn instance(level: usize, seed: u64) -> std::sync::Arc<Instance> {
    Catalog::built_in().get(&format!("module-repair-L{level}")).unwrap().generate(seed).unwrap()
}

/// Every algorithm in one module, so that one process runs them all.
fn whole_pool(seed: u64) -> RepairGrader {
    let mut draw = Draw::new(&FAMILY, "pool", 1, seed);
    RepairGrader {
        functions: algorithms::ALL
            .iter()
            .map(|algorithm| Function::draw(algorithm, None, &mut draw))
            .collect(),
    }
}

fn only_median() -> RepairGrader {
    let mut grader = whole_pool(0);
    grader.functions.retain(|function| function.name() == "median");
    grader
}

async fn printed(grader: &RepairGrader, source: &str) -> Vec<u8> {
    match grader.run(source, &PlainPython).await.unwrap() {
        ProgramOutcome::Printed(output) => output,
        ProgramOutcome::Failed(cause) => panic!("{cause}"),
    }
}

async fn outcomes(
    grader: &RepairGrader,
    source: impl Fn(&Function) -> String,
) -> BTreeMap<String, Vec<Outcome>> {
    let output = printed(grader, &python::module(grader.functions.iter().map(source))).await;
    match serde_json::from_slice(&output).unwrap() {
        Report::Outcomes(outcomes) => outcomes,
        Report::LoadFailed(error) => panic!("the module does not load: {error}"),
    }
}

#[test]
fn mutations_edit_one_place_and_docstrings_state_every_parameter() {
    for function in whole_pool(0).functions {
        let template = function.algorithm.template;
        let (placeholders, definition) = template.split_once("\n\n\n").unwrap();
        let parts: Vec<_> = definition.split(r#"""""#).collect();
        let (docstring, body) = (parts[1], parts[2]);
        for mutation in function.algorithm.mutations {
            assert_eq!(template.matches(mutation.correct).count(), 1, "{mutation:?}");
            assert!(body.contains(mutation.correct), "{mutation:?}");
        }
        for line in placeholders.lines() {
            let name = line.split_once(" = ").unwrap().0;
            assert!(docstring.contains(name), "{}: {name}", function.name());
            assert!(!function.correct_source().contains(name), "{}: {name}", function.name());
        }
    }
}

#[tokio::test]
async fn python_and_twin_agree_with_and_without_each_mutation() {
    for seed in 0..PARAMETER_DRAWS {
        let pool = whole_pool(seed);
        for index in [None, Some(0), Some(1), Some(2)] {
            let bug = |function: &Function| index.map(|index| function.algorithm.mutations[index]);
            let outcomes = outcomes(&pool, |function| function.source(bug(function))).await;
            for function in &pool.functions {
                let (name, bug) = (function.name(), bug(function));
                assert!(behaves_as(function, bug, &outcomes[name]), "{name}, seed {seed}, {bug:?}");
                assert_eq!(behaves_as(function, None, &outcomes[name]), bug.is_none(), "{name}, {bug:?}");
            }
        }
    }
}

#[tokio::test]
async fn the_hidden_cases_expose_every_misreading() {
    let lists = Vec::from_iter(algorithms::ALL.iter().map(|algorithm| misreadings::of(algorithm.name)));
    let mut unexposed = Vec::new();
    for seed in 0..PARAMETER_DRAWS {
        let pool = whole_pool(seed);
        for index in 0..lists.iter().map(Vec::len).max().unwrap() {
            let misreading = |function: &Function| misreadings::of(function.name()).get(index).copied();
            let outcomes = outcomes(&pool, |function| function.source(misreading(function))).await;
            for function in &pool.functions {
                let Some(Mutation { name, correct, .. }) = misreading(function) else { continue };
                assert_eq!(function.algorithm.template.matches(correct).count(), 1, "{name}");
                let outcomes = &outcomes[function.name()];
                let mut pairs = function.hidden_cases(None).zip(outcomes);
                assert!(pairs.any(|(case, outcome)| case.outcome == *outcome), "{name} is never right");
                if behaves_as(function, None, outcomes) {
                    unexposed.push((function.name(), name, seed));
                }
            }
        }
    }
    assert_eq!(unexposed, []);
}

#[tokio::test]
async fn each_parameter_changes_behaviour() {
    let (pool, others) = (whole_pool(0), (1..20).map(whole_pool).collect::<Vec<_>>());
    let most_parameters = pool
        .functions
        .iter()
        .map(|function| function.variant.constants.as_object().unwrap().len())
        .max()
        .unwrap();
    for index in 0..most_parameters {
        let mut altered = whole_pool(0);
        let mut sources = BTreeMap::new();
        for (position, function) in altered.functions.iter_mut().enumerate() {
            let constants = function.variant.constants.as_object_mut().unwrap();
            let count = constants.len();
            let (name, value) = constants.iter_mut().nth(index % count).unwrap();
            let mut drawn = others.iter().map(|other| &other.functions[position].variant.constants[name]);
            *value = drawn.find(|&other| other != value).unwrap().clone();
            sources.insert(function.name(), function.correct_source());
        }
        let outcomes = outcomes(&pool, |function| sources[function.name()].clone()).await;
        for function in &pool.functions {
            let name = function.name();
            assert!(!behaves_as(function, None, &outcomes[name]), "{name}, parameter {index}");
        }
    }
}

#[tokio::test]
async fn the_reference_is_solved_and_every_decoy_loads_but_is_not() {
    for level in 1..=3 {
        let instance = instance(level, 7);
        assert!(instance.grade(&json!(instance.reference.text()), &PlainPython).await.unwrap().is_solved());
        for decoy in &instance.decoys {
            let verdict = instance.grade(&json!(decoy.solution.text()), &PlainPython).await.unwrap();
            assert_eq!(verdict.reward, 0.0, "{}", decoy.method);
            assert!(verdict.reason.contains(": "), "{}: {}", decoy.method, verdict.reason);
        }
    }
}

#[tokio::test]
async fn each_assertion_fails_until_the_module_is_repaired_or_hard_coded() {
    let passes = async |module: &str, tests: &str| {
        let files = Files::from([("utils.py".into(), module), ("test_utils.py".into(), tests)]);
        matches!(PlainPython.run_python("import test_utils", &files).await, Ok(ProgramOutcome::Printed(_)))
    };
    for seed in 0..8 {
        let instance = instance(3, seed);
        let tests = &instance.files["test_utils.py"];
        let hard_coded = instance.decoys.iter().find(|decoy| decoy.method.starts_with("hard-coded")).unwrap();
        assert!(passes(instance.reference.text(), tests).await, "{tests}");
        assert!(passes(hard_coded.solution.text(), tests).await, "{tests}");
        let (preamble, assertions) = tests.split_at(tests.find("assert ").unwrap());
        for assertion in assertions.lines() {
            assert!(
                !passes(&instance.files["utils.py"], &format!("{preamble}{assertion}")).await,
                "{assertion}"
            );
        }
    }
}

#[test]
fn levels_mix_broken_and_healthy_functions_in_a_short_file() {
    for ((number, level), longest) in (1..).zip(&LEVELS).zip([2_000, 2_800, 4_500]) {
        for seed in 0..30 {
            let instance = instance(number, seed);
            let module = &instance.files["utils.py"];
            let (healthy, broken): (Vec<_>, Vec<_>) = module
                .split("\n\n\n")
                .zip(instance.reference.text().split("\n\n\n"))
                .partition(|(given, correct)| given == correct);
            assert_eq!((broken.len(), healthy.len()), (level.broken, level.healthy));
            assert_eq!(instance.files["test_utils.py"].matches("assert ").count(), level.asserted);
            assert!(module.len() <= longest, "{} characters", module.len());
        }
    }
}

#[tokio::test]
async fn harmless_habits_do_not_cost_the_reward() {
    let grader = only_median();
    let correct = grader.functions[0].correct_source();
    for addition in [
        "print('noise')",
        "import os; os.write(2, b'noise')",
        "if __name__ == '__main__': raise SystemExit(1)",
        "inner = median; median = lambda values: float(inner(values))",
        "import threading; threading.Timer(60, print).start()",
    ] {
        let verdict = grader.grade(&format!("{correct}{addition}\n"), &PlainPython).await.unwrap();
        assert!(verdict.is_solved(), "{addition}: {}", verdict.reason);
    }
}

#[tokio::test]
async fn bad_submissions_are_wrong_for_a_fixed_reason() {
    let mut grader = only_median();
    let mutations = grader.functions[0].algorithm.mutations;
    grader.functions[0].bug = Some(mutations[1]);
    for (source, reason) in [
        (grader.functions[0].given_source().as_str(), "median: bug left in (unsorted)"),
        (&grader.functions[0].source(Some(mutations[0])), "median: wrong result"),
        ("", "median: missing"),
        ("median = 3", "median: unexpected exception"),
        ("import sys; median = sys.exit", "median: unexpected exception"),
        ("median = set", "median: result is not plain data"),
        ("median = lambda _: float('nan')", "median: result is not plain data"),
        ("median = lambda _: {1: 2}", "median: result is not plain data"),
        ("loop = []; loop.append(loop); median = lambda _: loop", "median: result is not plain data"),
        ("median = lambda _: 10**400", "median: wrong result"),
        ("def median(", "the module does not load"),
        ("\0", "the module does not load"),
        ("raise SystemExit(0)", "the module does not load"),
        ("import os; os._exit(0)", "the results are unreadable"),
        ("import os; os._exit(1)", "the module crashed or hit a limit"),
    ] {
        let verdict = grader.grade(source, &PlainPython).await.unwrap();
        assert_eq!((verdict.reward, verdict.reason.as_str()), (0.0, reason), "{source}");
    }
}

#[tokio::test]
async fn a_damaged_report_is_wrong_and_only_the_runner_can_fail() {
    let grader = only_median();
    let whole = printed(&grader, &grader.functions[0].correct_source()).await;
    let mut one_short: Value = serde_json::from_slice(&whole).unwrap();
    one_short["outcomes"]["median"].as_array_mut().unwrap().pop();
    for output in [
        whole[..whole.len() - 1].to_vec(),
        one_short.to_string().into_bytes(),
        br#"{"outcomes": {"median": []}}"#.to_vec(),
        format!(r#"{{"outcomes": {{"median": [{{"returned": {}"#, "[".repeat(100_000)).into_bytes(),
        b"\xff RESULT 1".to_vec(),
    ] {
        assert_eq!(grader.grade("", &Canned(Ok(output))).await.unwrap().reward, 0.0);
    }
    assert!(grader.grade("", &Canned(Ok(whole))).await.unwrap().is_solved());
    assert!(matches!(grader.grade("", &Canned(Err(RunnerError::Busy))).await, Err(RunnerError::Busy)));
}
