//! The Arena's API.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use serde_json::Value;

use super::contract::is_id;
use super::fields::text;
use super::web;
use crate::remote::http::http_client;

const PREFIX: &str = "/api/openenv";
/// The Arena looks the image and the dataset up before it answers.
const SUBMIT_WAIT: Duration = Duration::from_secs(180);
const NOTHING_STORED: [&str; 4] =
    ["IMAGE_UNAVAILABLE", "REGISTRY_RATE_LIMITED", "CAPACITY_BUSY", "DATASET_UNAVAILABLE"];

pub struct Arena {
    client: Client,
    pub url: Url,
    token: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// No reply came, or none that the Arena would send.
    Silence(String),
    Refusal {
        status: StatusCode,
        body: Value,
    },
}

impl Arena {
    /// `url` may end in the API's own prefix.
    pub fn new(url: &Url, token: String) -> Result<Self> {
        ensure!(
            url.scheme() == "https" || web::is_local(url),
            "--arena-url must be https, as it is sent your token"
        );
        let mut url = url.clone();
        url.set_path(&format!(
            "{}{PREFIX}",
            url.path().split(PREFIX).next().unwrap_or_default().trim_end_matches('/')
        ));
        url.set_query(None);
        url.set_fragment(None);
        Ok(Self { client: http_client()?, url, token })
    }

    pub async fn submit(&self, submission: &Value) -> Result<Value, Failure> {
        let reply = self.send(
            self.client.post(web::under(&self.url, "submissions")).json(submission).timeout(SUBMIT_WAIT),
        );
        reply.await.and_then(with_state)
    }

    pub async fn submissions(&self) -> Result<Vec<Value>, Failure> {
        let reply = self.send(self.client.get(web::under(&self.url, "submissions"))).await?;
        // Entrants' clients allow for both shapes.
        let listed = reply.as_array().or(reply["submissions"].as_array());
        listed.cloned().ok_or_else(|| Failure::Silence("its reply is no list of submissions".into()))
    }

    pub async fn submission(&self, id: &str) -> Result<Option<Value>, Failure> {
        self.find("submissions", id).await
    }

    pub async fn run(&self, id: &str) -> Result<Option<Value>, Failure> {
        self.find("runs", id).await
    }

    async fn find(&self, kind: &str, id: &str) -> Result<Option<Value>, Failure> {
        if !is_id(id) {
            return Ok(None);
        }
        match self.send(self.client.get(web::under(&self.url, &format!("{kind}/{id}")))).await {
            Err(Failure::Refusal { status: StatusCode::NOT_FOUND, .. }) => Ok(None),
            reply => reply.and_then(with_state).map(Some),
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value, Failure> {
        let silence = |error: anyhow::Error| Failure::Silence(error.root_cause().to_string());
        let response =
            request.bearer_auth(&self.token).send().await.map_err(|error| silence(error.into()))?;
        let status = response.status();
        // An echo of the token must reach neither the screen nor the receipt.
        let body = String::from_utf8_lossy(&web::bytes(response).await.map_err(silence)?)
            .replace(&self.token, "[token]");
        let body = serde_json::from_str(&body).unwrap_or_default();
        if status.is_success() { Ok(body) } else { Err(Failure::Refusal { status, body }) }
    }
}

/// A Space that is starting answers 200 with a page.
fn with_state(reply: Value) -> Result<Value, Failure> {
    if reply["state"].is_string() {
        Ok(reply)
    } else {
        Err(Failure::Silence("its reply holds no state".into()))
    }
}

impl Failure {
    /// Whether a submission that met this is sure not to have been stored.
    pub fn stored_nothing(&self) -> bool {
        let Self::Refusal { status, body } = self else { return false };
        (status.is_client_error() && *status != StatusCode::REQUEST_TIMEOUT)
            || NOTHING_STORED.iter().any(|&code| body["code"] == code)
    }

    /// Whether the same request may fare better later.
    pub fn may_pass(&self) -> bool {
        let Self::Refusal { status, .. } = self else { return true };
        status.is_server_error()
            || [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(status)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (status, body) = match self {
            Self::Silence(cause) => return write!(formatter, "the Arena did not answer: {cause}"),
            Self::Refusal { status, body } => (status, body),
        };
        write!(formatter, "the Arena answered {status}")?;
        for said in
            ["code", "error", "detail"].map(|field| text(&body[field])).iter().filter(|said| !said.is_empty())
        {
            write!(formatter, ": {said}")?;
        }
        remedy(*status, body).iter().try_for_each(|remedy| write!(formatter, "\nRemedy: {remedy}"))
    }
}

fn remedy(status: StatusCode, body: &Value) -> Option<String> {
    let remedy = match (status.as_u16(), body["code"].as_str().unwrap_or_default()) {
        (_, "SUBMISSION_QUOTA_EXCEEDED") => {
            let minutes = body["retry_after_s"].as_f64().map(|seconds| (seconds / 60.0).ceil() as u64);
            let wait =
                minutes.map_or("a day".into(), |minutes| format!("{} h {} min", minutes / 60, minutes % 60));
            return Some(format!("an account has one submission in 24 hours; submit again in {wait}"));
        }
        (_, "SUBMISSION_CONFLICT") => {
            "another request, of any account, has this id; pack again with another --id"
        }
        (_, "ENVIRONMENT_TOO_LARGE_FOR_SANDBOX") => {
            "lower workspace_gib in submission.json, or trim the image"
        }
        (_, "IMAGE_UNAVAILABLE") => "push the image and make it public; deskgym arena check tries it",
        (_, "DATASET_UNAVAILABLE") => "upload the dataset and make it public; deskgym arena check tries it",
        (_, "REGISTRY_RATE_LIMITED") => "the registry is limiting the Arena; try later, or push to ghcr.io",
        (_, "CAPACITY_BUSY") => "the Arena is full; try later",
        (_, "ADMISSION_DEADLINE_EXCEEDED") => "the Arena ran out of time for its first checks; try again",
        (_, "UPSTREAM_UNAVAILABLE") => "the Arena is down; try later",
        (401 | 403, _) => "it did not take your Hugging Face token; run hf auth login, or set HF_TOKEN",
        (300..400 | 404 | 405, _) => "the API may have moved; name its address with --arena-url",
        (400 | 422, _) => "the contract may have changed; compare submission.json with the Arena's own guide",
        _ => return None,
    };
    Some(remedy.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_leaves_this_machine_only_over_tls() {
        let api =
            |url: &str| Arena::new(&url.parse().unwrap(), "t".into()).ok().map(|arena| arena.url.to_string());
        assert_eq!(api("http://arena.example"), None);
        assert_eq!(api("https://arena.example/?tab=1").as_deref(), Some("https://arena.example/api/openenv"));
    }
}
