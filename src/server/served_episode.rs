//! An episode as the server keeps it: each call runs exactly once, and is logged and counted in the metrics.
//!
//! A call outlives the request that brought it. If the deadline comes first, the request gets `BUSY`, and
//! a later request collects the result.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::error::{PANIC, Refusal};
use super::metrics::Meter;
use super::routing::MAX_BYTES_PARSED_IN_PLACE;
use super::{Service, workers};
use crate::episode::{Action, Ending, Episode, Outcome, Toolbox};
use crate::interface::{Envelope, Interface, State, mcp, native};
use crate::sandbox::{Folder, Sandbox};
use crate::store::{Committed, EpisodeStart, Log, LoggedEpisode, ModelReport, Step};

/// Refused steps cost no budget, so only this bounds how many of them the log takes.
const MAX_LOGGED_REFUSALS: u32 = 100;
/// How far past the deadline a reward's commit may run. The two stay inside the 60 s that clients wait.
const COMMIT_TIME: Duration = Duration::from_secs(4);

/// Dropping an open episode kills its call, and logs the episode as abandoned.
pub struct ServedEpisode {
    toolbox: Toolbox,
    /// Whether the client has been shown the tools' plain names in place of the drawn ones.
    knows_plain_names: bool,
    pub step_count: u64,
    /// This is `None` while a call has it, and after a panic has lost it.
    episode: Option<Episode>,
    interface: Interface,
    /// The interface's own part of the state.
    state: Value,
    call: Option<Call>,
    /// Whether the last reply was `BUSY`.
    was_busy: bool,
    has_logged_end: bool,
    /// The commit of the ending, which is kept until it is known to be on disk.
    committed: Option<Committed>,
    /// The last action and its reply, while that waits for the commit.
    withheld: Option<(Arc<Value>, Envelope)>,
    /// The last step, if it came with an idempotency key.
    keyed: Option<KeyedStep>,
    logged_steps: u32,
    log: Arc<Log>,
    entry: Arc<LoggedEpisode>,
    meter: Meter,
}

/// A call whose result no request has collected.
struct Call {
    sent: SentStep,
    /// Whether another action has been sent since, so that the same one again is a new call.
    is_superseded: bool,
    before: Progress,
    running: AbortOnDropHandle<(Episode, Result<Envelope, Refusal>)>,
}

/// A step that its client may send again, as the reply can be lost on the way.
struct KeyedStep {
    key: String,
    action: Arc<Value>,
    reply: Option<Envelope>,
}

/// A step as the client sent it.
pub struct SentStep {
    pub action: Arc<Value>,
    pub report: Option<Box<ModelReport>>,
    pub arrival: Arrival,
}

/// When a request came in.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub time: Timestamp,
    pub instant: Instant,
}

impl Arrival {
    pub fn now() -> Self {
        Self { time: Timestamp::now(), instant: Instant::now() }
    }
}

/// The episode as of the last call that has been collected.
#[derive(Clone, Default)]
pub struct Progress {
    pub calls_left: u32,
    pub calls_made: u32,
    pub is_done: bool,
    pub running_score: Option<f64>,
    flag: Option<Arc<str>>,
}

impl Progress {
    fn of(episode: &Episode, interface: Interface) -> Self {
        Self {
            calls_left: episode.calls_left(),
            calls_made: episode.calls_made(),
            is_done: episode.is_settled(),
            running_score: interface.running_score(episode),
            flag: episode.flag().cloned(),
        }
    }
}

impl ServedEpisode {
    /// Logs the reset, whose reply is `first`.
    pub fn begin(
        service: &Service,
        episode: Episode,
        interface: Interface,
        start: EpisodeStart,
        first: &Envelope,
        arrival: Arrival,
    ) -> Self {
        let mut served = Self {
            toolbox: episode.toolbox().clone(),
            knows_plain_names: false,
            step_count: 0,
            meter: service.metrics.begin(episode.task()),
            episode: Some(episode),
            interface,
            state: first.state.clone().unwrap_or_default(),
            call: None,
            was_busy: false,
            has_logged_end: false,
            committed: None,
            withheld: None,
            keyed: None,
            logged_steps: 0,
            log: service.log.clone(),
            entry: service.log.begin(start),
        };
        served.log_step(None, None, arrival, Ok(first));
        served
    }

