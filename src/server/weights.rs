//! The live curriculum: a sampling weight for each task of a run.

use std::collections::VecDeque;

use actix_web::http::StatusCode;
use actix_web::http::header::ContentType;
use actix_web::web::{Bytes, Data, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::{query, read_log};
use super::routing::route;
use super::runs::check_may_read_run;
use super::{Access, HttpError, Role, Service};
use crate::desks::Catalog;
use crate::interface::{Interface, MAX_LABEL_CHARS};
use crate::signal::weights::Weight;
use crate::store::{ReadError, Reader};
use crate::task::Split;

const KEPT_ROUNDS: usize = 1024;

#[derive(Clone, Deserialize, PartialEq)]
struct Question {
    run: Option<String>,
    round: Option<u64>,
}

#[derive(Serialize)]
struct Row<'a> {
    task_id: &'a str,
    #[serde(flatten)]
    weight: Weight,
}

/// The first answer for each round. A trainer's processes draw their rows apart, and with different weights
/// they would put different tasks in one group.
#[derive(Default)]
pub struct Rounds {
    owners: Answers,
    /// Kept apart, so that strangers can neither fix an answer of the owner's early nor push one out.
    strangers: Answers,
}

type Answers = Mutex<VecDeque<(Interface, Question, Bytes)>>;

impl Rounds {
    fn first_answer(&self, role: Role, interface: Interface, question: Question, answer: Bytes) -> Bytes {
        let mut rounds = if role.is_owner() { self.owners.lock() } else { self.strangers.lock() };
        if let Some((.., first)) = rounds.iter().find(|kept| kept.0 == interface && kept.1 == question) {
            return first.clone();
        }
        rounds.truncate(KEPT_ROUNDS - 1);
        rounds.push_front((interface, question, answer.clone()));
        answer
    }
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
    let (question, interface): (Question, _) = (query(&request)?, **interface);
    let no_run = || HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, "Name the run: /api/weights?run=NAME");
    let (run, shared) = (question.run.clone().ok_or_else(no_run)?, service.clone());
    if run.chars().count() > MAX_LABEL_CHARS {
        let too_long = format!("A run's name has at most {MAX_LABEL_CHARS} characters");
        return Err(HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, too_long).into());
    }
    check_may_read_run(&service, access.role, &run)?;
    let mut body = read_log(&service, move |log| answer(log, &shared.catalog, interface, &run)).await?;
    if question.round.is_some() {
        body = service.rounds.first_answer(access.role, interface, question, body);
    }
    Ok(HttpResponse::Ok().content_type(ContentType::json()).body(body))
}

fn answer(log: &Reader, catalog: &Catalog, interface: Interface, run: &str) -> Result<Bytes, ReadError> {
    let mut played = log.task_stats(Some(run), None)?;
    played.retain(|stats| stats.interface == interface.name() && stats.split == Split::Train);
    let rows = catalog.tasks().iter().filter(|task| interface.serves(task)).map(|task| {
        let stats = played
            .iter()
            .find(|stats| stats.task_id == task.id && stats.family_version == task.family.version);
        Ok(Row { task_id: &task.id, weight: Weight::of(log, run, stats)? })
    });
    let tasks = rows.collect::<Result<Vec<_>, ReadError>>()?;
    Ok(json!({"run": run, "interface": interface.name(), "tasks": tasks}).to_string().into())
}
