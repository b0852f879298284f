//! What every route has in common: JSON bodies, and JSON for a wrong path or method.

use actix_web::http::StatusCode;
use actix_web::http::header::{self, ContentType, HeaderMap};
use actix_web::web::{self, Bytes, Payload};
use actix_web::{HttpResponse, Resource, ResponseError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::error::{HttpError, Refusal};
use crate::interface::{MAX_MESSAGE_BYTES, parse_json, validate};

/// Past this, reading JSON can take a millisecond.
pub const MAX_BYTES_PARSED_IN_PLACE: usize = 32 << 10;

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
    let bytes = payload
        .to_bytes_limited(MAX_MESSAGE_BYTES)
        .await
        .map_err(|_| Refusal::TooLarge { limit: MAX_MESSAGE_BYTES })?;
    let bytes = bytes.map_err(|error| Refusal::Fault(error.to_string()))?;
    if bytes.is_empty() { Ok(json!({})) } else { parse_message(bytes).await }
}

pub async fn parse_message(bytes: Bytes) -> Result<Value, Refusal> {
    if bytes.len() <= MAX_BYTES_PARSED_IN_PLACE {
        return Ok(parse_json(&bytes)?);
    }
    Ok(web::block(move || parse_json(&bytes)).await.map_err(|error| Refusal::Fault(error.to_string()))??)
}

/// A reply that is made and encoded off the threads that serve sockets.
pub async fn large_json<T: Serialize>(
    make: impl FnOnce() -> T + Send + 'static,
) -> Result<HttpResponse, HttpError> {
    let body = web::block(|| serde_json::to_vec(&make())).await.map_err(HttpError::internal)?;
    Ok(HttpResponse::Ok().content_type(ContentType::json()).body(body.map_err(HttpError::internal)?))
}

/// Each cookie's name and value.
pub fn cookies(headers: &HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    let lines = headers.get_all(header::COOKIE).filter_map(|line| str::from_utf8(line.as_bytes()).ok());
    lines.flat_map(|line| line.split(';')).filter_map(|cookie| cookie.trim().split_once('='))
}

pub async fn typed_body<T: DeserializeOwned>(payload: Payload) -> Result<T, Refusal> {
    Ok(validate(&json_body(payload).await?).map_err(|invalid| invalid.inside("body"))?)
}