    fn start(&self) -> &EpisodeStart {
        &self.entry.start
    }

    pub fn progress(&self) -> Progress {
        match (&self.episode, &self.call) {
            (Some(episode), _) => Progress::of(episode, self.interface),
            (None, Some(call)) => call.before.clone(),
            (None, None) => Progress { is_done: true, ..Progress::default() },
        }
    }

    pub fn state(&self) -> State {
        let progress = self.progress();
        State {
            episode_id: Some(self.start().episode_id.clone()),
            step_count: self.step_count,
            task_id: Some(self.start().task_id.clone()),
            calls_left: progress.calls_left,
            done: progress.is_done,
            more: self.state.clone(),
        }
    }

    /// The same in every log, unlike the id.
    pub fn uid(&self) -> &str {
        &self.entry.uid
    }

    pub fn run(&self) -> Option<&str> {
        self.start().run.as_deref()
    }

    /// The idempotency key of the last step, if it had one.
    pub fn last_key(&self) -> Option<&str> {
        self.keyed.as_ref().map(|keyed| keyed.key.as_str())
    }

    /// The episode's folder, unless a call has it or the episode has ended.
    pub fn folder(&self) -> Option<&Folder> {
        self.episode.as_ref()?.folder()
    }

    /// How the episode ended, once that is in the log.
    pub fn ending(&self) -> Option<Ending> {
        self.interface.ending(self.episode.as_ref()?).filter(|_| self.is_finished())
    }

    /// The tools as MCP lists them. Clients keep the list across resets, so it has the plain names unless the
    /// reset has listed others. Steps then take those too, which a replay must know.
    pub fn list_tools(&mut self) -> Vec<Value> {
        if self.toolbox.is_native() {
            return mcp::tools([self.toolbox.clone()]);
        }
        let tools = mcp::tools([self.toolbox.clone().with_plain_names()]);
        if self.toolbox.has_drawn_names() && !self.knows_plain_names && !self.has_logged_end {
            self.knows_plain_names = true;
            let observation = mcp::observe_tools(tools.clone());
            let listed = Envelope { observation, reward: 0.0, done: false, mistake: None, state: None };
            self.log_step(Some(&json!({"type": "list_tools"})), None, Arrival::now(), Ok(&listed));
        }
        tools
    }

    /// The task id and the seed.
    pub fn instance(&self) -> (String, u64) {
        (self.start().task_id.clone(), self.start().seed)
    }

    /// Whether a call is waiting for its turn or running.
    pub fn is_calling(&self) -> bool {
        self.call.as_ref().is_some_and(|call| !call.running.is_finished())
    }

    /// Whether the episode has ended, and the client has been sent its reward.
    pub fn is_finished(&self) -> bool {
        self.call.is_none() && self.episode.as_ref().is_none_or(Episode::is_settled)
    }

    /// A step that repeats the last one's action and idempotency key gets its reply again, and costs nothing.
    pub async fn step(
        &mut self,
        service: &Service,
        sent: SentStep,
        key: Option<&str>,
    ) -> Result<Envelope, Refusal> {
        if let Some(KeyedStep { key: last_key, action, reply: Some(reply) }) = &self.keyed
            && key == Some(last_key)
            && *action == sent.action
        {
            return Ok(reply.clone());
        }
        self.keyed =
            key.map(|key| KeyedStep { key: key.to_owned(), action: sent.action.clone(), reply: None });
        let reply = self.play(service, sent).await?;
        if let Some(keyed) = &mut self.keyed {
            keyed.reply = Some(reply.clone());
        }
        Ok(reply)
    }

