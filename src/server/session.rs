//! One client's run of episodes, whatever carries it: chooses each instance and starts its episode.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use super::error::Refusal;
use super::play::{Play, Sent};
use super::{Role, Service, workers};
use crate::interface::{Envelope, Game, Interface, Invalid, Label, ResetRequest, State, mcp};
use crate::store::{EpisodeStart, ModelReport};
use crate::task::{Need, RunnerError, Stream, Task};

pub const PANIC: &str = "the server panicked; its log has the details";

#[derive(Default)]
pub struct Session {
    play: Option<Play>,
    /// Whether every reset gets the plain tool names, as MCP has no others.
    pub is_for_mcp: bool,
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

impl Session {
    /// A reset that is refused leaves the open episode as it was.
    pub async fn reset(
        &mut self,
        service: &Service,
        interface: Interface,
        mut request: ResetRequest,
        role: Role,
    ) -> Result<Envelope, Refusal> {
        request.plain_names = Some(self.is_for_mcp || request.plain_names == Some(true));
        let started = start(service, interface, request, role).await;
        let (play, envelope) = started.inspect_err(|refusal| service.metrics.count_refusal(refusal))?;
        self.abandon("the client reset again");
        self.play = Some(play);
        Ok(envelope)
    }

    pub async fn step(
        &mut self,
        service: &Service,
        action: &Value,
        report: Option<Box<ModelReport>>,
        arrival: Arrival,
    ) -> Result<Envelope, Refusal> {
        if mcp::is_list_tools(action) {
            return Ok(self.list_tools(service));
        }
        let play = self.play.as_mut().ok_or(Refusal::NoEpisode)?;
        let stepped = play.step(service, Sent { action: Arc::new(action.clone()), report, arrival }).await;
        stepped.inspect_err(|refusal| service.metrics.count_refusal(refusal))
    }

    fn list_tools(&mut self, service: &Service) -> Envelope {
        let observation = mcp::observe_tools(self.mcp_tools(service));
        let mut envelope = Envelope { observation, reward: 0.0, done: false, mistake: None };
        if let Some(play) = &mut self.play {
            play.step_count += 1;
            let progress = play.progress();
            envelope.done = progress.is_done;
            if !progress.is_done {
                envelope.reward = progress.running_score.unwrap_or(0.0);
            }
        }
        envelope
    }

    /// The episode's or, before a reset, those of every task.
    pub fn mcp_tools(&self, service: &Service) -> Vec<Value> {
        match &self.play {
            Some(play) => mcp::tools([play.kit]),
            None => mcp::tools(service.catalog.tasks().iter().map(|task| task.desk.kit)),
        }
    }

    /// `interface` shapes it until the first reset.
    pub fn state(&self, interface: Interface) -> State {
        let Some(play) = &self.play else {
            return State { more: interface.dialect().state(None), ..State::default() };
        };
        let progress = play.progress();
        State {
            episode_id: Some(play.start().episode_id.clone()),
            step_count: play.step_count,
            task_id: Some(play.start().task_id.clone()),
            calls_left: progress.calls_left,
            done: progress.is_done,
            more: progress.state,
        }
    }

    /// The episode's task id and seed.
    pub fn instance(&self) -> Option<(String, u64)> {
        self.play.as_ref().map(|play| (play.start().task_id.clone(), play.start().seed))
    }

    /// Whether a call is waiting for its turn or running.
    pub fn is_calling(&self) -> bool {
        self.play.as_ref().is_some_and(Play::is_calling)
    }

    /// Whether the episode has ended, and the client has been sent its reward.
    pub fn is_finished(&self) -> bool {
        self.play.as_ref().is_some_and(Play::is_finished)
    }

    pub fn abandon(&mut self, reason: &str) {
        if let Some(mut play) = self.play.take() {
            play.abandon(reason);
        }
    }
}

async fn start(
    service: &Service,
    interface: Interface,
    request: ResetRequest,
    role: Role,
) -> Result<(Play, Envelope), Refusal> {
    let arrival = Arrival::now();
    service.check_ready()?;
    let deadline = arrival.instant + service.settings.deadline;
    timeout_at(deadline, service.log.keep_pace()).await.map_err(|_| Refusal::LogBehind)?;
    let (task, seed) = choose_instance(service, interface, &request, arrival.time)?;
    let plain_names = request.plain_names.unwrap_or(false);
    let shared = timeout_at(deadline, service.instances.get(task, seed));
    let shared = shared.await.map_err(|_| Refusal::InstanceNotReady)??;
    let own_task = task.clone();
    let joined = workers::spawn(async move { Game::join(interface, own_task, seed, shared, plain_names) });
    let joined = joined.await.map_err(|_| Refusal::Fault(PANIC.into()))?;
    let (game, envelope) =
        joined.map_err(|error| Invalid::new("value_error", Some("task_id"), error, json!(task.id)))?;
    for need in game.episode.needs() {
        wait_for_sandbox(service, need, arrival).await?;
    }
    let text = |label: Option<Label>| label.map(|Label(text)| text);
    let start = EpisodeStart {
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
        is_strangers: !role.is_owner(),
    };
    Ok((Play::begin(service, game, start, &envelope, arrival), envelope))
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
