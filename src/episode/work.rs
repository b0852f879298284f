//! Grades the files that an agent left.

use std::io::Read;
use std::sync::Arc;

use crate::sandbox::{Fixture, Sandbox, runner_error};
use crate::task::{Grader, Instance, Outputs, Rejection, RunnerError, Verdict};

const MAX_ANSWER_BYTES: u64 = 1 << 20;

/// A workspace that the agent never used.
pub struct NoWork;

impl Outputs for NoWork {
    fn open_output(&self, path: &str, _: u64) -> Result<Box<dyn Read>, Rejection> {
        Err(format!("{path} does not exist").into())
    }
}

/// The verdict, and the answer where the work is one file's text.
pub async fn grade_work(
    instance: &Instance,
    work: Arc<dyn Outputs>,
    sandbox: &Sandbox,
    fixture: Option<&Fixture>,
) -> Result<(Verdict, Option<String>), RunnerError> {
    if let Grader::Work(grader) = &instance.grader {
        return Ok((sandbox.judge(grader, work, fixture).await?, None));
    }
    match work.text(instance.answer_file(), MAX_ANSWER_BYTES) {
        Ok(text) => Ok((instance.grade(&instance.as_submitted(&text), sandbox).await?, Some(text))),
        Err(Rejection::Wrong(reason)) => Ok((Verdict::wrong(reason), None)),
        Err(Rejection::Io(error)) => Err(runner_error(error)),
    }
}
