//! Reset, step and state over plain HTTP, with the episode kept between requests.

use std::sync::Arc;

use actix_web::web::{Data, Json, Payload, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::access::Player;
use super::default_session::Sharing;
use super::error::Refusal;
use super::lease::Lease;
use super::routing::{route, typed_body};
use super::served_episode::{Arrival, SentStep};
use super::session::{End, state_of};
use super::session_cookie::Jar;
use super::{Role, Service};
use crate::interface::{Envelope, Interface, Invalid, ResetRequest, State};
use crate::store::ModelReport;

pub const SESSION_HEADER: &str = "X-Session-Id";
pub const KEY_HEADER: &str = "Idempotency-Key";
const MAX_KEY_BYTES: usize = 255;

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
    let _in_flight = service.admit()?;
    let jar = Jar::of(&request);
    let own = match session_id(&request) {
        Some(id) if id.eq_ignore_ascii_case("new") => Some(service.sessions.open(role)?),
        Some(id) => Some(service.sessions.claim(role, id)?),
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
            let (lease, envelope) =
                reset_default_session(&service, role, **interface, reset).await.map_err(in_body)?;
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
    let StepRequest { action, timeout_s, report } = match typed_body(body).await {
        Ok(step) => step,
        Err(refusal) => {
            StepRequest { action: refusal.as_action().ok_or(refusal)?, timeout_s: None, report: None }
        }
    };
    if timeout_s.is_some_and(|seconds| seconds <= 0.0) {
        let invalid =
            Invalid::new("greater_than", Some("timeout_s"), "expected more than 0", json!(timeout_s));
        return Err(invalid.inside("body").into());
    }
    let key = idempotency_key(&request)?;
    let _in_flight = service.admit()?;
    let sent = SentStep { action: Arc::new(action), report, arrival: Arrival::now() };
    let stepped = match own_session(&service, role, &request)? {
        Some(lease) => lease.session().step_with_key(&service, role, sent, key).await,
        None => step_default_session(&service, role, sent, key).await,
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
    Ok(Json(match own.or_else(|| default_session(&service, role)) {
        Some(lease) => lease.read_episode(&service, |episode| state_of(episode, **interface)).await?,
        None => state_of(None, **interface),
    }))
}

fn idempotency_key(request: &HttpRequest) -> Result<Option<&str>, Refusal> {
    let Some(key) = request.headers().get(KEY_HEADER) else { return Ok(None) };
    match key.to_str() {
        Ok(key) if (1..=MAX_KEY_BYTES).contains(&key.len()) => Ok(Some(key)),
        _ => Err(Refusal::BadSession("An Idempotency-Key is 1 to 255 ASCII characters")),
    }
}

pub fn session_id(request: &HttpRequest) -> Option<&str> {
    request.headers().get(SESSION_HEADER).map(|id| id.to_str().unwrap_or_default())
}

/// The session that the request names, by its header or else by its cookie.
fn own_session(service: &Service, role: Role, request: &HttpRequest) -> Result<Option<Lease>, Refusal> {
    match session_id(request) {
        Some(id) => service.sessions.claim(role, id).map(Some),
        None => Jar::of(request).session(service, role),
    }
}

fn default_session(service: &Service, role: Role) -> Option<Lease> {
    let id = service.sessions.default_of(role).id()?;
    service.sessions.get(role, id).ok()
}

/// Starts a new session, which becomes the default. A reset that is refused leaves the old one as it was.
async fn reset_default_session(
    service: &Service,
    role: Role,
    interface: Interface,
    request: ResetRequest,
) -> Result<(Lease, Envelope), Refusal> {
    let default = service.sessions.default_of(role);
    let _request = default.begin_reset();
    let lease = match default_session(service, role) {
        Some(_old) => service.sessions.open_as_replacement(role)?,
        None => service.sessions.open(role)?,
    };
    let envelope = lease.reset(service, interface, request).await?;
    let instance = lease.read_episode(service, |episode| episode.map(|it| it.instance())).await?;
    lease.keep();
    if let Some(old) = default.replace(lease.id(), instance) {
        service.sessions.displace(old);
    }
    Ok((lease, envelope))
}

async fn step_default_session(
    service: &Service,
    role: Role,
    sent: SentStep,
    key: Option<&str>,
) -> Result<Envelope, Refusal> {
    let default = service.sessions.default_of(role);
    let _request = default.begin_request();
    let lease = default_session(service, role);
    let sharing = default.note_step();
    if sharing == Sharing::Shared {
        // A step that is under way may be the wrong client's too.
        if let Some(lease) = lease
            && lease.took_anonymous_step()
        {
            lease.end(End::Shared);
        }
        return Err(Refusal::SharedSession);
    }
    let lease = lease.ok_or(Refusal::NoEpisode)?;
    // The second client's answer would get the 0 of a step after the end.
    if sharing == Sharing::ResetTwice
        && lease.read_episode(service, |episode| episode.is_some_and(|it| it.is_finished())).await?
    {
        return Err(Refusal::SharedSession);
    }
    lease.update(|row| row.took_anonymous_step = true);
    lease.session().step_with_key(service, role, sent, key).await
}

pub fn in_body(refusal: Refusal) -> Refusal {
    match refusal {
        Refusal::Invalid(invalid) => invalid.inside("body").into(),
        other => other,
    }
}
