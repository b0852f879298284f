//! Keeps other sites' pages out. Browsers let any page open a WebSocket or send a form to any server.

use std::net::IpAddr;

use actix_cors::Cors;
use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::{StatusCode, Uri, header};
use actix_web::middleware::{Condition, Next};
use actix_web::web::Data;

use super::http::SESSION_HEADER;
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

/// Lets the listed origins read replies, and not only send requests.
pub fn cors(settings: &Settings) -> Condition<Cors> {
    let origins = settings.allowed_origins.clone();
    let cors = Cors::default()
        .allowed_origin_fn(move |origin, _| is_listed(origin.to_str().unwrap_or_default(), &origins))
        .allow_any_method()
        .allow_any_header()
        .expose_headers([SESSION_HEADER]);
    Condition::new(!settings.allowed_origins.is_empty(), cors)
}

fn is_listed(origin: &str, listed: &[String]) -> bool {
    listed.iter().any(|allowed| allowed.trim().trim_end_matches('/').eq_ignore_ascii_case(origin))
}

fn is_allowed(origin: &str, host: &str, settings: &Settings) -> bool {
    let is_own = |uri: Uri| {
        // Any site can point its own name at 127.0.0.1, and its pages would then be of the same
        // origin. It cannot do that over TLS, which only a proxy in front of this server speaks.
        let name = uri.host()?.trim_matches(['[', ']']);
        let cannot_be_rebound =
            uri.scheme_str()? == "https" || name == "localhost" || name.parse::<IpAddr>().is_ok();
        Some(uri.authority()? == host && (cannot_be_rebound || !settings.is_loopback_only))
    };
    is_listed(origin, &settings.allowed_origins) || origin.parse().ok().and_then(is_own).unwrap_or(false)
}
