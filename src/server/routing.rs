//! What every route has in common: JSON bodies, and JSON for a wrong path or method.

use actix_web::http::StatusCode;
use actix_web::web::{self, Payload};
use actix_web::{HttpResponse, Resource, ResponseError};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::MAX_MESSAGE_BYTES;
use super::error::{HttpError, Refusal};
use crate::interface::{parse_json, validate};

pub fn route(path: &str) -> Resource {
    let wrong_method =
        || async { HttpError::new(StatusCode::METHOD_NOT_ALLOWED, "Method Not Allowed").error_response() };
    web::resource(path).default_service(web::to(wrong_method))
}

pub async fn not_found() -> HttpResponse {
    HttpError::not_found("Not Found").error_response()
}

/// The body as JSON, whatever its content type, so that a bare `curl -d` works. No body reads as `{}`.
pub async fn json_body(payload: Payload) -> Result<Value, Refusal> {
    let bytes = payload.to_bytes_limited(MAX_MESSAGE_BYTES).await.map_err(|_| Refusal::TooLarge)?;
    let bytes = bytes.map_err(|error| Refusal::Fault(error.to_string()))?;
    Ok(if bytes.is_empty() { json!({}) } else { parse_json(&bytes)? })
}

pub async fn typed_body<T: DeserializeOwned>(payload: Payload) -> Result<T, Refusal> {
    Ok(validate(&json_body(payload).await?).map_err(|invalid| invalid.inside("body"))?)
}
