//! The token, and the headers in which a request can carry it.

use std::fmt;

use actix_web::http::header::{self, HeaderMap};
use sha2::{Digest, Sha256};

use super::routing::cookies;

pub const COOKIE: &str = "deskgym_access";
pub const TOKEN_HEADER: &str = "X-Deskgym-Token";

/// Only digests are kept and compared, so neither a log nor the time of a comparison gives it away.
#[derive(Clone)]
pub struct Token {
    cookie_value: String,
}

impl Token {
    /// A blank token is none.
    pub fn new(text: &str) -> Option<Self> {
        (!text.trim().is_empty()).then(|| Self::drawn(text))
    }

    /// For text that is known not to be blank.
    pub(super) fn drawn(text: &str) -> Self {
        Self { cookie_value: digest(text) }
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
    pub(super) fn is_in_header(&self, headers: &HeaderMap) -> bool {
        let values =
            |name: &str| headers.get_all(name).filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        let bearer =
            |value| str::split_once(value, ' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        values(header::AUTHORIZATION.as_str()).filter_map(bearer).any(|(_, offered)| self.is(offered))
            || values(TOKEN_HEADER).any(|offered| self.is(offered))
    }

    pub(super) fn is_in_cookie(&self, headers: &HeaderMap) -> bool {
        cookies(headers).any(|(name, value)| name == COOKIE && self.has_cookie_value(value))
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
