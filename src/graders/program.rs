//! Grades an answer that is source code, by running it.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::answer::wrapping;
use super::json::read_object;
use crate::sandbox::{Need, ProgramOutcome, RunnerError, Sandbox};
use crate::task::{Decoy, Files, Grader, Instance, Solution, Submission, Takes, Verdict};
use crate::text::source_text;

/// Judges source code by the plain data that it returns.
#[async_trait]
pub trait ProgramGrader: Send + Sync {
    async fn grade(&self, source: &str, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError>;

    fn need(&self) -> Need {
        Need::Scripts
    }

    /// The file's name, if the answer is one of the task's files.
    fn file_name(&self) -> Option<&'static str> {
        None
    }
}

/// Runs untrusted Python for a grader, as `Sandbox` does. Give it inputs only, never an expected value.
#[async_trait]
pub trait CodeRunner: Sync {
    async fn run_python(&self, script: &str, files: &Files) -> Result<ProgramOutcome, RunnerError>;

    async fn run_flask(&self, script: &str, files: &Files) -> Result<ProgramOutcome, RunnerError>;
}

#[async_trait]
impl CodeRunner for Sandbox {
    async fn run_python(&self, script: &str, files: &Files) -> Result<ProgramOutcome, RunnerError> {
        Sandbox::run_python(self, script, files).await
    }

    async fn run_flask(&self, script: &str, files: &Files) -> Result<ProgramOutcome, RunnerError> {
        Sandbox::run_flask(self, script, files).await
    }
}

impl Instance {
    /// A task whose answer is a program. `reference` and the decoys' answers are its source.
    pub fn program(
        instruction: String,
        files: Files,
        grader: impl ProgramGrader + 'static,
        reference: String,
        decoys: Vec<Decoy>,
    ) -> Self {
        Self::new(instruction, files, Program(Box::new(grader)), Solution::answer(reference), decoys)
    }
}

#[cfg(test)]
impl Instance {
    /// Grades a program with a test's own runner.
    pub async fn grade(&self, answer: &Value, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError> {
        let grader: &dyn std::any::Any = &*self.grader;
        grader.downcast_ref::<Program>().expect("the answer is a program").run(answer, runner).await
    }
}

struct Program(Box<dyn ProgramGrader>);

impl Program {
    async fn run(&self, answer: &Value, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError> {
        match submitted_source(answer, self.0.file_name()) {
            Ok(source) => self.0.grade(&source, runner).await,
            Err(reason) => Ok(Verdict::wrong(reason)),
        }
    }
}

#[async_trait]
impl Grader for Program {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        self.run(submission.answer, submission.sandbox).await
    }

    fn takes(&self) -> Takes {
        self.0.file_name().map_or(Takes::Answer, Takes::NamedFile)
    }

    fn as_submitted(&self, text: &str) -> Value {
        match self.0.file_name() {
            Some(name) => json!({name: text}),
            None => text.into(),
        }
    }

    fn need(&self) -> Option<Need> {
        Some(self.0.need())
    }
}

/// A task that names no file takes the source alone, or under the name of the one file that it is.
fn submitted_source(answer: &Value, file_name: Option<&str>) -> Result<String, &'static str> {
    let source = |text: &Value| {
        let text = source_text(text).ok_or("the answer is not source text")?;
        Ok(wrapping::document(&text).to_owned())
    };
    let files = match read_object(answer) {
        Ok(Value::Object(files)) => files,
        Err(fault) if file_name.is_some() => return Err(fault),
        _ => return source(answer),
    };
    match Vec::from_iter(&files)[..] {
        [(name, text)] if file_name.is_none_or(|wanted| name == wanted) => source(text),
        _ => Err("the answer has other keys than the file's name"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "def f(x):\n    return {'a': x ** 2, 'b': x ** 3}  # $1 or $2\n";

    #[test]
    fn a_program_comes_out_of_any_wrapping_unchanged() {
        let fenced = format!("```python\n{SOURCE}```");
        let named = json!({"utils.py": SOURCE});
        for answer in [
            json!(SOURCE),
            json!(fenced),
            json!(format!("Here is the corrected utils.py:\n\n{fenced}\n")),
            json!(format!("<answer>\n{fenced}\n</answer>")),
            json!(format!("**utils.py**\n~~~python\n{SOURCE}~~~\nThe bug was 1 too many.")),
            json!({"utils.py": fenced}),
            json!(named.to_string()),
            json!(format!("Answer:\n```json\n{named}\n```")),
            named,
        ] {
            assert_eq!(submitted_source(&answer, None).as_deref(), Ok(SOURCE), "{answer}");
        }
    }

    #[test]
    fn a_fence_in_a_docstring_is_part_of_the_program() {
        let source = "def f():\n    \"\"\"Use:\n```python\nf()\n```\n\"\"\"\n";
        assert_eq!(submitted_source(&json!(source), None).as_deref(), Ok(source));
    }

    #[test]
    fn two_programs_or_another_file_are_refused() {
        assert!(submitted_source(&json!({"a.py": SOURCE, "b.py": SOURCE}), None).is_err());
        assert!(submitted_source(&json!({"main.py": SOURCE}), Some("app.py")).is_err());
    }
}
