//! The keys in an agent's URLs. They are signed, so the server keeps no table of them, and they outlast it.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use uuid::Uuid;

use crate::server::{HttpError, Service};

const SIGNATURE_BYTES: usize = 16;

/// What a key lets its holder do. Neither key can be made from the other.
#[derive(Clone, Copy)]
pub enum Purpose {
    Mcp,
    Finish,
}

impl Purpose {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mcp => "mcp",
            Self::Finish => "finish",
        }
    }
}

/// The episode that a key is for.
pub struct Ticket {
    pub session: Uuid,
    /// The log finds the episode by this once the session has gone.
    pub uid: String,
}

impl Ticket {
    pub fn key(&self, service: &Service, purpose: Purpose) -> String {
        let signature = self.signer(service, purpose).finalize().into_bytes();
        format!("{}-{}-{}", self.session.simple(), self.uid, hex::encode(&signature[..SIGNATURE_BYTES]))
    }

    pub fn of_key(key: &str, service: &Service, purpose: Purpose) -> Result<Self, HttpError> {
        let verified = || {
            let (session, rest) = key.split_once('-')?;
            let (uid, signature) = rest.rsplit_once('-')?;
            let ticket = Self { session: session.parse().ok()?, uid: uid.to_owned() };
            let signature = hex::decode(signature).ok().filter(|bytes| bytes.len() == SIGNATURE_BYTES)?;
            ticket.signer(service, purpose).verify_truncated_left(&signature).ok()?;
            Some(ticket)
        };
        verified().ok_or_else(no_such_episode)
    }

    /// The drawn token is random and is kept with the log, whether or not the server was given another.
    fn signer(&self, service: &Service, purpose: Purpose) -> Hmac<Sha256> {
        let signer = Hmac::<Sha256>::new_from_slice(service.log.drawn_token().as_bytes());
        let message = format!("agent {} {} {}", purpose.name(), self.session, self.uid);
        signer.expect("HMAC takes a key of any length").chain_update(message)
    }
}

pub fn no_such_episode() -> HttpError {
    HttpError::not_found("This server has no episode at this URL; POST /agent/episodes starts one")
}
