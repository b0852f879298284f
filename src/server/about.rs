//! The routes that describe the server.

use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::web::{Data, Json, ServiceConfig};
use schemars::JsonSchema;
use serde::Serialize;

use super::Service;
use super::error::{HttpError, Refusal};
use super::routing::route;
use crate::interface::Interface;
use crate::sandbox::{Need, RunnerError};

pub const NAME: &str = env!("CARGO_PKG_NAME");
pub const DESCRIPTION: &str = env!("CARGO_PKG_DESCRIPTION");
/// The shell takes a few seconds to start, once. Its packages can take minutes to install.
const SHELL_PATIENCE: Duration = Duration::from_secs(10);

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
            check_ready(&service).await.map(|()| Json(Health { status: "ready" }))
        }),
        route("/metadata").get(move || async move { Json(metadata()) }),
        route("/schema").get(|interface: Data<Interface>| async move { Json(interface.schemas()) }),
    ));
}

/// A balancer must send no episode to a server that would refuse those with code, or keep all waiting.
async fn check_ready(service: &Service) -> actix_web::Result<()> {
    service.check_ready()?;
    if service.log.is_blocked() {
        return Err(Refusal::LogBehind.into());
    }
    let cause = match tokio::time::timeout(SHELL_PATIENCE, service.sandbox.prepare(Need::Shell)).await {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(RunnerError::Fault(cause))) => cause,
        Ok(Err(_)) | Err(_) => "the shell is still being set up".into(),
    };
    let detail = format!("Tasks that run code cannot be served: {cause}");
    Err(HttpError::new(StatusCode::SERVICE_UNAVAILABLE, detail).into())
}
