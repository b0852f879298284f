//! All that the routes share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use actix_web::http::StatusCode;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::error::Refusal;
use super::hub::Hub;
use super::instances::Instances;
use super::metrics::Metrics;
use super::sessions::Sessions;
use super::{HttpError, Query, Token};
use crate::desks::Catalog;
use crate::interface::Interface;
use crate::remote::Remote;
use crate::sandbox::{IsolationMode, Sandbox};
use crate::signal::figures::Source;
use crate::signal::memo::Memos;
use crate::store::{EpisodeFilter, Log, Reader};
use crate::task::Seeding;

const DRAIN_POLL: Duration = Duration::from_millis(100);
/// With what follows the log's last save, a stop must fit in the 10 s that Docker allows.
const STOP: Duration = Duration::from_millis(8500);
const LAST_CALLS: Duration = Duration::from_secs(3);
const LAST_PARCELS: Duration = Duration::from_secs(6);

#[derive(Clone, Debug)]
pub struct Settings {
    /// The interface that is served at the root.
    pub interface: Interface,
    pub seeding: Seeding,
    /// Whether the secret was given. If this server drew it, another copy would draw other instances.
    pub is_secret_given: bool,
    pub isolation: IsolationMode,
    pub max_sessions: usize,
    pub idle_limit: Duration,
    /// How long a request waits for its call before it gets `BUSY`.
    pub deadline: Duration,
    /// The token that the server was given. Without it, the log's drawn token serves, and anyone may play.
    pub token: Option<Token>,
    /// Other sites whose pages may call this server.
    pub allowed_origins: Vec<String>,
    pub is_loopback_only: bool,
    /// Where the owner's own tasks are, for the commands that the dashboard shows.
    pub tasks_dir: Option<PathBuf>,
}

pub struct Service {
    pub settings: Settings,
    pub catalog: Catalog,
    pub sandbox: Arc<Sandbox>,
    pub log: Arc<Log>,
    /// The given token, or else the drawn one.
    pub token: Token,
    pub(super) sessions: Sessions,
    /// The server that this one is a replica of.
    pub(super) hub: Option<Hub>,
    pub(super) started: Instant,
    memos: Memos,
    pub(super) instances: Instances,
    pub(super) metrics: Metrics,
    /// This is set once no episode may begin.
    is_draining: AtomicBool,
    /// This is cancelled when the server begins to shut down.
    pub stopping: CancellationToken,
    stop_began: OnceLock<Instant>,
    /// The sockets and requests that must end before the server does.
    pub(super) in_flight: TaskTracker,
}

impl Service {
    pub fn new(settings: Settings, catalog: Catalog, sandbox: Sandbox, log: Arc<Log>) -> Self {
        Self {
            token: settings.token.clone().unwrap_or_else(|| Token::drawn(log.drawn_token())),
            sessions: Sessions::new(settings.max_sessions, settings.idle_limit),
            hub: None,
            started: Instant::now(),
            memos: Memos::default(),
            instances: Instances::default(),
            metrics: Metrics::default(),
            is_draining: AtomicBool::new(false),
            settings,
            catalog,
            sandbox: Arc::new(sandbox),
            log,
            stopping: CancellationToken::new(),
            stop_began: OnceLock::new(),
            in_flight: TaskTracker::new(),
        }
    }

    pub fn reporting_to(self, hub: Option<Remote>) -> Self {
        Self { hub: hub.map(Hub::new), ..self }
    }

    pub fn is_replica(&self) -> bool {
        self.hub.is_some()
    }

    pub fn source<'a>(&'a self, log: &'a Reader) -> Source<'a> {
        Source { log, catalog: &self.catalog, memos: &self.memos }
    }

    pub fn episode_filter(&self, query: &Query) -> Result<EpisodeFilter, HttpError> {
        Ok(query.read::<EpisodeFilter>()?.for_catalog(&self.catalog))
    }

    /// A task's id as the totals have it. They are kept by level, so none is under an id that ends in `-Lauto`.
    pub fn logged_task_id(&self, task_id: &str) -> Result<String, HttpError> {
        if self.catalog.levels_of_auto(task_id).is_some() {
            let detail = format!("Figures are kept for each level, so name one in place of {task_id}");
            return Err(HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, detail));
        }
        Ok(self.catalog.spell(task_id))
    }

    /// Sends episodes to the hub, if there is one, and never returns.
    pub(super) async fn report<T>(&self) -> T {
        match &self.hub {
            Some(hub) => hub.report(&self.log).await,
            None => std::future::pending().await,
        }
    }

    pub fn live_sessions(&self) -> usize {
        self.sessions.count_live()
    }

    /// How many replies have been `BUSY` since the server started.
    pub fn busy_replies(&self) -> u64 {
        self.metrics.busy_replies.get()
    }

    /// How many episodes have been left after `BUSY` since the server started.
    pub fn abandoned_after_busy(&self) -> u64 {
        self.metrics.abandoned_after_busy.get()
    }

    /// Lets no episode begin, and waits for the open ones to end.
    pub async fn drain(&self, limit: Duration) {
        self.is_draining.store(true, Ordering::Relaxed);
        if !limit.is_zero() {
            let open = &self.metrics.open_episodes;
            tracing::info!("draining: {} open episodes have {} s to end", open.get(), limit.as_secs());
            let all_ended = async {
                while open.get() > 0 {
                    tokio::time::sleep(DRAIN_POLL).await;
                }
            };
            let _ = tokio::time::timeout(limit, all_ended).await;
        }
    }

    /// Admits a request, unless the server is stopping. A shutdown waits until the token is dropped.
    pub(super) fn admit(&self) -> Result<TaskTrackerToken, Refusal> {
        // The token is taken before the check, so that no shutdown can slip between the two.
        let token = self.in_flight.token();
        if self.stopping.is_cancelled() { Err(Refusal::Stopping) } else { Ok(token) }
    }

    pub(super) fn check_ready(&self) -> Result<(), Refusal> {
        if self.is_draining.load(Ordering::Relaxed) { Err(Refusal::Stopping) } else { Ok(()) }
    }

    pub(super) async fn finish_calls(&self) {
        tracing::info!("stopping: finishing the calls in flight");
        self.stop_began.get_or_init(Instant::now);
        self.stopping.cancel();
        self.in_flight.close();
        let _ = tokio::time::timeout(LAST_CALLS, self.in_flight.wait()).await;
        self.sessions.clear();
    }

    pub(super) async fn close(&self) {
        self.sessions.clear();
        let stop_began = *self.stop_began.get_or_init(Instant::now);
        if let Some(hub) = &self.hub {
            hub.send_the_rest(&self.log, (stop_began + LAST_PARCELS).into()).await;
        }
        self.log.close_by(stop_began + STOP);
        self.sandbox.shut_down();
    }
}
