//! One client's run of episodes, whatever carries it: chooses the instance, plays it and logs it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use super::Service;
use super::error::Refusal;
use super::metrics::Meter;
use crate::episode::{Ending, Outcome};
use crate::interface::{Envelope, Game, Interface, Invalid, Label, ResetRequest, StartError, State, mcp};
use crate::store::{Entry, EpisodeStart, Log, Report, Step};
use crate::task::{Need, RunnerError, Stream, Task};

/// Refused steps cost no budget, so only this bounds how many of them the log takes.
const MAX_LOGGED_REFUSALS: u32 = 100;
const PANIC: &str = "the server panicked; its log has the details";

#[derive(Default)]
pub struct Session {
    play: Option<Play>,
    /// Whether every reset gets the plain tool names, as MCP has no others.
    pub is_for_mcp: bool,
}

/// An episode and its place in the log. Dropping it while open logs it as abandoned.
struct Play {
    game: Game,
    step_count: u64,
    logged_steps: u32,
    /// The action being played. It is still here if the client left before its reply.
    unanswered: Option<Sent>,
    log: Arc<Log>,
    entry: Arc<Entry>,
    meter: Meter,
}

/// What the log keeps of a request. A reset has no action.
struct Sent {
    action_json: Option<String>,
    report: Option<Box<Report>>,
    arrival: Arrival,
}

/// When a request came in.
#[derive(Clone, Copy)]
pub struct Arrival {
    time: Timestamp,
    pub instant: Instant,
}

impl Arrival {
    pub fn now() -> Self {
        Self { time: Timestamp::now(), instant: Instant::now() }
    }
}

impl Session {
    /// A reset that is refused leaves the open episode as it was.
    pub async fn reset(
        &mut self,
        service: &Service,
        interface: Interface,
        mut request: ResetRequest,
    ) -> Result<Envelope, Refusal> {
        request.plain_names = request.plain_names.filter(|_| !self.is_for_mcp).or(Some(self.is_for_mcp));
        let started = AssertUnwindSafe(Play::start(service, interface, request)).catch_unwind().await;
        let (play, envelope) = started.unwrap_or_else(|_| Err(Refusal::Fault(PANIC.into())))?;
        self.abandon("the client reset again");
        self.play = Some(play);
        Ok(envelope)
    }

    pub async fn step(
        &mut self,
        service: &Service,
        action: &Value,
        report: Option<Box<Report>>,
        arrival: Arrival,
    ) -> Result<Envelope, Refusal> {
        if mcp::is_list_tools(action) {
            self.play.iter_mut().for_each(|play| play.step_count += 1);
            let observation = mcp::observe_tools(self.mcp_tools(service));
            let done = self.is_finished();
            let score = self.play.as_ref().filter(|_| !done).and_then(|play| play.game.running_score());
            return Ok(Envelope { observation, reward: score.unwrap_or(0.0), done, mistake: None });
        }
        self.play.as_mut().ok_or(Refusal::NoEpisode)?.step(service, action, report, arrival).await
    }

    /// The episode's or, before a reset, those of every task.
    pub fn mcp_tools(&self, service: &Service) -> Vec<Value> {
        match &self.play {
            Some(play) => mcp::tools([play.game.episode.kit()]),
            None => mcp::tools(service.catalog.tasks().iter().map(|task| task.desk.kit)),
        }
    }

    /// `interface` shapes it until the first reset.
    pub fn state(&self, interface: Interface) -> State {
        let before_reset = || State { more: interface.dialect().state(None), ..State::default() };
        self.play.as_ref().map_or_else(before_reset, |play| State {
            episode_id: Some(play.entry.start.episode_id.clone()),
            step_count: play.step_count,
            task_id: Some(play.game.episode.task().id.clone()),
            calls_left: play.game.episode.calls_left(),
            done: play.game.episode.ending().is_some(),
            more: play.game.state(),
        })
    }

    pub fn is_finished(&self) -> bool {
        self.play.as_ref().is_some_and(|play| play.game.episode.ending().is_some())
    }

    pub fn abandon(&mut self, reason: &str) {
        if let Some(mut play) = self.play.take() {
            play.abandon(reason);
        }
    }
}

impl Play {
    async fn start(
        service: &Service,
        interface: Interface,
        request: ResetRequest,
    ) -> Result<(Self, Envelope), Refusal> {
        let arrival = Arrival::now();
        service.check_ready()?;
        service.log.keep_pace().await;
        let (task, seed) = choose_instance(service, interface, &request, arrival.time)?;
        let plain_names = request.plain_names.unwrap_or(false);
        let (game, envelope) =
            Game::start(interface, task.clone(), seed, plain_names).map_err(|error| match error {
                StartError::NotServed { .. } => {
                    Invalid::new("value_error", Some("task_id"), error, json!(task.id)).into()
                }
                StartError::Generation(error) => Refusal::Fault(error.to_string()),
            })?;
        for need in game.episode.needs() {
            wait_for_sandbox(service, need, arrival).await?;
        }
        let text = |label: Option<Label>| label.map(|Label(text)| text);
        let entry = service.log.begin(EpisodeStart {
            task_id: task.id.clone(),
            family_version: task.family.version,
            seed,
            plain_names,
            interface: interface.name(),
            isolation: service.sandbox.describe(),
            episode_id: text(request.episode_id).unwrap_or_else(|| Uuid::new_v4().to_string()),
            run: text(request.run).filter(|run| !run.is_empty()),
            group: text(request.group).filter(|group| !group.is_empty()),
            trainer_step: request.step,
            started_ms: arrival.time.as_millisecond(),
        });
        let (log, meter) = (service.log.clone(), service.metrics.begin(task));
        let mut play = Self { game, step_count: 0, logged_steps: 0, unanswered: None, log, entry, meter };
        play.record(Sent { action_json: None, report: None, arrival }, Ok(&envelope));
        Ok((play, envelope))
    }

