//! How a model did at each task of a plan, and at all of them.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::args::Args;
use crate::cli::output::{print, print_table};
use crate::interface::Calls;
use crate::remote::ServedTask;
use crate::screen::{PlannedEpisode, Progress};
use crate::signal::pass::{Attempts, Estimate, pass_at};
use crate::store::Cause;
use crate::task::Split;

#[derive(Serialize)]
pub struct Summary {
    calls: Calls,
    /// The size of a group.
    k: u32,
    /// How many episodes the run had already.
    reused: usize,
    tasks: Vec<Row>,
    pub total: Row,
}

#[derive(Default, Serialize)]
pub struct Row {
    #[serde(skip_serializing_if = "Option::is_none")]
    task_id: Option<String>,
    /// Those with a reward.
    episodes: u32,
    solved: u32,
    instances: usize,
    pass_at_1: Option<Estimate>,
    pass_at_k: Option<Estimate>,
    causes: BTreeMap<Cause, u32>,
    mean_completion_tokens: Option<f64>,
    /// Lost to a failure, or not reached.
    pub unplayed: u32,
}

impl Summary {
    pub fn new(
        args: &Args,
        served: &[ServedTask],
        plan: &[PlannedEpisode],
        progress: &Progress,
        reused: usize,
    ) -> Self {
        let served = HashMap::<_, _>::from_iter(served.iter().map(|task| (task.task_id.as_str(), task)));
        let mut task_ids = Vec::new();
        let mut by_task = HashMap::<_, Vec<_>>::new();
        for planned in plan {
            if !by_task.contains_key(&planned.task_id) {
                task_ids.push(&planned.task_id);
            }
            by_task.entry(&planned.task_id).or_default().push(planned);
        }
        let row = |planned: &[&PlannedEpisode]| Row::new(planned, &served, progress, args.group_size);
        let tasks =
            task_ids.iter().map(|&id| Row { task_id: Some(id.clone()), ..row(&by_task[id]) }).collect();
        Self { calls: args.model.calls, k: args.group_size, reused, tasks, total: row(&Vec::from_iter(plan)) }
    }

    pub fn print(&self) -> std::io::Result<()> {
        let mut headings = ["task", "episodes", "pass@1"].map(String::from).to_vec();
        headings.extend((self.k > 1).then(|| format!("pass@{}", self.k)));
        headings.extend(Cause::ALL.map(Cause::words).into_iter().chain(["mean tokens".into()]));
        let mut table = vec![headings];
        for row in self.tasks.iter().chain([&self.total]) {
            let name = row.task_id.as_deref().unwrap_or("total").to_owned();
            let mut cells = vec![name, row.episodes.to_string(), in_percent(row.pass_at_1)];
            cells.extend((self.k > 1).then(|| in_percent(row.pass_at_k)));
            cells.extend(Cause::ALL.map(|cause| row.causes.get(&cause).unwrap_or(&0).to_string()));
            cells.push(row.mean_completion_tokens.map_or("-".into(), |mean| format!("{mean:.0}")));
            table.push(cells);
        }
        print_table(table)?;
        print("In brackets: 95% intervals, by instance.")
    }
}

impl Row {
    fn new(
        plan: &[&PlannedEpisode],
        served: &HashMap<&str, &ServedTask>,
        progress: &Progress,
        k: u32,
    ) -> Self {
        let (mut row, mut instances) = (Self::default(), BTreeMap::<_, Attempts>::new());
        for planned in plan {
            let Some((cause, tokens)) =
                progress.result(planned).and_then(|it| it.cause.zip(it.completion_tokens))
            else {
                row.unplayed += 1;
                continue;
            };
            row.episodes += 1;
            row.solved += u32::from(cause == Cause::Solved);
            *row.causes.entry(cause).or_default() += 1;
            let mean = row.mean_completion_tokens.get_or_insert(0.0);
            *mean += (f64::from(tokens) - *mean) / f64::from(row.episodes);
            let instance = instance_of(served[planned.task_id.as_str()], planned.seed);
            let attempts = instances.entry((&planned.task_id, instance)).or_default();
            attempts.made += 1;
            attempts.solved += u32::from(cause == Cause::Solved);
        }
        let instances = Vec::from_iter(instances.into_values());
        Self {
            instances: instances.len(),
            pass_at_1: pass_at(1, &instances),
            pass_at_k: pass_at(k, &instances),
            ..row
        }
    }
}

/// The lowest seed that gives the same instance. Where a task has only so many, the seeds go round.
fn instance_of(task: &ServedTask, seed: u64) -> u64 {
    let split = Split::of(seed);
    let first = split.first_seed();
    let count = task.instances.map(|counts| counts.of(split));
    count.and_then(|count| (seed - first).checked_rem(count)).map_or(seed, |offset| first + offset)
}

fn in_percent(estimate: Option<Estimate>) -> String {
    estimate.map_or("-".into(), |Estimate { rate, low, high }| {
        format!("{:.0}% ({:.0}-{:.0})", 100.0 * rate, 100.0 * low, 100.0 * high)
    })
}
