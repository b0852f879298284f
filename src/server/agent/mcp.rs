//! Standard MCP over streamable HTTP, for one episode. The URL alone picks the episode, so nothing is kept of a
//! connection, and the revisions with `initialize` need no more than the stateless one.

use actix_web::http::StatusCode;
use actix_web::web::{self, Bytes, Data, Path, Payload};
use actix_web::{HttpRequest, HttpResponse};
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::ticket::{Purpose, Ticket};
use super::turn;
use crate::episode::OVER;
use crate::interface::{Envelope, MAX_MESSAGE_BYTES};
use crate::server::about::NAME;
use crate::server::error::Refusal;
use crate::server::json_rpc::{INTERNAL_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR};
use crate::server::routing::parse_message;
use crate::server::{HttpError, Service};
use crate::text::text_of;

/// Newest first.
const HANDSHAKE_REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const STATELESS_REVISION: &str = "2026-07-28";
const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const HEADER_MISMATCH: i32 = -32020;
const UNSUPPORTED_REVISION: i32 = -32022;
const MAX_BATCH: usize = 100;

/// A JSON-RPC error, and the status that MCP sends it with.
struct Failure {
    status: StatusCode,
    error: Value,
}

impl Failure {
    fn new(status: StatusCode, code: i32, message: impl ToString) -> Self {
        Self { status, error: json!({"code": code, "message": message.to_string()}) }
    }

    fn bad_request(code: i32, message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, message)
    }
}

pub async fn post(
    service: Data<Service>,
    key: Path<String>,
    request: HttpRequest,
    body: Payload,
) -> Result<HttpResponse, HttpError> {
    let Ticket { session, .. } = Ticket::of_key(&key, &service, Purpose::Mcp)?;
    // The guard of every route has kept one byte more than a message may hold.
    let body = body.to_bytes().await.map_err(HttpError::internal)?;
    let answer = async |message: &Value| respond(&service, session, &request, message).await;
    let message = match body.len() {
        ..=MAX_MESSAGE_BYTES => parse_message(body.clone()).await,
        _ => Err(Refusal::TooLarge { limit: MAX_MESSAGE_BYTES }),
    };
    let answered = match message {
        Err(refusal) => Some(respond_to_unreadable(&service, session, body, refusal).await),
        // Only the revision 2025-03-26 has batches.
        Ok(Value::Array(batch)) if (1..=MAX_BATCH).contains(&batch.len()) => {
            let mut replies = Vec::new();
            for message in &batch {
                replies.extend(answer(message).await.map(|(_, reply)| reply));
            }
            (!replies.is_empty()).then(|| (StatusCode::OK, replies.into()))
        }
        Ok(message) => answer(&message).await,
    };
    Ok(match answered {
        Some((status, reply)) => HttpResponse::build(status).json(reply),
        None => HttpResponse::Accepted().finish(),
    })
}

/// A call that is too large or too deep is the agent's mistake, if enough of it can be read to answer it.
async fn respond_to_unreadable(
    service: &Service,
    session: Uuid,
    body: Bytes,
    refusal: Refusal,
) -> (StatusCode, Value) {
    if let Some(action) = refusal.as_action()
        && let Ok(Some(id)) = web::block(move || id_of_call(&body)).await
    {
        return reply(&id, call_tool(service, session, action).await);
    }
    reply(&Value::Null, Err(Failure::bad_request(PARSE_ERROR, refusal)))
}

/// The id of a `tools/call` that is too deep to hold, or whose end has been cut off after its id and method.
fn id_of_call(body: &[u8]) -> Option<Value> {
    #[derive(Deserialize)]
    struct Head {
        id: Value,
        method: String,
    }
    let head = serde_json::from_slice::<Head>(body).ok().or_else(|| {
        let before_params = &body[..memchr::memmem::find(body, b"\"params\"")?];
        serde_json::from_slice(&[before_params, b"\"params\": null}"].concat()).ok()
    })?;
    (head.method == "tools/call").then_some(head.id)
}

/// `None` for a notification, which gets no reply.
async fn respond(
    service: &Service,
    session: Uuid,
    request: &HttpRequest,
    message: &Value,
) -> Option<(StatusCode, Value)> {
    let Some(method) = message["method"].as_str().filter(|_| message["jsonrpc"] == "2.0") else {
        let failure =
            Failure::bad_request(INVALID_REQUEST, "Invalid request: expected JSON-RPC 2.0 with a method");
        return Some(reply(&message["id"], Err(failure)));
    };
    let id = message.get("id")?;
    let outcome = async {
        let is_stateless = check_revision(request, method, &message["params"])?;
        call(service, session, method, &message["params"], is_stateless).await
    };
    Some(reply(id, outcome.await))
}

