//! Finds out who a request is from: the owner, or a stranger.

use std::future::{Ready, ready};
use std::net::IpAddr;

use actix_web::body::MessageBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::header::{self, HeaderMap};
use actix_web::http::uri::Authority;
use actix_web::http::{Method, Uri};
use actix_web::middleware::Next;
use actix_web::web::Data;
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use percent_encoding::percent_decode_str;

use super::download_ticket::Offered;
use super::error::Refusal;
use super::{Role, Service};

const PREFIX: &str = "/t/";
/// How the names of the headers that proxies and tunnels add begin.
const PROXY_HEADERS: [&str; 11] = [
    "forwarded",
    "via",
    "x-forwarded",
    "x-real-ip",
    "x-client-ip",
    "x-original-",
    "x-envoy-",
    "true-client-ip",
    "cf-connecting-ip",
    "fly-client-ip",
    "tailscale-",
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub role: Role,
    /// Whether it would be the owner's with no token at all.
    pub needs_no_token: bool,
    /// The `/t/<token>` that the path began with, for links to keep.
    pub prefix: String,
    /// Whether that prefix holds the right token.
    pub has_token_in_path: bool,
    /// Whether it is the owner's only by the cookie or the prefix, which a browser can leave behind.
    pub can_sign_out: bool,
}

impl Access {
    pub fn of(request: &HttpRequest) -> Self {
        request.extensions().get().cloned().unwrap_or_default()
    }
}

impl FromRequest for Access {
    type Error = actix_web::Error;
    type Future = Ready<actix_web::Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self::of(request)))
    }
}

/// A handler that takes this is refused to strangers.
pub struct Owner;

impl FromRequest for Owner {
    type Error = Refusal;
    type Future = Ready<Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(if Access::of(request).role.is_owner() { Ok(Self) } else { Err(Refusal::NoToken) })
    }
}

/// A handler that takes this is refused to those who may not play.
pub struct Player(pub Role);

impl FromRequest for Player {
    type Error = Refusal;
    type Future = Ready<Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let role = Access::of(request).role;
        ready(role.require_play().map(|()| Self(role)))
    }
}

/// Notes each request's `Access`, and takes the prefix and any ticket off its address before it is routed.
pub async fn identify(
    service: Data<Service>,
    mut request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let mut access = Access::default();
    let mut has_ticket = false;
    if let Some(offered) = Offered::in_uri(request.uri()) {
        has_ticket = request.method() == Method::GET && offered.is_valid(&service);
        set_uri(&mut request, offered.address);
    }
    if let Some((segment, uri)) = split_prefix(request.uri()) {
        set_uri(&mut request, uri);
        access.has_token_in_path = service.token.is(&percent_decode_str(&segment).decode_utf8_lossy());
        access.prefix = format!("{PREFIX}{segment}");
    }
    let is_token_drawn = service.settings.token.is_none();
    access.needs_no_token =
        is_token_drawn && service.settings.is_loopback_only && is_local(request.headers());
    let is_always_owner = access.needs_no_token || service.token.is_in_header(request.headers());
    access.can_sign_out =
        !is_always_owner && (access.has_token_in_path || service.token.is_in_cookie(request.headers()));
    if is_always_owner || access.can_sign_out || has_ticket {
        access.role = Role::Owner;
    } else if is_token_drawn {
        access.role = Role::Guest;
    }
    request.extensions_mut().insert(access);
    next.call(request).await
}

fn set_uri(request: &mut ServiceRequest, uri: Uri) {
    request.match_info_mut().get_mut().update(&uri);
    request.head_mut().uri = uri;
}

/// Only this machine can reach a loopback port, but it may be relaying for a proxy, or for a page whose
/// site has pointed its own name at 127.0.0.1.
fn is_local(headers: &HeaderMap) -> bool {
    let is_proxied =
        headers.keys().any(|name| PROXY_HEADERS.iter().any(|start| name.as_str().starts_with(start)));
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    !is_proxied && host.is_some_and(|host| is_loopback(host.host()))
}

fn is_loopback(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => {
            let last_label = host.trim_end_matches('.').rsplit('.').next();
            last_label.is_some_and(|label| label.eq_ignore_ascii_case("localhost"))
        }
    }
}

fn split_prefix(uri: &Uri) -> Option<(String, Uri)> {
    let after = uri.path().strip_prefix(PREFIX)?;
    let (segment, path) = after.split_once('/').unwrap_or((after, ""));
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    Some((segment.to_owned(), Uri::builder().path_and_query(format!("/{path}{query}")).build().ok()?))
}
