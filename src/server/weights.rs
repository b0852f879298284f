//! The live curriculum: a sampling weight for each task of a run.

use actix_web::http::StatusCode;
use actix_web::http::header::ContentType;
use actix_web::web::{Bytes, Data, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use serde::Serialize;
use serde_json::json;

use super::api::{query, read_log};
use super::rounds::Question;
use super::routing::route;
use super::runs::check_may_read_run;
use super::{Access, HttpError, Service};
use crate::desks::Catalog;
use crate::interface::{Interface, MAX_LABEL_CHARS};
use crate::signal::weights::Weight;
use crate::store::{ReadError, Reader};
use crate::task::{Levels, Split};

#[derive(Serialize)]
struct Row<'a> {
    task_id: &'a str,
    #[serde(flatten)]
    weight: Weight,
}

pub fn routes(config: &mut ServiceConfig) {
    config.service(route("/api/weights").get(weights));
}

async fn weights(
    access: Access,
    service: Data<Service>,
    interface: Data<Interface>,
    request: HttpRequest,
) -> actix_web::Result<HttpResponse> {
    let question: Question = query(&request)?;
    let interface = **interface;
    let Some(run) = question.run.clone() else {
        let no_run = "Name the run: /api/weights?run=NAME";
        return Err(HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, no_run).into());
    };
    if run.chars().count() > MAX_LABEL_CHARS {
        let too_long = format!("A run's name has at most {MAX_LABEL_CHARS} characters");
        return Err(HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, too_long).into());
    }
    if let Some(levels) = &question.levels
        && service.catalog.tasks_at(Some(levels)).next().is_none()
    {
        let no_task = format!("No task is at the levels {levels}");
        return Err(HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, no_task).into());
    }
    check_may_read_run(&service, access.role, &run)?;
    let (shared, levels) = (service.clone(), question.levels.clone());
    let mut body =
        read_log(&service, move |log| answer(log, &shared.catalog, levels.as_ref(), interface, &run)).await?;
    if question.round.is_some() {
        body = service.rounds.first_answer(access.role, interface, question, body);
    }
    Ok(HttpResponse::Ok().content_type(ContentType::json()).body(body))
}

fn answer(
    log: &Reader,
    catalog: &Catalog,
    levels: Option<&Levels>,
    interface: Interface,
    run: &str,
) -> Result<Bytes, ReadError> {
    let mut played = log.task_stats(Some(run), None)?;
    played.retain(|stats| stats.interface == interface.name() && stats.split == Split::Train);
    let rows = catalog
        .tasks_at(levels)
        .filter(|task| interface.serves(task) && task.has_split(Split::Train))
        .map(|task| {
            let stats =
                played.iter().find(|stats| stats.task_id == task.id && stats.family_version == task.version);
            Ok(Row { task_id: &task.id, weight: Weight::of(log, run, stats)? })
        });
    let tasks = rows.collect::<Result<Vec<_>, ReadError>>()?;
    Ok(json!({"run": run, "interface": interface.name(), "tasks": tasks}).to_string().into())
}