/// Whether the request is of the stateless revision.
fn check_revision(request: &HttpRequest, method: &str, params: &Value) -> Result<bool, Failure> {
    let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let in_body = params["_meta"][REVISION_KEY].as_str();
    if in_body.is_some() {
        for (name, value) in [("MCP-Protocol-Version", in_body), ("Mcp-Method", Some(method))] {
            if header(name).is_some_and(|given| Some(given) != value) {
                return Err(Failure::bad_request(HEADER_MISMATCH, format!("{name} differs from the body")));
            }
        }
    }
    match in_body.or(header("MCP-Protocol-Version")) {
        Some(STATELESS_REVISION) => Ok(true),
        // The handshake itself settles on a revision.
        Some(revision) if !HANDSHAKE_REVISIONS.contains(&revision) && method != "initialize" => {
            let mut failure = Failure::bad_request(UNSUPPORTED_REVISION, "Unsupported protocol version");
            failure.error["data"] = json!({"supported": revisions(), "requested": format!("{revision:.60}")});
            Err(failure)
        }
        _ => Ok(false),
    }
}

fn revisions() -> Vec<&'static str> {
    [STATELESS_REVISION].into_iter().chain(HANDSHAKE_REVISIONS).collect()
}

/// The older revisions let a result hold the further keys that the stateless one requires.
async fn call(
    service: &Service,
    session: Uuid,
    method: &str,
    params: &Value,
    is_stateless: bool,
) -> Result<Value, Failure> {
    let server = json!({"name": NAME, "version": env!("CARGO_PKG_VERSION")});
    let capabilities = json!({"tools": {}});
    match method {
        "initialize" => {
            let asked = HANDSHAKE_REVISIONS.into_iter().find(|&known| params["protocolVersion"] == known);
            let revision = asked.unwrap_or(HANDSHAKE_REVISIONS[0]);
            Ok(json!({"protocolVersion": revision, "capabilities": capabilities, "serverInfo": server}))
        }
        "server/discover" => Ok(json!({
            "supportedVersions": revisions(),
            "capabilities": capabilities,
            "resultType": "complete",
            "ttlMs": 0,
            "cacheScope": "private",
            "_meta": {"io.modelcontextprotocol/serverInfo": server},
        })),
        "ping" => Ok(json!({})),
        "tools/list" => {
            let tools = list_tools(service, session).await?;
            Ok(json!({"tools": tools, "resultType": "complete", "ttlMs": 0, "cacheScope": "private"}))
        }
        "tools/call" => {
            call_tool(service, session, json!({"name": params["name"], "arguments": params["arguments"]}))
                .await
        }
        _ => {
            let status = if is_stateless { StatusCode::NOT_FOUND } else { StatusCode::OK };
            Err(Failure::new(status, METHOD_NOT_FOUND, format!("Method not found: {method:.60}")))
        }
    }
}

/// There are none once the session has gone.
async fn list_tools(service: &Service, session: Uuid) -> Result<Vec<Value>, Failure> {
    let Some(lease) = service.sessions.get_agents(session) else { return Ok(Vec::new()) };
    let _turn = lease.session().agents_turn.lock().await;
    let listed = lease.read_episode(service, |episode| episode.map(|it| it.list_tools())).await;
    Ok(listed.map_err(internal)?.unwrap_or_default())
}

/// Nothing in the result depends on the reward.
async fn call_tool(service: &Service, session: Uuid, action: Value) -> Result<Value, Failure> {
    let result = |text: &str, is_error: bool| json!({"content": [{"type": "text", "text": text}], "isError": is_error, "resultType": "complete"});
    let Some(lease) = service.sessions.get_agents(session) else { return Ok(result(OVER, true)) };
    let Envelope { observation, done, .. } = turn::play(service, &lease, action).await.map_err(internal)?;
    let output = text_of(&observation["output"]);
    let text = if done && output != OVER { format!("{output}\n{OVER}") } else { output };
    Ok(result(&text, observation["ok"] != true))
}

fn internal(refusal: Refusal) -> Failure {
    Failure::new(StatusCode::OK, INTERNAL_ERROR, refusal)
}

fn reply(id: &Value, outcome: Result<Value, Failure>) -> (StatusCode, Value) {
    match outcome {
        Ok(result) => (StatusCode::OK, json!({"jsonrpc": "2.0", "id": id, "result": result})),
        Err(Failure { status, error }) => (status, json!({"jsonrpc": "2.0", "id": id, "error": error})),
    }
}
