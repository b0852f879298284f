//! Puts a running server through what admission does with the image.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::{SinkExt, StreamExt, stream};
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::{Client, StatusCode, Upgraded, Url};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::checklist::{Checklist, some_of};
use super::contract::limit;
use super::fields::{items, text};
use super::web;
use super::{budget, modes};
use crate::store::ARENA_CHECK_RUN;

/// As long as OpenEnv's validator waits.
const VALIDATOR_WAIT: Duration = Duration::from_secs(5);
const TASKS_AT_ONCE: usize = 4;
const USE_THE_IMAGE: &str = "point --url at a container of the image";

type Socket = WebSocketStream<Upgraded>;

pub struct Rehearsal<'a> {
    pub client: &'a Client,
    pub url: &'a Url,
    pub submission: &'a Value,
}

struct Fault {
    message: String,
    remedy: &'static str,
}

impl Rehearsal<'_> {
    pub async fn run(&self, checklist: &mut Checklist, on_task: impl Fn()) {
        let origin = self.url.origin().ascii_serialization();
        if self.client.get(self.route("health")).timeout(VALIDATOR_WAIT).send().await.is_err() {
            return checklist.fail(
                "validator",
                format!("nothing answers at {origin}"),
                format!("start it, and {USE_THE_IMAGE}"),
            );
        }
        let schema = self.validate(checklist).await;
        let differing = ["action", "observation"]
            .into_iter()
            .find(|&part| schema[part] != self.submission["schema"][part]);
        if let Some(part) = differing {
            let remedy =
                "build the image from this version with the INTERFACE that pack prints, or pack again";
            checklist.fail("schema", format!("the server's {part} schema is not the submission's"), remedy);
        }
        checklist.conclude("schema", "the server's is the submission's");
        self.replay_all(checklist, on_task).await;
        let found = self.ask("api/modes", None).await;
        if found["unseeded"].is_object() {
            modes::check_server(&found, self.submission, checklist);
        } else {
            checklist.skip("seeding", "the server does not tell its seeding and isolation", USE_THE_IMAGE);
        }
    }

    /// The Arena knows only the root, so a path such as `/terminal` must not help.
    fn route(&self, path: &str) -> String {
        format!("{}/{path}", self.url.origin().ascii_serialization())
    }

    /// Null for anything but JSON with status 200.
    async fn ask(&self, path: &str, body: Option<Value>) -> Value {
        let url = self.route(path);
        let request = body.map_or_else(|| self.client.get(&url), |body| self.client.post(&url).json(&body));
        match request.timeout(VALIDATOR_WAIT).send().await {
            Ok(response) if response.status() == StatusCode::OK => {
                web::json(response).await.unwrap_or_default()
            }
            _ => Value::Null,
        }
    }

    /// Returns the server's schema.
    async fn validate(&self, checklist: &mut Checklist) -> Value {
        let (openapi, health, metadata, schema, mcp) = tokio::join!(
            self.ask("openapi.json", None),
            self.ask("health", None),
            self.ask("metadata", None),
            self.ask("schema", None),
            self.ask("mcp", Some(json!({}))),
        );
        let criteria = [
            (openapi["info"]["version"].is_string(), "/openapi.json gives no info.version"),
            (
                ["/reset", "/step", "/state"].iter().all(|path| openapi["paths"][path].is_object()),
                "/openapi.json does not list /reset, /step and /state",
            ),
            (health["status"] == "healthy", "/health does not say healthy"),
            (
                metadata["name"].is_string() && metadata["description"].is_string(),
                "/metadata gives no name and description",
            ),
            (
                ["action", "observation", "state"].iter().all(|part| schema[part].is_object()),
                "/schema does not give action, observation and state",
            ),
            (mcp["jsonrpc"] == "2.0", "POST /mcp does not answer 200 with JSON-RPC 2.0"),
        ];
        for (_, fault) in criteria.iter().filter(|(is_met, _)| !is_met) {
            checklist.fail("validator", *fault, format!("{USE_THE_IMAGE}, without DESKGYM_TOKEN"));
        }
        checklist.conclude("validator", format!("all {} criteria are met", criteria.len()));
        schema
    }

    async fn replay_all(&self, checklist: &mut Checklist, on_task: impl Fn()) {
        let tasks = items(&self.submission["tasks"]);
        let replay = |task| async move { (task, self.replay(task).await) };
        let mut replays = stream::iter(tasks).map(replay).buffered(TASKS_AT_ONCE);
        let (mut faults, mut cramped) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        while let Some((task, replayed)) = replays.next().await {
            let id = task["task_id"].as_str().unwrap_or_default();
            match replayed {
                Ok(prompt) if prompt >= limit(task, "context_tokens") => cramped.push(id),
                Ok(_) => {}
                Err(Fault { message, remedy }) => faults.entry((message, remedy)).or_default().push(id),
            }
            on_task();
        }
        for ((message, remedy), ids) in faults {
            checklist.fail("episodes", format!("{}: {message}", some_of(&ids)), remedy);
        }
        if !cramped.is_empty() {
            let fault = format!("{}: the prompt alone may fill context_tokens", some_of(&cramped));
            checklist.warn("episodes", fault, "raise it, as pack does");
        }
        checklist.conclude("episodes", format!("tasks played to a reward: {}", tasks.len()));
    }

    /// Plays the example actions, then the finish action alone. Returns the size of the prompt, in tokens.
    async fn replay(&self, task: &Value) -> Result<u64, Fault> {
        let blame =
            |what: &'static str, remedy| move |error| Fault { message: format!("{what}: {error:#}"), remedy };
        let mut socket = (self.connect().await).map_err(blame(
            "no WebSocket",
            "the server must take /ws without a token; unset DESKGYM_TOKEN",
        ))?;
        let (examples, finish) =
            (items(&self.submission["example_actions"]), &self.submission["finish_action"]);
        let finish = if finish.is_null() { &[] } else { std::slice::from_ref(finish) };
        let mut prompt = 0;
        for (name, actions) in [("example_actions", examples), ("finish_action", finish)] {
            if actions.is_empty() {
                continue;
            }
            let reset = json!({"task_id": task["task_id"], "run": ARENA_CHECK_RUN});
            let first = (exchange(&mut socket, "reset", &reset, limit(task, "reset_wall_s")).await).map_err(
                blame("reset", "mend the cause and build the image again, or leave the task out of --tasks"),
            )?;
            prompt = budget::prompt_tokens(&self.submission["schema"]["action"], &first["observation"]);
            (play(&mut socket, task, actions).await)
                .map_err(blame(name, "pack again with the interface that the server has at its root"))?;
        }
        let _ = socket.close(None).await;
        Ok(prompt)
    }

    /// By way of the HTTP client, for its TLS and its proxies.
    async fn connect(&self) -> Result<Socket> {
        let request = (self.client.get(self.route("ws")))
            .header(CONNECTION, "Upgrade")
            .header(UPGRADE, "websocket")
            .header(SEC_WEBSOCKET_VERSION, "13")
            .header(SEC_WEBSOCKET_KEY, generate_key());
        let response = request.send().await?;
        ensure!(response.status() == StatusCode::SWITCHING_PROTOCOLS, "/ws answered {}", response.status());
        Ok(WebSocketStream::from_raw_socket(response.upgrade().await?, Role::Client, None).await)
    }
}

