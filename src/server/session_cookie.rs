//! The cookie that tells apart HTTP clients that send no `X-Session-Id`.

use std::sync::atomic::{AtomicU8, Ordering};

use actix_web::http::header;
use actix_web::http::uri::Authority;
use actix_web::{HttpRequest, HttpResponseBuilder};
use uuid::Uuid;

use super::error::Refusal;
use super::lease::Lease;
use super::routing::cookies;
use super::{Role, Service};

const ATTRIBUTES: &str = "Path=/; HttpOnly; SameSite=Lax";
/// Cookies are given these many names in turn. Rollouts that reset at once through one jar then leave several
/// in it, which gives them away. Under one name, they would all step the last one's episode.
const NAMES: u8 = 16;

static NEXT_NAME: AtomicU8 = AtomicU8::new(0);

/// The session cookies that a request brought.
pub struct Jar<'a> {
    /// How their names begin. It holds the port, as a jar sends a host's cookies to all of its ports.
    prefix: String,
    cookies: Vec<(&'a str, &'a str)>,
}

impl<'a> Jar<'a> {
    pub fn of(request: &'a HttpRequest) -> Self {
        let host = request.headers().get(header::HOST);
        let port = host.and_then(|host| Authority::try_from(host.as_bytes()).ok()?.port_u16());
        let prefix = format!("deskgym_session_{}_", port.unwrap_or(0));
        let ours =
            cookies(request.headers()).filter(|(name, id)| name.starts_with(&prefix) && !id.is_empty());
        let cookies = ours.take(NAMES.into()).collect();
        Self { prefix, cookies }
    }

    /// Returns `None` without a cookie. An expired one is refused, or its client could land in another's episode.
    pub fn session(&self, service: &Service, role: Role) -> Result<Option<Lease>, Refusal> {
        let mut found = None;
        let mut refusal = None;
        for (_, id) in &self.cookies {
            match service.sessions.claim(role, id) {
                Ok(lease) if found.is_some() || lease.took_anonymous_step() => {
                    return Err(Refusal::SharedSession);
                }
                Ok(lease) => found = Some(lease),
                Err(cause) => refusal = Some(cause),
            }
        }
        match refusal {
            Some(refusal) if found.is_none() => Err(refusal),
            _ => Ok(found),
        }
    }

    pub fn replace_with(&self, id: Uuid, response: &mut HttpResponseBuilder) {
        let name = format!("{}{}", self.prefix, NEXT_NAME.fetch_add(1, Ordering::Relaxed) % NAMES);
        response.append_header((header::SET_COOKIE, format!("{name}={id}; {ATTRIBUTES}")));
        for (old, _) in self.cookies.iter().filter(|(old, _)| *old != name) {
            response.append_header((header::SET_COOKIE, format!("{old}=; Max-Age=0; {ATTRIBUTES}")));
        }
    }
}
