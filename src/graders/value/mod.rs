//! Grades an answer against a value of any JSON type, as users' own tasks give theirs.

mod reader;
mod splitting;
#[cfg(test)]
mod tests;
mod texts;
mod units;

use async_trait::async_trait;
use serde_json::Value;

pub use reader::ValueReader;
pub use units::names_only;

use crate::sandbox::RunnerError;
use crate::task::{Decoy, Grader, Guesses, Submission, Verdict};
use crate::text::text_of;

/// By how many tolerances a decoy must miss, as a wrong method may round a little differently from it.
const DECOY_MARGIN: f64 = 2.0;

pub struct ValueGrader {
    pub reader: ValueReader,
    pub expected: Value,
    /// Each wrong method, and the value that it comes to.
    pub decoys: Vec<(String, Value)>,
}

impl ValueGrader {
    pub fn judge(&self, answer: &Value) -> Verdict {
        let verdict = match self.reader.read_like(answer, &self.expected) {
            Ok(given) if self.reader.agree(&given, &self.expected, 1.0) => {
                return Verdict::solved("matches the expected answer");
            }
            Ok(given) => Verdict::wrong("differs from the expected answer")
                .explained(self.reader.explain(&given, &self.expected)),
            Err(unreadable) => Verdict::wrong(unreadable.to_string()),
        };
        verdict.by_method(self.method_of(answer))
    }

    /// The first wrong method that comes to `answer`.
    pub fn method_of(&self, answer: &Value) -> Option<&str> {
        let decoy = self.decoys.iter().find(|(_, wrong)| self.reader.accepts(answer, wrong, 1.0));
        decoy.map(|(method, _)| method.as_str())
    }

    /// The first wrong method whose value would score 1, or nearly.
    pub fn method_too_close(&self) -> Option<&str> {
        let decoy =
            self.decoys.iter().find(|(_, wrong)| self.reader.accepts(wrong, &self.expected, DECOY_MARGIN));
        decoy.map(|(method, _)| method.as_str())
    }
}

#[async_trait]
impl Grader for ValueGrader {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        Ok(self.judge(submission.answer))
    }

    fn expected(&self) -> Option<String> {
        if self.expected.is_null() { None } else { Some(text_of(&self.expected)) }
    }

    fn clearly_rejects(&self, _: &[Decoy]) -> bool {
        self.method_too_close().is_none()
    }

    fn try_guesses(&self, guesses: &mut Guesses) -> Option<Vec<bool>> {
        let wins = |guess: &String| self.reader.accepts(&guess.as_str().into(), &self.expected, 1.0);
        Some(guesses.answers.iter().map(wins).collect())
    }
}
