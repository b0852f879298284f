//! Tickets that make one GET of one address the owner's, for a minute.
//!
//! In another site's frame, a browser sends the partitioned cookie with a script's request but not with a
//! download. So the page asks for a ticket, and the browser then streams the file to disk by itself.

use actix_web::http::Uri;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::Sha256;

use super::Service;

/// A download only has to begin in this time.
const LIFE_S: i64 = 60;
const PARAMETER: &str = "deskgym_ticket=";

/// `address`, which is a path and any query, with a ticket as its last parameter.
pub fn with_ticket(service: &Service, address: &str) -> String {
    let expiry = Timestamp::now().as_second() + LIFE_S;
    let signature = hex::encode(signer(service, address, expiry).finalize().into_bytes());
    let separator = if address.contains('?') { '&' } else { '?' };
    format!("{address}{separator}{PARAMETER}{expiry}.{signature}")
}

/// A ticket as a request brought it.
pub struct Offered {
    /// The request's address without the ticket.
    pub address: Uri,
    ticket: String,
}

impl Offered {
    pub fn in_uri(uri: &Uri) -> Option<Self> {
        let query = uri.query()?;
        let last = query.rsplit('&').next()?;
        let ticket = last.strip_prefix(PARAMETER)?.to_owned();
        let address = uri.path_and_query()?.as_str().strip_suffix(last)?.strip_suffix(['?', '&'])?;
        Some(Self { address: Uri::builder().path_and_query(address).build().ok()?, ticket })
    }

    pub fn is_valid(&self, service: &Service) -> bool {
        let Some((expiry, signature)) = self.ticket.split_once('.') else { return false };
        let (Ok(expiry), Ok(signature)) = (expiry.parse(), hex::decode(signature)) else { return false };
        Timestamp::now().as_second() <= expiry
            && signer(service, &self.address.to_string(), expiry).verify_slice(&signature).is_ok()
    }
}

/// The key is random, so a ticket does not help to guess a weak token. A new token still ends all tickets.
fn signer(service: &Service, address: &str, expiry: i64) -> Hmac<Sha256> {
    let signer = Hmac::<Sha256>::new_from_slice(service.log.drawn_token().as_bytes());
    let message = format!("download {} {expiry} {address}", service.token.cookie_value());
    signer.expect("HMAC takes a key of any length").chain_update(message)
}
