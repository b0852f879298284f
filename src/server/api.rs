//! The log's episodes and runs, for the owner.

use actix_web::HttpResponse;
use actix_web::http::header::{self, ContentDisposition, X_CONTENT_TYPE_OPTIONS};
use actix_web::web::{Bytes, Data, Path, ServiceConfig};
use futures_util::stream;
use serde::Deserialize;
use serde_json::json;

use super::access::Owner;
use super::log_access::{read_log, write_log};
use super::routing::{large_json, route};
use super::{HttpError, Query, Service};
use crate::store::Reader;
use crate::store::export::{Export, Format};

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

type Reply = Result<HttpResponse, HttpError>;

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

#[derive(Deserialize)]
struct Named {
    name: String,
}

pub fn routes(config: &mut ServiceConfig) {
    config.service((
        route("/api/episodes").get(episodes),
        route("/api/export").get(export),
        route("/api/episodes/{id}").get(episode),
        route("/api/episodes/{id}/files/{number}").get(graded_file),
        route("/api/runs").get(runs).delete(delete_named_run),
        route("/api/runs/{name:.+}").delete(delete_run),
    ));
}

async fn episodes(_: Owner, service: Data<Service>, query: Query) -> Reply {
    let filter = service.episode_filter(&query)?;
    let Paging { cursor, limit } = query.read_rest()?;
    let limit = limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
    let page = read_log(&service, move |log| log.list_episodes(&filter, cursor, limit)).await?;
    large_json(move || page).await
}

async fn episode(_: Owner, service: Data<Service>, id: Path<String>, query: Query) -> Reply {
    query.refuse_unread()?;
    let no_such = || HttpError::not_found("No episode has this id");
    let id = id.parse().map_err(|_| no_such())?;
    let transcript = read_log(&service, move |log| log.transcript(id)).await?.ok_or_else(no_such)?;
    large_json(move || transcript).await
}

/// An agent wrote the file, so it is a picture by its first bytes, or else a download. Neither can run as a page.
async fn graded_file(_: Owner, service: Data<Service>, path: Path<(String, String)>, query: Query) -> Reply {
    query.refuse_unread()?;
    let no_such = || HttpError::not_found("The log has no such file");
    let id = path.0.parse().map_err(|_| no_such())?;
    let number = path.1.parse().map_err(|_| no_such())?;
    let files = read_log(&service, move |log| log.graded_files(id)).await?;
    let file = files
        .into_iter()
        .nth(number)
        .filter(|file| file.size == 0 || !file.bytes.is_empty())
        .ok_or_else(no_such)?;
    let mut response = HttpResponse::Ok();
    response
        .insert_header((header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"))
        .insert_header((X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::CACHE_CONTROL, "no-store"));
    match picture_type(&file.bytes) {
        Some(media_type) => response.content_type(media_type),
        None => response
            .content_type("application/octet-stream")
            .insert_header(ContentDisposition::attachment(plain_file_name(&file.name))),
    };
    Ok(response.body(file.bytes))
}

pub fn picture_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        _ => None,
    }
}

fn plain_file_name(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !".-".contains(letter), "_")
}

/// Streams a page at a time, so that neither memory nor an open transaction grows with the log.
async fn export(_: Owner, service: Data<Service>, query: Query) -> Reply {
    let filter = service.episode_filter(&query)?;
    let Download { format } = query.read_rest()?;
    let chunks = stream::try_unfold(Export::new(filter, format), move |mut export| {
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

async fn runs(_: Owner, service: Data<Service>, query: Query) -> Reply {
    query.refuse_unread()?;
    let runs = read_log(&service, Reader::runs).await?;
    large_json(move || json!({"runs": runs})).await
}

async fn delete_run(_: Owner, service: Data<Service>, name: Path<String>, query: Query) -> Reply {
    // A filter that was ignored would delete more than was meant.
    query.refuse_unread()?;
    let deleted = delete_episodes_of(&service, name.clone()).await?;
    Ok(HttpResponse::Ok().json(json!({"run": *name, "deleted_episodes": deleted})))
}

/// Clients resolve `.` and `..` in a path, so a run of such a name can only be named in the query.
async fn delete_named_run(owner: Owner, service: Data<Service>, query: Query) -> Reply {
    let Named { name } = query.read()?;
    delete_run(owner, service, name.into(), query).await
}

pub async fn delete_episodes_of(service: &Service, run: String) -> Result<usize, HttpError> {
    service.log.catch_up().await;
    let no_such = HttpError::not_found(format!("No run is named '{run:.255}'"));
    match write_log(service, move |log| log.delete_run(&run)).await? {
        0 => Err(no_such),
        deleted => Ok(deleted),
    }
}
