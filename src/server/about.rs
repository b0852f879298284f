//! The routes that describe the server.

use actix_web::web::{Data, Json, ServiceConfig};
use schemars::JsonSchema;
use serde::Serialize;

use super::Service;
use super::routing::route;
use crate::interface::Interface;

pub const NAME: &str = env!("CARGO_PKG_NAME");
pub const DESCRIPTION: &str = env!("CARGO_PKG_DESCRIPTION");

#[derive(Serialize, JsonSchema)]
pub struct Health {
    status: &'static str,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Metadata {
    name: &'static str,
    description: &'static str,
    readme_content: Option<&'static str>,
    version: Option<&'static str>,
    author: Option<&'static str>,
    documentation_url: Option<&'static str>,
}

pub fn routes(config: &mut ServiceConfig) {
    let metadata = || Metadata {
        name: NAME,
        description: DESCRIPTION,
        version: Some(env!("CARGO_PKG_VERSION")),
        ..Metadata::default()
    };
    config.service((
        route("/health").get(|| async { Json(Health { status: "healthy" }) }),
        route("/ready").get(|service: Data<Service>| async move {
            service.check_ready().map(|()| Json(Health { status: "ready" }))
        }),
        route("/metadata").get(move || async move { Json(metadata()) }),
        route("/schema").get(|interface: Data<Interface>| async move { Json(interface.schemas()) }),
    ));
}
