//! A session: one client's connection or HTTP session, which plays one episode after another.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use tokio::sync::{Mutex, MutexGuard};
use tokio::task::spawn_blocking;
use tokio::time::timeout_at;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::error::Refusal;
use super::reset::start_episode;
use super::served_episode::{Arrival, SentStep, ServedEpisode};
use super::{Role, Service};
use crate::episode::Toolbox;
use crate::interface::{Envelope, Interface, ResetRequest, State, mcp};

/// Dropping a session logs its open episode as abandoned.
pub struct Session {
    pub id: Uuid,
    /// The episode is `None` until the first reset. A request holds the lock while it is answered.
    episode: Mutex<Option<ServedEpisode>>,
    /// An agent's request holds this until its call has a result, so that parallel calls never overtake it.
    pub agents_turn: Mutex<()>,
    /// Whether the owner has opened or reset the session, which closes it to strangers.
    is_owners: AtomicBool,
    /// Whether every reset gets the plain tool names, as MCP has no others.
    is_for_mcp: AtomicBool,
    end: OnceLock<End>,
    ended: CancellationToken,
}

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

    /// The reply to a request that was under way when the session ended.
    pub fn refusal(self) -> Refusal {
        match self {
            Self::Replaced | Self::Shared => Refusal::SharedSession,
            Self::Stopped => Refusal::Stopping,
            Self::Left | Self::Idle | Self::GaveWay => Refusal::UnknownSession,
        }
    }
}

impl Session {
    pub fn new(role: Role) -> Self {
        Self {
            id: Uuid::new_v4(),
            episode: Mutex::new(None),
            agents_turn: Mutex::new(()),
            is_owners: AtomicBool::new(role.is_owner()),
            is_for_mcp: AtomicBool::new(false),
            end: OnceLock::new(),
            ended: CancellationToken::new(),
        }
    }

    /// A reset that is refused leaves the open episode as it was.
    pub async fn reset(
        &self,
        service: &Service,
        role: Role,
        interface: Interface,
        mut request: ResetRequest,
    ) -> Result<Envelope, Refusal> {
        if self.is_for_mcp.load(Ordering::SeqCst) {
            request.plain_names = Some(true);
        }
        self.answer(async {
            let mut episode = self.lock_episode(service, role, Arrival::now()).await?;
            let started = start_episode(service, interface, request, role).await;
            let (new, envelope) = started.inspect_err(|refusal| service.metrics.count_refusal(refusal))?;
            if let Some(mut old) = episode.replace(new) {
                old.abandon(End::Replaced.reason());
            }
            Ok(envelope)
        })
        .await
    }

    pub async fn step(&self, service: &Service, role: Role, sent: SentStep) -> Result<Envelope, Refusal> {
        self.step_with_key(service, role, sent, None).await
    }

    /// `key` is the step's idempotency key, with which it can be sent again after a lost reply.
    pub async fn step_with_key(
        &self,
        service: &Service,
        role: Role,
        sent: SentStep,
        key: Option<&str>,
    ) -> Result<Envelope, Refusal> {
        self.answer(async {
            let mut episode = self.lock_episode(service, role, sent.arrival).await?;
            if mcp::is_list_tools(&sent.action) {
                return Ok(list_tools(service, episode.as_mut()));
            }
            let episode = episode.as_mut().ok_or(Refusal::NoEpisode)?;
            episode
                .step(service, sent, key)
                .await
                .inspect_err(|refusal| service.metrics.count_refusal(refusal))
        })
        .await
    }

    /// Waits for the request that is being answered, and then shows the episode to `read`.
    pub async fn read_episode<T>(
        &self,
        service: &Service,
        role: Role,
        read: impl FnOnce(Option<&mut ServedEpisode>) -> T,
    ) -> Result<T, Refusal> {
        let mut episode = self.answer(self.lock_episode(service, role, Arrival::now())).await?;
        Ok(read(episode.as_mut()))
    }

    /// Gives what `find` takes from the episode to `read`, which may block. No call begins meanwhile.
    pub async fn read_between_calls<F: Send + 'static, T: Send + 'static>(
        &self,
        service: &Service,
        role: Role,
        find: impl FnOnce(&ServedEpisode) -> Option<F>,
        read: impl FnOnce(F) -> T + Send + 'static,
    ) -> Result<Option<T>, Refusal> {
        let episode = self.answer(self.lock_episode(service, role, Arrival::now())).await?;
        let Some(found) = episode.as_ref().and_then(find) else { return Ok(None) };
        spawn_blocking(|| Some(read(found))).await.map_err(|_| Refusal::after_panic())
    }

