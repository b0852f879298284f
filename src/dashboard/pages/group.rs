//! One group's attempts, side by side.

use askama::Template;
use rusqlite::Connection;

use super::conversation::Conversation;
use crate::dashboard::context::Context;
use crate::dashboard::format;
use crate::dashboard::respond::Rendered;
use crate::server::HttpError;
use crate::store::{self, EpisodeFilter};

const ATTEMPTS_SHOWN: usize = 16;

#[derive(Template)]
#[template(path = "group.html")]
struct GroupPage<'a> {
    context: &'a Context,
    first: &'a Conversation,
    attempts: &'a [Conversation],
    has_more: bool,
}

pub fn render(context: &Context, log: &Connection) -> Rendered {
    let no_such = || HttpError::not_found("No group has this id.");
    let filter = EpisodeFilter {
        group_id: Some(context.visit.id.parse().map_err(|_| no_such())?),
        ..EpisodeFilter::default()
    };
    let page = store::list_episodes(log, &filter, None, ATTEMPTS_SHOWN)?;
    let transcripts =
        page.episodes.iter().rev().filter_map(|episode| store::transcript(log, episode.id).transpose());
    let attempts = &transcripts
        .map(|transcript| transcript.map(|it| Conversation::new(it, &context.service.catalog)))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(GroupPage {
        context,
        first: attempts.iter().min_by_key(|attempt| attempt.episode.pruned).ok_or_else(no_such)?,
        attempts,
        has_more: page.next.is_some(),
    }
    .render()?)
}
