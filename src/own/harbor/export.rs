//! Writes a built-in instance as a Harbor folder, whose tests are this program.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::{INSTRUCTION, MANIFEST};
use crate::episode::instruction;
use crate::sandbox::trees::write_tree;
use crate::task::{Instance, Kit, Node, Task, Tree, instance_id};

/// Where the folder's tests expect this program.
pub const GRADER: &str = "tests/deskgym";
const AGENT_TIMEOUT_S: f64 = 1800.0;
const VERIFIER_TIMEOUT_S: f64 = 300.0;
const MEMORY_MB: u32 = 4096;

/// A world has no files to grade.
pub fn can_export(task: &Task) -> bool {
    !matches!(task.desk.kit, Kit::Commands(_))
}

pub fn folder_name(task: &Task, seed: u64) -> String {
    instance_id(&task.id, seed)
}

/// All but the `GRADER`. `image` is the runtime without this program.
pub fn write(task: &Task, seed: u64, image: &str, folder: &Path) -> Result<()> {
    let (instance, name) = (task.generate(seed)?, folder_name(task, seed));
    let question = format!("{}\nWork in /app.\n", instruction(&instance, Kit::Shell));
    let tests = include_str!("test.sh").replace("TASK", &name);
    let mut tree = Tree::from([
        (MANIFEST.into(), Node::File(manifest(task, &name, image)?.into())),
        (INSTRUCTION.into(), Node::File(question.into())),
        ("environment".into(), Node::Folder),
        ("tests/test.sh".into(), Node::Program(tests.into())),
    ]);
    tree.extend(instance.tree().into_iter().map(|(name, node)| (format!("environment/{name}"), node)));
    tree.extend(solution(&instance));
    Ok(write_tree(folder, &tree)?)
}

fn solution(instance: &Instance) -> Tree {
    let script = |body: &str| {
        (
            "solution/solve.sh".into(),
            Node::Program(format!("#!/bin/bash\ncd /app\n{}\n", body.trim_end()).into()),
        )
    };
    if instance.is_solved_by_commands() {
        return Tree::from([script(&instance.reference)]);
    }
    let answer = ("solution/answer".into(), Node::File(instance.reference.clone().into()));
    Tree::from([script(&format!("install -D -m 644 /solution/answer {}", instance.answer_file())), answer])
}

fn manifest(task: &Task, name: &str, image: &str) -> Result<String> {
    let (full_name, summary) = (format!("deskgym/{name}"), task.family.summary);
    let (desk, version, calls) = (task.desk.name, task.family.version, task.budget_calls);
    let domain = json!(task.family.domain).as_str().unwrap_or_default().to_owned();
    Ok(toml::to_string(&toml::toml! {
        schema_version = "1.4"

        [task]
        name = full_name
        description = summary

        [metadata]
        desk = desk
        domain = domain
        family_version = version
        budget_calls = calls

        [agent]
        timeout_sec = AGENT_TIMEOUT_S

        [verifier]
        timeout_sec = VERIFIER_TIMEOUT_S

        [environment]
        docker_image = image
        workdir = "/app"
        memory_mb = MEMORY_MB
    })?)
}
