//! What must hold of every task in the catalog.

use std::collections::BTreeMap;
use std::sync::Arc;

use deskgym::desks::Catalog;
use deskgym::episode::{Action, Episode, Toolbox};
use deskgym::interface::{Interface, ToolOptions};
use deskgym::sandbox::Sandbox;
use deskgym::task::{Instance, Takes, Task, ToolCall};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// A line for each version of a task. Lines are added, never changed.
const LEDGER: &str = include_str!("instance_hashes.txt");

/// An instance that draws a level's rules is many times the work, and shows a change in far more places.
fn is_large(task: &Task) -> bool {
    !task.is_default || task.desk == "office"
}

fn seeds(task: &Task) -> impl Iterator<Item = u64> + use<> {
    let train_seeds = if is_large(task) { 1 } else { 30 };
    (0..train_seeds).chain([1 << 52, u64::MAX])
}

/// The first observation in each interface, the budget and the files.
fn what_the_agent_sees(task: &Arc<Task>, seed: u64, instance: &Arc<Instance>) -> Value {
    let mut observations = Vec::new();
    for interface in Interface::ALL.into_iter().filter(|interface| interface.serves(task)) {
        for plain_names in [false, true] {
            let (_, first) = interface
                .start(task.clone(), seed, instance.clone(), ToolOptions { plain_names, native_tools: false })
                .unwrap();
            observations.push(first.observation);
        }
    }
    let mut files = BTreeMap::new();
    for (name, node) in instance.files.iter() {
        files.insert(name, hex::encode(Sha256::digest(node.bytes().unwrap())));
    }
    json!([observations, task.budget_calls, files])
}

/// What the worked solution is shown, where that is behind tools and in no file.
async fn what_the_tools_show(task: &Arc<Task>, instance: &Arc<Instance>, sandbox: &Sandbox) -> Vec<String> {
    let (mut episode, _) =
        Episode::start(task.clone(), instance.clone(), Toolbox::plain(instance.tools.clone()));
    let mut outputs = Vec::new();
    for call in &instance.worked.as_ref().unwrap().calls {
        outputs.push(episode.act(&Action::Call(call.clone()), sandbox).await.unwrap().output);
    }
    outputs
}

/// The calls of the reference and of each decoy and, with a sandbox, the verdict on each.
async fn solutions(
    task: &Arc<Task>,
    seed: u64,
    instance: &Arc<Instance>,
    sandbox: Option<&Sandbox>,
) -> Value {
    let decoys = instance.decoys.iter().map(|decoy| (decoy.method.as_str(), &decoy.solution));
    let mut solutions = Vec::new();
    for (method, solution) in [("reference", &instance.reference)].into_iter().chain(decoys) {
        let toolbox = Toolbox::for_seed(task, instance.tools.clone(), seed, false);
        let calls = toolbox.calls_for(instance, solution);
        let mut verdict = Value::Null;
        if let Some(sandbox) = sandbox {
            let (mut episode, _) = Episode::start(task.clone(), instance.clone(), toolbox);
            for call in calls.iter().cloned().chain([ToolCall::end_episode()]) {
                episode.act(&Action::Call(call), sandbox).await.unwrap();
            }
            let ending = episode.ending().unwrap();
            verdict = json!([ending.outcome, ending.reward, ending.reason, ending.decoy]);
        }
        solutions.push(json!([method, calls, verdict]));
    }
    solutions.into()
}

async fn behaviour_hash(task: Arc<Task>, sandbox: Arc<Sandbox>) -> String {
    let mut digest = Sha256::new();
    for seed in seeds(&task) {
        let instance = task.generate(seed).unwrap();
        if instance.state.is_some() && is_large(&task) {
            digest.update(what_the_tools_show(&task, &instance, &sandbox).await.concat());
        }
        // A grading that runs programs takes up to seconds, so only the first instance has those.
        let judges_workspace = instance.grader.takes() == Takes::NoAnswer && instance.state.is_none();
        let is_slow = judges_workspace || instance.grader.need().is_some() || is_large(&task);
        let sandbox = (seed == 0 || !is_slow).then_some(&*sandbox);
        digest.update(what_the_agent_sees(&task, seed, &instance).to_string());
        digest.update(solutions(&task, seed, &instance, sandbox).await.to_string());
    }
    hex::encode(&digest.finalize()[..16])
}

