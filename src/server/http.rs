//! Reset, step and state over plain HTTP, with the episode kept between requests.

use std::sync::Arc;

use actix_web::web::{Data, Json, Payload, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::MutexGuard;
use tokio::time::timeout_at;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Service;
use super::access::Authorized;
use super::error::Refusal;
use super::routing::{route, typed_body};
use super::session::{Arrival, Session};
use super::sessions::Seat;
use crate::interface::{Envelope, Interface, Invalid, ResetRequest, State};
use crate::store::Report;

pub const SESSION_HEADER: &str = "X-Session-Id";

#[derive(Deserialize, JsonSchema)]
pub struct StepRequest {
    action: Value,
    /// Accepted as OpenEnv defines it. The server's own deadline applies.
    #[schemars(extend("exclusiveMinimum" = 0))]
    timeout_s: Option<f64>,
    /// For the log alone: the model's raw reply and its tokens.
    report: Option<Box<Report>>,
}

#[derive(Serialize, JsonSchema)]
pub struct StepResponse {
    #[serde(flatten)]
    envelope: Envelope,
    metadata: (),
}

pub fn routes(config: &mut ServiceConfig) {
    config.service((route("/reset").post(reset), route("/step").post(step), route("/state").get(state)));
}

async fn reset(
    _: Authorized,
    service: Data<Service>,
    interface: Data<Interface>,
    request: HttpRequest,
    body: Payload,
) -> Result<HttpResponse, Refusal> {
    let reset: ResetRequest = typed_body(body).await?;
    let _in_flight = admit(&service)?;
    let sessions = &service.sessions;
    let named = session_id(&request);
    let known_id = named.filter(|id| !id.eq_ignore_ascii_case("new"));
    let seat = match (known_id, named) {
        (Some(id), _) => sessions.get(id)?,
        (None, Some(_)) => sessions.open()?,
        (None, None) => sessions.open_as_next_default()?,
    };
    let envelope = wait_for_turn(&service, &seat, Arrival::now())
        .await?
        .reset(&service, **interface, reset)
        .await
        .map_err(in_body)?;
    let id = known_id.map_or_else(|| sessions.register(seat), str::to_owned);
    if named.is_none() {
        sessions.make_default(&id);
    }
    Ok(HttpResponse::Ok().insert_header((SESSION_HEADER, id)).json(StepResponse { envelope, metadata: () }))
}

async fn step(
    _: Authorized,
    service: Data<Service>,
    request: HttpRequest,
    body: Payload,
) -> Result<Json<StepResponse>, Refusal> {
    let StepRequest { action, timeout_s, report } = typed_body(body).await?;
    if timeout_s.is_some_and(|seconds| seconds <= 0.0) {
        let invalid =
            Invalid::new("greater_than", Some("timeout_s"), "expected more than 0", json!(timeout_s));
        return Err(invalid.inside("body").into());
    }
    let (_in_flight, arrival) = (admit(&service)?, Arrival::now());
    let seat = find_seat(&service, &request)?.ok_or(Refusal::NoEpisode)?;
    let stepped =
        wait_for_turn(&service, &seat, arrival).await?.step(&service, &action, report, arrival).await;
    seat.touch();
    Ok(Json(StepResponse { envelope: stepped?, metadata: () }))
}

async fn state(
    _: Authorized,
    service: Data<Service>,
    interface: Data<Interface>,
    request: HttpRequest,
) -> Result<Json<State>, Refusal> {
    Ok(Json(match find_seat(&service, &request)? {
        Some(seat) => wait_for_turn(&service, &seat, Arrival::now()).await?.state(**interface),
        None => Session::default().state(**interface),
    }))
}

fn session_id(request: &HttpRequest) -> Option<&str> {
    request.headers().get(SESSION_HEADER).map(|id| id.to_str().unwrap_or_default())
}

fn find_seat(service: &Service, request: &HttpRequest) -> Result<Option<Arc<Seat>>, Refusal> {
    session_id(request)
        .map_or_else(|| Ok(service.sessions.get_default()), |id| service.sessions.get(id).map(Some))
}

/// A shutdown waits for the token. It is taken before the check, so that none can slip between the two.
pub fn admit(service: &Service) -> Result<TaskTrackerToken, Refusal> {
    Some(service.in_flight.token()).filter(|_| !service.stopping.is_cancelled()).ok_or(Refusal::Stopping)
}

pub async fn wait_for_turn<'a>(
    service: &Service,
    seat: &'a Seat,
    arrival: Arrival,
) -> Result<MutexGuard<'a, Session>, Refusal> {
    timeout_at(arrival.instant + service.settings.deadline, seat.session.lock())
        .await
        .map_err(|_| Refusal::Busy)
}

fn in_body(refusal: Refusal) -> Refusal {
    match refusal {
        Refusal::Invalid(invalid) => invalid.inside("body").into(),
        other => other,
    }
}
