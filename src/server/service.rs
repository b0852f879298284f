//! All that the routes share.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Token;
use super::sessions::Sessions;
use super::weights::Rounds;
use crate::desks::Catalog;
use crate::interface::Interface;
use crate::sandbox::{IsolationMode, Sandbox};
use crate::store::Log;
use crate::task::Seeding;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The one served at the root.
    pub interface: Interface,
    pub seeding: Seeding,
    /// Or else drawn by this server, so that another copy would draw other instances.
    pub is_secret_given: bool,
    pub isolation: IsolationMode,
    pub max_sessions: usize,
    pub idle_limit: Duration,
    /// For queueing, running and grading one call together.
    pub deadline: Duration,
    /// What playing, transcripts and exports ask for.
    pub token: Option<Token>,
    /// Other sites whose pages may call this server.
    pub allowed_origins: Vec<String>,
    pub is_loopback_only: bool,
}

pub struct Service {
    pub settings: Settings,
    pub catalog: Catalog,
    pub sandbox: Sandbox,
    pub log: Arc<Log>,
    pub(super) sessions: Sessions,
    pub(super) rounds: Rounds,
    /// Cancelled when the server begins to shut down.
    pub stopping: CancellationToken,
    /// The sockets and requests that must end before it does.
    pub(super) in_flight: TaskTracker,
}

impl Service {
    pub fn new(settings: Settings, catalog: Catalog, sandbox: Sandbox, log: Arc<Log>) -> Self {
        Self {
            sessions: Sessions::new(settings.max_sessions),
            rounds: Rounds::default(),
            settings,
            catalog,
            sandbox,
            log,
            stopping: CancellationToken::new(),
            in_flight: TaskTracker::new(),
        }
    }

    pub fn live_sessions(&self) -> usize {
        self.sessions.count_live()
    }

    pub(super) async fn drain(&self) {
        tracing::info!("stopping: finishing the calls in flight");
        self.stopping.cancel();
        self.in_flight.close();
        // Every call ends by its deadline. The margin is for committing its reward.
        let _ = tokio::time::timeout(self.settings.deadline + Duration::from_secs(5), self.in_flight.wait())
            .await;
    }

    pub(super) fn close(&self) {
        self.sessions.clear();
        self.log.close();
        self.sandbox.shut_down();
    }
}
