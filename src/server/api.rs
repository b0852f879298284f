//! The log as JSON.

use actix_web::http::StatusCode;
use actix_web::http::header::{ContentDisposition, X_CONTENT_TYPE_OPTIONS};
use actix_web::web::{self, Bytes, Data, Path, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use futures_util::stream;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::access::Owner;
use super::routing::{large_json, route};
use super::runs::check_may_read_run;
use super::{Access, HttpError, Service};
use crate::store::export::{Export, Format};
use crate::store::{ReadError, Reader};

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

#[derive(Deserialize)]
struct RunFilter {
    run: Option<String>,
}

#[derive(Deserialize)]
struct Paging {
    cursor: Option<i64>,
    limit: Option<usize>,
}

#[derive(Deserialize)]
struct Download {
    #[serde(default)]
    format: Format,
}

pub fn routes(config: &mut ServiceConfig) {
    config.service((
        route("/api/stats").get(stats),
        route("/api/episodes").get(episodes),
        route("/api/export").get(export),
        route("/api/episodes/{id}").get(episode),
    ));
}

async fn stats(
    access: Access,
    service: Data<Service>,
    request: HttpRequest,
) -> actix_web::Result<HttpResponse> {
    let RunFilter { run } = query(&request)?;
    if let Some(run) = &run {
        check_may_read_run(&service, access.role, run)?;
    }
    let tasks = read_log(&service, move |log| log.task_stats(run.as_deref(), None)).await?;
    let stats = move || {
        json!({
            "tasks": tasks,
            "missed_episodes": service.log.missed_episodes(),
            "busy_replies": service.busy_replies(),
            "abandoned_after_busy": service.abandoned_after_busy(),
        })
    };
    Ok(large_json(stats).await?)
}

async fn episodes(_: Owner, service: Data<Service>, request: HttpRequest) -> Result<HttpResponse, HttpError> {
    let (filter, Paging { cursor, limit }) = (query(&request)?, query(&request)?);
    let limit = limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
    let page = read_log(&service, move |log| log.list_episodes(&filter, cursor, limit)).await?;
    large_json(move || page).await
}

async fn episode(_: Owner, service: Data<Service>, id: Path<String>) -> Result<HttpResponse, HttpError> {
    let no_such = || HttpError::not_found("No episode has this id");
    let id = id.parse().map_err(|_| no_such())?;
    let transcript = read_log(&service, move |log| log.transcript(id)).await?.ok_or_else(no_such)?;
    large_json(move || transcript).await
}

/// Streams a page at a time, so that neither memory nor an open transaction grows with the log.
async fn export(_: Owner, service: Data<Service>, request: HttpRequest) -> Result<HttpResponse, HttpError> {
    let Download { format } = query(&request)?;
    let chunks = stream::try_unfold(Export::new(query(&request)?, format), move |mut export| {
        let service = service.clone();
        async move {
            let shared = service.clone();
            let next = move |log: &Reader| {
                Ok(export.next_chunk(log, &shared.catalog)?.map(|chunk| (Bytes::from(chunk), export)))
            };
            read_log(&service, next).await
        }
    });
    Ok(HttpResponse::Ok()
        .content_type(format.media_type())
        .insert_header(ContentDisposition::attachment(format.file_name()))
        .insert_header((X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .streaming(chunks))
}

/// Runs queries off the threads that serve steps, on one snapshot that holds all logged so far.
pub async fn read_log<T: Send + 'static>(
    service: &Service,
    read: impl FnOnce(&Reader) -> Result<T, ReadError> + Send + 'static,
) -> Result<T, HttpError> {
    service.log.catch_up().await;
    read_log_as_it_is(service, read).await
}

/// As `read_log`, for a caller that has just caught up.
pub async fn read_log_as_it_is<T: Send + 'static>(
    service: &Service,
    read: impl FnOnce(&Reader) -> Result<T, ReadError> + Send + 'static,
) -> Result<T, HttpError> {
    let log = service.log.clone();
    Ok(web::block(move || log.read(read)).await.map_err(HttpError::internal)??)
}

/// The query string. An empty value, as a form sends for a field left blank, counts as none.
pub fn query<T: DeserializeOwned>(request: &HttpRequest) -> Result<T, HttpError> {
    parse_query(request.query_string())
}

pub fn parse_query<T: DeserializeOwned>(query: &str) -> Result<T, HttpError> {
    let filled: Vec<_> = query
        .split('&')
        .filter(|pair| pair.split_once('=').is_some_and(|(_, value)| !value.is_empty()))
        .collect();
    let filled = filled.join("&");
    let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(filled.as_bytes()));
    serde_path_to_error::deserialize(pairs)
        .map_err(|error| HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, format!("Invalid query: {error}")))
}
