//! One group's attempts, side by side.

use askama::Template;

use super::conversation::Conversation;
use crate::dashboard::context::Context;
use crate::dashboard::format;
use crate::dashboard::respond::Rendered;
use crate::server::HttpError;
use crate::store::{Attempts, Reader};

const ATTEMPTS_SHOWN: usize = 16;

#[derive(Template)]
#[template(path = "group.html")]
struct GroupPage<'a> {
    context: &'a Context,
    first: &'a Conversation,
    /// `None` if no attempt has a first observation.
    briefing: Option<&'a str>,
    attempts: &'a [Conversation],
    /// All of the group's episodes, and those that are solved.
    size: usize,
    solved: usize,
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    context.allow_carried();
    let no_such = || HttpError::not_found("No group has this id.");
    let Attempts { shown, size, solved } =
        log.attempts(context.visit.id.parse().map_err(|_| no_such())?, ATTEMPTS_SHOWN)?;
    let mut attempts = Vec::new();
    for episode in shown {
        if let Some(transcript) = log.transcript(episode.id)? {
            attempts.push(Conversation::new(transcript, &context.service.catalog));
        }
    }
    let group = GroupPage {
        context,
        first: attempts.first().ok_or_else(no_such)?,
        briefing: attempts.iter().find_map(|attempt| attempt.briefing.as_deref()),
        attempts: &attempts,
        size,
        solved,
    };
    Ok(group.render()?)
}
