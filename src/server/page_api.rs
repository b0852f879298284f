//! What the dashboard's scripts ask for: download tickets, and the playground's view of its episode.

use actix_web::http::{StatusCode, Uri, header};
use actix_web::web::{Data, Payload, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::access::{Owner, Player};
use super::download_ticket::with_ticket;
use super::error::Refusal;
use super::http::session_id;
use super::lease::Lease;
use super::log_access::read_log;
use super::pictures::{Listed, Pictures};
use super::routing::{route, typed_body};
use super::served_episode::ServedEpisode;
use super::{HttpError, Query, Role, Service};
use crate::episode::Outcome;
use crate::sandbox::Rejection;
use crate::store::PLAYGROUND_RUN;

/// An SVG file can hold a script, which must not run even if the file is opened as a page.
const PICTURE_POLICY: &str = "default-src 'none'; sandbox";

#[derive(Deserialize)]
struct TicketRequest {
    address: String,
}

#[derive(Deserialize)]
struct PictureRequest {
    path: String,
}

#[derive(Serialize)]
struct EpisodeView {
    episode_id: Option<String>,
    calls_left: u32,
    /// By this, a page that got no reply can tell whether its call arrived.
    last_key: Option<String>,
    ending: Option<EndingView>,
    pictures: Vec<Listed>,
}

#[derive(Serialize)]
struct EndingView {
    outcome: Outcome,
    reward: Option<f64>,
    /// The verdict's reason and the log's id are for the owner only.
    reason: Option<String>,
    id: Option<i64>,
}

pub fn routes(config: &mut ServiceConfig) {
    config.service((
        route("/web/tickets").post(ticket),
        route("/web/playground/episode").get(episode),
        route("/web/playground/picture").get(picture),
    ));
}

async fn ticket(_: Owner, service: Data<Service>, body: Payload) -> actix_web::Result<HttpResponse> {
    let TicketRequest { address } = typed_body(body).await?;
    let is_path = address.starts_with('/') && !address.starts_with("//");
    if !is_path || address.contains('#') || address.parse::<Uri>().is_err() {
        let remedy = "The address must be a path on this server, with or without a query";
        return Err(HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, remedy).into());
    }
    Ok(private().json(json!({"address": with_ticket(&service, &address)})))
}

async fn episode(
    Player(role): Player,
    service: Data<Service>,
    request: HttpRequest,
) -> actix_web::Result<HttpResponse> {
    let lease = claim(&service, role, &request)?;
    let read = |episode: Option<&mut ServedEpisode>| {
        let episode = episode.filter(|episode| is_playgrounds(episode))?;
        Some((view_of(episode), episode.uid().to_owned()))
    };
    let (mut view, uid) = lease.read_episode(&service, read).await?.ok_or_else(no_episode)?;
    match &mut view.ending {
        None => view.pictures = with_pictures(&service, &lease, |it| it.list()).await?.unwrap_or_default(),
        Some(ending) if role.is_owner() => {
            ending.id = read_log(&service, move |log| log.episode_by_uid(&uid)).await?.map(|row| row.id);
        }
        Some(ending) => ending.reason = None,
    }
    Ok(private().json(view))
}

async fn picture(
    Player(role): Player,
    service: Data<Service>,
    request: HttpRequest,
) -> actix_web::Result<HttpResponse> {
    let PictureRequest { path } = Query::new(request.query_string()).read()?;
    let lease = claim(&service, role, &request)?;
    let picture = match with_pictures(&service, &lease, move |it| it.read(&path)).await? {
        Some(Ok(picture)) => picture,
        Some(Err(Rejection::Wrong { reason, .. })) => return Err(HttpError::not_found(reason).into()),
        Some(Err(Rejection::Io(error))) => return Err(HttpError::internal(error).into()),
        None => return Err(HttpError::not_found("The episode's files cannot be read now").into()),
    };
    Ok(private()
        .content_type(picture.media_type)
        .insert_header((header::CONTENT_DISPOSITION, "attachment"))
        .insert_header((header::CONTENT_SECURITY_POLICY, PICTURE_POLICY))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .body(picture.bytes))
}

/// Only the header names a session here. No link can send one, so no picture can be opened as a page.
fn claim(service: &Service, role: Role, request: &HttpRequest) -> Result<Lease, Refusal> {
    service.sessions.claim(role, session_id(request).ok_or(Refusal::UnknownSession)?)
}

/// A look at the files costs no call, so it is not for episodes that count.
fn is_playgrounds(episode: &ServedEpisode) -> bool {
    episode.run() == Some(PLAYGROUND_RUN)
}

fn view_of(episode: &ServedEpisode) -> EpisodeView {
    let state = episode.state();
    let ending = episode.ending().map(|ending| EndingView {
        outcome: ending.outcome,
        reward: ending.reward,
        reason: Some(ending.reason),
        id: None,
    });
    EpisodeView {
        episode_id: state.episode_id,
        calls_left: state.calls_left,
        last_key: episode.last_key().map(str::to_owned),
        ending,
        pictures: Vec::new(),
    }
}

/// Returns `None` unless an open episode of the playground has a folder, and no call is using it.
async fn with_pictures<T: Send + 'static>(
    service: &Service,
    lease: &Lease,
    read: impl FnOnce(Pictures) -> T + Send + 'static,
) -> Result<Option<T>, Refusal> {
    let find = |episode: &ServedEpisode| {
        if is_playgrounds(episode) { Pictures::in_folder(episode.folder()?) } else { None }
    };
    lease.session().read_between_calls(service, lease.role(), find, read).await
}

fn no_episode() -> HttpError {
    HttpError::not_found("This session has no episode of the playground")
}

fn private() -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    response.insert_header((header::CACHE_CONTROL, "no-store"));
    response
}
