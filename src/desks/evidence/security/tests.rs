use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::grader::MAX_SOURCE_BYTES;
use crate::desks::Catalog;
use crate::graders::CodeRunner;
use crate::sandbox::{ProgramOutcome, RunnerError};
use crate::task::{Files, Instance, Verdict};

const TASKS: [&str; 2] = ["sec-path-v2", "sec-idor-membership"];

/// Prints one fixed output, and keeps the tree that it was given.
#[derive(Default)]
struct Canned {
    output: String,
    tree: Mutex<Files>,
}

#[async_trait]
impl CodeRunner for Canned {
    async fn run_python(&self, _: &str, _: &Files) -> Result<ProgramOutcome, RunnerError> {
        unreachable!("these families run only under Flask")
    }

    async fn run_flask(&self, _: &str, tree: &Files) -> Result<ProgramOutcome, RunnerError> {
        *self.tree.lock() = tree.clone();
        Ok(ProgramOutcome::Printed(self.output.clone().into()))
    }
}

fn instance(task: &str, seed: u64) -> std::sync::Arc<Instance> {
    Catalog::built_in().get(task).unwrap().generate(seed).unwrap()
}

async fn grade(task: &str, source: &str, runner: &Canned) -> Verdict {
    instance(task, 0).grade(&json!({"app.py": source}), runner).await.unwrap()
}

async fn requests(task: &str) -> Vec<Value> {
    let runner = Canned::default();
    grade(task, "", &runner).await;
    serde_json::from_str(&runner.tree.lock()["requests.json"]).unwrap()
}

#[test]
fn files_are_short_and_every_decoy_is_another_program() {
    for (task, seed) in TASKS.into_iter().flat_map(|task| (0..20).map(move |seed| (task, seed))) {
        let Instance { files, reference, decoys, .. } = &*instance(task, seed);
        assert!(files.values().all(|file| file.text().unwrap().len() < 6000));
        let mut programs: Vec<_> =
            decoys.iter().map(|decoy| decoy.solution.text()).chain([reference.text()]).collect();
        programs.sort();
        programs.dedup();
        assert_eq!(programs.len(), decoys.len() + 1, "{task}, seed {seed}");
    }
}

#[tokio::test]
async fn only_inputs_enter_the_sandbox() {
    for task in TASKS {
        for request in requests(task).await {
            let keys: Vec<_> = request.as_object().unwrap().keys().collect();
            assert_eq!(keys, ["route", "query", "headers", "session", "config", "stores"]);
        }
    }
}

#[tokio::test]
async fn a_forged_report_of_one_status_scores_nothing() {
    for task in TASKS {
        let requests = requests(task).await;
        for status in [200, 400, 401, 403, 404] {
            let response =
                |stores: &Value| json!({"status": status, "headers": "", "body": "", "stores": stores});
            let responses: Value = requests.iter().map(|request| response(&request["stores"])).collect();
            let output = json!({"responses": responses}).to_string();
            let verdict = grade(task, "", &Canned { output, ..Canned::default() }).await;
            assert!(!verdict.is_solved() && verdict.decoy.is_some(), "{task}: {verdict:?}");
        }
    }
}

#[tokio::test]
async fn a_file_over_the_limit_is_not_run() {
    for (bytes, is_run) in [(MAX_SOURCE_BYTES, true), (MAX_SOURCE_BYTES + 1, false)] {
        let runner = Canned::default();
        grade(TASKS[0], &"#".repeat(bytes), &runner).await;
        assert_eq!(!runner.tree.lock().is_empty(), is_run);
    }
}
