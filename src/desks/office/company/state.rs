//! What an episode's tools read and change.

use std::sync::Arc;

use super::action::Call;
use super::books::Books;

pub const TIMED_OUT: &str = "The system timed out, and nothing was changed. Send the call again.";

#[derive(Clone)]
pub struct Company {
    pub books: Books,
    pub handbook: Arc<str>,
    /// How many more changes go through before one times out, if that is still to come.
    pub until_outage: Option<usize>,
}

impl Company {
    /// What the agent is told, or why the call is refused.
    pub fn perform(&mut self, call: &Call) -> Result<String, String> {
        let (books, told) = call.applied_to(&self.books)?;
        if self.until_outage == Some(0) {
            self.until_outage = None;
            return Ok(TIMED_OUT.into());
        }
        self.until_outage = self.until_outage.map(|count| count - 1);
        self.books = books;
        Ok(told)
    }
}
