//! Writes a submission and its dataset.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::checklist::Checklist;
use super::contract::{self, MAX_TASKS};
use super::folder::{Folder, Pins};
use super::image::Image;
use super::task_list::ListedTask;
use super::{budget, dataset, modes};
use crate::interface::Interface;
use crate::interface::finish_action;

const PORT: u16 = 8000;

pub struct Plan {
    pub id: String,
    pub name: String,
    pub image: Image,
    pub dataset: String,
    pub source: Option<String>,
    pub interface: Interface,
    pub task_list: Vec<ListedTask>,
    pub least_completion_tokens: u64,
    /// The pip requirements of the user's own tasks.
    pub extra_packages: Vec<String>,
}

impl Plan {
    /// Returns what the contract's check found. It writes nothing that fails it.
    pub fn write(&self, folder: &Folder) -> Result<Checklist> {
        ensure!(
            !folder.receipt_path().exists(),
            "{} holds the receipt of a submission that was sent; give the next one another --out",
            folder.path.display()
        );
        let submission = self.submission()?;
        let checklist = contract::check(&submission);
        checklist.ensure_sound()?;
        dataset::write(&self.task_list, &folder.dataset())?;
        folder.keep_submission(&submission, &Pins::new())?;
        Ok(checklist)
    }

    fn submission(&self) -> Result<Value> {
        let (count, interface) = (self.task_list.len(), self.interface);
        ensure!(count <= MAX_TASKS, "--tasks names {count} tasks, and the Arena takes at most {MAX_TASKS}");
        let limits = |listed: &ListedTask| {
            ensure!(
                interface.serves(&listed.task),
                "the {} interface does not serve {}; leave it out, or use --interface tools",
                interface.name(),
                listed.id()
            );
            budget::limits(listed, interface, self.least_completion_tokens)
        };
        let (schemas, examples) = (interface.schemas(), example_actions(interface));
        let mut submission = json!({
            "submission_id": self.id,
            "name": self.name,
            "image": self.image.to_string(),
            "server_port": PORT,
            "dataset": self.dataset,
            "schema": {"action": schemas.action, "observation": schemas.observation},
            "tasks": self.task_list.iter().map(limits).collect::<Result<Vec<_>>>()?,
            "example_actions": examples,
            "finish_action": examples.last(),
        });
        if let Some(source) = &self.source {
            submission["source"] = json!(source);
        }
        Ok(submission)
    }

    pub fn has_own_tasks(&self) -> bool {
        self.task_list.iter().any(|listed| listed.task.is_own)
    }

    /// The shell commands that lead from here to a submission.
    pub fn next_steps(&self, folder: &Folder) -> Result<Vec<String>> {
        let (tag, interface) = (self.image.tagged(), self.interface.name());
        let window_s = modes::window_s(self.task_list.len());
        let [path, rows] = [&folder.path, &folder.dataset()].map(|path| path.display().to_string());
        let (path, rows) = (shlex::try_quote(&path)?, shlex::try_quote(&rows)?);
        let mut for_own_tasks = String::new();
        if self.has_own_tasks() {
            for_own_tasks += " --build-arg TASKS_DIR=/srv/tasks";
        }
        if !self.extra_packages.is_empty() {
            for_own_tasks +=
                &format!(" --build-arg PIP={}", shlex::try_quote(&self.extra_packages.join(" "))?);
        }
        Ok(vec![
            format!(
                "docker build --platform linux/amd64 --build-arg INTERFACE={interface} \
                 --build-arg UNSEEDED=window --build-arg WINDOW_S={window_s} --build-arg IGNORE_SEED=true \
                 --build-arg ISOLATION=best-effort{for_own_tasks} --tag {tag} ."
            ),
            format!("docker push {tag}"),
            format!("hf upload {} {rows} . --repo-type dataset", self.dataset),
            format!("docker run --detach --rm --publish 127.0.0.1:{PORT}:{PORT} {}", self.image),
            format!("deskgym arena check {path} --url http://127.0.0.1:{PORT}"),
            format!("deskgym arena submit {path}"),
        ])
    }
}

/// The last one is the finish action.
fn example_actions(interface: Interface) -> Vec<Value> {
    let first_look = match interface {
        // No other tool has one name in every instance.
        Interface::Tools => None,
        Interface::Terminal => Some(json!({"action_type": "exec", "command": "ls"})),
        Interface::Evidence => Some(json!({"action": "open", "path": "brief.md"})),
        Interface::Manager => Some(json!({"command": "list"})),
    };
    first_look.into_iter().chain([finish_action(interface)]).collect()
}
