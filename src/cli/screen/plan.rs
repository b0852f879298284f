//! The episodes that a model is to play.

use anyhow::{Result, ensure};

use super::args::Args;
use crate::remote::ServedTask;
use crate::screen::PlannedEpisode;
use crate::task::{Stream, TaskRef};

const GROUPS: u32 = 4;
const MAX_EPISODES: u128 = 1_000_000;

/// A group of every task before the next of any, so that a screening cut short still covers them all.
pub fn plan(args: &Args, served: &[ServedTask], digest: &str) -> Result<Vec<PlannedEpisode>> {
    let mut tasks = Vec::new();
    for TaskRef { task_id, instance } in args.tasks.iter().map(|text| TaskRef::parse(text)) {
        for task in named(args, served, task_id)? {
            if !tasks.contains(&(&task.task_id, task.family_version, instance)) {
                tasks.push((&task.task_id, task.family_version, instance));
            }
        }
    }
    if tasks.is_empty() {
        tasks.extend(served.iter().map(|task| (&task.task_id, task.family_version, None)));
    }
    let groups = args.steps.unwrap_or(GROUPS);
    let episodes = u128::from(groups) * u128::from(args.group_size) * tasks.len() as u128;
    ensure!(episodes <= MAX_EPISODES, "that is {episodes} episodes, and the limit is {MAX_EPISODES}");

    let mut plan = Vec::new();
    for group in (0..groups).map(|number| format!("group-{number}")) {
        for &(task_id, family_version, instance) in &tasks {
            let drawn = args.draw_seed(&mut Stream::new(task_id, args.seed.unwrap_or(0), &group));
            plan.extend((0..args.group_size).map(|number| PlannedEpisode {
                task_id: task_id.clone(),
                family_version,
                seed: instance.unwrap_or(drawn),
                group: group.clone(),
                episode_id: format!("{digest}-{number}"),
            }));
        }
    }
    Ok(plan)
}

/// The task of this id, or else those of this desk or family.
fn named<'a>(args: &Args, served: &'a [ServedTask], name: &str) -> Result<Vec<&'a ServedTask>> {
    if let Some(task) = served.iter().find(|task| task.task_id.eq_ignore_ascii_case(name)) {
        return Ok(vec![task]);
    }
    let is_named =
        |task: &&ServedTask| task.desk.eq_ignore_ascii_case(name) || task.family.eq_ignore_ascii_case(name);
    let chosen = Vec::from_iter(served.iter().filter(is_named));
    let nearest = served.iter().map(|task| &*task.task_id).min_by_key(|id| strsim::levenshtein(id, name));
    ensure!(
        !chosen.is_empty(),
        "the server's {} interface has no task {name:?}; the nearest is {}",
        args.model.interface.name(),
        nearest.unwrap_or("none")
    );
    Ok(chosen)
}
