//! The session of HTTP requests that name none, and the signs that several clients are using it.
//! A step that landed in another client's episode would be graded against the wrong instance.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use uuid::Uuid;

use super::Role;

/// Resets that are closer than this come from different clients. Sharing is forgotten after as long.
const MOMENT: Duration = Duration::from_secs(1);

/// Strangers have a default session of their own, so that they cannot reach the owner's episode.
#[derive(Default)]
pub struct DefaultSessions {
    owners: DefaultSession,
    strangers: DefaultSession,
}

impl DefaultSessions {
    pub fn of(&self, role: Role) -> &DefaultSession {
        if role.is_owner() { &self.owners } else { &self.strangers }
    }

    /// A client has named this session, so it is the default no longer.
    pub fn give_up(&self, id: Uuid) {
        self.owners.give_up(id);
        self.strangers.give_up(id);
    }
}

#[derive(Default)]
pub struct DefaultSession(Mutex<State>);

#[derive(Default)]
struct State {
    id: Option<Uuid>,
    /// The resets and steps under way.
    requests: u32,
    /// The latest reset and those in the moment before it, but for any that a client has claimed since.
    resets: BTreeMap<Uuid, Reset>,
    /// Whether its instance was reset twice in a moment, so that a second client may still come to play it.
    was_reset_twice: bool,
    /// When the session was last seen to be shared. Steps are refused while this is set.
    shared_at: Option<Instant>,
}

struct Reset {
    time: Instant,
    /// The task id and the seed.
    instance: Option<(String, u64)>,
}

impl State {
    fn has_rival_instances(&self) -> bool {
        let first = self.resets.values().next().map(|reset| &reset.instance);
        self.resets.values().any(|reset| Some(&reset.instance) != first)
    }
}

/// What a step finds out about other clients of the default session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    NoSign,
    /// The same instance was reset twice in a moment, so a second client may still come to play it.
    ResetTwice,
    /// Requests have overlapped, or resets within a moment have asked for different instances.
    Shared,
}

/// A reset or step, which counts as under way until this is dropped.
pub struct Request<'a>(&'a DefaultSession);

impl Drop for Request<'_> {
    fn drop(&mut self) {
        self.0.0.lock().requests -= 1;
    }
}

impl DefaultSession {
    pub fn id(&self) -> Option<Uuid> {
        self.0.lock().id
    }

    /// A reset also forgets any sharing that is more than a moment old.
    pub fn begin_reset(&self) -> Request<'_> {
        self.0.lock().shared_at.take_if(|shared_at| shared_at.elapsed() >= MOMENT);
        self.begin_request()
    }

    /// Makes a session that has just been reset the default, and returns the one that it replaces.
    pub fn replace(&self, id: Uuid, instance: Option<(String, u64)>) -> Option<Uuid> {
        let mut state = self.0.lock();
        state.resets.retain(|_, reset| reset.time.elapsed() < MOMENT);
        state.resets.insert(id, Reset { time: Instant::now(), instance });
        state.was_reset_twice = false;
        state.id.replace(id)
    }

    /// Notes a step, and says whether it may be another client's.
    pub fn note_step(&self) -> Sharing {
        let mut state = self.0.lock();
        if state.shared_at.is_some() || state.has_rival_instances() {
            state.shared_at = Some(Instant::now());
            return Sharing::Shared;
        }
        if state.resets.len() > 1 {
            state.was_reset_twice = true;
        }
        state.resets.clear();
        if state.was_reset_twice { Sharing::ResetTwice } else { Sharing::NoSign }
    }

    /// Requests that overlap come from different clients.
    pub fn begin_request(&self) -> Request<'_> {
        let mut state = self.0.lock();
        state.requests += 1;
        if state.requests > 1 {
            state.shared_at = Some(Instant::now());
        }
        Request(self)
    }

    fn give_up(&self, id: Uuid) {
        let mut state = self.0.lock();
        state.resets.remove(&id);
        state.id.take_if(|default| *default == id);
    }
}
