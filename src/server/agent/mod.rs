//! Episodes for an agent that brings its own loop. Its harness starts and finishes each, and the agent gets
//! only the URL of its tools.

mod mcp;
mod ticket;
mod turn;

use actix_web::HttpRequest;
use actix_web::web::{Data, Json, Path, Payload, ServiceConfig};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use ticket::{Purpose, Ticket, no_such_episode};

use super::Service;
use super::access::Player;
use super::error::Refusal;
use super::http::in_body;
use super::log_access::read_log;
use super::routing::{route, typed_body};
use crate::episode::Outcome;
use crate::interface::{Interface, ResetRequest};
use crate::task::ToolCall;
use crate::text::text_of;

#[derive(Serialize, JsonSchema)]
pub struct Started {
    /// The task, for the agent.
    prompt: String,
    /// Standard MCP for this one episode, for the agent.
    mcp_url: String,
    /// For the harness alone: a POST ends the episode and gives its reward.
    finish_url: String,
}

#[derive(Serialize)]
struct Finished {
    /// `None` for an episode that was lost.
    reward: Option<f64>,
    outcome: Outcome,
}

pub fn routes(config: &mut ServiceConfig) {
    config.service((
        route("/agent/episodes").post(start),
        route("/agent/episodes/{key}/mcp").post(mcp::post),
        route("/agent/episodes/{key}/finish").post(finish),
    ));
}

async fn start(
    Player(role): Player,
    service: Data<Service>,
    interface: Data<Interface>,
    request: HttpRequest,
    body: Payload,
) -> Result<Json<Started>, Refusal> {
    let reset = ResetRequest { native_tools: Some(true), ..typed_body(body).await? };
    let _in_flight = service.admit()?;
    let lease = service.sessions.open(role)?;
    let first = lease.reset(&service, **interface, reset).await.map_err(in_body)?;
    let uid = lease.read_episode(&service, |episode| Some(episode?.uid().to_owned())).await?;
    let ticket = Ticket { session: lease.id(), uid: uid.ok_or(Refusal::NoEpisode)? };
    lease.update(|row| (row.is_agents, row.is_kept) = (true, true));
    // Any `/t/<token>` of the request stays out, as the agent may see its URL.
    let reached = request.connection_info();
    let url = |purpose: Purpose| {
        let key = ticket.key(&service, purpose);
        format!("{}://{}/agent/episodes/{key}/{}", reached.scheme(), reached.host(), purpose.name())
    };
    Ok(Json(Started {
        prompt: text_of(&first.observation["output"]),
        mcp_url: url(Purpose::Mcp),
        finish_url: url(Purpose::Finish),
    }))
}

async fn finish(service: Data<Service>, key: Path<String>) -> actix_web::Result<Json<Finished>> {
    let Ticket { session, uid } = Ticket::of_key(&key, &service, Purpose::Finish)?;
    if let Some(lease) = service.sessions.get_agents(session) {
        // Any other refusal has ended the episode, whose outcome then says how.
        if let Err(Refusal::Stopping) = turn::play(&service, &lease, json!(ToolCall::end_episode())).await {
            return Err(Refusal::Stopping.into());
        }
        let ending = lease.read_episode(&service, |episode| episode?.ending()).await;
        lease.release();
        if let Ok(Some(ending)) = ending {
            return Ok(Json(Finished { reward: ending.reward, outcome: ending.outcome }));
        }
    }
    match read_log(&service, move |log| log.episode_by_uid(&uid)).await? {
        Some(row) => {
            Ok(Json(Finished { reward: row.reward, outcome: row.outcome.ok_or(Refusal::LogBehind)? }))
        }
        // While another program has the log locked, its newest rows lie beside it.
        None if service.log.is_behind() => Err(Refusal::LogBehind.into()),
        None => Err(no_such_episode().into()),
    }
}
