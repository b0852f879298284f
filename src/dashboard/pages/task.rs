//! One task: what it asks, and why episodes fail it.

use askama::Template;

use crate::dashboard::chart::Chart;
use crate::dashboard::context::Context;
use crate::dashboard::figures::Figures;
use crate::dashboard::format;
use crate::dashboard::rate::Rate;
use crate::dashboard::respond::Rendered;
use crate::episode::Outcome;
use crate::server::HttpError;
use crate::signal::weights::Weight;
use crate::store::{Axis, EpisodeFilter, EpisodeRow, Group, ReadError, Reader, Tally, TaskStats};
use crate::task::Task;
use crate::text::clip;

const COMMONEST: usize = 8;
const GROUPS_SHOWN: u32 = 6;
const ATTEMPTS_SHOWN: usize = 8;
const FILES_SHOWN: usize = 30;
const MAX_FILE_CHARS: usize = 20_000;

/// Names with their shares, commonest first.
type Shares = Vec<(String, Rate)>;

#[derive(Template)]
#[template(path = "task.html")]
struct TaskPage<'a> {
    context: &'a Context,
    figures: &'a Figures,
    runs: Vec<String>,
    task: &'a Task,
    solved: Rate,
    mean_reward: Option<f64>,
    mixed: Rate,
    weight: Option<Weight>,
    median_calls: Option<f64>,
    chart: Chart,
    outcomes: Shares,
    decoys: Shares,
    reasons: Shares,
    mistakes: Shares,
    groups: Vec<(Group, Vec<EpisodeRow>)>,
    /// Left out of a refresh, as it never changes.
    sample: Option<Result<Sample, String>>,
}

struct Sample {
    instruction: String,
    files: Vec<SampleFile>,
    files_left_out: usize,
}

struct SampleFile {
    name: String,
    size: String,
    /// Empty for a file that is not text.
    text: String,
}

pub fn render(context: &Context, log: &Reader) -> Rendered {
    let (task, _) = context.service.catalog.find(&context.visit.id).map_err(HttpError::not_found)?;
    let figures = &Figures::load(context, log, Some(&task.id))?;
    let stats = figures.of_task(&task.id);
    let counts = |tally| stats.map_or(Ok(Vec::new()), |stats| log.tally(stats.series, tally));
    // What graders say of wrong answers is a hint to the right ones.
    let owners_counts = |tally| if context.is_owner() { counts(tally) } else { Ok(Vec::new()) };
    let outcomes = counts(Tally::Outcome)?;
    let wrong_answers =
        outcomes.iter().find(|(name, _)| name == Outcome::Wrong.name()).map(|&(_, count)| count);
    let in_words =
        |(name, count): (String, i64)| (format::outcome(Outcome::from_name(&name)).2.to_owned(), count);
    let page = TaskPage {
        context,
        figures,
        runs: Figures::runs(context, log, figures.run.as_deref().as_slice())?,
        task,
        solved: figures.rate_of(&task.id),
        mean_reward: stats.and_then(|stats| stats.mean_reward),
        mixed: stats.map(Rate::mixed).unwrap_or_default(),
        weight: figures.weight_of(log, task)?,
        median_calls: stats.and_then(|stats| stats.median_calls),
        chart: figures.chart(&figures.curves(log)?),
        outcomes: shares(outcomes.into_iter().map(in_words).collect(), None),
        decoys: shares(owners_counts(Tally::Decoy)?, wrong_answers),
        reasons: shares(owners_counts(Tally::Reason)?, None),
        mistakes: shares(counts(Tally::Mistake)?, None),
        groups: match stats.filter(|_| context.is_owner()) {
            Some(stats) => groups(log, figures.run.as_deref(), stats)?,
            None => Vec::new(),
        },
        sample: (!context.visit.is_refresh).then(|| Sample::of(task, context)),
    };
    Ok(page.render()?)
}

impl Sample {
    /// The error says why there is none.
    fn of(task: &Task, context: &Context) -> Result<Self, String> {
        if task.is_own && !context.visit.access.role.may_play() {
            return Err("Sign in to see a sample of this task.".into());
        }
        let seed = task.first_seed();
        let generated = if context.is_owner() { task.generate_for_owner(seed) } else { task.generate(seed) };
        let instance = generated.map_err(|error| error.message)?;
        let mut files = instance.files.iter().filter_map(|(name, node)| Some((name, node.bytes()?)));
        let file = |(name, bytes): (&String, &[u8])| match str::from_utf8(bytes) {
            Ok(text) => SampleFile {
                name: name.clone(),
                size: format!("{} lines", text.lines().count()),
                text: clip(text, MAX_FILE_CHARS),
            },
            Err(_) => SampleFile {
                name: name.clone(),
                size: format!("{} bytes, not text", bytes.len()),
                text: String::new(),
            },
        };
        Ok(Self {
            instruction: instance.instruction.clone(),
            files: files.by_ref().take(FILES_SHOWN).map(file).collect(),
            files_left_out: files.count(),
        })
    }
}

/// Each count as a share of `total`, or of them all.
fn shares(counts: Vec<(String, i64)>, total: Option<i64>) -> Shares {
    let total = total.unwrap_or_else(|| counts.iter().map(|(_, count)| count).sum());
    counts.into_iter().take(COMMONEST).map(|(name, hits)| (name, Rate { hits, total })).collect()
}

fn groups(
    log: &Reader,
    run: Option<&str>,
    stats: &TaskStats,
) -> Result<Vec<(Group, Vec<EpisodeRow>)>, ReadError> {
    let with_attempts = |group: Group| {
        let filter = EpisodeFilter { group_id: Some(group.id), ..EpisodeFilter::default() };
        let mut attempts = log.list_episodes(&filter, None, ATTEMPTS_SHOWN)?.episodes;
        attempts.reverse();
        Ok((group, attempts))
    };
    log.latest_groups(run, stats, GROUPS_SHOWN)?.into_iter().map(with_attempts).collect()
}
