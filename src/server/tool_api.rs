//! A task's tools, for a client that must declare them before it resets.

use actix_web::HttpRequest;
use actix_web::web::{Data, Json, ServiceConfig};
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::Player;
use super::api::query;
use super::routing::route;
use super::{HttpError, Service};
use crate::interface::{Interface, mcp};

#[derive(Deserialize)]
struct Question {
    task_id: String,
}

pub fn routes(config: &mut ServiceConfig) {
    config.service(route("/api/tools").get(tools));
}

async fn tools(
    _: Player,
    service: Data<Service>,
    interface: Data<Interface>,
    request: HttpRequest,
) -> Result<Json<Value>, HttpError> {
    let Question { task_id } = query(&request)?;
    let (task, _) = service.catalog.find(&task_id).map_err(HttpError::not_found)?;
    let toolbox = interface.toolbox(task).map_err(HttpError::not_found)?;
    Ok(Json(json!({"tools": mcp::tools([toolbox])})))
}
