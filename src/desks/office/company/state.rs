//! What an episode's tools read and change.

use std::sync::Arc;

use super::action::Call;
use super::books::Books;
use crate::task::Reply;

const TIMED_OUT: &str = "The system timed out, and nothing was changed. Send the call again.";

#[derive(Clone)]
pub struct Company {
    pub books: Books,
    pub handbook: Arc<str>,
    /// How many more changes go through before one times out, if that is still to come.
    pub until_outage: Option<usize>,
}

impl Company {
    pub fn perform(&mut self, call: &Call) -> Reply {
        let (books, told) = match call.applied_to(&self.books) {
            Ok(applied) => applied,
            Err(refusal) => return Reply::of_command(Err(refusal)),
        };
        if self.until_outage == Some(0) {
            self.until_outage = None;
            return Reply::outage(TIMED_OUT);
        }
        self.until_outage = self.until_outage.map(|count| count - 1);
        self.books = books;
        Reply::done(told)
    }
}
