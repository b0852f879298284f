//! OpenEnv's task and split routes. Each row can be sent to a reset as it is.

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::web::{self, Data, Json, Path, Payload, ServiceConfig};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::about::NAME;
use super::routing::{large_json, route, typed_body};
use super::{HttpError, Service};
use crate::desks::Listing;
use crate::interface::Interface;
use crate::task::{Levels, Split, TEST_SEEDS, instance_id};

#[derive(Deserialize, JsonSchema)]
pub struct SplitRequest {
    /// `train` or `test`.
    split: String,
    /// Such as `4-6` or `all`. Without it, the default tasks are listed.
    levels: Option<Levels>,
}

#[derive(Deserialize, JsonSchema)]
pub struct TaskRequest {
    split: String,
    levels: Option<Levels>,
    index: i64,
}

/// As a Python slice: `stop` is exclusive, and negative numbers count from the end.
#[derive(Deserialize, JsonSchema)]
pub struct RangeRequest {
    split: String,
    levels: Option<Levels>,
    start: Option<i64>,
    stop: Option<i64>,
}

type Reply = actix_web::Result<HttpResponse>;

pub fn routes(config: &mut ServiceConfig) {
    config.service((
        route("/list_environments").get(|| async { Json([NAME]) }),
        route("/{env_name}/splits").get(splits),
        route("/{env_name}/tasks").post(tasks),
        route("/{env_name}/num_tasks").post(num_tasks),
        route("/{env_name}/task").post(task),
        route("/{env_name}/task_range").post(task_range),
    ));
}

async fn splits(name: Path<String>) -> Reply {
    check_name(&name)?;
    Ok(HttpResponse::Ok().json(Split::ALL.map(|split| json!({"name": split, "type": split}))))
}

async fn tasks(
    service: Data<Service>,
    interface: Data<Interface>,
    name: Path<String>,
    body: Payload,
) -> Reply {
    let SplitRequest { split, levels } = request(&name, body).await?;
    let rows = list(service, **interface, split, levels).await?;
    Ok(large_json(move || json!({"tasks": rows, "env_name": NAME})).await?)
}

async fn num_tasks(
    service: Data<Service>,
    interface: Data<Interface>,
    name: Path<String>,
    body: Payload,
) -> Reply {
    let SplitRequest { split, levels } = request(&name, body).await?;
    Ok(HttpResponse::Ok().json(json!({"num_tasks": list(service, **interface, split, levels).await?.len()})))
}

async fn task(
    service: Data<Service>,
    interface: Data<Interface>,
    name: Path<String>,
    body: Payload,
) -> Reply {
    let TaskRequest { split, levels, index } = request(&name, body).await?;
    let rows = list(service, **interface, split, levels).await?;
    let row = usize::try_from(index).ok().and_then(|index| rows.get(index));
    Ok(HttpResponse::Ok().json(
        json!({"task": row.ok_or_else(|| HttpError::new(StatusCode::BAD_REQUEST, "Invalid task index"))?}),
    ))
}

async fn task_range(
    service: Data<Service>,
    interface: Data<Interface>,
    name: Path<String>,
    body: Payload,
) -> Reply {
    let RangeRequest { split, levels, start, stop } = request(&name, body).await?;
    let rows = list(service, **interface, split, levels).await?;
    let count = rows.len() as i64;
    let position = |index: i64| (if index < 0 { index + count } else { index }).clamp(0, count) as usize;
    let range = start.map_or(0, position)..stop.map_or(rows.len(), position);
    Ok(large_json(move || json!({"tasks": rows.get(range).unwrap_or_default()})).await?)
}

async fn request<T: DeserializeOwned>(name: &str, body: Payload) -> actix_web::Result<T> {
    check_name(name)?;
    Ok(typed_body(body).await?)
}

fn check_name(name: &str) -> Result<(), HttpError> {
    let unknown = || HttpError::not_found(format!("unknown environment '{name}'; this one is '{NAME}'"));
    name.eq_ignore_ascii_case(NAME).then_some(()).ok_or_else(unknown)
}

/// Off the threads that serve sockets, as the catalog may hold thousands of a user's own tasks.
async fn list(
    service: Data<Service>,
    interface: Interface,
    split: String,
    levels: Option<Levels>,
) -> Result<Vec<Value>, HttpError> {
    web::block(move || rows(&service, interface, &split, levels.as_ref()))
        .await
        .map_err(HttpError::internal)?
}

/// A train row leaves the seed to the server. A test row carries the first held-out one.
fn rows(
    service: &Service,
    interface: Interface,
    split: &str,
    levels: Option<&Levels>,
) -> Result<Vec<Value>, HttpError> {
    let split =
        (Split::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(split))).ok_or_else(|| {
            HttpError::new(StatusCode::BAD_REQUEST, "Unknown split; the splits are train and test")
        })?;
    let row = |listing: Listing| {
        let mut row = json!(listing);
        row["split"] = json!(split);
        if split == Split::Test {
            row["seed"] = json!(TEST_SEEDS.start);
            if service.settings.seeding.ignore_seed {
                row["task_id"] = json!(instance_id(listing.task_id, TEST_SEEDS.start));
            }
        }
        row
    };
    let tasks =
        service.catalog.tasks_at(levels).filter(|task| interface.serves(task) && task.has_split(split));
    Ok(tasks.map(|task| row(Listing::of(task))).collect())
}
