//! The first observation: the question, the files, the tools and the budget.

use serde_json::{Value, json};

use super::files::{self, MAX_READ_CHARS};
use super::{Tool, Toolbox, python};
use crate::sandbox::{SCRIPT_CPU_S, SHELL_LIMITS};
use crate::task::{Grader, Instance, Kit};

/// The question, and where its answer goes if it does not say.
pub fn instruction(instance: &Instance, kit: Kit) -> String {
    let question = instance.instruction.trim_end();
    if kit == Kit::Shell && !matches!(instance.grader, Grader::Output { .. }) {
        format!("{question}\nWrite the answer, and nothing else, to {}.", instance.answer_file())
    } else {
        question.to_owned()
    }
}

/// What a command may count on.
pub fn shell_facts() -> String {
    format!(
        "a new bash shell in /app, with Python, numpy, scipy, pandas, astropy and matplotlib, no network, \
         and {} s",
        SHELL_LIMITS.wall.as_secs()
    )
}

/// For an agent that calls the tools by name.
pub fn with_tools(instance: &Instance, toolbox: &Toolbox, budget_calls: u32) -> String {
    let explain = |tool| {
        let (purpose, example) = explain(tool, instance);
        format!("{purpose}\n{}\n", json!(toolbox.call(tool, example)))
    };
    format!(
        "{}\n\n{}\n\nTools, each with an example call:\n{}\nYou have {budget_calls} calls, the submission included.",
        instruction(instance, toolbox.kit()),
        files::list(&instance.files),
        toolbox.tools().map(explain).collect::<String>(),
    )
}

fn explain(tool: Tool, instance: &Instance) -> (String, Vec<Value>) {
    let texts = |texts: &[&str]| texts.iter().map(|&text| json!(text)).collect();
    match tool {
        Tool::ListFiles => ("List the task's files.".into(), Vec::new()),
        Tool::ReadFile => (
            format!("Read up to {MAX_READ_CHARS} characters of a file, from a line number."),
            vec![json!(instance.shortest_file().unwrap_or("...")), json!(1)],
        ),
        Tool::Python => (
            format!(
                "Run a Python script in their folder, in a new process. It may write new files, not change the \
                 task's. Standard library only, no subprocesses; at most {} characters of code, {} of output \
                 and {SCRIPT_CPU_S} s of CPU.",
                python::MAX_SOURCE_CHARS,
                python::MAX_OUTPUT_CHARS
            ),
            texts(&["print(6 * 7)"]),
        ),
        Tool::Bash => (format!("Run a command. Each gets {}. Files last.", shell_facts()), texts(&["ls"])),
        Tool::WriteFile => ("Write a file.".into(), texts(&["solve.py", "..."])),
        Tool::StrReplace => {
            ("Replace text that occurs once in a file.".into(), texts(&["solve.py", "...", "..."]))
        }
        Tool::Submit => ("Submit your answer, which ends the episode.".into(), texts(&["..."])),
        Tool::Evaluate => ("Submit your files for grading, which ends the episode.".into(), Vec::new()),
    }
}
