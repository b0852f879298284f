//! One request's or socket's hold on a session. It keeps the session's row in the table up to date.

use std::sync::Arc;

use parking_lot::Mutex;
use uuid::Uuid;

use super::error::Refusal;
use super::runs::join_run;
use super::served_episode::{SentStep, ServedEpisode};
use super::session::{End, Session};
use super::session_table::{SessionRow, SessionTable};
use super::{Role, Service};
use crate::interface::{Envelope, Interface, Label, ResetRequest};

pub struct Lease {
    table: Arc<Mutex<SessionTable>>,
    session: Arc<Session>,
    role: Role,
    is_socket: bool,
}

impl Lease {
    /// The table must have counted the request already.
    pub fn new(table: Arc<Mutex<SessionTable>>, session: Arc<Session>, role: Role) -> Self {
        Self { table, session, role, is_socket: false }
    }

    pub fn id(&self) -> Uuid {
        self.session.id
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// A socket holds its session without keeping it from being idle.
    pub fn into_socket(mut self) -> Result<Self, Refusal> {
        let mut is_taken = false;
        self.update(|row| {
            is_taken = row.has_socket;
            if !is_taken {
                row.has_socket = true;
                row.requests -= 1;
            }
        });
        if is_taken {
            return Err(Refusal::BadSession("Another WebSocket is attached to this session"));
        }
        self.is_socket = true;
        Ok(self)
    }

    /// A further lease, for one of a socket's messages.
    pub fn for_request(&self) -> Self {
        self.update(|row| row.requests += 1);
        Self::new(self.table.clone(), self.session.clone(), self.role)
    }

    /// Keeps the session, to be found by its id, until it is released, idles out or gives way.
    pub fn keep(&self) {
        self.update(|row| row.is_kept = true);
    }

    pub fn release(&self) {
        self.update(|row| row.is_kept = false);
    }

    pub fn end(&self, end: End) {
        self.table.lock().end(self.id(), end);
    }

    pub fn has_socket(&self) -> bool {
        self.table.lock().get(self.id()).is_some_and(|row| row.has_socket)
    }

    pub fn took_anonymous_step(&self) -> bool {
        self.table.lock().get(self.id()).is_some_and(|row| row.took_anonymous_step)
    }

    pub fn update(&self, change: impl FnOnce(&mut SessionRow)) {
        self.table.lock().update(self.id(), change);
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
            self.update(|row| row.session.close_to_strangers());
        }
        let envelope = self.session.reset(service, self.role, interface, request).await?;
        self.update(|row| row.took_anonymous_step = false);
        Ok(envelope)
    }

    pub async fn step(&self, service: &Service, sent: SentStep) -> Result<Envelope, Refusal> {
        self.session.step(service, self.role, sent).await
    }

    pub async fn read_episode<T>(
        &self,
        service: &Service,
        read: impl FnOnce(Option<&mut ServedEpisode>) -> T,
    ) -> Result<T, Refusal> {
        self.session.read_episode(service, self.role, read).await
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.is_socket {
            self.update(|row| row.has_socket = false);
        } else {
            self.update(|row| row.requests -= 1);
        }
    }
}
