//! OpenEnv's WebSocket protocol: one connection, one session, and one reply to each message, in order.

mod messages;
mod wire;

use std::time::Duration;

use actix_web::web::{Data, Payload, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use actix_ws::CloseCode;
use serde::Deserialize;
use tokio::time::timeout;

pub use messages::Protocol;
use messages::Response;
use wire::Wire;

use super::error::Refusal;
use super::lease::Lease;
use super::routing::route;
use super::session::End;
use super::{Access, Query, Role, Service};
use crate::interface::Interface;

/// A client that finds the socket closed when it sends never reads why.
const REFUSAL_LINGER: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct Attachment {
    session_id: Option<String>,
}

pub fn routes(config: &mut ServiceConfig) {
    let open = |service, interface: Data<Interface>, request, body| async move {
        upgrade(service, Protocol::OpenEnv(**interface), &request, body)
    };
    config.service(route("/ws").get(open));
}

pub fn upgrade(
    service: Data<Service>,
    protocol: Protocol,
    request: &HttpRequest,
    body: Payload,
) -> actix_web::Result<HttpResponse> {
    let role = Access::of(request).role;
    role.require_play()?;
    let Attachment { session_id } = Query::new(request.query_string()).read()?;
    if session_id.is_none() {
        // Before the handshake, so that a proxy can try another replica.
        service.check_ready()?;
    }
    let (response, sender, receiver) = actix_ws::handle(request, body)?;
    let mut wire = Wire::new(sender, receiver);
    let in_flight = service.in_flight.token();
    actix_web::rt::spawn(async move {
        let (code, reason) = match attach(&service, role, session_id.as_deref()) {
            Ok(lease) => {
                let conversation =
                    lease.session().until_ended(converse(&service, protocol, &lease, &mut wire));
                let end = conversation.await.unwrap_or_else(|end| end);
                if session_id.is_none() {
                    lease.end(end);
                }
                (if end == End::Left { CloseCode::Normal } else { CloseCode::Away }, end.reason())
            }
            Err(refusal) => {
                wire.send(protocol.refuse(&refusal)).await;
                let _ = timeout(REFUSAL_LINGER, wire.next()).await;
                (CloseCode::Normal, "no session")
            }
        };
        wire.close(code, reason).await;
        drop(in_flight);
    });
    Ok(response)
}

fn attach(service: &Service, role: Role, session_id: Option<&str>) -> Result<Lease, Refusal> {
    match session_id {
        Some(id) => service.sessions.claim(role, id)?.into_socket(),
        None => service.sessions.open(role)?.into_socket(),
    }
}

/// Returns why the conversation ended.
async fn converse(service: &Service, protocol: Protocol, lease: &Lease, wire: &mut Wire) -> End {
    let mut stopping = std::pin::pin!(service.stopping.cancelled());
    loop {
        let message = tokio::select! {
            biased;
            () = &mut stopping => return End::Stopped,
            message = wire.next() => message,
        };
        let Some(message) = message else { return End::Left };
        let request = lease.for_request();
        // A request's future is large, and in a box it takes no memory while the socket is idle.
        let responding = Box::pin(protocol.respond(service, &request, message));
        let Response { reply, is_last } = tokio::select! {
            biased;
            response = responding => response,
            () = wire.until_gone() => return End::Left,
        };
        // Before the reply is sent: a client that never reads is as idle as one that never writes.
        drop(request);
        if let Some(reply) = reply {
            wire.send(reply).await;
        }
        if is_last {
            return End::Left;
        }
    }
}
