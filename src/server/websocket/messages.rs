//! What each message on a socket means, and its reply.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::wire::{HEAD_BYTES, Incoming};
use crate::interface::{Interface, Invalid, MAX_MESSAGE_BYTES, validate};
use crate::server::error::Refusal;
use crate::server::lease::Lease;
use crate::server::routing::parse_message;
use crate::server::served_episode::{Arrival, SentStep};
use crate::server::session::state_of;
use crate::server::{Service, json_rpc};

#[derive(Clone, Copy)]
pub enum Protocol {
    /// `{type, data}` messages, at `/ws`.
    OpenEnv(Interface),
    /// Bare JSON-RPC, at `/mcp`.
    JsonRpc,
}

pub struct Response {
    pub reply: Option<String>,
    pub is_last: bool,
}

#[derive(Serialize)]
struct Frame<T> {
    r#type: &'static str,
    data: T,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Reset,
    Step,
    State,
    Mcp,
    Close,
}

impl Protocol {
    pub async fn respond(self, service: &Service, lease: &Lease, incoming: Incoming) -> Response {
        let (is_step, message) = match incoming {
            Incoming::Text(text) => (begins_a_step(&text), parse_message(text).await),
            Incoming::Binary => (false, Err(Refusal::BadSession("Messages must be text frames"))),
            Incoming::TooLarge(head) => {
                (begins_a_step(&head), Err(Refusal::TooLarge { limit: MAX_MESSAGE_BYTES }))
            }
        };
        let result = match (self, message) {
            (Self::JsonRpc, message) => {
                Ok(Some(json_rpc::respond(service, lease.role(), Some(lease), message).await.to_string()))
            }
            (Self::OpenEnv(interface), Ok(message)) => {
                respond_to_openenv(service, interface, lease, message).await
            }
            (Self::OpenEnv(interface), Err(refusal)) => match refusal.as_action().filter(|_| is_step) {
                Some(action) => {
                    respond_to_openenv(service, interface, lease, json!({"type": "step", "data": action}))
                        .await
                }
                None => Err(refusal),
            },
        };
        match result {
            Ok(reply) => Response { is_last: reply.is_none(), reply },
            Err(refusal) => Response {
                is_last: matches!(refusal, Refusal::BadSession(_) | Refusal::Stopping),
                reply: Some(self.refuse(&refusal)),
            },
        }
    }

    pub fn refuse(self, refusal: &Refusal) -> String {
        match self {
            Self::OpenEnv(_) => refusal.to_frame().to_string(),
            Self::JsonRpc => json_rpc::refuse(refusal).to_string(),
        }
    }
}

/// OpenEnv's clients write the type first.
fn begins_a_step(message: &[u8]) -> bool {
    let mut head = message.iter().take(HEAD_BYTES).filter(|byte| !byte.is_ascii_whitespace());
    br#"{"type":"step""#.iter().all(|byte| head.next() == Some(byte))
}

/// Returns `None` for `close`, which has no reply.
async fn respond_to_openenv(
    service: &Service,
    interface: Interface,
    lease: &Lease,
    message: Value,
) -> Result<Option<String>, Refusal> {
    let arrival = Arrival::now();
    let (kind, data, report) = open_envelope(message)?;
    match kind {
        Kind::Reset => frame("observation", lease.reset(service, interface, validate(&data)?).await?),
        Kind::Step => {
            let report =
                report.map(|report| validate(&report)).transpose().map_err(|it| it.inside("report"))?;
            let sent = SentStep { action: Arc::new(data), report, arrival };
            frame("observation", lease.step(service, sent).await?)
        }
        Kind::State => {
            frame("state", lease.read_episode(service, |episode| state_of(episode, interface)).await?)
        }
        Kind::Mcp => frame("mcp", json_rpc::respond(service, lease.role(), Some(lease), Ok(data)).await),
        Kind::Close => Ok(None),
    }
}

fn frame(r#type: &'static str, data: impl Serialize) -> Result<Option<String>, Refusal> {
    serde_json::to_string(&Frame { r#type, data })
        .map(Some)
        .map_err(|error| Refusal::Fault(error.to_string()))
}

/// The message's kind, its data and, for a step, any report.
fn open_envelope(message: Value) -> Result<(Kind, Value, Option<Value>), Refusal> {
    let Value::Object(mut fields) = message else {
        return Err(Refusal::BadSession("A message must be a JSON object"));
    };
    let name = fields.remove("type").and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default();
    let kind = Kind::deserialize(json!(name)).map_err(|_| Refusal::UnknownType(name))?;
    let data = match kind {
        Kind::Reset => Some(fields.remove("data").unwrap_or_else(|| json!({}))),
        Kind::Step | Kind::Mcp => fields.remove("data"),
        Kind::State | Kind::Close => Some(json!({})),
    };
    let is_step = matches!(kind, Kind::Step);
    let report = if is_step { fields.remove("report").filter(|report| !report.is_null()) } else { None };
    if let Some((field, value)) = fields.into_iter().next() {
        return Err(
            Invalid::new("extra_forbidden", Some(&field), "Extra inputs are not permitted", value).into()
        );
    }
    match data {
        Some(data) if is_step || data.is_object() => Ok((kind, data, report)),
        Some(other) => Err(Invalid::new("dict_type", Some("data"), "expected a JSON object", other).into()),
        None => Err(Invalid::new("missing", Some("data"), "Field required", Value::Null).into()),
    }
}
