//! `/mcp`, which takes JSON-RPC by POST or over a WebSocket.

use actix_web::web::{self, Data, Json, Payload, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse, guard};
use serde_json::Value;

use super::routing::{json_body, route};
use super::websocket::{self, Protocol};
use super::{Access, Service, json_rpc};

pub fn routes(config: &mut ServiceConfig) {
    let is_upgrade = guard::fn_guard(|request| request.head().upgrade());
    config.service(route("/mcp").post(post).route(web::get().guard(is_upgrade).to(open_socket)));
}

async fn post(service: Data<Service>, access: Access, body: Payload) -> Json<Value> {
    // OpenEnv's validator has no token, and wants a JSON-RPC reply with status 200.
    let message = json_body(body).await.and_then(|message| {
        access.role.require_play()?;
        Ok(message)
    });
    Json(json_rpc::respond(&service, access.role, None, message).await)
}

async fn open_socket(
    service: Data<Service>,
    request: HttpRequest,
    body: Payload,
) -> actix_web::Result<HttpResponse> {
    websocket::upgrade(service, Protocol::JsonRpc, &request, body)
}
