//! A task's tools, for a client that must declare them before it resets.

use actix_web::web::{Data, Json, ServiceConfig};
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::Player;
use super::routing::route;
use super::{HttpError, Query, Service};
use crate::interface::{Interface, mcp};
use crate::task::TaskRef;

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
    query: Query,
) -> Result<Json<Value>, HttpError> {
    let Question { task_id } = query.read_rest()?;
    let tasks = match service.catalog.levels_of_auto(TaskRef::parse(&task_id).task_id) {
        Some(levels) => levels,
        None => std::slice::from_ref(service.catalog.find(&task_id).map_err(HttpError::not_found)?.0),
    };
    let toolboxes: Result<Vec<_>, _> = tasks.iter().map(|task| interface.toolbox(task)).collect();
    Ok(Json(json!({"tools": mcp::tools(toolboxes.map_err(HttpError::not_found)?)})))
}
