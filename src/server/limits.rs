//! What one connection may cost: how long it may take to send or to read, and how much is kept for it.

use std::convert::Infallible;
use std::net::TcpListener;
use std::time::Duration;

use actix_web::body::{BodySize, BodyStream, BoxBody, EitherBody, MessageBody};
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::{Method, StatusCode, header};
use actix_web::middleware::Next;
use actix_web::web::{Bytes, Data};
use actix_web::{HttpMessage, HttpResponse, ResponseError};
use futures_util::{StreamExt, stream};
use tokio::time::timeout;

use super::error::Refusal;
use super::{Access, Service, Settings};
use crate::interface::MAX_MESSAGE_BYTES;
use crate::remote::PARCELS_PATH;
use crate::store::MAX_PARCEL_BYTES;

/// Most clients read no reply until they have sent the whole body, so this much is read to refuse it.
const MAX_DISCARDED_BYTES: usize = 64 << 20;
/// How long a reply may stay unread: twice as long as clients wait for one.
const MAX_UNREAD: Duration = Duration::from_secs(120);
/// The server's own stalls count against the sender, so a short `--deadline-s` must not shorten its time.
const MIN_TIME_TO_SEND: Duration = Duration::from_secs(30);

/// How long a client has to send a request's head, and again its body. actix's default of 5 s can pass while
/// a worker serves a batch of resets.
pub fn time_to_send(settings: &Settings) -> Duration {
    settings.deadline.max(MIN_TIME_TO_SEND).min(settings.idle_limit)
}

/// Has the kernel drop a connection that takes none of what is sent to it. actix would wait for ever.
pub fn drop_clients_that_never_read(listener: &TcpListener, idle_limit: Duration) -> std::io::Result<()> {
    let milliseconds = idle_limit.min(MAX_UNREAD).as_millis() as u32;
    Ok(rustix::net::sockopt::set_tcp_user_timeout(listener, milliseconds)?)
}

/// Receives each body before its route sees it, so that one time limit covers them all.
pub async fn guard<B: MessageBody>(
    service: Data<Service>,
    mut request: ServiceRequest,
    next: Next<B>,
) -> actix_web::Result<ServiceResponse<EitherBody<B>>> {
    let opens_socket = request.method() == Method::GET
        && request.head().upgrade()
        && !request.headers().contains_key(header::TRANSFER_ENCODING);
    if !opens_socket {
        let mut payload = request.take_payload();
        let is_parcel = request.path() == PARCELS_PATH && Access::of(request.request()).role.is_owner();
        let limit = if is_parcel { MAX_PARCEL_BYTES } else { MAX_MESSAGE_BYTES };
        let received = timeout(time_to_send(&service.settings), receive(&mut payload, limit)).await;
        match received.unwrap_or(Err(Refusal::TooSlow)) {
            Ok(body) => request.set_payload(body.into()),
            Err(refusal) => {
                return Ok(request.into_response(hang_up(&refusal, payload)).map_into_right_body());
            }
        }
    }
    // actix waits for the client to read only while it sends a body. Empty replies would pile up.
    Ok(next.call(request).await?.map_body(|head, body| match body.size() {
        BodySize::Sized(0) if matches!(head.status, StatusCode::NOT_MODIFIED | StatusCode::ACCEPTED) => {
            head.no_chunking(head.status == StatusCode::NOT_MODIFIED);
            EitherBody::right(BodyStream::new(stream::empty::<Result<Bytes, Infallible>>()).boxed())
        }
        BodySize::Sized(0) => EitherBody::right(BoxBody::new(head.status.canonical_reason().unwrap_or("-"))),
        _ => EitherBody::left(body),
    }))
}

/// Keeps one byte more than a message may hold, so that each route refuses it in its own format.
async fn receive(payload: &mut Payload, limit: usize) -> Result<Bytes, Refusal> {
    let mut kept = Vec::new();
    let mut length = 0;
    while let Some(chunk) = payload.next().await {
        let chunk = chunk.map_err(|_| Refusal::BadSession("The request's body was cut short"))?;
        length += chunk.len();
        if length > MAX_DISCARDED_BYTES.max(limit) {
            return Err(Refusal::TooLarge { limit });
        }
        kept.extend_from_slice(&chunk[..chunk.len().min(limit + 1 - kept.len())]);
    }
    Ok(kept.into())
}

/// actix closes a connection whose body is still held after the reply. A dropped one it reads to its end.
fn hang_up(refusal: &Refusal, unread: Payload) -> HttpResponse {
    let (head, body) = refusal.error_response().into_parts();
    let holding = stream::iter(body.try_into_bytes()).map(move |bytes| {
        let _held = &unread;
        Ok::<_, Infallible>(bytes)
    });
    head.set_body(BodyStream::new(holding)).map_into_boxed_body()
}
