//! Grades an answer by reading it and the expected one in the same way, and comparing the two.

use async_trait::async_trait;
use serde_json::Value;

use crate::sandbox::RunnerError;
use crate::task::{Decoy, Grader, Guesses, Submission, Takes, Verdict};

/// One way to read answers.
pub trait Reader: Clone + PartialEq + Send + Sync + 'static {
    type Reading: Send + Sync;
    /// The reason in the verdict on a right answer.
    const RIGHT: &str = "matches the expected answer";
    /// By how many tolerances a decoy must miss, as a wrong method may round a little differently from it.
    const DECOY_MARGIN: f64 = 2.0;

    /// An error never quotes the answer, so that reasons can be counted.
    fn read_answer(&self, answer: &Value) -> Result<Self::Reading, String>;

    /// The first way in which `given` departs from `expected`, with each tolerance `margin` times as wide.
    fn compare(&self, given: &Self::Reading, expected: &Self::Reading, margin: f64) -> Option<String>;

    /// For the owner: where a wrong `answer` departs from `expected`, with the values of both.
    fn explain(&self, answer: &Value, expected: &Self::Reading) -> Option<String>;

    fn takes(&self) -> Takes {
        Takes::Answer
    }

    fn as_submitted(&self, text: &str) -> Value {
        text.into()
    }

    /// Whether the text `answer` would score 1 where the text `expected` is right.
    fn accepts(&self, answer: &str, expected: &str) -> bool {
        match (self.read_answer(&answer.into()), self.read_answer(&expected.into())) {
            (Ok(given), Ok(expected)) => self.compare(&given, &expected, 1.0).is_none(),
            _ => false,
        }
    }

    /// The method of the first decoy whose answer is the same as `given`.
    fn method_of<'a>(&self, given: &Self::Reading, decoys: &'a [Decoy]) -> Option<&'a str> {
        let is_given = |decoy: &&Decoy| {
            let reading = decoy.solution.answer.as_deref().map(|answer| self.read_answer(&answer.into()));
            matches!(reading, Some(Ok(reading)) if self.compare(given, &reading, 1.0).is_none())
        };
        decoys.iter().find(is_given).map(|decoy| decoy.method.as_str())
    }
}

pub struct Compare<R: Reader> {
    reader: R,
    /// An error here is the family's fault, and makes it draw again.
    expected: Result<R::Reading, String>,
    expected_text: String,
}

/// The audit's guesses, as one reader reads them.
struct Readings<R: Reader> {
    reader: R,
    of_guesses: Vec<Option<R::Reading>>,
}

impl<R: Reader> Compare<R> {
    pub fn new(reader: R, expected: &str) -> Self {
        Self { expected: reader.read_answer(&expected.into()), expected_text: expected.to_owned(), reader }
    }

    fn judge(&self, answer: &Value, decoys: &[Decoy]) -> Result<Verdict, RunnerError> {
        let expected = self.expected.as_ref().map_err(|fault| RunnerError::Fault(fault.clone()))?;
        let wrong = |reason| Verdict::wrong(reason).explained(self.reader.explain(answer, expected));
        let given = match self.reader.read_answer(answer) {
            Ok(given) => given,
            Err(reason) => return Ok(wrong(reason)),
        };
        Ok(match self.reader.compare(&given, expected, 1.0) {
            None => Verdict::solved(R::RIGHT),
            Some(difference) => wrong(difference).by_method(self.reader.method_of(&given, decoys)),
        })
    }
}

#[async_trait]
impl<R: Reader> Grader for Compare<R> {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        self.judge(submission.answer, submission.decoys)
    }

    fn takes(&self) -> Takes {
        self.reader.takes()
    }

    fn expected(&self) -> Option<String> {
        Some(self.expected_text.clone())
    }

    fn as_submitted(&self, text: &str) -> Value {
        self.reader.as_submitted(text)
    }

    fn clearly_rejects(&self, decoys: &[Decoy]) -> bool {
        let Ok(expected) = &self.expected else { return false };
        let answers = decoys.iter().filter_map(|decoy| decoy.solution.answer.as_deref());
        let mut readings = answers.filter_map(|answer| self.reader.read_answer(&answer.into()).ok());
        readings.all(|decoy| self.reader.compare(&decoy, expected, R::DECOY_MARGIN).is_some())
    }

    fn try_guesses(&self, guesses: &mut Guesses) -> Option<Vec<bool>> {
        let expected = self.expected.as_ref().ok()?;
        let kept = guesses.readings.take().and_then(|kept| kept.downcast::<Readings<R>>().ok());
        let readings = match kept {
            Some(kept) if kept.reader == self.reader => kept,
            _ => {
                let read = |answer: &String| self.reader.read_answer(&answer.as_str().into()).ok();
                let of_guesses = guesses.answers.iter().map(read).collect();
                Box::new(Readings { reader: self.reader.clone(), of_guesses })
            }
        };
        let wins = |guess: &Option<R::Reading>| {
            guess.as_ref().is_some_and(|guess| self.reader.compare(guess, expected, 1.0).is_none())
        };
        let wins = readings.of_guesses.iter().map(wins).collect();
        guesses.readings = Some(readings);
        Some(wins)
    }
}
