//! The live curriculum: a sampling weight for each task of a run.

use std::collections::BTreeMap;

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::web::{Data, ServiceConfig};
use serde::Deserialize;
use serde_json::{Value, json};

use super::hub_api::FromReplica;
use super::log_access::{read_figures, read_log_as_it_is, write_log};
use super::routing::{large_json, route};
use super::runs::check_may_read_run;
use super::{Access, HttpError, Query, Role, Service};
use crate::interface::{Interface, MAX_LABEL_CHARS};
use crate::signal::figures::Source;
use crate::signal::learnable::{GROUPS_READ, Mixing, Signal};
use crate::store::{ReadError, Round};
use crate::task::{Levels, Split, auto_family, auto_id};

/// As `levels`, this asks for each family's id that ends in `-Lauto`.
const AUTO: &str = "auto";

#[derive(Deserialize)]
struct Question {
    run: Option<String>,
    round: Option<u64>,
    levels: Option<String>,
}

/// By task id, for the tasks that have groups.
type Mixings = BTreeMap<String, Mixing>;

pub fn routes(config: &mut ServiceConfig) {
    config.service((route("/api/weights").get(weights), route("/api/hub/weights").get(for_replica)));
}

async fn weights(
    access: Access,
    service: Data<Service>,
    interface: Data<Interface>,
    query: Query,
) -> Result<HttpResponse, HttpError> {
    let body = answer(access.role, &service, **interface, query.read_rest()?).await?;
    large_json(move || body).await
}

async fn for_replica(
    _: FromReplica,
    access: Access,
    service: Data<Service>,
    interface: Data<Interface>,
    query: Query,
) -> Result<HttpResponse, HttpError> {
    weights(access, service, interface, query).await
}

async fn answer(
    role: Role,
    service: &Data<Service>,
    interface: Interface,
    question: Question,
) -> Result<Value, HttpError> {
    let Question { run, round, levels } = question;
    let run = run.ok_or_else(|| invalid("Name the run: /api/weights?run=NAME"))?;
    if run.chars().count() > MAX_LABEL_CHARS {
        return Err(invalid(format!("A run's name has at most {MAX_LABEL_CHARS} characters")));
    }
    let task_ids = task_ids(service, interface, levels.as_deref())?;
    check_may_read_run(service, role, &run)?;
    if let Some(hub) = &service.hub {
        // The hub would take a stranger's round for the owner's.
        let round = round.filter(|_| role.is_owner());
        return Ok(hub.weights(service.settings.deadline, interface, &run, round, levels.as_deref()).await?);
    }
    let round = round.map(|number| Round {
        is_owners: role.is_owner(),
        run: run.clone(),
        question: format!("{} {number} {}", interface.name(), levels.unwrap_or_default()),
    });
    let (asked_run, asked_ids) = (run.clone(), task_ids.clone());
    let now = read_figures(service, move |source| mixings(source, interface, &asked_run, &asked_ids));
    let mixings = match round {
        Some(round) => first_answer(service, round, now).await?,
        None => now.await?,
    };
    let row = |task_id: &String| {
        let mixing = mixings.get(task_id).copied().unwrap_or_default();
        let Mixing { recent_groups, recent_mixed_groups } = mixing;
        json!({
            "task_id": task_id, "weight": mixing.weight(),
            "recent_groups": recent_groups, "recent_mixed_groups": recent_mixed_groups,
        })
    };
    Ok(json!({"run": run, "interface": interface.name(), "tasks": Vec::from_iter(task_ids.iter().map(row))}))
}

fn invalid(detail: impl ToString) -> HttpError {
    HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
}

fn task_ids(service: &Service, interface: Interface, levels: Option<&str>) -> Result<Vec<String>, HttpError> {
    let is_auto = levels.is_some_and(|levels| levels.trim().eq_ignore_ascii_case(AUTO));
    let levels: Option<Levels> = match levels {
        Some(_) if is_auto => Some(Levels::all()),
        Some(text) => Some(
            text.parse()
                .map_err(|expected| invalid(format!("Invalid query: levels: {expected}, or auto")))?,
        ),
        None => None,
    };
    let mut tasks = Vec::from_iter(service.catalog.tasks_at(levels.as_ref()));
    if let Some(levels) = levels.as_ref().filter(|_| tasks.is_empty()) {
        return Err(invalid(format!("No task is at the levels {levels}")));
    }
    tasks.retain(|task| interface.serves(task) && task.has_split(Split::Train));
    let mut ids = Vec::from_iter(
        tasks.iter().map(|task| if is_auto { auto_id(&task.family_name) } else { task.id.clone() }),
    );
    ids.dedup();
    Ok(ids)
}

fn mixings(
    source: Source,
    interface: Interface,
    run: &str,
    task_ids: &[String],
) -> Result<Mixings, ReadError> {
    let mut mixings = Mixings::new();
    for stats in source.log.task_stats(Some(run), None)? {
        if stats.interface == interface.name()
            && stats.split == Split::Train
            && source.served_task(&stats).is_some()
        {
            mixings.insert(stats.task_id.clone(), source.signal(Some(run), &stats)?.mixing);
        }
    }
    for id in task_ids.iter().filter(|id| auto_family(id).is_some() && source.catalog.get(id).is_none()) {
        let groups = source.log.latest_auto_groups(run, id, interface.name(), GROUPS_READ)?;
        mixings.insert(id.clone(), Signal::of(&groups).mixing);
    }
    mixings.retain(|_, mixing| mixing.recent_groups > 0);
    Ok(mixings)
}

/// The round's first answer is in the log before anyone gets it, so that a restart changes no round.
async fn first_answer(
    service: &Service,
    round: Round,
    now: impl Future<Output = Result<Mixings, HttpError>>,
) -> Result<Mixings, HttpError> {
    let asked = round.clone();
    let first = match read_log_as_it_is(service, move |log| log.answer_of(&asked)).await? {
        Some(first) => first,
        None => {
            let answer = json!(now.await?).to_string();
            write_log(service, move |log| log.first_answer(&round, answer)).await?
        }
    };
    serde_json::from_str(&first).map_err(HttpError::internal)
}
