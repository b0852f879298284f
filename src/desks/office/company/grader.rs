//! Pays an episode whose changes to the books are the job's, and no others.

use std::any::Any;

use async_trait::async_trait;

use super::action::{Action, Call, read_calls};
use super::books::Books;
use super::changes::{Change, Column, changes};
use super::clerk::Clerk;
use super::state::Company;
use crate::sandbox::RunnerError;
use crate::task::{Decoy, Grader, Guesses, State, Submission, Takes, ToolCall, Verdict};

type Conditions = dyn Fn(&Books) -> Result<(), (&'static str, String)> + Send + Sync;

/// Where a job has several right outcomes. They differ only in the `free` columns, so all else is still compared.
pub struct Latitude {
    pub free: &'static [Column],
    /// Judges those columns in every record, old and new. An error is the condition that fails, which reads the same
    /// in every instance, and where it does.
    pub conditions: Box<Conditions>,
}

pub struct ByChanges {
    start: Company,
    actions: &'static [&'static Action],
    /// The reference's changes, as they are graded.
    expected: Vec<String>,
    latitude: Option<Latitude>,
    shown_to_owner: String,
}

impl ByChanges {
    /// `None` if the system refuses a call of the reference, or the reference breaks a condition.
    pub fn new(
        start: Company,
        actions: &'static [&'static Action],
        reference: &[Call],
        latitude: Option<Latitude>,
    ) -> Option<Self> {
        let apply = |books: Books, call: &Call| call.applied_to(&books).ok().map(|(books, _)| books);
        let done = reference.iter().try_fold(start.books.clone(), apply)?;
        let expected = graded(&start.books, &done, latitude.as_ref().map_or(&[], |latitude| latitude.free));
        let opening = if latitude.is_some() { "One of the right outcomes:\n" } else { "" };
        let shown_to_owner = format!("{opening}{}", graded(&start.books, &done, &[]).join("\n"));
        let grader = Self { start, actions, expected, latitude, shown_to_owner };
        grader.judge(&done).is_solved().then_some(grader)
    }

    pub fn accepts(&self, calls: &[Call]) -> bool {
        let books = self.after(calls);
        books.written_since(&self.start.books).next().is_some() && self.judge(&books).is_solved()
    }

    /// What `calls` change, with nothing left free.
    pub fn outcome_of(&self, calls: &[Call]) -> Vec<String> {
        graded(&self.start.books, &self.after(calls), &[])
    }

    /// As in an episode, a refused call changes nothing and the next is made all the same.
    fn after(&self, calls: &[Call]) -> Books {
        let apply = |books: Books, call: &Call| call.applied_to(&books).map_or(books, |(books, _)| books);
        calls.iter().fold(self.start.books.clone(), apply)
    }

    fn judge(&self, books: &Books) -> Verdict {
        let Self { start, expected, latitude, .. } = self;
        let mut extra = graded(&start.books, books, latitude.as_ref().map_or(&[], |latitude| latitude.free));
        let mut missing = Vec::new();
        for change in expected {
            match extra.iter().position(|made| made == change) {
                Some(place) => drop(extra.remove(place)),
                None => missing.push(change),
            }
        }
        let reason = match (missing.is_empty(), extra.is_empty()) {
            (true, true) => {
                return match latitude.as_ref().map(|latitude| (latitude.conditions)(books)) {
                    Some(Err((condition, place))) => Verdict::wrong(condition).explained(place),
                    _ => Verdict::solved("made the job's changes, and no others"),
                };
            }
            (false, true) => "a change is missing",
            (true, false) => "something else was changed too",
            (false, false) => "a change is wrong",
        };
        let missing = missing.iter().map(|change| format!("missing: {change}\n"));
        let extra = extra.iter().map(|change| format!("not wanted: {change}\n"));
        Verdict::wrong(reason).explained(String::from_iter(missing.chain(extra)))
    }

    fn calls_in(&self, text: &str) -> Vec<Call> {
        read_calls(text, self.actions)
    }

    /// The method of the first decoy that leaves the books as they are.
    fn method_of<'a>(&self, books: &Books, decoys: &'a [Decoy]) -> Option<&'a str> {
        let outcome = graded(&self.start.books, books, &[]);
        let is_alike = |decoy: &&Decoy| self.outcome_of(&self.calls_in(decoy.solution.text())) == outcome;
        decoys.iter().find(is_alike).map(|decoy| decoy.method.as_str())
    }
}

fn graded(start: &Books, now: &Books, free: &[Column]) -> Vec<String> {
    let mut lines = Vec::from_iter(changes(start, now).iter().filter_map(|change| change.as_graded(free)));
    lines.sort_unstable();
    lines
}

fn books_of(state: &dyn State) -> Option<&Books> {
    (state as &dyn Any).downcast_ref::<Company>().map(|company| &company.books)
}

#[async_trait]
impl Grader for ByChanges {
    async fn grade(&self, submission: Submission<'_>) -> Result<Verdict, RunnerError> {
        let books = submission.state.and_then(books_of);
        let books = books.ok_or_else(|| RunnerError::Fault("the episode lacks its company".into()))?;
        let verdict = self.judge(books);
        if verdict.is_solved() {
            return Ok(verdict);
        }
        if changes(&self.start.books, books).is_empty() {
            return Ok(Verdict::wrong("nothing was changed"));
        }
        Ok(verdict.by_method(self.method_of(books, submission.decoys)))
    }

    /// Naming a failure's method plays every decoy.
    fn is_quick(&self) -> bool {
        false
    }

    fn takes(&self) -> Takes {
        Takes::NoAnswer
    }

    fn expected(&self) -> Option<String> {
        Some(self.shown_to_owner.clone())
    }

    fn calls_to_give(&self, text: &str) -> Option<Vec<ToolCall>> {
        let mut clerk = Clerk::new(self.start.clone());
        for call in self.calls_in(text) {
            clerk.act(call);
        }
        Some(clerk.calls)
    }

    fn changes(&self, state: &dyn State) -> Option<String> {
        let lines = Vec::from_iter(changes(&self.start.books, books_of(state)?).iter().map(Change::in_full));
        Some(if lines.is_empty() { "Nothing.".into() } else { lines.join("\n") })
    }

    fn clearly_rejects(&self, decoys: &[Decoy]) -> bool {
        !decoys.iter().any(|decoy| self.accepts(&self.calls_in(decoy.solution.text())))
    }

    fn try_guesses(&self, guesses: &mut Guesses) -> Option<Vec<bool>> {
        let kept = guesses.readings.take().and_then(|kept| kept.downcast::<Vec<Vec<Call>>>().ok());
        let plans = kept
            .unwrap_or_else(|| Box::new(guesses.answers.iter().map(|text| self.calls_in(text)).collect()));
        let wins = plans.iter().map(|calls| self.accepts(calls)).collect();
        guesses.readings = Some(plans);
        Some(wins)
    }
}
