//! The first observation: the question, the files, the tools and the budget.

use serde_json::json;

use super::files::{self, MAX_READ_CHARS};
use super::python::{MAX_OUTPUT_CHARS, MAX_SOURCE_CHARS};
use super::{Tool, ToolNames};
use crate::sandbox::LIMITS;
use crate::task::Instance;

pub fn write(instance: &Instance, names: &ToolNames, budget_calls: u32) -> String {
    let mut read = names.call(Tool::ReadFile, instance.shortest_file().unwrap_or("..."));
    read.args.insert(names.offset().to_owned(), json!(1));
    format!(
        "{instruction}\n\n\
         {files}\n\n\
         Tools, each with an example call:\n\
         List the task's files.\n{list}\n\
         Read up to {MAX_READ_CHARS} characters of one, from a line number.\n{read}\n\
         Run a Python script in their folder, in a new process. It may write new files, not change the task's. \
         Standard library only, no subprocesses; at most {MAX_SOURCE_CHARS} characters of code, \
         {MAX_OUTPUT_CHARS} of output and {cpu_s} s of CPU.\n{python}\n\
         Submit your answer, which ends the episode.\n{submit}\n\n\
         You have {budget_calls} calls, the submission included.",
        instruction = instance.instruction.trim_end(),
        files = files::list(&instance.files),
        list = json!(names.call(Tool::ListFiles, ())),
        read = json!(read),
        python = json!(names.call(Tool::Python, "print(6 * 7)")),
        submit = json!(names.call(Tool::Submit, "...")),
        cpu_s = LIMITS.cpu_s,
    )
}
