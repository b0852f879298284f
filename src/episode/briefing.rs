//! The first observation: the question, the files, the tools and the budget.

use serde_json::{Value, json};

use super::files::{self, MAX_READ_CHARS};
use super::{Tool, Toolbox, calc, python};
use crate::sandbox::{SCRIPT_CPU_S, SHELL_LIMITS};
use crate::task::{Grader, Instance, Kit, Node};

const MAX_LISTED: usize = 30;

/// The question, and where its answer goes if it does not say.
pub fn instruction(instance: &Instance, kit: Kit) -> String {
    let question = instance.instruction.trim_end();
    let path = instance.answer_file();
    match &instance.grader {
        _ if kit != Kit::Shell => question.to_owned(),
        Grader::Output { .. } | Grader::Work(_) | Grader::Suite(_) => question.to_owned(),
        Grader::Program(grader) if grader.file_name().is_some() => {
            format!(
                "{question}\nHere the answer is the file {path} itself, with no JSON around it: edit it in place."
            )
        }
        _ => format!("{question}\nWrite the answer, and nothing else, to {path}."),
    }
}

/// Of a suite, which may have thousands, only some of those at the top.
pub fn files(instance: &Instance) -> String {
    let Some(suite) = instance.suite().filter(|suite| !suite.workspace.is_empty()) else {
        return files::list(&instance.files);
    };
    let at_top = suite.workspace.iter().filter(|(name, _)| !name.contains('/'));
    let mut names: Vec<_> = at_top
        .map(|(name, node)| format!("{name}{}", if *node == Node::Folder { "/" } else { "" }))
        .collect();
    if names.len() > MAX_LISTED {
        let more = names.drain(MAX_LISTED..).len();
        names.push(format!("and {more} more"));
    }
    format!("Files: {}", names.join(", "))
}

/// What a command may count on.
pub fn shell_facts() -> String {
    format!(
        "a new bash shell in /app, with Python, numpy, scipy, pandas, astropy, matplotlib, seaborn and \
         jupyter, no network, and {} s",
        SHELL_LIMITS.wall.as_secs()
    )
}

/// For an agent that calls the tools by name.
pub fn with_tools(instance: &Instance, toolbox: &Toolbox, budget_calls: u32) -> String {
    let explain = |tool| {
        let (purpose, example) = explain(tool, instance);
        format!("{purpose}\n{}\n", json!(toolbox.call(tool, example)))
    };
    let (files, included) = match toolbox.kit() {
        Kit::Commands(_) => (String::new(), ""),
        _ => (format!("{}\n\n", files(instance)), ", the submission included"),
    };
    format!(
        "{}\n\n{files}Tools, each with an example call:\n{}\nYou have {budget_calls} calls{included}.",
        instruction(instance, toolbox.kit()),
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
        Tool::OpenFile => ("Read a whole file.".into(), texts(&[instance.shortest_file().unwrap_or("...")])),
        Tool::Calc => (
            format!("Evaluate an expression, or sum a list given as \"numbers\". {}", calc::SUMMARY),
            texts(&["6 * 7"]),
        ),
        Tool::Command(command) => (
            command.purpose.into(),
            command.example.iter().map(|json| json.parse().unwrap_or_default()).collect(),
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
        Tool::Bash => (
            format!("Run a command. Each gets {}. Files are kept between commands.", shell_facts()),
            texts(&["ls"]),
        ),
        Tool::WriteFile => ("Write a file.".into(), texts(&["solve.py", "..."])),
        Tool::StrReplace => {
            ("Replace text that occurs once in a file.".into(), texts(&["solve.py", "...", "..."]))
        }
        Tool::Submit => ("Submit your answer, which ends the episode.".into(), texts(&["..."])),
        Tool::Evaluate => ("Submit your files for grading, which ends the episode.".into(), Vec::new()),
    }
}