    /// Whether a request is being answered, or a call is waiting for its turn or running.
    pub fn is_calling(&self) -> bool {
        match self.episode.try_lock() {
            Ok(episode) => episode.as_ref().is_some_and(ServedEpisode::is_calling),
            Err(_) => true,
        }
    }

    /// Whether the episode has ended, and the client has been sent its reward.
    pub fn is_finished(&self) -> bool {
        match self.episode.try_lock() {
            Ok(episode) => episode.as_ref().is_some_and(ServedEpisode::is_finished),
            Err(_) => false,
        }
    }

    pub fn is_owners(&self) -> bool {
        self.is_owners.load(Ordering::SeqCst)
    }

    pub fn close_to_strangers(&self) {
        self.is_owners.store(true, Ordering::SeqCst);
    }

    /// A session of the owner's is closed to strangers, even if they know its id.
    pub fn check_open_to(&self, role: Role) -> Result<(), Refusal> {
        if self.is_owners() && !role.is_owner() { Err(Refusal::NoToken) } else { Ok(()) }
    }

    pub fn use_plain_names(&self) {
        self.is_for_mcp.store(true, Ordering::SeqCst);
    }

    /// Interrupts whatever is using the session. The first reason that is given is the one logged.
    pub fn end(&self, end: End) {
        self.end.get_or_init(|| end);
        self.ended.cancel();
    }

    /// Runs `work`, unless the session ends first.
    pub async fn until_ended<T>(&self, work: impl Future<Output = T>) -> Result<T, End> {
        tokio::select! {
            biased;
            () = self.ended.cancelled() => Err(self.why_ended()),
            result = work => Ok(result),
        }
    }

    /// Runs a request, which is refused if the session ends first.
    async fn answer<T>(&self, request: impl Future<Output = Result<T, Refusal>>) -> Result<T, Refusal> {
        self.until_ended(request).await.map_err(End::refusal)?
    }

    /// A session answers one request at a time, so this waits for the others until the deadline.
    async fn lock_episode(
        &self,
        service: &Service,
        role: Role,
        arrival: Arrival,
    ) -> Result<MutexGuard<'_, Option<ServedEpisode>>, Refusal> {
        let deadline = arrival.instant + service.settings.deadline;
        let Ok(episode) = timeout_at(deadline, self.episode.lock()).await else {
            service.metrics.count_refusal(&Refusal::Busy);
            return Err(Refusal::Busy);
        };
        // The owner may have reset the session while this request waited.
        self.check_open_to(role)?;
        Ok(episode)
    }

    fn why_ended(&self) -> End {
        self.end.get().copied().unwrap_or(End::Left)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(mut episode) = self.episode.get_mut().take() {
            episode.abandon(self.why_ended().reason());
        }
    }
}

/// OpenEnv's state. Before the first reset there is no episode, and `interface` gives the state its shape.
pub fn state_of(episode: Option<&mut ServedEpisode>, interface: Interface) -> State {
    match episode {
        Some(episode) => episode.state(),
        None => State { more: interface.dialect().state(None), ..State::default() },
    }
}

/// The episode's tools as MCP lists them or, before the first reset, the tools of every task.
pub fn mcp_tools_of(episode: Option<&mut ServedEpisode>, service: &Service) -> Vec<Value> {
    match episode {
        Some(episode) => episode.list_tools(),
        None => {
            // Hundreds of tasks share a few sets, whose schemas need be written out only once.
            let mut seen = HashSet::new();
            let sets = service.catalog.tasks().iter().map(|task| &task.tools);
            mcp::tools(sets.filter(|set| seen.insert(set.as_ptr())).cloned().map(Toolbox::plain))
        }
    }
}

/// Answers a `list_tools` action, which counts as a step but costs no call.
fn list_tools(service: &Service, mut episode: Option<&mut ServedEpisode>) -> Envelope {
    let observation = mcp::observe_tools(mcp_tools_of(episode.as_deref_mut(), service));
    let mut envelope = Envelope { observation, reward: 0.0, done: false, mistake: None, state: None };
    if let Some(episode) = episode {
        episode.step_count += 1;
        let progress = episode.progress();
        envelope.done = progress.is_done;
        if !progress.is_done {
            envelope.reward = progress.running_score.unwrap_or(0.0);
        }
    }
    envelope
}