    async fn step(
        &mut self,
        service: &Service,
        action: &Value,
        report: Option<Box<Report>>,
        arrival: Arrival,
    ) -> Result<Envelope, Refusal> {
        self.step_count += 1;
        if self.game.episode.ending().is_none() {
            self.record_unanswered();
            self.unanswered = Some(Sent { action_json: Some(action.to_string()), report, arrival });
        }
        let deadline = arrival.instant + service.settings.deadline;
        let played =
            AssertUnwindSafe(self.game.step(action, &service.sandbox, deadline)).catch_unwind().await;
        let result = played.map(|result| result.map_err(Refusal::from)).unwrap_or_else(|_| {
            self.game.episode.end(Ending::ungraded(Outcome::Error, PANIC));
            Err(Refusal::Fault(PANIC.into()))
        });
        if let Some(sent) = self.unanswered.take() {
            self.meter.step(arrival.instant.elapsed());
            self.record(sent, result.as_ref().map_err(Refusal::to_string));
            if let Some(ending) = self.game.ending() {
                self.record_end(ending).await;
            }
        }
        result
    }

    fn record(&mut self, Sent { action_json, report, arrival }: Sent, result: Result<&Envelope, String>) {
        if result.is_err() && self.logged_steps > self.game.episode.calls_made() + MAX_LOGGED_REFUSALS {
            return;
        }
        let step = Step {
            number: self.logged_steps,
            started_ms: arrival.time.as_millisecond(),
            duration: arrival.instant.elapsed(),
            action_json,
            mistake: result.as_ref().ok().and_then(|sent| sent.mistake),
            result: result.map(|sent| (sent.observation.to_string(), sent.reward)),
            report,
        };
        self.logged_steps += 1;
        self.log.step(&self.entry, step);
    }

    fn record_end(&self, ending: Ending) -> impl Future<Output = ()> + use<> {
        self.meter.end(&self.entry.start, ending.outcome);
        self.log.end(&self.entry, ending, self.game.episode.calls_made(), Timestamp::now().as_millisecond())
    }

    fn record_unanswered(&mut self) {
        if let Some(sent) = self.unanswered.take() {
            self.record(sent, Err("The client left before the reply".into()));
        }
    }

    fn abandon(&mut self, reason: &str) {
        if self.game.episode.ending().is_none() {
            self.record_unanswered();
            let ending = Ending::ungraded(Outcome::Abandoned, reason);
            self.game.episode.end(ending.clone());
            // No client waits for this one to be committed.
            drop(self.record_end(ending));
        }
    }
}

impl Drop for Play {
    fn drop(&mut self) {
        self.abandon("the client left");
    }
}

/// The first episode that needs the runtime's packages waits for them here, so that no step has to.
async fn wait_for_sandbox(service: &Service, need: Need, arrival: Arrival) -> Result<(), Refusal> {
    if let Some(cause) = service.sandbox.refusal() {
        return Err(Refusal::NoSandbox(cause.to_owned()));
    }
    let ready = timeout_at(arrival.instant + service.settings.deadline, service.sandbox.prepare(need));
    match service.stopping.run_until_cancelled(ready).await.ok_or(Refusal::Stopping)? {
        Ok(Ok(())) => Ok(()),
        Ok(Err(RunnerError::Fault(cause))) => Err(Refusal::NoShell(cause)),
        Ok(Err(RunnerError::Busy)) | Err(_) => Err(Refusal::ShellNotReady),
    }
}

fn choose_instance<'a>(
    service: &'a Service,
    interface: Interface,
    request: &ResetRequest,
    now: Timestamp,
) -> Result<(&'a Arc<Task>, u64), Invalid> {
    let seeding = &service.settings.seeding;
    let (task, suffix) = match request.task_id.as_ref().or(request.task_name.as_ref()) {
        Some(id) => service
            .catalog
            .find(id)
            .map_err(|unknown| Invalid::new("value_error", Some("task_id"), unknown, json!(id)))?,
        None => {
            // A seed picks the task too, so that the same reset gives the same episode.
            let tasks = Vec::from_iter(service.catalog.tasks().iter().filter(|task| interface.serves(task)));
            let seed = seeding.requested(None, request.seed).unwrap_or_else(rand::random);
            (Stream::new("", seed, "task").pick(&tasks), None)
        }
    };
    let drawn = || seeding.draw(&task.id, task.desk.unseeded, now.as_second().unsigned_abs());
    Ok((task, seeding.requested(suffix, request.seed).unwrap_or_else(drawn)))
}
