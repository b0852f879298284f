//! The token, and the four ways in which a request can carry it.

use std::fmt;
use std::future::{Ready, ready};

use actix_web::body::MessageBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::Uri;
use actix_web::http::header::{self, HeaderMap};
use actix_web::middleware::Next;
use actix_web::web::Data;
use actix_web::{FromRequest, HttpMessage, HttpRequest};
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};

use super::Service;
use super::error::Refusal;

pub const COOKIE: &str = "deskgym_access";
const TOKEN_HEADER: &str = "X-Deskgym-Token";
const PREFIX: &str = "/t/";

/// Only digests are kept and compared, so neither a log nor the time of a comparison gives it away.
#[derive(Clone)]
pub struct Token {
    cookie_value: String,
}

impl Token {
    /// A blank token is none.
    pub fn new(text: &str) -> Option<Self> {
        (!text.trim().is_empty()).then(|| Self { cookie_value: digest(text) })
    }

    pub fn is(&self, offered: &str) -> bool {
        self.has_cookie_value(&digest(offered))
    }

    /// What a browser keeps after signing in.
    pub fn cookie_value(&self) -> &str {
        &self.cookie_value
    }

    fn has_cookie_value(&self, offered: &str) -> bool {
        digest(offered) == digest(&self.cookie_value)
    }

    /// Any one will do: a private Space puts its own token in `Authorization`.
    fn is_in(&self, headers: &HeaderMap) -> bool {
        let values =
            |name: &str| headers.get_all(name).filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        let bearer =
            |value| str::split_once(value, ' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let mut cookies = values(header::COOKIE.as_str())
            .flat_map(|all| all.split(';'))
            .filter_map(|one| one.split_once('='));
        values(header::AUTHORIZATION.as_str()).filter_map(bearer).any(|(_, offered)| self.is(offered))
            || values(TOKEN_HEADER).any(|offered| self.is(offered))
            || cookies.any(|(name, value)| name.trim() == COOKIE && self.has_cookie_value(value))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(..)")
    }
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text.trim()))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub is_authorized: bool,
    /// The `/t/<token>` that the path began with, for links to keep.
    pub prefix: String,
}

impl Access {
    pub fn of(request: &HttpRequest) -> Self {
        request.extensions().get().cloned().unwrap_or_default()
    }

    pub(super) fn require(&self) -> Result<(), Refusal> {
        self.is_authorized.then_some(()).ok_or(Refusal::NoToken)
    }
}

impl FromRequest for Access {
    type Error = actix_web::Error;
    type Future = Ready<actix_web::Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self::of(request)))
    }
}

/// A handler that takes this is refused to requests without the token.
pub struct Authorized;

impl FromRequest for Authorized {
    type Error = Refusal;
    type Future = Ready<Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Access::of(request).require().map(|()| Self))
    }
}

/// Notes each request's `Access`, and takes the prefix off its path before it is routed.
pub async fn identify(
    service: Data<Service>,
    mut request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let mut in_path = None;
    if let Some((segment, uri)) = split_prefix(request.uri()) {
        request.match_info_mut().get_mut().update(&uri);
        request.head_mut().uri = uri;
        in_path = Some(segment);
    }
    let is_authorized = service.settings.token.as_ref().is_none_or(|token| {
        let is_in_path = in_path
            .as_ref()
            .is_some_and(|segment| token.is(&percent_decode_str(segment).decode_utf8_lossy()));
        is_in_path || token.is_in(request.headers())
    });
    let prefix = in_path.map(|segment| format!("{PREFIX}{segment}")).unwrap_or_default();
    request.extensions_mut().insert(Access { is_authorized, prefix });
    next.call(request).await
}

fn split_prefix(uri: &Uri) -> Option<(String, Uri)> {
    let after = uri.path().strip_prefix(PREFIX)?;
    let (segment, path) = after.split_once('/').unwrap_or((after, ""));
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    Some((segment.to_owned(), Uri::builder().path_and_query(format!("/{path}{query}")).build().ok()?))
}
