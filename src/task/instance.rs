//! One generated problem.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{AnswerType, CodeRunner, Grader, RunnerError, Verdict, source_text};

/// Text files by name.
pub type Files = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Instance {
    /// The question and the answer's format. It names no tool, as those differ by interface.
    pub instruction: String,
    pub files: Files,
    pub grader: Grader,
    /// A submission that scores 1.
    pub reference: String,
    pub decoys: Vec<Decoy>,
}

/// What a named wrong method would submit.
#[derive(Clone, Debug)]
pub struct Decoy {
    /// Completes "The agent ...", and reads the same in every instance, so that it can be counted.
    pub method: &'static str,
    pub answer: String,
}

impl Decoy {
    pub fn new(method: &'static str, answer: impl ToString) -> Self {
        Self { method, answer: answer.to_string() }
    }
}

impl Instance {
    /// A question with one right answer.
    pub fn question(
        instruction: String,
        files: Files,
        answer_type: AnswerType,
        answer: impl ToString,
        decoys: Vec<Decoy>,
    ) -> Self {
        let reference = answer.to_string();
        let grader = Grader::Answer { answer_type, expected: reference.clone() };
        Self { instruction, files, grader, reference, decoys }
    }

    /// The file to read first: where a task has rules, they are in the shortest.
    pub fn shortest_file(&self) -> Option<&str> {
        self.files.iter().min_by_key(|(_, text)| text.lines().count()).map(|(name, _)| name.as_str())
    }

    pub async fn grade(&self, answer: &Value, runner: &dyn CodeRunner) -> Result<Verdict, RunnerError> {
        match &self.grader {
            Grader::Answer { answer_type, expected } => Ok(self.judge(*answer_type, expected, answer)),
            Grader::Program(grader) => match source_text(answer) {
                Some(source) => grader.grade(&source, runner).await,
                None => Ok(Verdict::wrong("the answer is not source text")),
            },
        }
    }

    fn judge(&self, answer_type: AnswerType, expected: &str, answer: &Value) -> Verdict {
        let reading = match answer_type.read(answer) {
            Ok(reading) => reading,
            Err(unreadable) => return Verdict::wrong(unreadable.to_string()),
        };
        if answer_type.matches(&reading, expected) {
            return Verdict::solved("matches the expected answer");
        }
        let decoy = self.decoys.iter().find(|decoy| answer_type.matches(&reading, &decoy.answer));
        Verdict {
            decoy: decoy.map(|decoy| decoy.method),
            ..Verdict::wrong("differs from the expected answer")
        }
    }

    /// Decoys that are programs pass here: only the audit can run them.
    pub(super) fn decoys_clearly_fail(&self) -> bool {
        let Grader::Answer { answer_type, expected } = &self.grader else {
            return true;
        };
        // The margin covers a wrong method that rounds a little differently from its decoy.
        let lenient = answer_type.with_double_tolerance();
        !self.decoys.iter().any(|decoy| lenient.accepts(&decoy.answer, expected))
    }
}
