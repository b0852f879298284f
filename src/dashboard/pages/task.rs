//! One task: what it asks, and why episodes fail it.

use askama::Template;

use crate::dashboard::chart;
use crate::dashboard::context::Context;
use crate::dashboard::format;
use crate::dashboard::respond::Rendered;
use crate::dashboard::share::Share;
use crate::dashboard::view::Shown;
use crate::episode::Outcome;
use crate::server::HttpError;
use crate::signal::learnable::Signal;
use crate::store::{Attempts, Axis, Group, ReadError, Reader, Tally, TaskStats};
use crate::task::Task;
use crate::text::clip;

const COMMONEST: usize = 8;
const GROUPS_SHOWN: u32 = 6;
const ATTEMPTS_SHOWN: usize = 8;
const FILES_SHOWN: usize = 30;
const MAX_FILE_CHARS: usize = 20_000;

/// A name, its share, and the list of its episodes if the reader may see that.
type Shares = Vec<(String, Share, Option<String>)>;

#[derive(Template)]
#[template(path = "task.html")]
struct TaskPage<'a> {
    context: &'a Context,
    shown: &'a Shown<'a>,
    task_id: &'a str,
    /// `None` for a task that only the log still has.
    task: Option<&'a Task>,
    stats: Option<&'a TaskStats>,
    signal: Signal,
    outcomes: Shares,
    decoys: Shares,
    reasons: Shares,
    mistakes: Shares,
    groups: Vec<(Group, Attempts)>,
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
    let (task, task_id) = match context.service.catalog.find(&context.visit.id) {
        Ok((task, _)) => (Some(&**task), task.id.as_str()),
        Err(_) if log.count_rewards(None, Some(&context.visit.id))? > 0 => (None, context.visit.id.as_str()),
        Err(unknown) => return Err(HttpError::not_found(unknown)),
    };
    let shown = &Shown::load(context, log, Some(task_id))?;
    let stats = shown.figures.of_task(task_id);
    let counts = |tally| stats.map_or(Ok(Vec::new()), |stats| log.tally(stats.series, tally));
    // What graders say of wrong answers is a hint to the right ones.
    let owners_counts = |tally| if context.is_owner() { counts(tally) } else { Ok(Vec::new()) };
    let shares = |counts: Vec<(String, i64)>, total: Option<i64>, filter: &str| -> Shares {
        let total = total.unwrap_or_else(|| counts.iter().map(|(_, count)| count).sum());
        let entry = |(name, hits): (String, i64)| {
            let link = context.is_owner().then(|| shown.episodes_link(&[(filter, &name)]));
            (name, Share { hits, total }, link)
        };
        counts.into_iter().take(COMMONEST).map(entry).collect()
    };
    let decoys = owners_counts(Tally::Decoy)?;
    let unsolved = stats.map(|stats| stats.episodes - stats.solved);
    let mut outcomes = shares(counts(Tally::Outcome)?, None, "outcome");
    for (name, ..) in &mut outcomes {
        *name = format::outcome(Outcome::from_name(name)).2.to_owned();
    }
    let page = TaskPage {
        context,
        shown,
        task_id,
        task,
        stats,
        signal: shown.figures.signal_of(task_id)?,
        outcomes,
        decoys: shares(decoys, unsolved, "decoy"),
        reasons: shares(owners_counts(Tally::Reason)?, None, "search"),
        mistakes: shares(counts(Tally::Mistake)?, None, "search"),
        groups: match stats.filter(|_| context.is_owner()) {
            Some(stats) => groups(log, shown.figures.run.is_none(), stats)?,
            None => Vec::new(),
        },
        sample: task.filter(|_| !context.visit.is_refresh).map(|task| Sample::of(task, context)),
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

fn groups(
    log: &Reader,
    is_of_all_runs: bool,
    stats: &TaskStats,
) -> Result<Vec<(Group, Attempts)>, ReadError> {
    let with_attempts =
        |group: Group| log.attempts(group.id, ATTEMPTS_SHOWN).map(|attempts| (group, attempts));
    log.latest_groups(stats.series, is_of_all_runs, GROUPS_SHOWN)?.into_iter().map(with_attempts).collect()
}
