//! The session limit: who gets a session, and who gives way.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use uuid::Uuid;

use super::Role;
use super::default_session::{DefaultSession, DefaultSessions};
use super::error::Refusal;
use super::lease::Lease;
use super::session::{End, Session};
use super::session_table::Activity::{Answering, Calling, Finished, Idle, Unclaimed};
use super::session_table::Holder::{Owner, Stranger};
use super::session_table::{Rank, SessionTable};

/// An open episode is safe from its equals for this part of the idle limit. If it gave way at once, a batch
/// that is larger than the server would end its own episodes instead of waiting.
const GRACE_DIVISOR: u32 = 60;
const LONGEST_SWEEP_PAUSE: Duration = Duration::from_secs(1);

pub struct Sessions {
    limit: usize,
    idle_limit: Duration,
    table: Arc<Mutex<SessionTable>>,
    defaults: DefaultSessions,
}

impl Sessions {
    pub fn new(limit: usize, idle_limit: Duration) -> Self {
        Self { limit, idle_limit, table: Arc::default(), defaults: DefaultSessions::default() }
    }

    /// Counts the sessions, except those that are kept only in case their client comes back after its last episode.
    pub fn count_live(&self) -> usize {
        self.table.lock().count(|(_, activity)| activity != Finished)
    }

    /// Opens a session, which lasts while someone holds it.
    pub fn open(&self, role: Role) -> Result<Lease, Refusal> {
        self.open_within(self.limit, role)
    }

    /// Opens a session that will take another's place once it has its episode, and so may exceed the limit.
    pub fn open_as_replacement(&self, role: Role) -> Result<Lease, Refusal> {
        self.open(role).or_else(|_| self.open_within(self.limit + 1, role))
    }

    fn open_within(&self, limit: usize, role: Role) -> Result<Lease, Refusal> {
        // `gone` is declared first, so that its sessions are dropped after the lock is released.
        let mut gone = Vec::new();
        let mut table = self.table.lock();
        while table.len() >= limit {
            let id = self.next_to_give_way(&table, role).ok_or(Refusal::Capacity(self.limit))?;
            gone.push(table.end(id, End::GaveWay));
        }
        let session = Arc::new(Session::new(role));
        table.add(session.clone());
        Ok(Lease::new(self.table.clone(), session, role))
    }

    fn next_to_give_way(&self, table: &SessionTable, newcomer: Role) -> Option<Uuid> {
        let any = |rank| table.unused_for(rank, Duration::ZERO).next();
        let past_grace = |rank| table.unused_for(rank, self.idle_limit / GRACE_DIVISOR).next();
        if !newcomer.is_owner() {
            let spare = [(Stranger, Finished), (Stranger, Unclaimed)].into_iter().find_map(any);
            return spare.or_else(|| [(Owner, Finished), (Stranger, Idle)].into_iter().find_map(past_grace));
        }
        let resting = [
            (Stranger, Finished),
            (Owner, Finished),
            (Stranger, Unclaimed),
            (Stranger, Idle),
            (Owner, Unclaimed),
        ];
        if let Some(id) = resting.into_iter().find_map(any) {
            return Some(id);
        }
        if 2 * table.count(|(holder, _)| holder == Owner) < self.limit {
            return [(Stranger, Calling), (Stranger, Answering)].into_iter().find_map(any);
        }
        None
    }

    /// Finds a session that is kept.
    pub fn get(&self, role: Role, id: Uuid) -> Result<Lease, Refusal> {
        let mut table = self.table.lock();
        let row = table.get(id).filter(|row| row.is_kept && !row.is_agents).ok_or(Refusal::UnknownSession)?;
        row.session.check_open_to(role)?;
        let session = row.session.clone();
        table.update(id, |row| row.requests += 1);
        Ok(Lease::new(self.table.clone(), session, role))
    }

    /// Finds an agent's session. Its URLs stand for whoever started it.
    pub fn get_agents(&self, id: Uuid) -> Option<Lease> {
        let mut table = self.table.lock();
        let session = table.get(id).filter(|row| row.is_kept && row.is_agents)?.session.clone();
        table.update(id, |row| row.requests += 1);
        let role = if session.is_owners() { Role::Owner } else { Role::Guest };
        Some(Lease::new(self.table.clone(), session, role))
    }

    /// Finds the session with this id. A client that names the default session has made it its own.
    pub fn claim(&self, role: Role, id: &str) -> Result<Lease, Refusal> {
        let id = id.parse().map_err(|_| Refusal::UnknownSession)?;
        let lease = self.get(role, id)?;
        self.defaults.give_up(id);
        lease.update(|row| row.is_unclaimed = false);
        Ok(lease)
    }

    pub fn default_of(&self, role: Role) -> &DefaultSession {
        self.defaults.of(role)
    }

    pub fn end(&self, id: Uuid, end: End) {
        let _gone = self.table.lock().end(id, end);
    }

    /// Another session has become the default in this one's place. Its client may yet come back with its
    /// cookie, unless it has shown that it keeps none.
    pub fn displace(&self, id: Uuid) {
        let mut table = self.table.lock();
        let is_spent = table.get(id).is_some_and(|row| row.took_anonymous_step);
        let _gone = if is_spent || table.len() > self.limit {
            table.end(id, End::Replaced)
        } else {
            table.update(id, |row| row.is_unclaimed = true)
        };
        drop(table);
    }

    pub fn clear(&self) {
        let ids = self.table.lock().ids();
        for id in ids {
            self.end(id, End::Stopped);
        }
    }

    /// Ends the sessions that reach the idle limit, and never returns.
    pub async fn expire_idle<T>(&self) -> T {
        loop {
            tokio::time::sleep((self.idle_limit / 10).min(LONGEST_SWEEP_PAUSE)).await;
            for holder in [Owner, Stranger] {
                // A session's idle time starts when its call has ended, which an update finds out.
                let calling = Vec::from_iter(self.table.lock().unused_for((holder, Calling), Duration::ZERO));
                for id in calling {
                    let _gone = self.table.lock().update(id, |_| ());
                }
                for activity in [Finished, Unclaimed, Idle] {
                    while self.expire_oldest((holder, activity)) {}
                }
            }
        }
    }

    /// Sessions expire one at a time, so that no request waits for the lock while many expire.
    fn expire_oldest(&self, rank: Rank) -> bool {
        let mut table = self.table.lock();
        let oldest = table.unused_for(rank, self.idle_limit).next();
        let gone = oldest.and_then(|id| table.end(id, End::Idle));
        drop(table);
        gone.is_some()
    }
}
