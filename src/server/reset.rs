//! What a reset does: it chooses an instance and starts an episode on it.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;
use tokio::time::timeout_at;
use uuid::Uuid;

use super::error::Refusal;
use super::served_episode::{Arrival, ServedEpisode};
use super::{Role, Service, workers};
use crate::interface::{Envelope, Game, Interface, Invalid, Label, ResetRequest};
use crate::store::EpisodeStart;
use crate::task::{Need, RunnerError, Stream, Task};

/// Returns the episode and its first observation.
pub async fn start_episode(
    service: &Service,
    interface: Interface,
    request: ResetRequest,
    role: Role,
) -> Result<(ServedEpisode, Envelope), Refusal> {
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
    let joined = joined.await.map_err(|_| Refusal::after_panic())?;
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
    Ok((ServedEpisode::begin(service, game, start, &envelope, arrival), envelope))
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
