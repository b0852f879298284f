//! Remembers the sampling weights that each round of training was first given.

use std::collections::VecDeque;

use actix_web::web::Bytes;
use parking_lot::Mutex;
use serde::Deserialize;

use super::Role;
use crate::interface::Interface;
use crate::task::Levels;

const KEPT_ROUNDS: usize = 1024;

/// The query string of `/api/weights`.
#[derive(Clone, Deserialize, PartialEq)]
pub struct Question {
    pub run: Option<String>,
    pub round: Option<u64>,
    pub levels: Option<Levels>,
}

/// The first answer for each round. A trainer's processes draw their rows apart, and with different weights
/// they would put different tasks in one group.
#[derive(Default)]
pub struct Rounds {
    owners: Answers,
    /// Strangers' answers are kept apart, so that they can neither fix an answer of the owner's early nor push one out.
    strangers: Answers,
}

type Answers = Mutex<VecDeque<(Interface, Question, Bytes)>>;

impl Rounds {
    pub fn first_answer(&self, role: Role, interface: Interface, question: Question, answer: Bytes) -> Bytes {
        let mut rounds = if role.is_owner() { self.owners.lock() } else { self.strangers.lock() };
        if let Some((.., first)) = rounds.iter().find(|kept| kept.0 == interface && kept.1 == question) {
            return first.clone();
        }
        rounds.truncate(KEPT_ROUNDS - 1);
        rounds.push_front((interface, question, answer.clone()));
        answer
    }
}
