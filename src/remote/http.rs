//! What every outgoing request shares.

use std::time::Duration;

use anyhow::Result;
use reqwest::{Client, ClientBuilder, Url};

/// As long as OpenEnv's clients wait.
const REPLY_WAIT: Duration = Duration::from_secs(60);

/// An address as a person types it, with or without its scheme.
pub fn parse_url(text: &str) -> Result<Url> {
    let scheme = if text.contains("://") { "" } else { "http://" };
    Ok(format!("{scheme}{}", text.trim()).parse()?)
}

pub fn client_builder() -> ClientBuilder {
    #[allow(deprecated, reason = "only for lacking post-quantum key exchange")]
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
}

pub fn http_client() -> reqwest::Result<Client> {
    http_client_with_timeout(REPLY_WAIT)
}

pub fn http_client_with_timeout(timeout: Duration) -> reqwest::Result<Client> {
    // A redirect could take the token to another host.
    client_builder().timeout(timeout).redirect(reqwest::redirect::Policy::none()).build()
}
