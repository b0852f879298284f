//! The log as JSON.

use actix_web::HttpRequest;
use actix_web::http::StatusCode;
use actix_web::web::{self, Data, Json, Path, ServiceConfig};
use rusqlite::Connection;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::routing::route;
use super::{HttpError, Service};
use crate::store::{self, EpisodeFilter, EpisodePage, Transcript};

#[derive(Deserialize)]
struct RunFilter {
    run: Option<String>,
}

pub fn routes(config: &mut ServiceConfig) {
    config.service((
        route("/api/stats").get(stats),
        route("/api/episodes").get(episodes),
        route("/api/episodes/{id}").get(episode),
    ));
}

async fn stats(service: Data<Service>, request: HttpRequest) -> Result<Json<Value>, HttpError> {
    let RunFilter { run } = query(&request)?;
    let tasks = read_log(&service, move |log| store::task_stats(log, run.as_deref())).await?;
    Ok(Json(json!({"tasks": tasks, "missed_episodes": service.log.missed_episodes()})))
}

async fn episodes(service: Data<Service>, request: HttpRequest) -> Result<Json<EpisodePage>, HttpError> {
    let filter: EpisodeFilter = query(&request)?;
    read_log(&service, move |log| store::list_episodes(log, &filter)).await.map(Json)
}

async fn episode(service: Data<Service>, id: Path<String>) -> Result<Json<Transcript>, HttpError> {
    let no_such = || HttpError::not_found("No episode has this id");
    let id = id.parse().map_err(|_| no_such())?;
    read_log(&service, move |log| store::transcript(log, id)).await?.map(Json).ok_or_else(no_such)
}

/// Runs a query off the threads that serve steps.
pub async fn read_log<T: Send + 'static>(
    service: &Service,
    read: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
) -> Result<T, HttpError> {
    let log = service.log.clone();
    let result = web::block(move || read(&log.reader()?)).await.map_err(HttpError::internal)?;
    result.map_err(|error| HttpError::internal(format!("Cannot read the log: {error}")))
}

/// The query string. An empty value, as a form sends for a field left blank, counts as none.
pub fn query<T: DeserializeOwned>(request: &HttpRequest) -> Result<T, HttpError> {
    let filled: Vec<_> = request
        .query_string()
        .split('&')
        .filter(|pair| pair.split_once('=').is_some_and(|(_, value)| !value.is_empty()))
        .collect();
    let filled = filled.join("&");
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(filled.as_bytes()));
    serde_path_to_error::deserialize(pairs)
        .map_err(|error| HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, format!("Invalid query: {error}")))
}
