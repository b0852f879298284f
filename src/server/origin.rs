//! Keeps other sites' pages out. Browsers let any page open a WebSocket or send a form to any server.

use std::net::IpAddr;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::{StatusCode, Uri, header};
use actix_web::middleware::Next;
use actix_web::web::Data;

use super::{HttpError, Service, Settings};

pub async fn guard(
    service: Data<Service>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    // Only browsers send an origin, and a page cannot forge it.
    if let Some(origin) = request.headers().get(header::ORIGIN)
        && !is_allowed(
            origin.to_str().unwrap_or_default(),
            request.connection_info().host(),
            &service.settings,
        )
    {
        let remedy =
            "A page of another origin may not use this server; DESKGYM_ALLOWED_ORIGINS lists exceptions";
        return Err(HttpError::new(StatusCode::FORBIDDEN, remedy).into());
    }
    next.call(request).await
}

fn is_allowed(origin: &str, host: &str, settings: &Settings) -> bool {
    if settings
        .allowed_origins
        .iter()
        .any(|allowed| allowed.trim().trim_end_matches('/').eq_ignore_ascii_case(origin))
    {
        return true;
    }
    let Some(authority) =
        origin.parse::<Uri>().ok().and_then(|uri| uri.scheme().and(uri.authority().cloned()))
    else {
        return false;
    };
    // Any site can point its own name at 127.0.0.1, and its pages would then be of the same origin.
    let name = authority.host().trim_matches(['[', ']']);
    let cannot_be_rebound = name == "localhost" || name.parse::<IpAddr>().is_ok();
    authority == host && (cannot_be_rebound || !settings.is_loopback_only)
}
