//! The table of open sessions, ordered by how readily each gives way and by its last use.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use uuid::Uuid;

use super::session::{End, Session};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Owner,
    Stranger,
}

impl Holder {
    fn of(session: &Session) -> Self {
        if session.is_owners() { Self::Owner } else { Self::Stranger }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// The episode is over. An HTTP client has no way to hang up, so the session is kept in case of a reset.
    Finished,
    /// The session was the default one, and its client has not come back with its cookie or its id.
    Unclaimed,
    Idle,
    /// A call goes on that no request is waiting for, as after `BUSY`.
    Calling,
    /// A request is being answered.
    Answering,
}

/// A session's rank decides how readily it gives way when the server is full.
pub type Rank = (Holder, Activity);

/// What the table knows of a session.
pub struct SessionRow {
    pub session: Arc<Session>,
    /// Whether the session outlives its requests and its socket, and can be found by its id.
    pub is_kept: bool,
    /// Whether only an agent's URLs lead to it. Those hold its id, which therefore opens nothing.
    pub is_agents: bool,
    pub is_unclaimed: bool,
    /// Whether a request that named no session has stepped the episode.
    pub took_anonymous_step: bool,
    pub has_socket: bool,
    /// How many requests are under way.
    pub requests: u32,
    /// The rank that the session had at its last use.
    rank: Rank,
    last_used: Instant,
}

impl SessionRow {
    fn current_rank(&self) -> Rank {
        let activity = if self.requests > 0 {
            Activity::Answering
        } else if self.session.is_calling() {
            Activity::Calling
        } else if self.session.is_finished() && !self.has_socket {
            Activity::Finished
        } else if self.is_unclaimed {
            Activity::Unclaimed
        } else {
            Activity::Idle
        };
        (Holder::of(&self.session), activity)
    }
}

/// A session that leaves the table is returned. Drop it once the table is unlocked, as that logs its episode.
#[derive(Default)]
pub struct SessionTable {
    rows: HashMap<Uuid, SessionRow>,
    by_last_use: BTreeMap<Rank, BTreeSet<(Instant, Uuid)>>,
}

impl SessionTable {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn count(&self, is_counted: impl Fn(Rank) -> bool) -> usize {
        self.by_last_use.iter().filter(|&(&rank, _)| is_counted(rank)).map(|(_, ids)| ids.len()).sum()
    }

    pub fn get(&self, id: Uuid) -> Option<&SessionRow> {
        self.rows.get(&id)
    }

    /// Adds a session that has one request under way.
    pub fn add(&mut self, session: Arc<Session>) {
        self.insert(SessionRow {
            rank: (Holder::of(&session), Activity::Answering),
            session,
            is_kept: false,
            is_agents: false,
            is_unclaimed: false,
            took_anonymous_step: false,
            has_socket: false,
            requests: 1,
            last_used: Instant::now(),
        });
    }

    /// An update counts as a use of the session, which leaves the table if nothing holds it any more.
    pub fn update(&mut self, id: Uuid, change: impl FnOnce(&mut SessionRow)) -> Option<Arc<Session>> {
        let mut row = self.take(id)?;
        change(&mut row);
        if !row.is_kept && !row.has_socket && row.requests == 0 {
            return Some(row.session);
        }
        row.rank = row.current_rank();
        row.last_used = Instant::now();
        self.insert(row);
        None
    }

    pub fn end(&mut self, id: Uuid, end: End) -> Option<Arc<Session>> {
        let session = self.take(id)?.session;
        session.end(end);
        Some(session)
    }

    pub fn ids(&self) -> Vec<Uuid> {
        self.rows.keys().copied().collect()
    }

    /// The sessions of one rank that have not been used for `time`, longest unused first.
    pub fn unused_for(&self, rank: Rank, time: Duration) -> impl Iterator<Item = Uuid> {
        let of_rank = self.by_last_use.get(&rank).into_iter().flatten();
        of_rank.take_while(move |(last_used, _)| last_used.elapsed() >= time).map(|&(_, id)| id)
    }

    fn insert(&mut self, row: SessionRow) {
        self.by_last_use.entry(row.rank).or_default().insert((row.last_used, row.session.id));
        self.rows.insert(row.session.id, row);
    }

    fn take(&mut self, id: Uuid) -> Option<SessionRow> {
        let row = self.rows.remove(&id)?;
        self.by_last_use.entry(row.rank).or_default().remove(&(row.last_used, id));
        Some(row)
    }
}
