//! Reset, step and state over plain HTTP, with the episode kept between requests.

use actix_web::web::{Data, Json, Payload, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Service;
use super::access::{Player, Role};
use super::error::Refusal;
use super::lease::Lease;
use super::routing::{route, typed_body};
use super::session::{Arrival, Session};
use super::session_cookie::Jar;
use crate::interface::{Envelope, Interface, Invalid, ResetRequest, State};
use crate::store::ModelReport;

pub const SESSION_HEADER: &str = "X-Session-Id";

#[derive(Deserialize, JsonSchema)]
pub struct StepRequest {
    action: Value,
    /// Accepted as OpenEnv defines it. The server's own deadline applies.
    #[schemars(extend("exclusiveMinimum" = 0))]
    timeout_s: Option<f64>,
    /// For the log alone: the model's raw reply and its tokens.
    report: Option<Box<ModelReport>>,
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
    Player(role): Player,
    service: Data<Service>,
    interface: Data<Interface>,
    request: HttpRequest,
    body: Payload,
) -> Result<HttpResponse, Refusal> {
    let reset: ResetRequest = typed_body(body).await?;
    let _in_flight = admit(&service)?;
    let (sessions, jar) = (&service.sessions, Jar::of(&request));
    let own = match session_id(&request) {
        Some(id) if id.eq_ignore_ascii_case("new") => Some(sessions.open(role)?),
        Some(id) => Some(service.claim_session(role, id)?),
        // A cookie that no longer serves is replaced.
        None => jar.session(&service, role).ok().flatten(),
    };
    let mut response = HttpResponse::Ok();
    let (lease, envelope) = match own {
        Some(lease) => {
            let envelope = lease.reset(&service, **interface, reset).await.map_err(in_body)?;
            lease.keep();
            (lease, envelope)
        }
        None => {
            let default = service.default_sessions.of(role);
            let (lease, envelope) =
                default.reset(&service, role, **interface, reset).await.map_err(in_body)?;
            jar.replace_with(lease.id(), &mut response);
            (lease, envelope)
        }
    };
    response.insert_header((SESSION_HEADER, lease.id().to_string()));
    Ok(response.json(StepResponse { envelope, metadata: () }))
}

async fn step(
    Player(role): Player,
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
    let own = own_session(&service, role, &request)?;
    let stepped = match own {
        Some(lease) => lease.step(&service, &action, report, arrival).await,
        None => service.default_sessions.of(role).step(&service, role, &action, report, arrival).await,
    };
    Ok(Json(StepResponse { envelope: stepped?, metadata: () }))
}

async fn state(
    Player(role): Player,
    service: Data<Service>,
    interface: Data<Interface>,
    request: HttpRequest,
) -> Result<Json<State>, Refusal> {
    let own = own_session(&service, role, &request)?;
    Ok(Json(match own.or_else(|| service.default_sessions.of(role).get(&service, role)) {
        Some(lease) => lease.read(&service, |session| session.state(**interface)).await?,
        None => Session::default().state(**interface),
    }))
}

fn session_id(request: &HttpRequest) -> Option<&str> {
    request.headers().get(SESSION_HEADER).map(|id| id.to_str().unwrap_or_default())
}

/// The session that the request names, by its header or else by its cookie.
fn own_session(service: &Service, role: Role, request: &HttpRequest) -> Result<Option<Lease>, Refusal> {
    match session_id(request) {
        Some(id) => service.claim_session(role, id).map(Some),
        None => Jar::of(request).session(service, role),
    }
}

/// A shutdown waits for the token. It is taken before the check, so that none can slip between the two.
pub fn admit(service: &Service) -> Result<TaskTrackerToken, Refusal> {
    Some(service.in_flight.token()).filter(|_| !service.stopping.is_cancelled()).ok_or(Refusal::Stopping)
}

fn in_body(refusal: Refusal) -> Refusal {
    match refusal {
        Refusal::Invalid(invalid) => invalid.inside("body").into(),
        other => other,
    }
}
