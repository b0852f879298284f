//! The list of episodes, with its filters and downloads.

use askama::Template;
use serde::Deserialize;

use crate::dashboard::context::Context;
use crate::dashboard::figures::Figures;
use crate::dashboard::format;
use crate::dashboard::respond::Rendered;
use crate::episode::Outcome;
use crate::store::{Cause, EpisodeFilter, EpisodePage, Moment, Reader};

const PAGE_LENGTH: usize = 50;

#[derive(Deserialize)]
struct Paging {
    cursor: Option<i64>,
}

#[derive(Template)]
#[template(path = "episodes.html")]
struct Episodes<'a> {
    context: &'a Context,
    runs: Vec<String>,
    filter: EpisodeFilter,
    is_first_page: bool,
    page: EpisodePage,
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    let filter: EpisodeFilter = context.query()?;
    let Paging { cursor } = context.query()?;
    let page = Episodes {
        context,
        runs: Figures::runs(context, log, filter.run.as_deref().as_slice())?,
        is_first_page: cursor.is_none(),
        page: log.list_episodes(&filter, cursor, PAGE_LENGTH)?,
        filter,
    };
    Ok(page.render()?)
}

impl Episodes<'_> {
    /// A search reads transcripts, which is too much to repeat at every tick.
    fn is_live(&self) -> bool {
        self.filter.search.is_none()
    }

    fn download(&self, format: &str) -> String {
        self.context.link_with_query("/api/export", &[("format", format), ("cursor", "")])
    }

    /// As a `datetime-local` field holds it.
    fn field_value(moment: &Option<Moment>) -> String {
        moment.map(|Moment(time)| time.strftime("%Y-%m-%dT%H:%M").to_string()).unwrap_or_default()
    }
}