    /// Dropping the future acts like `BUSY`: the call goes on, and the same action gets its result.
    async fn play(&mut self, service: &Service, sent: SentStep) -> Result<Envelope, Refusal> {
        self.step_count += 1;
        let action = sent.action.clone();
        let arrival = sent.arrival;
        let deadline = arrival.instant + service.settings.deadline;
        let played = match timeout_at(deadline, service.log.wait_for_room()).await {
            Ok(()) => {
                timeout_at(deadline, self.run_once(&service.sandbox, sent)).await.map_err(|_| Refusal::Busy)
            }
            Err(_) => Err(Refusal::LogBehind),
        };
        self.was_busy = played.is_err();
        self.meter.step(arrival.instant.elapsed());
        if let Err(Refusal::Busy) = played {
            self.log_step(Some(&action), None, arrival, Err(Refusal::Busy.to_string()));
        }
        self.log_if_ended();
        self.once_committed(action, played??, deadline + COMMIT_TIME).await
    }

    /// No reward goes out before it is on disk. If this request ends first, the reply to the next has the reward.
    async fn once_committed(
        &mut self,
        action: Arc<Value>,
        envelope: Envelope,
        deadline: Instant,
    ) -> Result<Envelope, Refusal> {
        if self.committed.is_none() {
            return Ok(envelope);
        }
        self.owe(Some(envelope.reward));
        self.withheld = Some((action, envelope.clone()));
        if let Some(committed) = &mut self.committed
            && timeout_at(deadline, committed).await.is_err()
        {
            return Err(Refusal::LogBehind);
        }
        self.owe(None);
        self.committed = None;
        self.withheld = None;
        Ok(envelope)
    }

    /// Runs the action or, if it repeats one whose reply the client never got, returns that reply.
    async fn run_once(&mut self, sandbox: &Arc<Sandbox>, sent: SentStep) -> Result<Envelope, Refusal> {
        if let Some((action, envelope)) = self.withheld.take()
            && action == sent.action
        {
            return Ok(envelope);
        }
        if let Some(call) = &mut self.call {
            if call.sent.action == sent.action && !call.is_superseded {
                return self.collect().await;
            }
            call.is_superseded = true;
            if let Ok(Envelope { reward, done: true, .. }) = self.collect().await {
                self.owe(Some(reward));
            }
        }
        let (interface, action) = (self.interface, self.read_action(sent.action.clone()).await?);
        let Some(episode) = &mut self.episode else { return Err(Refusal::after_panic()) };
        if episode.ending().is_some() {
            // The log ends with the episode.
            return act(episode, interface, &sent.action, &action, sandbox).await;
        }
        if episode.is_quick(&action) {
            let result = act(episode, interface, &sent.action, &action, sandbox).await;
            return self.record(sent, result);
        }
        let start = |episode| Call::start(episode, interface, sent, action, sandbox.clone());
        self.call = self.episode.take().map(start);
        self.collect().await
    }

    async fn read_action(&mut self, sent: Arc<Value>) -> Result<Action, Refusal> {
        let dialect = self.interface.dialect_for(self.toolbox.is_native());
        let action = if native::text_bytes(&sent) <= MAX_BYTES_PARSED_IN_PLACE {
            dialect.read_action(&sent)
        } else {
            workers::spawn(async move { dialect.read_action(&sent) })
                .await
                .map_err(|_| Refusal::after_panic())?
        };
        Ok(if self.knows_plain_names { action.by_either_name() } else { action })
    }

    /// Notes a reward that the client has not been sent, which the next reply then carries.
    fn owe(&mut self, reward: Option<f64>) {
        if let Some(episode) = &mut self.episode {
            episode.unpaid = reward;
        }
    }

    /// Waits for the call, takes the episode back and logs the step.
    async fn collect(&mut self) -> Result<Envelope, Refusal> {
        let joined = (&mut self.call.as_mut().ok_or_else(Refusal::after_panic)?.running).await;
        let call = self.call.take().ok_or_else(Refusal::after_panic)?;
        let (episode, result) = joined.map_err(|_| Refusal::after_panic())?;
        self.episode = Some(episode);
        self.record(call.sent, result)
    }

