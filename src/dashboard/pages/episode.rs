//! One episode, as a conversation.

use askama::Template;

use super::conversation::Conversation;
use crate::dashboard::context::Context;
use crate::dashboard::format;
use crate::dashboard::respond::Rendered;
use crate::server::HttpError;
use crate::store::Reader;

#[derive(Template)]
#[template(path = "episode.html")]
struct EpisodePage<'a> {
    context: &'a Context,
    conversation: Conversation,
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    let no_such = || HttpError::not_found("No episode has this id.");
    let id = context.visit.id.parse().map_err(|_| no_such())?;
    let transcript = log.transcript(id)?.ok_or_else(no_such)?;
    let conversation = Conversation::new(transcript, &context.service.catalog);
    Ok(EpisodePage { context, conversation }.render()?)
}
