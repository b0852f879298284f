//! One generated problem.

use std::sync::Arc;

use super::{Decoy, DrawnRules, Grader, Solution, State, Tools};
use crate::sandbox::{Files, Need};

/// All the episodes of a task and seed share one, and none changes it.
pub struct Instance {
    /// The question and the answer's format. It names no tool, as those differ by interface.
    pub instruction: String,
    pub files: Arc<Files>,
    /// A built-in family may leave this empty, to get its task's.
    pub tools: Tools,
    pub grader: Box<dyn Grader>,
    /// The state that each episode starts from, if the task keeps one.
    pub state: Option<Box<dyn State>>,
    pub reference: Solution,
    /// Reads the files and computes the answer, as a careful agent would. Every built-in task has one.
    pub worked: Option<Solution>,
    /// Solutions that come to another outcome than the reference, and score 1 too.
    pub alternatives: Vec<Solution>,
    pub decoys: Vec<Decoy>,
    /// Its rules, if they are drawn and another instance's could be applied to its data.
    pub rules: Option<Box<dyn DrawnRules>>,
    /// What the briefing says of the files, in place of listing them all.
    pub file_summary: Option<String>,
    /// Shell text that goes before each of the agent's commands.
    pub shell_preamble: String,
}

impl Instance {
    pub fn new(
        instruction: String,
        files: Files,
        grader: impl Grader + 'static,
        reference: Solution,
        decoys: Vec<Decoy>,
    ) -> Self {
        Self {
            instruction,
            files: Arc::new(files),
            tools: Tools::default(),
            grader: Box::new(grader),
            state: None,
            reference,
            worked: None,
            alternatives: Vec::new(),
            decoys,
            rules: None,
            file_summary: None,
            shell_preamble: String::new(),
        }
    }

    /// Adds the instruction to the files, as `brief.md`.
    pub fn with_brief(mut self) -> Self {
        let brief = format!("{}\n", self.instruction.trim_end());
        Arc::make_mut(&mut self.files).insert("brief.md".into(), brief);
        self
    }

    /// The parts of the sandbox that its grader and `tools` use.
    pub fn needs(&self, tools: &Tools) -> Vec<Need> {
        let mut needs = Vec::from_iter(tools.iter().filter_map(|tool| tool.need()).chain(self.grader.need()));
        needs.dedup();
        needs
    }
}
