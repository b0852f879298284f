//! A running server, over HTTP.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;
use reqwest::{Client, Method, Response, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::episode::ToolCall;
use crate::store::Transcript;

/// As long as OpenEnv's clients wait.
const REPLY_WAIT: Duration = Duration::from_secs(60);
/// A busy server is tried again for as long as it serves any of our requests this often.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Remote {
    client: Client,
    base_url: String,
    token: Option<String>,
    last_served: Mutex<Instant>,
}

impl Remote {
    /// `url` may be a page of the dashboard, as copied from a browser.
    pub fn new(url: &str, token: Option<String>) -> Result<Self> {
        let url = if url.contains("://") { url.trim().to_owned() } else { format!("http://{}", url.trim()) };
        let mut url: reqwest::Url = url.parse().context("--url is not an address")?;
        let path: Vec<_> = url.path().split('/').take_while(|&part| part != "web").collect();
        url.set_path(&path.join("/"));
        url.set_query(None);
        url.set_fragment(None);
        let token = token.map(|token| token.trim().to_owned());
        let client = http_client()?;
        Ok(Self {
            client,
            base_url: url.as_str().trim_end_matches('/').to_owned(),
            token,
            last_served: Instant::now().into(),
        })
    }

    pub async fn transcript(&self, id: i64) -> Result<Transcript> {
        // By way of a `Value`: straight from text, serde cannot read an exact number into a flattened struct.
        Ok(Transcript::deserialize(
            read(self.send(Method::GET, &format!("/api/episodes/{id}"), None, None).await?).await?,
        )?)
    }

    /// Starts an episode in `session`, or in a new one. Returns the session's id.
    pub async fn reset(&self, session: Option<&str>, request: &Value) -> Result<String> {
        let response =
            self.send(Method::POST, "/tools/reset", session.or(Some("new")), Some(request)).await?;
        let id = response
            .headers()
            .get("X-Session-Id")
            .context("this is no Deskgym server: it gave no session id")?;
        Ok(id.to_str()?.to_owned())
    }

    /// Returns the reward, if the call ended the episode.
    pub async fn step(&self, session: &str, call: &ToolCall) -> Result<Option<f64>> {
        let response =
            self.send(Method::POST, "/tools/step", Some(session), Some(&json!({"action": call}))).await?;
        let reply = read(response).await?;
        let reward = reply["reward"].as_f64().context("the reply has no reward")?;
        Ok((reply["done"] == true).then_some(reward))
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        session: Option<&str>,
        body: Option<&Value>,
    ) -> Result<Response> {
        loop {
            let mut request = self.client.request(method.clone(), format!("{}{path}", self.base_url));
            for (name, value) in [("X-Session-Id", session), ("X-Deskgym-Token", self.token.as_deref())] {
                request = value.into_iter().fold(request, |request, value| request.header(name, value));
            }
            request = body.into_iter().fold(request, |request, body| request.json(body));
            // The address stays out of errors, as it may hold the token.
            let response = (request.send().await)
                .map_err(reqwest::Error::without_url)
                .context("cannot reach the server; start it, or name it with --url")?;
            match response.status() {
                status if status.is_success() => {
                    *self.last_served.lock() = Instant::now();
                    return Ok(response);
                }
                StatusCode::SERVICE_UNAVAILABLE if self.last_served.lock().elapsed() < PATIENCE => {
                    tokio::time::sleep(Duration::from_secs(1)).await
                }
                status => bail!(
                    "the server answered {status}: {}",
                    read(response).await.unwrap_or_default()["detail"]
                ),
            }
        }
    }
}

pub fn http_client() -> reqwest::Result<Client> {
    #[allow(deprecated, reason = "only for lacking post-quantum key exchange")]
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
    // A redirect could take the token to another host.
    Client::builder().timeout(REPLY_WAIT).redirect(reqwest::redirect::Policy::none()).build()
}

async fn read(response: Response) -> Result<Value> {
    response.json().await.map_err(|error| anyhow!(error.without_url()))
}
