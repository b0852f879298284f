//! The table of open sessions, ordered by how readily each gives way and by its last use.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::error::Refusal;
use super::session::Session;

/// Why a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Left,
    Replaced,
    Shared,
    Idle,
    GaveWay,
    Stopped,
}

impl End {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Left => "the client left",
            Self::Replaced => "the client reset again",
            Self::Shared => "several clients shared the default session",
            Self::Idle => "the client was idle for too long",
            Self::GaveWay => "the server was full, and the session gave way",
            Self::Stopped => crate::store::SERVER_STOPPED,
        }
    }

    /// What a request that was under way is told.
    pub fn refusal(self) -> Refusal {
        match self {
            Self::Replaced | Self::Shared => Refusal::SharedSession,
            Self::Stopped => Refusal::Stopping,
            Self::Left | Self::Idle | Self::GaveWay => Refusal::UnknownSession,
        }
    }
}

/// A session, and the signal that ends whatever is using it.
pub struct Seat {
    pub id: Uuid,
    pub session: tokio::sync::Mutex<Session>,
    end: OnceLock<End>,
    ended: CancellationToken,
}

impl Seat {
    pub fn end(&self, end: End) {
        self.end.get_or_init(|| end);
        self.ended.cancel();
    }

    pub async fn ended(&self) -> End {
        self.ended.cancelled().await;
        self.end.get().copied().unwrap_or(End::Left)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.session.get_mut().abandon(self.end.get().unwrap_or(&End::Left).reason());
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Owner,
    Stranger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// Its episode is over. An HTTP client has no way to hang up, so it is kept only in case of a reset.
    Finished,
    /// It was the default session, and its client has not come back with its cookie or its id.
    Unclaimed,
    Idle,
    /// A call goes on that no request is waiting for, as after `BUSY`.
    Calling,
    /// A request is being answered.
    Answering,
}

pub type Rank = (Holder, Activity);

/// What the table knows of a session.
pub struct Place {
    pub seat: Arc<Seat>,
    pub holder: Holder,
    /// Whether it outlives its requests and its socket, and can be found by its id.
    pub is_kept: bool,
    pub is_unclaimed: bool,
    /// Whether a request that named no session has stepped its episode.
    pub took_anonymous_step: bool,
    pub has_socket: bool,
    pub requests: u32,
    activity: Activity,
    last_used: Instant,
}

impl Place {
    fn rank(&self) -> Rank {
        (self.holder, self.activity)
    }

    fn read_activity(&self) -> Activity {
        if self.requests > 0 {
            return Activity::Answering;
        }
        match self.seat.session.try_lock() {
            Ok(session) if session.is_calling() => Activity::Calling,
            Ok(session) if session.is_finished() && !self.has_socket => Activity::Finished,
            Ok(_) if self.is_unclaimed => Activity::Unclaimed,
            Ok(_) => Activity::Idle,
            Err(_) => Activity::Calling,
        }
    }
}

/// A seat that leaves the table is returned, to be dropped once the table is unlocked: that logs its episode.
#[derive(Default)]
pub struct Seats {
    places: HashMap<Uuid, Place>,
    by_last_use: BTreeMap<Rank, BTreeSet<(Instant, Uuid)>>,
}

impl Seats {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn count(&self, is_counted: impl Fn(Rank) -> bool) -> usize {
        self.by_last_use.iter().filter(|&(&rank, _)| is_counted(rank)).map(|(_, seats)| seats.len()).sum()
    }

    pub fn get(&self, id: Uuid) -> Option<&Place> {
        self.places.get(&id)
    }

    /// A new session, with one request under way.
    pub fn add(&mut self, holder: Holder) -> Arc<Seat> {
        let seat = Arc::new(Seat {
            id: Uuid::new_v4(),
            session: tokio::sync::Mutex::default(),
            end: OnceLock::new(),
            ended: CancellationToken::new(),
        });
        self.insert(Place {
            seat: seat.clone(),
            holder,
            is_kept: false,
            is_unclaimed: false,
            took_anonymous_step: false,
            has_socket: false,
            requests: 1,
            activity: Activity::Answering,
            last_used: Instant::now(),
        });
        seat
    }

    /// Counts as a use of the session. It leaves the table if nothing holds it any more.
    pub fn update(&mut self, id: Uuid, change: impl FnOnce(&mut Place)) -> Option<Arc<Seat>> {
        let mut place = self.take(id)?;
        change(&mut place);
        if !place.is_kept && !place.has_socket && place.requests == 0 {
            return Some(place.seat);
        }
        place.activity = place.read_activity();
        place.last_used = Instant::now();
        self.insert(place);
        None
    }

    pub fn end(&mut self, id: Uuid, end: End) -> Option<Arc<Seat>> {
        let seat = self.take(id)?.seat;
        seat.end(end);
        Some(seat)
    }

    pub fn ids(&self) -> Vec<Uuid> {
        self.places.keys().copied().collect()
    }

    /// The sessions of one rank that have not been used for `time`, longest unused first.
    pub fn unused_for(&self, rank: Rank, time: Duration) -> impl Iterator<Item = Uuid> {
        let of_rank = self.by_last_use.get(&rank).into_iter().flatten();
        of_rank.take_while(move |(last_used, _)| last_used.elapsed() >= time).map(|&(_, id)| id)
    }

    fn insert(&mut self, place: Place) {
        self.by_last_use.entry(place.rank()).or_default().insert((place.last_used, place.seat.id));
        self.places.insert(place.seat.id, place);
    }

    fn take(&mut self, id: Uuid) -> Option<Place> {
        let place = self.places.remove(&id)?;
        self.by_last_use.entry(place.rank()).or_default().remove(&(place.last_used, id));
        Some(place)
    }
}
