//! Writes a built-in instance as a Harbor folder, whose tests are this program.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::plan::{INSTRUCTION, MANIFEST};
use crate::episode::instruction;
use crate::sandbox::trees::write_tree;
use crate::task::{Files, Instance, Node, Task, instance_id};

/// Where the folder's tests expect this program.
pub const GRADER: &str = "tests/deskgym";
const AGENT_TIMEOUT_S: f64 = 1800.0;
const VERIFIER_TIMEOUT_S: f64 = 300.0;
const MEMORY_MB: u32 = 4096;

/// A task with tools of its own cannot be played in a shell.
pub fn can_export(task: &Task) -> bool {
    task.tools.iter().all(|tool| tool.shell_can_replace())
}

pub fn folder_name(task: &Task, seed: u64) -> String {
    instance_id(&task.id, seed)
}

/// All but the `GRADER`. `image` is the runtime without this program.
pub fn write(task: &Task, seed: u64, image: &str, folder: &Path) -> Result<()> {
    let (instance, name) = (task.generate(seed)?, folder_name(task, seed));
    let question = format!("{}\nWork in /app.\n", instruction(&instance, true));
    let tests = include_str!("test.sh").replace("TASK", &name);
    let mut tree = Files::from([
        (MANIFEST.into(), Node::File(manifest(task, &name, image)?.into())),
        (INSTRUCTION.into(), Node::File(question.into())),
        ("environment".into(), Node::Folder),
        ("tests/test.sh".into(), Node::Program(tests.into())),
    ]);
    tree.extend(instance.files.iter().map(|(name, node)| (format!("environment/{name}"), node.clone())));
    tree.extend(solution(&instance));
    Ok(write_tree(folder, &tree)?)
}

fn solution(instance: &Instance) -> Vec<(String, Node)> {
    let script = |body: &str| {
        (
            "solution/solve.sh".into(),
            Node::Program(format!("#!/bin/bash\ncd /app\n{}\n", body.trim_end()).into()),
        )
    };
    let reference = instance.reference.text();
    if let Some(calls) = instance.grader.calls_to_give(reference) {
        let commands = calls.iter().filter_map(|call| call.args.get("command")?.as_str());
        return vec![script(&Vec::from_iter(commands).join("\n"))];
    }
    match instance.grader.takes().answer_file() {
        Some(path) => {
            let install = script(&format!("install -D -m 644 /solution/answer {path}"));
            vec![install, ("solution/answer".into(), reference.into())]
        }
        None => vec![script(reference)],
    }
}

fn manifest(task: &Task, name: &str, image: &str) -> Result<String> {
    let (full_name, summary) = (format!("deskgym/{name}"), task.summary.as_str());
    let (desk, version, calls) = (task.desk.as_str(), task.version(), task.budget_calls);
    let domain = json!(task.domain).as_str().unwrap_or_default().to_owned();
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
        network_mode = "no-network"
        memory_mb = MEMORY_MB
    })?)
}
