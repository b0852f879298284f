//! What the requests to the Arena, the Hub and a registry have in common.

use std::net::IpAddr;

use anyhow::{Context, Result, bail, ensure};
use reqwest::header::{ACCEPT, LOCATION};
use reqwest::{Client, Response, Url};
use serde_json::Value;

use crate::remote::http::parse_url;

const MAX_REDIRECTS: usize = 5;
const MAX_BODY_BYTES: usize = 8 << 20;

/// An address as typed. Without a scheme, this machine gets `http` and any other `https`.
pub fn address(text: &str) -> Result<Url> {
    let text = text.trim();
    let mut url = parse_url(text)?;
    if !text.contains("://") && !is_local(&url) {
        url = format!("https://{text}").parse()?;
    }
    ensure!(["http", "https"].contains(&url.scheme()), "expected an http or https address");
    Ok(url)
}

pub fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
}

pub fn under(base: &Url, path: &str) -> String {
    format!("{}/{path}", base.as_str().trim_end_matches('/'))
}

/// Follows redirects, but takes `bearer` to no other origin.
pub async fn get(client: &Client, url: &str, accept: &str, bearer: Option<&str>) -> Result<Response> {
    let mut url: Url = url.parse()?;
    let origin = url.origin();
    for _ in 0..=MAX_REDIRECTS {
        let mut request = client.get(url.clone()).header(ACCEPT, accept);
        if let Some(token) = bearer.filter(|_| url.origin() == origin) {
            request = request.bearer_auth(token);
        }
        let response = (request.send().await)
            .map_err(reqwest::Error::without_url)
            .with_context(|| format!("cannot reach {}", url.origin().ascii_serialization()))?;
        match response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) {
            Some(location) => url = url.join(location.to_str()?)?,
            None => return Ok(response),
        }
    }
    bail!("{} redirects without end", origin.ascii_serialization())
}

pub async fn bytes(mut response: Response) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        body.extend_from_slice(&chunk);
        ensure!(body.len() <= MAX_BODY_BYTES, "the reply is larger than {} MiB", MAX_BODY_BYTES >> 20);
    }
    Ok(body)
}

pub async fn json(response: Response) -> Result<Value> {
    serde_json::from_slice(&bytes(response).await?).context("the reply is not JSON")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_taken_to_speak_plain_http() {
        let read = |text| address(text).unwrap().to_string();
        assert_eq!(read(" localhost:8000 "), "http://localhost:8000/");
        assert_eq!(read("[::1]:8000/web"), "http://[::1]:8000/web");
        assert_eq!(read("arena.example"), "https://arena.example/");
        assert!(address("ftp://arena.example").is_err());
    }
}