    pub fn abandon(&mut self, reason: &str) {
        if self.has_logged_end {
            return;
        }
        if self.was_busy {
            self.meter.abandon_after_busy();
        }
        // Work that has been graded keeps its verdict, or the solve rate would leave out the slow attempts.
        if self.call.as_ref().is_some_and(|call| call.running.is_finished()) {
            tokio::task::unconstrained(self.collect()).now_or_never();
        }
        let Progress { calls_made, flag, .. } = self.progress();
        if let Some(Call { sent, .. }) = self.call.take() {
            let result = Err("The client left before the reply".into());
            self.log_step(Some(&sent.action), sent.report, sent.arrival, result);
        }
        let ending = self.episode.take().and_then(|mut episode| self.interface.take_ending(&mut episode));
        let abandoned = || Ending::ungraded(Outcome::Abandoned, reason).with_earlier_flag(flag.as_deref());
        self.log_ending(ending.unwrap_or_else(abandoned), calls_made);
    }

    /// Logs a step, and keeps the state that it led to.
    fn record(&mut self, sent: SentStep, mut result: Result<Envelope, Refusal>) -> Result<Envelope, Refusal> {
        if let Some(state) = result.as_mut().ok().and_then(|envelope| envelope.state.take()) {
            self.state = state;
        }
        self.log_step(
            Some(&sent.action),
            sent.report,
            sent.arrival,
            result.as_ref().map_err(Refusal::to_string),
        );
        result
    }

    /// `action` is `None` for the reset.
    fn log_step(
        &mut self,
        action: Option<&Value>,
        report: Option<Box<ModelReport>>,
        arrival: Arrival,
        result: Result<&Envelope, String>,
    ) {
        if result.is_err() && self.logged_steps > self.progress().calls_made + MAX_LOGGED_REFUSALS {
            return;
        }
        let step = Step {
            number: self.logged_steps,
            started_ms: arrival.time.as_millisecond(),
            duration: arrival.instant.elapsed(),
            action_json: action.map(Value::to_string),
            mistake: result.as_ref().ok().and_then(|sent| sent.mistake),
            result: result.map(|sent| (sent.observation.to_string(), sent.reward)),
            report,
        };
        self.logged_steps += 1;
        self.log.step(&self.entry, step);
    }

    fn log_if_ended(&mut self) {
        if self.has_logged_end {
            return;
        }
        if let Some(ending) = self.episode.as_mut().and_then(|episode| self.interface.take_ending(episode)) {
            self.log_ending(ending, self.progress().calls_made);
        }
    }

    fn log_ending(&mut self, ending: Ending, calls_made: u32) {
        self.has_logged_end = true;
        self.meter.end(&self.entry.start, ending.outcome);
        self.committed =
            Some(self.log.end(&self.entry, ending, calls_made, Timestamp::now().as_millisecond()));
    }
}

impl Drop for ServedEpisode {
    fn drop(&mut self) {
        self.abandon("the client left");
    }
}

impl Call {
    fn start(
        mut episode: Episode,
        interface: Interface,
        sent: SentStep,
        action: Action,
        sandbox: Arc<Sandbox>,
    ) -> Self {
        let before = Progress::of(&episode, interface);
        let as_sent = sent.action.clone();
        let running = workers::spawn(async move {
            let result = act(&mut episode, interface, &as_sent, &action, &sandbox).await;
            (episode, result)
        });
        Self { sent, is_superseded: false, before, running }
    }
}

/// A panic costs the episode, and nothing else.
async fn act(
    episode: &mut Episode,
    interface: Interface,
    sent: &Value,
    action: &Action,
    sandbox: &Sandbox,
) -> Result<Envelope, Refusal> {
    match AssertUnwindSafe(interface.step(episode, sent, action, sandbox)).catch_unwind().await {
        Ok(result) => Ok(result?),
        Err(_) => {
            episode.end(Ending::ungraded(Outcome::Error, PANIC));
            Err(Refusal::after_panic())
        }
    }
}
