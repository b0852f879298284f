//! A new grader, for a question with many right answers. A family passes it to `Instance::new`.

use async_trait::async_trait;

use crate::sandbox::RunnerError;
use crate::task::{Grader, Submission, Verdict};
use crate::text::text_of;

/// Accepts any divisor of the number but 1 and the number itself.
pub struct AnyDivisor(pub u64);

#[async_trait]
impl Grader for AnyDivisor {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        Ok(match text_of(submission.answer).trim().parse::<u64>() {
            Ok(given) if (2..self.0).contains(&given) && self.0.is_multiple_of(given) => {
                Verdict::solved("divides it")
            }
            Ok(_) => Verdict::wrong("is no proper divisor"),
            Err(_) => Verdict::wrong("is not a whole number"),
        })
    }
}
