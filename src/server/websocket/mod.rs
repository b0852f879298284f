//! OpenEnv's WebSocket protocol: one connection, one session, and one reply to each message, in order.

mod messages;
mod wire;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use actix_web::web::{Data, Payload, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use actix_ws::CloseCode;
use serde::Deserialize;
use tokio::time::timeout;

pub use messages::Dialect;
use messages::Response;
use wire::Wire;

use super::error::Refusal;
use super::routing::route;
use super::sessions::{IDLED_OUT, SERVER_STOPPED, Seat};
use super::{Access, Service, api};
use crate::interface::Interface;

/// A client that finds the socket closed when it sends never reads why.
const REFUSAL_LINGER: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct Attachment {
    session_id: Option<String>,
}

pub fn routes(config: &mut ServiceConfig) {
    let open = |service, interface: Data<Interface>, request, body| async move {
        upgrade(service, Dialect::OpenEnv(**interface), &request, body)
    };
    config.service(route("/ws").get(open));
}

pub fn upgrade(
    service: Data<Service>,
    dialect: Dialect,
    request: &HttpRequest,
    body: Payload,
) -> actix_web::Result<HttpResponse> {
    Access::of(request).require()?;
    let Attachment { session_id } = api::query(request)?;
    if session_id.is_none() {
        // Before the handshake, so that a proxy can try another replica.
        service.check_ready()?;
    }
    let (response, sender, receiver) = actix_ws::handle(request, body)?;
    let mut wire = Wire::new(sender, receiver);
    let in_flight = service.in_flight.token();
    actix_web::rt::spawn(async move {
        let (code, reason) = match take_seat(&service, session_id.as_deref()) {
            Ok(seat) => {
                let (code, reason) = converse(&service, dialect, &seat, &mut wire).await;
                seat.has_socket.store(false, Ordering::Relaxed);
                seat.touch();
                if session_id.is_none() {
                    seat.session.lock().await.abandon(reason);
                }
                (code, reason)
            }
            Err(refusal) => {
                wire.send(dialect.refuse(&refusal)).await;
                let _ = timeout(REFUSAL_LINGER, wire.next()).await;
                (CloseCode::Normal, "no session")
            }
        };
        wire.close(code, reason).await;
        drop(in_flight);
    });
    Ok(response)
}

fn take_seat(service: &Service, session_id: Option<&str>) -> Result<Arc<Seat>, Refusal> {
    let seat = session_id.map_or_else(|| service.sessions.open(), |id| service.sessions.get(id))?;
    if seat.has_socket.swap(true, Ordering::Relaxed) {
        return Err(Refusal::BadSession("Another WebSocket is attached to this session"));
    }
    Ok(seat)
}

/// Returns why the conversation ended.
async fn converse(
    service: &Service,
    dialect: Dialect,
    seat: &Seat,
    wire: &mut Wire,
) -> (CloseCode, &'static str) {
    const LEFT: (CloseCode, &str) = (CloseCode::Normal, "the client left");
    const IDLE: (CloseCode, &str) = (CloseCode::Away, IDLED_OUT);
    let idle_limit = service.settings.idle_limit;
    let mut stopping = std::pin::pin!(service.stopping.cancelled());
    loop {
        let message = tokio::select! {
            biased;
            () = &mut stopping => return (CloseCode::Away, SERVER_STOPPED),
            message = timeout(idle_limit, wire.next()) => match message {
                Ok(Some(message)) => message,
                Ok(None) => return LEFT,
                Err(_) => return IDLE,
            },
        };
        let response = tokio::select! {
            biased;
            response = dialect.respond(service, seat, message) => response,
            () = wire.until_gone() => return LEFT,
        };
        let Response { reply, is_last } = response;
        // A client that never reads is as idle as one that never writes.
        if let Some(reply) = reply
            && timeout(idle_limit, wire.send(reply)).await.is_err()
        {
            return IDLE;
        }
        if is_last {
            return LEFT;
        }
    }
}
