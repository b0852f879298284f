//! The list of episodes, with its filters and downloads.

use askama::Template;
use serde::Deserialize;

use crate::dashboard::context::Context;
use crate::dashboard::format;
use crate::dashboard::respond::Rendered;
use crate::dashboard::view::offered_runs;
use crate::episode::{Outcome, Rule};
use crate::interface::Interface;
use crate::store::{Cause, EVERY_RUN, EpisodeFilter, EpisodePage, Matches, Moment, Named, Reader, Stage};
use crate::task::Split;

const PAGE_LENGTH: usize = 50;
/// Each format's name in an address, and on the page.
const DOWNLOADS: [(&str, &str); 5] = [
    ("jsonl", "JSONL"),
    ("csv", "CSV"),
    ("chat", "chat messages"),
    ("tool-calls", "tool calls"),
    ("atif", "ATIF"),
];

#[derive(Deserialize)]
struct Paging {
    cursor: Option<i64>,
}

#[derive(Template)]
#[template(path = "episodes.html")]
struct Episodes<'a> {
    context: &'a Context,
    runs: Vec<String>,
    /// The chosen task's wrong methods.
    decoys: Vec<String>,
    filter: EpisodeFilter,
    is_first_page: bool,
    matches: Matches,
    page: EpisodePage,
}

/// A field's choices, as values and words, and the value that is chosen.
struct Choices {
    name: &'static str,
    label: &'static str,
    options: Vec<(String, String)>,
    chosen: Option<String>,
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    let filter = context.service.episode_filter(&context.query)?;
    let Paging { cursor } = context.query.read_rest()?;
    let page = log.list_episodes(&filter, cursor, PAGE_LENGTH)?;
    let has_all = cursor.is_none() && page.next.is_none();
    let episodes = Episodes {
        context,
        runs: offered_runs(context, log, filter.run().as_slice())?,
        decoys: filter
            .task_id
            .as_deref()
            .map(|task_id| log.decoys_of(task_id))
            .transpose()?
            .unwrap_or_default(),
        is_first_page: cursor.is_none(),
        matches: if has_all {
            Matches::Exactly(page.episodes.len() as i64)
        } else {
            log.count_matches(&filter)?
        },
        page,
        filter,
    };
    Ok(episodes.render()?)
}

impl Episodes<'_> {
    /// A search reads transcripts, which is too much to repeat at every tick.
    fn is_live(&self) -> bool {
        self.filter.search.is_none()
    }

    fn download(&self, format: &str) -> String {
        self.context.link_with_query("/api/export", &[("format", format), ("cursor", "")])
    }

    fn count(&self) -> String {
        match self.matches {
            Matches::Exactly(0) => "No episodes match.".into(),
            Matches::Exactly(1) => "1 episode matches.".into(),
            Matches::Exactly(count) => format!("{} episodes match.", format::count(count)),
            Matches::MoreThan(count) => format!("More than {} episodes match.", format::count(count)),
            Matches::AtLeast(count) => {
                format!(
                    "Matches among the latest episodes: {}. Later pages search older ones.",
                    format::count(count)
                )
            }
        }
    }

    /// A task that is not among the server's choices, such as one that it no longer has.
    fn other_task(&self) -> Option<&str> {
        self.filter.task_id.as_deref().filter(|id| self.context.service.catalog.get(id).is_none())
    }

    fn choices(&self) -> [Choices; 6] {
        let filter = &self.filter;
        let pair = |value: &str, words: &str| (value.to_owned(), words.to_owned());
        let outcomes = Outcome::ALL.map(|outcome| pair(outcome.name(), format::outcome(Some(outcome)).2));
        let stage = |stage| match stage {
            Stage::Open => "open".to_owned(),
            Stage::Ended(outcome) => Named(outcome).name(),
        };
        [
            Choices {
                name: "outcome",
                label: "Outcome",
                options: [&outcomes[..], &[pair("open", "in flight")]].concat(),
                chosen: filter.outcome.map(stage),
            },
            Choices {
                name: "split",
                label: "Split",
                options: Split::ALL.map(|split| pair(split.name(), split.name())).into(),
                chosen: filter.split.map(Named::name),
            },
            Choices {
                name: "interface",
                label: "Interface",
                options: Interface::ALL.map(|interface| pair(interface.name(), interface.name())).into(),
                chosen: filter.interface.map(Named::name),
            },
            Choices {
                name: "conduct",
                label: "Conduct",
                options: Rule::ALL.map(|rule| pair(rule.name(), rule.words())).into(),
                chosen: filter.conduct.map(Named::name),
            },
            Choices {
                name: "cause",
                label: "Model's cause",
                options: Cause::ALL.map(|cause| pair(cause.name(), &cause.words())).into(),
                chosen: filter.cause.map(Named::name),
            },
            Choices {
                name: "flagged",
                label: "Task's code failed",
                options: vec![pair("true", "yes"), pair("false", "no")],
                chosen: filter.flagged.map(|is_flagged| is_flagged.to_string()),
            },
        ]
    }

    /// As a `datetime-local` field holds it. A point of the curve gives times to the millisecond.
    fn field_value(moment: &Option<Moment>) -> String {
        let Some(Moment(time)) = moment else { return String::new() };
        let pattern =
            if time.as_millisecond() % 60_000 == 0 { "%Y-%m-%dT%H:%M" } else { "%Y-%m-%dT%H:%M:%S%.3f" };
        time.strftime(pattern).to_string()
    }
}