async fn play(socket: &mut Socket, task: &Value, actions: &[Value]) -> Result<()> {
    for (_, action) in (0..limit(task, "tool_calls_total")).zip(actions) {
        let reply = exchange(socket, "step", action, limit(task, "tool_wall_s")).await?;
        if reply["done"] == true {
            let is_valid = reply["reward"].as_f64().is_some_and(|reward| (0.0..=1.0).contains(&reward));
            ensure!(is_valid, "the reward is {}, not a number from 0 to 1", reply["reward"]);
            return Ok(());
        }
    }
    bail!("the episode did not end within tool_calls_total")
}

async fn exchange(socket: &mut Socket, kind: &str, data: &Value, wall_s: u64) -> Result<Value> {
    let request = Message::text(json!({"type": kind, "data": data}).to_string());
    let until_served = async {
        socket.send(request.clone()).await?;
        loop {
            let Message::Text(frame) = socket.next().await.context("the server closed the socket")?? else {
                continue;
            };
            let reply: Value = serde_json::from_str(&frame)?;
            if reply["data"]["code"] != "BUSY" {
                ensure!(reply["type"] == "observation", "{}", text(&reply["data"]["message"]));
                return Ok(reply["data"].clone());
            }
            sleep(Duration::from_secs(1)).await;
            socket.send(request.clone()).await?;
        }
    };
    let served = timeout(Duration::from_secs(wall_s), until_served).await;
    served.ok().with_context(|| format!("it took more than the task's limit of {wall_s} s"))?
}
