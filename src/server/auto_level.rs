//! Gives each reset of `-Lauto` its task. All resets of one group get the same one.

use std::sync::Arc;

use actix_web::ResponseError;
use actix_web::http::StatusCode;
use jiff::Timestamp;

use super::error::Refusal;
use super::log_access::{read_log, read_log_as_it_is, write_log};
use super::{HttpError, Service};
use crate::interface::Interface;
use crate::signal::learnable::GROUPS_READ;
use crate::signal::level::next_task;
use crate::store::AutoGroup;
use crate::task::Task;

/// The group's task. Unless the group was open at `open_at`, the run's recent groups choose it, here or at the hub.
pub async fn task_of<'a>(
    service: &'a Service,
    interface: Interface,
    group: &AutoGroup,
    open_at: Timestamp,
) -> Result<&'a Arc<Task>, Refusal> {
    let mut task_id = pin(service, group, None, open_at).await.map_err(refusal)?;
    // The pin of a group with a step never lapses here, but its run may have been deleted at the hub and begun again.
    if let Some(hub) = service.hub.as_ref().filter(|_| task_id.is_some() && group.step.is_some())
        && let Some(hubs) = hub.task_if_at_hand(interface, group).await
        && task_id.as_ref() != Some(&hubs)
    {
        task_id = Some(hubs.clone());
        let group = group.clone();
        write_log(service, move |log| log.repin(&group, &hubs)).await.map_err(refusal)?;
    }
    if task_id.is_none() {
        let chosen = match &service.hub {
            Some(hub) => hub.task_of(service.settings.deadline, interface, group).await?,
            None => choose(service, interface, group).await?,
        };
        // Another reset of the group may have come first.
        task_id = pin(service, group, Some(chosen), open_at).await.map_err(refusal)?;
    }
    let task_id = task_id.unwrap_or_default();
    let unserved = || Refusal::Fault(format!("this group plays {task_id}, which this server does not have"));
    service.catalog.get(&task_id).ok_or_else(unserved)
}

async fn pin(
    service: &Service,
    group: &AutoGroup,
    proposed: Option<String>,
    open_at: Timestamp,
) -> Result<Option<String>, HttpError> {
    let group = group.clone();
    if group.step.is_some() && proposed.is_none() {
        return read_log_as_it_is(service, move |log| log.pinned_for_good(&group)).await;
    }
    write_log(service, move |log| log.pin(&group, proposed.as_deref(), open_at.as_millisecond())).await
}

async fn choose(service: &Service, interface: Interface, group: &AutoGroup) -> Result<String, Refusal> {
    let mut tasks = service.catalog.levels_of_auto(&group.auto_id).unwrap_or_default().to_vec();
    tasks.retain(|task| interface.serves(task));
    let AutoGroup { run, auto_id, .. } = group.clone();
    let chosen = read_log(service, move |log| {
        let groups = log.latest_auto_groups(&run, &auto_id, interface.name(), GROUPS_READ)?;
        Ok(next_task(&groups, &tasks).map(|task| task.id.clone()))
    });
    let unserved = || Refusal::Fault(format!("this server has no task for {:.80}", group.auto_id));
    chosen.await.map_err(refusal)?.ok_or_else(unserved)
}

fn refusal(error: HttpError) -> Refusal {
    if error.status_code() == StatusCode::SERVICE_UNAVAILABLE {
        Refusal::LogBehind
    } else {
        Refusal::Fault(error.to_string())
    }
}
