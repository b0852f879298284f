//! The session limit: who gets a session, and who gives way.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use uuid::Uuid;

use super::Role;
use super::error::Refusal;
use super::lease::Lease;
use super::seats::Activity::{Answering, Calling, Finished, Idle, Unclaimed};
use super::seats::Holder::{Owner, Stranger};
use super::seats::{End, Holder, Rank, Seats};

/// An open episode is safe from its equals for this part of the idle limit. If it gave way at once, a batch
/// that is larger than the server would end its own episodes instead of waiting.
const GRACE_DIVISOR: u32 = 60;
const LONGEST_SWEEP_PAUSE: Duration = Duration::from_secs(1);

impl From<Role> for Holder {
    fn from(role: Role) -> Self {
        if role.is_owner() { Owner } else { Stranger }
    }
}

pub struct Sessions {
    limit: usize,
    idle_limit: Duration,
    seats: Arc<Mutex<Seats>>,
}

impl Sessions {
    pub fn new(limit: usize, idle_limit: Duration) -> Self {
        Self { limit, idle_limit, seats: Arc::default() }
    }

    /// Leaves out those that are kept only in case their client comes back after its last episode.
    pub fn count_live(&self) -> usize {
        self.seats.lock().count(|(_, activity)| activity != Finished)
    }

    /// A new session, which lasts while someone holds it.
    pub fn open(&self, role: Role) -> Result<Lease, Refusal> {
        self.open_within(self.limit, role)
    }

    /// As `open`, for a session that can take another's place once it has its episode.
    pub fn open_as_replacement(&self, role: Role) -> Result<Lease, Refusal> {
        self.open(role).or_else(|_| self.open_within(self.limit + 1, role))
    }

    fn open_within(&self, limit: usize, role: Role) -> Result<Lease, Refusal> {
        // Declared first, so that it is dropped after the lock.
        let mut gone = Vec::new();
        let mut seats = self.seats.lock();
        while seats.len() >= limit {
            let id = self.next_to_give_way(&seats, role).ok_or(Refusal::Capacity(self.limit))?;
            gone.push(seats.end(id, End::GaveWay));
        }
        Ok(Lease::new(self.seats.clone(), seats.add(role.into()), role))
    }

    fn next_to_give_way(&self, seats: &Seats, newcomer: Role) -> Option<Uuid> {
        let any = |rank| seats.unused_for(rank, Duration::ZERO).next();
        let past_grace = |rank| seats.unused_for(rank, self.idle_limit / GRACE_DIVISOR).next();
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
        if 2 * seats.count(|(holder, _)| holder == Owner) < self.limit {
            return [(Stranger, Calling), (Stranger, Answering)].into_iter().find_map(any);
        }
        None
    }

    /// A kept session. One of the owner's is closed to strangers, even if they know its id.
    pub fn get(&self, role: Role, id: Uuid) -> Result<Lease, Refusal> {
        let mut seats = self.seats.lock();
        let place = seats.get(id).filter(|place| place.is_kept).ok_or(Refusal::UnknownSession)?;
        if place.holder == Owner && !role.is_owner() {
            return Err(Refusal::NoToken);
        }
        let seat = place.seat.clone();
        seats.update(id, |place| place.requests += 1);
        Ok(Lease::new(self.seats.clone(), seat, role))
    }

    pub fn end(&self, id: Uuid, end: End) {
        let _gone = self.seats.lock().end(id, end);
    }

    /// Another session has become the default in this one's place. Its client may yet come back with its
    /// cookie, unless it has shown that it keeps none.
    pub fn displace(&self, id: Uuid) {
        let mut seats = self.seats.lock();
        let is_spent = seats.get(id).is_some_and(|place| place.took_anonymous_step);
        let _gone = if is_spent || seats.len() > self.limit {
            seats.end(id, End::Replaced)
        } else {
            seats.update(id, |place| place.is_unclaimed = true)
        };
        drop(seats);
    }

    pub fn clear(&self) {
        let ids = self.seats.lock().ids();
        for id in ids {
            self.end(id, End::Stopped);
        }
    }

    /// Never returns.
    pub async fn expire_idle<T>(&self) -> T {
        loop {
            tokio::time::sleep((self.idle_limit / 10).min(LONGEST_SWEEP_PAUSE)).await;
            for holder in [Owner, Stranger] {
                // A session's idle time starts when its call has ended, which an update finds out.
                let calling = Vec::from_iter(self.seats.lock().unused_for((holder, Calling), Duration::ZERO));
                for id in calling {
                    let _gone = self.seats.lock().update(id, |_| ());
                }
                for activity in [Finished, Unclaimed, Idle] {
                    while self.expire_oldest((holder, activity)) {}
                }
            }
        }
    }

    /// One at a time, so that no request waits for the lock while many expire.
    fn expire_oldest(&self, rank: Rank) -> bool {
        let mut seats = self.seats.lock();
        let oldest = seats.unused_for(rank, self.idle_limit).next();
        let gone = oldest.and_then(|id| seats.end(id, End::Idle));
        drop(seats);
        gone.is_some()
    }
}
