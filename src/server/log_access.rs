//! Reaches the log off the threads that serve sockets.

use std::sync::Arc;

use actix_web::http::StatusCode;
use actix_web::web;

use super::{HttpError, Service};
use crate::signal::figures::Source;
use crate::store::{Log, ReadError, Reader, Unreadable};

/// Runs queries on one snapshot that holds all logged so far.
pub async fn read_log<T: Send + 'static>(
    service: &Service,
    read: impl FnOnce(&Reader) -> Result<T, ReadError> + Send + 'static,
) -> Result<T, HttpError> {
    service.log.catch_up().await;
    read_log_as_it_is(service, read).await
}

/// As `read_log`, for a caller that has just caught up, or need not.
pub async fn read_log_as_it_is<T: Send + 'static>(
    service: &Service,
    read: impl FnOnce(&Reader) -> Result<T, ReadError> + Send + 'static,
) -> Result<T, HttpError> {
    let log = service.log.clone();
    Ok(web::block(move || log.read(read)).await.map_err(HttpError::internal)??)
}

/// As `read_log`, with all that figures are worked out from.
pub async fn read_figures<T: Send + 'static>(
    service: &Arc<Service>,
    read: impl FnOnce(Source) -> Result<T, ReadError> + Send + 'static,
) -> Result<T, HttpError> {
    let shared = service.clone();
    read_log(service, move |log| read(shared.source(log))).await
}

/// A lock or a full disk may pass, so a failure asks the client to try again.
pub async fn write_log<T: Send + 'static>(
    service: &Service,
    write: impl FnOnce(&Log) -> anyhow::Result<T> + Send + 'static,
) -> Result<T, HttpError> {
    let log = service.log.clone();
    web::block(move || write(&log)).await.map_err(HttpError::internal)?.map_err(|error| {
        if error.is::<Unreadable>() {
            return HttpError::new(StatusCode::UNPROCESSABLE_ENTITY, error);
        }
        HttpError::new(StatusCode::SERVICE_UNAVAILABLE, format!("The log cannot be written now: {error:#}"))
    })
}
