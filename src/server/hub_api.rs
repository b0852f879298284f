//! What a hub does for its replicas: it takes their episodes, and chooses their levels.

use std::future::{Ready, ready};
use std::time::Duration;

use actix_web::dev::Payload as RawPayload;
use actix_web::http::StatusCode;
use actix_web::web::{Data, Json, Payload, ServiceConfig};
use actix_web::{FromRequest, HttpRequest};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::error::Refusal;
use super::log_access::write_log;
use super::routing::{route, typed_body};
use super::{Access, HttpError, Service, auto_level};
use crate::interface::Interface;
use crate::remote::PARCELS_PATH;
use crate::store::{AutoGroup, MAX_PARCEL_BYTES, Receipt};

/// After a start, replicas have this long to say which groups are still open. Until then no pin has lapsed.
const CATCHING_UP: Duration = Duration::from_secs(30);

/// A handler that takes this is refused to strangers, and on a server that is itself a replica.
pub struct FromReplica;

impl FromRequest for FromReplica {
    type Error = actix_web::Error;
    type Future = Ready<actix_web::Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut RawPayload) -> Self::Future {
        if !Access::of(request).role.is_owner() {
            return ready(Err(Refusal::NoToken.into()));
        }
        // Replicas that reported to each other would pass questions round for ever.
        if request.app_data::<Data<Service>>().is_some_and(|service| service.hub.is_some()) {
            let detail = "This server is a replica, as it has --report-to. Send this to its hub";
            return ready(Err(HttpError::new(StatusCode::CONFLICT, detail).into()));
        }
        ready(Ok(Self))
    }
}

pub fn routes(config: &mut ServiceConfig) {
    config.service((route(PARCELS_PATH).post(take_parcel), route("/api/hub/level").post(level)));
}

async fn take_parcel(
    _: FromReplica,
    service: Data<Service>,
    body: Payload,
) -> actix_web::Result<Json<Receipt>> {
    let _in_flight = service.admit()?;
    let bytes = body
        .to_bytes_limited(MAX_PARCEL_BYTES)
        .await
        .map_err(|_| Refusal::TooLarge { limit: MAX_PARCEL_BYTES })??;
    tokio::time::timeout(service.settings.deadline, service.log.keep_pace())
        .await
        .map_err(|_| Refusal::LogBehind)?;
    let receipt = write_log(&service, move |log| log.take_parcel(&bytes)).await?;
    // So no replica can send faster than the totals are kept.
    service.log.catch_up().await;
    Ok(Json(receipt))
}

async fn level(
    _: FromReplica,
    service: Data<Service>,
    interface: Data<Interface>,
    body: Payload,
) -> actix_web::Result<Json<Value>> {
    let group: AutoGroup = typed_body(body).await?;
    if service.catalog.levels_of_auto(&group.auto_id).is_none() {
        let detail =
            format!("The hub has no family for {:.80}; give it the replicas' --tasks-dir", group.auto_id);
        return Err(HttpError::not_found(detail).into());
    }
    let open_at =
        if service.started.elapsed() < CATCHING_UP { Timestamp::UNIX_EPOCH } else { Timestamp::now() };
    let task = auto_level::task_of(&service, **interface, &group, open_at).await?;
    Ok(Json(json!({"task_id": task.id})))
}
