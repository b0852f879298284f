//! MCP's JSON-RPC, as OpenEnv speaks it. It opens and closes sessions, and lists and calls tools.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::error::Refusal;
use super::lease::Lease;
use super::served_episode::{Arrival, SentStep};
use super::session::mcp_tools_of;
use super::{Role, Service};
use crate::interface::mcp::call_tool;
use crate::interface::{Envelope, validate};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;
const AT_CAPACITY: i32 = -32000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RpcRequest {
    #[serde(rename = "jsonrpc")]
    _version: Version,
    method: String,
    #[serde(default)]
    params: Map<String, Value>,
    #[serde(default)]
    id: Value,
}

#[derive(Deserialize, JsonSchema)]
enum Version {
    #[serde(rename = "2.0")]
    Two,
}

type RpcError = (i32, String);

/// `own` is the session of the socket that brought the message.
pub async fn respond(
    service: &Service,
    role: Role,
    own: Option<&Lease>,
    message: Result<Value, Refusal>,
) -> Value {
    let request = match message {
        Ok(message) if message.is_object() => validate::<RpcRequest>(&message),
        Ok(_) => {
            return reply(Value::Null, Err((PARSE_ERROR, "Parse error: expected one JSON object".into())));
        }
        Err(refusal) => return refuse(&refusal),
    };
    match request {
        Ok(request) => reply(request.id.clone(), call(service, role, own, &request).await),
        Err(invalid) => reply(Value::Null, Err((INVALID_REQUEST, format!("Invalid request: {invalid}")))),
    }
}

pub fn refuse(refusal: &Refusal) -> Value {
    reply(Value::Null, Err(rpc_error(refusal)))
}

async fn call(
    service: &Service,
    role: Role,
    own: Option<&Lease>,
    RpcRequest { method, params, .. }: &RpcRequest,
) -> Result<Value, RpcError> {
    let text = |name: &str| {
        let value = params.get(name).and_then(Value::as_str);
        value.ok_or_else(|| (INVALID_PARAMS, format!("Invalid params - '{name}' is required")))
    };
    let find = |id: &str| match service.sessions.claim(role, id) {
        Err(Refusal::UnknownSession) => Err((INVALID_PARAMS, format!("Unknown session_id: {id:.60}"))),
        found => found.map_err(|refusal| rpc_error(&refusal)),
    };
    let find_named = || match text("session_id") {
        Ok(id) => find(id).map(Some),
        Err(_) => Ok(None),
    };
    match method.as_str() {
        "openenv/session/create" => {
            let lease = service.sessions.open(role).map_err(|refusal| rpc_error(&refusal))?;
            lease.session().use_plain_names();
            lease.keep();
            Ok(json!({"session_id": lease.id().to_string()}))
        }
        "openenv/session/close" => {
            let id = text("session_id")?;
            let lease = find(id)?;
            lease.release();
            // An attached socket holds the session until it detaches.
            Ok(if lease.has_socket() {
                json!({"session_id": id, "closed": false, "closing": true})
            } else {
                json!({"session_id": id, "closed": true})
            })
        }
        "tools/list" => {
            let named = find_named()?;
            list_tools(service, named.as_ref().or(own)).await.map_err(|refusal| rpc_error(&refusal))
        }
        "tools/call" => {
            let action = call_tool(text("name")?, params.get("arguments"));
            let named = find_named()?;
            let stepped = step(service, named.as_ref().or(own), action).await;
            tool_result(stepped.map_err(|refusal| rpc_error(&refusal))?)
        }
        "initialize" | "server/discover" => Err((
            METHOD_NOT_FOUND,
            "Method not found: this is OpenEnv's dialect. POST /agent/episodes gives a URL of standard MCP"
                .into(),
        )),
        _ => Err((METHOD_NOT_FOUND, format!("Method not found: {method:.60}"))),
    }
}

async fn list_tools(service: &Service, lease: Option<&Lease>) -> Result<Value, Refusal> {
    let _in_flight = service.admit()?;
    let tools = match lease {
        Some(lease) => lease.read_episode(service, |episode| mcp_tools_of(episode, service)).await?,
        None => mcp_tools_of(None, service),
    };
    Ok(json!({"tools": tools}))
}

async fn step(service: &Service, lease: Option<&Lease>, action: Value) -> Result<Envelope, Refusal> {
    let _in_flight = service.admit()?;
    let lease = lease.ok_or(Refusal::NoEpisode)?;
    lease.step(service, SentStep { action: Arc::new(action), report: None, arrival: Arrival::now() }).await
}

fn tool_result(Envelope { mut observation, done, .. }: Envelope) -> Result<Value, RpcError> {
    // A mistake can be the last call, and its result then holds the reward.
    if !done && let Some(message) = observation["error"]["message"].as_str() {
        return Err((INTERNAL_ERROR, message.to_owned()));
    }
    Ok(observation["result"].take())
}

fn rpc_error(refusal: &Refusal) -> RpcError {
    match refusal {
        Refusal::InvalidJson(_) => (PARSE_ERROR, "Parse error".into()),
        Refusal::Capacity(_) | Refusal::Busy | Refusal::Stopping => (AT_CAPACITY, refusal.to_string()),
        Refusal::NoEpisode | Refusal::Fault(_) => (INTERNAL_ERROR, refusal.to_string()),
        _ => (INVALID_REQUEST, refusal.to_string()),
    }
}

fn reply(id: Value, outcome: Result<Value, RpcError>) -> Value {
    match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err((code, message)) => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message, "data": null}})
        }
    }
}
