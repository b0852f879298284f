//! The session of HTTP requests that name none, and the signs that several clients are using it.
//! A step that landed in another client's episode would be graded against the wrong instance.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;
use uuid::Uuid;

use super::error::Refusal;
use super::lease::Lease;
use super::seats::End;
use super::session::{Arrival, Session};
use super::{Role, Service};
use crate::interface::{Envelope, Interface, ResetRequest};
use crate::store::ModelReport;

/// Resets that are closer than this come from different clients. Sharing is forgotten after as long.
const MOMENT: Duration = Duration::from_secs(1);

/// Strangers have one apart, so that they cannot reach the owner's episode.
#[derive(Default)]
pub struct DefaultSessions {
    owners: DefaultSession,
    strangers: DefaultSession,
}

impl DefaultSessions {
    pub fn of(&self, role: Role) -> &DefaultSession {
        if role.is_owner() { &self.owners } else { &self.strangers }
    }
}

impl Service {
    /// The session with this id. A client that names the default session has made it its own.
    pub(super) fn claim_session(&self, role: Role, id: &str) -> Result<Lease, Refusal> {
        let id = id.parse().map_err(|_| Refusal::UnknownSession)?;
        let lease = self.sessions.get(role, id)?;
        self.default_sessions.owners.give_up(id);
        self.default_sessions.strangers.give_up(id);
        lease.update(|place| place.is_unclaimed = false);
        Ok(lease)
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

/// A reset or step that is under way.
struct Request<'a>(&'a DefaultSession);

impl Drop for Request<'_> {
    fn drop(&mut self) {
        self.0.0.lock().requests -= 1;
    }
}

impl DefaultSession {
    pub fn get(&self, service: &Service, role: Role) -> Option<Lease> {
        let id = self.0.lock().id?;
        service.sessions.get(role, id).ok()
    }

    /// Starts a new session, which becomes the default. A reset that is refused leaves the old one as it was.
    pub async fn reset(
        &self,
        service: &Service,
        role: Role,
        interface: Interface,
        request: ResetRequest,
    ) -> Result<(Lease, Envelope), Refusal> {
        self.0.lock().shared_at.take_if(|shared_at| shared_at.elapsed() >= MOMENT);
        let _request = self.begin_request();
        let lease = match self.get(service, role) {
            Some(_old) => service.sessions.open_as_replacement(role)?,
            None => service.sessions.open(role)?,
        };
        let envelope = lease.reset(service, interface, request).await?;
        let instance = lease.read(service, Session::instance).await?;
        lease.keep();

        let mut state = self.0.lock();
        state.resets.retain(|_, reset| reset.time.elapsed() < MOMENT);
        state.resets.insert(lease.id(), Reset { time: Instant::now(), instance });
        state.was_reset_twice = false;
        let old = state.id.replace(lease.id());
        drop(state);
        if let Some(old) = old {
            service.sessions.displace(old);
        }
        Ok((lease, envelope))
    }

    pub async fn step(
        &self,
        service: &Service,
        role: Role,
        action: &Value,
        report: Option<Box<ModelReport>>,
        arrival: Arrival,
    ) -> Result<Envelope, Refusal> {
        let _request = self.begin_request();
        let lease = self.get(service, role);
        let was_reset_twice = {
            let mut state = self.0.lock();
            if state.shared_at.is_some() || state.has_rival_instances() {
                state.shared_at = Some(Instant::now());
                drop(state);
                // A step that is under way may be the wrong client's too.
                if let Some(lease) = lease.filter(Lease::took_anonymous_step) {
                    lease.end(End::Shared);
                }
                return Err(Refusal::SharedSession);
            }
            state.was_reset_twice |= state.resets.len() > 1;
            state.resets.clear();
            state.was_reset_twice
        };
        let lease = lease.ok_or(Refusal::NoEpisode)?;
        // The second client's answer would get the 0 of a step after the end.
        if was_reset_twice && lease.read(service, Session::is_finished).await? {
            return Err(Refusal::SharedSession);
        }
        lease.update(|place| place.took_anonymous_step = true);
        lease.step(service, action, report, arrival).await
    }

    fn begin_request(&self) -> Request<'_> {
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
