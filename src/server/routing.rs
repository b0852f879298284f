//! What every route has in common: JSON bodies, and JSON for a wrong path or method.

use actix_web::http::StatusCode;
use actix_web::web::{self, Payload};
use actix_web::{HttpResponse, Resource, ResponseError};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::MAX_MESSAGE_BYTES;
use super::error::{HttpError, Refusal};
use crate::interface::{parse_json, validate};

/// Most clients read no reply until they have sent the whole body, so this much is read to refuse it.
const MAX_DISCARDED_BYTES: usize = 64 << 20;

pub fn route(path: &str) -> Resource {
    let wrong_method =
        || async { HttpError::new(StatusCode::METHOD_NOT_ALLOWED, "Method Not Allowed").error_response() };
    web::resource(path).default_service(web::to(wrong_method))
}

pub async fn not_found() -> HttpResponse {
    HttpError::not_found("Not Found").error_response()
}

/// The body as JSON, whatever its content type, so that a bare `curl -d` works. No body reads as `{}`.
pub async fn json_body(mut payload: Payload) -> Result<Value, Refusal> {
    let (mut bytes, mut length) = (Vec::new(), 0);
    while length <= MAX_DISCARDED_BYTES
        && let Some(chunk) = payload.next().await
    {
        let chunk = chunk.map_err(|_| Refusal::BadSession("The request's body was cut short"))?;
        length += chunk.len();
        if length <= MAX_MESSAGE_BYTES {
            bytes.extend_from_slice(&chunk);
        }
    }
    if length > MAX_MESSAGE_BYTES {
        return Err(Refusal::TooLarge);
    }
    Ok(if bytes.is_empty() { json!({}) } else { parse_json(&bytes)? })
}

pub async fn typed_body<T: DeserializeOwned>(payload: Payload) -> Result<T, Refusal> {
    Ok(validate(&json_body(payload).await?).map_err(|invalid| invalid.inside("body"))?)
}