async fn check_against_ledger(tasks: &[Arc<Task>]) {
    let mut recorded = BTreeMap::new();
    for line in LEDGER.lines().filter(|line| !line.starts_with('#')) {
        let (version, hash) = line.rsplit_once(' ').unwrap();
        assert!(recorded.insert(version, hash).is_none(), "{version} is in the ledger twice");
    }
    let sandbox = crate::start_sandbox().await;
    let hashing = tasks.iter().map(|task| tokio::spawn(behaviour_hash(task.clone(), sandbox.clone())));
    let hashes: Vec<_> = stream::iter(hashing).buffered(8).collect().await;

    let mut faults = Vec::new();
    for (task, hash) in tasks.iter().zip(hashes) {
        let hash = hash.unwrap();
        let version = format!("{} v{}", task.id, task.version());
        match recorded.get(version.as_str()) {
            Some(&known) if known == hash => {}
            Some(_) => faults.push(format!("{version} has changed: raise the task's version")),
            None => {
                faults.push(format!("add this line to tests/desks/instance_hashes.txt: {version} {hash}"))
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "a long audit, which scripts/audit runs"]
async fn a_task_that_changes_its_behaviour_raises_its_version() {
    check_against_ledger(Catalog::built_in().tasks()).await;
}

/// The highest level uses the most of a family's code. The data desk's files take minutes to generate and grade.
#[tokio::test(flavor = "multi_thread")]
async fn a_familys_highest_level_keeps_the_behaviour_of_its_version() {
    let catalog = Catalog::built_in();
    let is_highest = |task: &Task| {
        catalog.tasks().iter().all(|other| other.family_name != task.family_name || other.level <= task.level)
    };
    let tasks = catalog.tasks().iter().filter(|task| task.desk != "data" && is_highest(task));
    check_against_ledger(&Vec::from_iter(tasks.cloned())).await;
}

#[test]
fn neighbouring_seeds_give_different_instances() {
    for task in Catalog::built_in().tasks() {
        let [one, other] = [7, 8].map(|seed| task.generate(seed).unwrap());
        assert!((&one.instruction, &one.files) != (&other.instruction, &other.files), "{}", task.id);
    }
}

#[test]
fn a_selector_means_the_default_tasks_unless_it_names_levels() {
    let catalog = Catalog::built_in();
    let ids = |names: &str, levels: Option<&str>| {
        let names = Vec::from_iter(names.split_whitespace().map(str::to_owned));
        let found = catalog.select(&names, levels.map(|levels| levels.parse().unwrap()).as_ref());
        found
            .map(|found| Vec::from_iter(found.iter().map(|(task, _)| task.id.clone())))
            .map_err(|error| error.to_string())
    };
    assert_eq!(ids("", None).unwrap().len(), 95);
    assert_eq!(ids("", Some("10")).unwrap().len(), 30);
    assert_eq!(ids("shift", Some("4-6")).unwrap().len(), 24);
    assert_eq!(ids("media numeric-math", None).unwrap(), ["media-m1", "media-m2", "numeric-math"]);
    assert_eq!(ids("media numeric-math", Some("3")).unwrap(), ["media-m3", "numeric-math-L3"]);
    assert_eq!(ids("line-oee-L9 sci_flood", Some("4")).unwrap(), ["line-oee-L9", "sci_flood-L4"]);
    assert_eq!(ids("data", Some("4-6")).unwrap_err(), "data has no task at the levels 4-6");
}

#[test]
fn an_unknown_id_is_told_the_nearest() {
    let catalog = Catalog::built_in();
    let message = catalog.find("line_oee-L2-i5").unwrap_err().to_string();
    assert!(message.contains("nearest ids are line-oee-L2, "), "{message}");
    let (task, seed) = catalog.find(" LINE-OEE-l2-i5").unwrap();
    assert_eq!((task.id.as_str(), seed), ("line-oee-L2", Some(5)));
}
