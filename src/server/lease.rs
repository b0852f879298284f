//! One request's or socket's hold on a session. Every transport plays through it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::MutexGuard;
use tokio::time::timeout_at;
use uuid::Uuid;

use super::error::Refusal;
use super::runs::join_run;
use super::seats::{End, Holder, Place, Seat, Seats};
use super::session::{Arrival, Session};
use super::{Role, Service};
use crate::interface::{Envelope, Interface, Label, ResetRequest};
use crate::store::ModelReport;

pub struct Lease {
    seats: Arc<Mutex<Seats>>,
    seat: Arc<Seat>,
    role: Role,
    is_socket: bool,
}

impl Lease {
    /// For a request that the table has counted.
    pub fn new(seats: Arc<Mutex<Seats>>, seat: Arc<Seat>, role: Role) -> Self {
        Self { seats, seat, role, is_socket: false }
    }

    pub fn id(&self) -> Uuid {
        self.seat.id
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// A socket holds its session without keeping it from being idle.
    pub fn into_socket(mut self) -> Result<Self, Refusal> {
        let mut is_taken = false;
        self.update(|place| {
            is_taken = place.has_socket;
            if !is_taken {
                place.has_socket = true;
                place.requests -= 1;
            }
        });
        if is_taken {
            return Err(Refusal::BadSession("Another WebSocket is attached to this session"));
        }
        self.is_socket = true;
        Ok(self)
    }

    /// For one of a socket's messages.
    pub fn for_request(&self) -> Self {
        self.update(|place| place.requests += 1);
        Self::new(self.seats.clone(), self.seat.clone(), self.role)
    }

    /// Keeps the session, to be found by its id, until it is released, idles out or gives way.
    pub fn keep(&self) {
        self.update(|place| place.is_kept = true);
    }

    pub fn release(&self) {
        self.update(|place| place.is_kept = false);
    }

    pub fn end(&self, end: End) {
        self.seats.lock().end(self.id(), end);
    }

    pub fn has_socket(&self) -> bool {
        self.seats.lock().get(self.id()).is_some_and(|place| place.has_socket)
    }

    pub fn took_anonymous_step(&self) -> bool {
        self.seats.lock().get(self.id()).is_some_and(|place| place.took_anonymous_step)
    }

    pub fn update(&self, change: impl FnOnce(&mut Place)) {
        self.seats.lock().update(self.id(), change);
    }

    /// Runs `work`, unless the session ends first.
    pub async fn until_ended<T>(&self, work: impl Future<Output = T>) -> Result<T, End> {
        tokio::select! {
            biased;
            end = self.seat.ended() => Err(end),
            result = work => Ok(result),
        }
    }

    pub async fn use_plain_names(&self) {
        self.seat.session.lock().await.is_for_mcp = true;
    }

    pub async fn reset(
        &self,
        service: &Service,
        interface: Interface,
        request: ResetRequest,
    ) -> Result<Envelope, Refusal> {
        if let Some(Label(run)) = &request.run {
            join_run(service, self.role, run)?;
        }
        // Whoever opened the session must not reach the owner's episode through it.
        if self.role.is_owner() {
            self.update(|place| place.holder = Holder::Owner);
        }
        let reset = async {
            self.turn(service, Arrival::now()).await?.reset(service, interface, request, self.role).await
        };
        let envelope = self.until_ended(reset).await.map_err(End::refusal)??;
        self.update(|place| place.took_anonymous_step = false);
        Ok(envelope)
    }

    pub async fn step(
        &self,
        service: &Service,
        action: &Value,
        report: Option<Box<ModelReport>>,
        arrival: Arrival,
    ) -> Result<Envelope, Refusal> {
        let step = async { self.turn(service, arrival).await?.step(service, action, report, arrival).await };
        self.until_ended(step).await.map_err(End::refusal)?
    }

    pub async fn read<T>(&self, service: &Service, read: impl FnOnce(&Session) -> T) -> Result<T, Refusal> {
        let session = self.until_ended(self.turn(service, Arrival::now())).await.map_err(End::refusal)??;
        Ok(read(&session))
    }

    /// A session answers one request at a time.
    async fn turn(&self, service: &Service, arrival: Arrival) -> Result<MutexGuard<'_, Session>, Refusal> {
        let deadline = arrival.instant + service.settings.deadline;
        let Ok(session) = timeout_at(deadline, self.seat.session.lock()).await else {
            service.metrics.count_refusal(&Refusal::Busy);
            return Err(Refusal::Busy);
        };
        let is_owners = self.seats.lock().get(self.id()).is_some_and(|place| place.holder == Holder::Owner);
        if is_owners && !self.role.is_owner() { Err(Refusal::NoToken) } else { Ok(session) }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.is_socket {
            self.update(|place| place.has_socket = false);
        } else {
            self.update(|place| place.requests -= 1);
        }
    }
}
