//! The session limit, and the sessions that outlive a connection and are found by id.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use uuid::Uuid;

use super::error::Refusal;
use super::session::Session;

pub const IDLED_OUT: &str = "the client was idle for too long";
pub const SERVER_STOPPED: &str = "the server stopped";

/// A session and its share of the limit.
pub struct Seat {
    pub session: tokio::sync::Mutex<Session>,
    pub has_socket: AtomicBool,
    last_used: Mutex<Instant>,
    permit: Arc<OwnedSemaphorePermit>,
}

impl Seat {
    fn new(permit: Arc<OwnedSemaphorePermit>) -> Arc<Self> {
        let (session, has_socket) = Default::default();
        Arc::new(Self { session, has_socket, last_used: Instant::now().into(), permit })
    }

    pub fn touch(&self) {
        *self.last_used.lock() = Instant::now();
    }

    /// Whether only the table holds it: no request or socket is using it.
    fn is_at_rest(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1
    }

    fn is_finished(self: &Arc<Self>) -> bool {
        self.is_at_rest() && self.session.try_lock().is_ok_and(|session| session.is_finished())
    }

    fn abandon(&self, reason: &str) {
        if let Ok(mut session) = self.session.try_lock() {
            session.abandon(reason);
        }
    }
}

pub struct Sessions {
    limit: usize,
    permits: Arc<Semaphore>,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    by_id: HashMap<String, Arc<Seat>>,
    /// The session of requests that name none.
    default_id: String,
    /// Whether a client has named the default session by its id, and so made it its own.
    default_is_claimed: bool,
}

impl Sessions {
    pub fn new(limit: usize) -> Self {
        Self { limit, permits: Arc::new(Semaphore::new(limit)), table: Mutex::default() }
    }

    /// Leaves out those that are kept only in case their client comes back after its last episode.
    pub fn count_live(&self) -> usize {
        let finished = self.table.lock().by_id.values().filter(|seat| seat.is_finished()).count();
        (self.limit - self.permits.available_permits()).saturating_sub(finished)
    }

    /// A new session, which lasts while someone holds it.
    pub fn open(&self) -> Result<Arc<Seat>, Refusal> {
        let take = || self.permits.clone().try_acquire_owned();
        let permit = take().or_else(|_| {
            self.evict_finished();
            take()
        });
        permit.map(|permit| Seat::new(permit.into())).map_err(|_| Refusal::Capacity(self.limit))
    }

    /// A new session that is to become the default, on the old one's share of the limit where it can.
    pub fn open_as_next_default(&self) -> Result<Arc<Seat>, Refusal> {
        let table = self.table.lock();
        let inherited = table
            .by_id
            .get(&table.default_id)
            .filter(|_| !table.default_is_claimed)
            .map(|seat| seat.permit.clone());
        drop(table);
        inherited.map_or_else(|| self.open(), |permit| Ok(Seat::new(permit)))
    }

    /// Keeps the session until it is removed or idles out, and returns its id.
    pub fn register(&self, seat: Arc<Seat>) -> String {
        let id = Uuid::new_v4().to_string();
        self.table.lock().by_id.insert(id.clone(), seat);
        id
    }

    /// The old default's id dies with it, so that nobody steps another client's episode by mistake.
    pub fn make_default(&self, id: &str) {
        let mut table = self.table.lock();
        let old_id = std::mem::replace(&mut table.default_id, id.to_owned());
        if !std::mem::take(&mut table.default_is_claimed)
            && let Some(old) = table.by_id.remove(&old_id)
        {
            old.abandon("the client reset again");
        }
    }

    pub fn get(&self, id: &str) -> Result<Arc<Seat>, Refusal> {
        let mut table = self.table.lock();
        table.default_is_claimed |= id == table.default_id;
        table.by_id.get(id).cloned().inspect(|seat| seat.touch()).ok_or(Refusal::UnknownSession)
    }

    pub fn get_default(&self) -> Option<Arc<Seat>> {
        let table = self.table.lock();
        table.by_id.get(&table.default_id).cloned().inspect(|seat| seat.touch())
    }

    pub fn remove(&self, id: &str) -> Option<Arc<Seat>> {
        self.table.lock().by_id.remove(id)
    }

    pub fn clear(&self) {
        self.table.lock().by_id.drain().for_each(|(_, seat)| seat.abandon(SERVER_STOPPED));
    }

    /// Sockets time themselves out. This does the same for the table, and never returns.
    pub async fn expire_idle<T>(&self, idle_limit: Duration) -> T {
        loop {
            tokio::time::sleep((idle_limit / 10).min(Duration::from_secs(10))).await;
            let is_idle = |_: &String, seat: &mut Arc<Seat>| {
                seat.is_at_rest() && seat.last_used.lock().elapsed() >= idle_limit
            };
            self.table.lock().by_id.extract_if(is_idle).for_each(|(_, seat)| seat.abandon(IDLED_OUT));
        }
    }

    /// An HTTP client has no way to hang up, so a session whose episode is over gives way to a new one.
    fn evict_finished(&self) {
        let mut table = self.table.lock();
        let finished = table.by_id.iter().filter(|(_, seat)| seat.is_finished());
        if let Some(oldest) =
            finished.min_by_key(|(_, seat)| *seat.last_used.lock()).map(|(id, _)| id.clone())
        {
            table.by_id.remove(&oldest);
        }
    }
}
