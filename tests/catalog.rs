//! What must hold of every task in the catalog.

use std::collections::BTreeMap;

use deskgym::desks::Catalog;
use deskgym::episode::Toolbox;
use deskgym::task::Task;
use sha2::{Digest, Sha256};

/// A line for each family version that has ever been served. Lines are added, never changed.
const LEDGER: &str = include_str!("instance_hashes.txt");

fn seeds() -> impl Iterator<Item = u64> {
    (0..30).chain([1 << 52, u64::MAX])
}

/// All that the agent sees and all that decides its reward.
fn describe(task: &Task, seed: u64) -> String {
    let toolbox = Toolbox::for_instance(task, seed, false);
    let names: Vec<_> = toolbox.tools().map(|tool| toolbox.call(tool, [(); 3])).collect();
    format!("{:?} {} {}", task.generate(seed), serde_json::json!(names), task.budget_calls)
}

#[test]
fn a_family_that_changes_its_instances_raises_its_version() {
    let mut recorded = BTreeMap::new();
    for line in LEDGER.lines().filter(|line| !line.starts_with('#')) {
        let (version, hash) = line.rsplit_once(' ').unwrap();
        assert!(recorded.insert(version, hash).is_none(), "{version} is in the ledger twice");
    }
    let catalog = Catalog::built_in();
    let mut faults = Vec::new();
    for tasks in catalog.tasks().chunk_by(|one, other| one.family.name == other.family.name) {
        let mut digest = Sha256::new();
        tasks.iter().for_each(|task| seeds().for_each(|seed| digest.update(describe(task, seed))));
        let hash: String = digest.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        let version = format!("{} v{}", tasks[0].family.name, tasks[0].family.version);
        match recorded.get(version.as_str()) {
            Some(&known) if known == hash => {}
            Some(_) => faults.push(format!("the instances of {version} changed: raise the family's version")),
            None => faults.push(format!("add this line to tests/instance_hashes.txt: {version} {hash}")),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn neighbouring_seeds_give_different_instances() {
    for task in Catalog::built_in().tasks() {
        let [one, other] = [7, 8].map(|seed| task.generate(seed).unwrap());
        assert!((one.instruction, one.files) != (other.instruction, other.files), "{}", task.id);
    }
}

#[test]
fn an_unknown_id_is_told_the_nearest() {
    let catalog = Catalog::built_in();
    let message = catalog.find("line_oee-L2-i5").unwrap_err().to_string();
    assert!(message.contains("nearest ids are line-oee-L2, "), "{message}");
    let (task, seed) = catalog.find(" LINE-OEE-l2-i5").unwrap();
    assert_eq!((task.id.as_str(), seed), ("line-oee-L2", Some(5)));
}
