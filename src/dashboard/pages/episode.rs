//! One episode, as a conversation.

use askama::Template;
use rusqlite::Connection;

use super::conversation::Conversation;
use crate::dashboard::context::Context;
use crate::dashboard::format;
use crate::dashboard::respond::Rendered;
use crate::server::HttpError;
use crate::store;

#[derive(Template)]
#[template(path = "episode.html")]
struct EpisodePage<'a> {
    context: &'a Context,
    conversation: Conversation,
}

pub fn render(context: &Context, log: &Connection) -> Rendered {
    let transcript = context.visit.id.parse().map_or(Ok(None), |id| store::transcript(log, id))?;
    let transcript = transcript.ok_or_else(|| HttpError::not_found("No episode has this id."))?;
    let conversation = Conversation::new(transcript, &context.service.catalog);
    Ok(EpisodePage { context, conversation }.render()?)
}
