//! JSON-RPC at `/mcp`, in OpenEnv's dialect. It opens and closes sessions, and lists and calls tools.

use actix_web::web::{Data, Json, Payload, ServiceConfig};
use actix_web::{guard, web};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::error::Refusal;
use super::http::admit;
use super::lease::Lease;
use super::routing::{json_body, route};
use super::session::{Arrival, Session};
use super::websocket::{self, Dialect};
use super::{Access, Role, Service};
use crate::interface::mcp::call_tool;
use crate::interface::{Envelope, validate};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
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

pub fn routes(config: &mut ServiceConfig) {
    let post = |service: Data<Service>, access: Access, body: Payload| async move {
        // OpenEnv's validator has no token, and wants a JSON-RPC reply with status 200.
        let message = json_body(body).await.and_then(|message| access.role.require_play().map(|()| message));
        Json(respond(&service, access.role, None, message).await)
    };
    let open =
        |service, request, body| async move { websocket::upgrade(service, Dialect::JsonRpc, &request, body) };
    let is_upgrade = guard::fn_guard(|request| request.head().upgrade());
    config.service(route("/mcp").post(post).route(web::get().guard(is_upgrade).to(open)));
}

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
    let find = |id: &str| match service.claim_session(role, id) {
        Err(Refusal::UnknownSession) => Err((INVALID_PARAMS, format!("Unknown session_id: {id:.60}"))),
        found => found.map_err(|refusal| rpc_error(&refusal)),
    };
    match method.as_str() {
        "openenv/session/create" => {
            let lease = service.sessions.open(role).map_err(|refusal| rpc_error(&refusal))?;
            lease.use_plain_names().await;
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
        "tools/list" | "tools/call" => {
            let name = (method == "tools/call").then(|| text("name")).transpose()?;
            let named = text("session_id").ok().map(find).transpose()?;
            let result = use_tools(service, named.as_ref().or(own), name, params.get("arguments")).await;
            result.map_err(|refusal| rpc_error(&refusal))?
        }
        _ => Err((METHOD_NOT_FOUND, format!("Method not found: {method:.60}"))),
    }
}

/// Calls the tool `name`, or without one lists them.
async fn use_tools(
    service: &Service,
    lease: Option<&Lease>,
    name: Option<&str>,
    arguments: Option<&Value>,
) -> Result<Result<Value, RpcError>, Refusal> {
    let (_in_flight, arrival) = (admit(service)?, Arrival::now());
    let Some(name) = name else {
        let tools = match lease {
            Some(lease) => lease.read(service, |session| session.mcp_tools(service)).await?,
            None => Session::default().mcp_tools(service),
        };
        return Ok(Ok(json!({"tools": tools})));
    };
    let Envelope { mut observation, done, .. } =
        lease.ok_or(Refusal::NoEpisode)?.step(service, &call_tool(name, arguments), None, arrival).await?;
    // A mistake can be the last call, and its result then holds the reward.
    let error = observation["error"]["message"]
        .as_str()
        .filter(|_| !done)
        .map(|message| (INTERNAL_ERROR, message.to_owned()));
    Ok(error.map_or_else(|| Ok(observation["result"].take()), Err))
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
