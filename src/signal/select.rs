//! Picks the tasks that a model can learn from.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::learnable::{Signal, Verdict};
use crate::interface::Calls;
use crate::remote::ServedTask;
use crate::store::{EpisodeRow, Group};
use crate::task::{Levels, Selectable, Split};

/// Its three fixed tasks stand for none of the Arena's domains.
const ONLY_IF_NAMED: &str = "manager";

/// A run's episodes that have a reward, by interface, kind of calls, task and family version, and then by group.
#[derive(Default)]
pub struct Evidence {
    by_task: HashMap<Key, Groups>,
    open_groups: HashSet<i64>,
}

type Key = (String, Calls, String, u32);
type Groups = HashMap<i64, Vec<Attempt>>;

struct Attempt {
    seed: u64,
    step: Option<u32>,
    started_at: Timestamp,
    reward: f64,
}

pub struct Limits<'a> {
    /// Task ids, families and desks. Where there is any, no other task is considered.
    pub named: &'a [String],
    /// Without them, the default tasks and those that the run played are considered.
    pub levels: Option<&'a Levels>,
    pub min_chance: f64,
    pub per_domain: usize,
    pub count: usize,
}

#[derive(Debug, Serialize)]
pub struct Choice {
    pub task_id: String,
    pub domain: String,
    pub episodes: u32,
    pub solved: u32,
    pub instances: usize,
    /// The run's own, in the task's recent groups.
    pub group_size: Option<u32>,
    /// That a group of that size has mixed rewards.
    pub mixed_chance: Option<f64>,
    pub verdict: Verdict,
    pub selected: bool,
    pub why: String,
}

impl Evidence {
    pub fn add(&mut self, episodes: Vec<EpisodeRow>, split: Split) {
        for row in episodes.into_iter().filter(|row| Split::of(row.seed) == split) {
            if row.outcome.is_none() {
                self.open_groups.insert(row.group_id);
            }
            if let Some(reward) = row.reward {
                let key = (row.interface, Calls::of(row.native_tools), row.task_id, row.family_version);
                let group = self.by_task.entry(key).or_default().entry(row.group_id).or_default();
                group.push(Attempt { seed: row.seed, step: row.step, started_at: row.started_at, reward });
            }
        }
    }

    pub fn has(&self, interface: &str, calls: Calls) -> bool {
        self.by_task.keys().any(|key| key.0 == interface && key.1 == calls)
    }

    fn weigh(&self, task: &ServedTask, interface: &str, calls: Calls, min_chance: f64) -> Choice {
        let key = (interface.to_owned(), calls, task.task_id.clone(), task.family_version);
        let mut played = Vec::from_iter(self.by_task.get(&key).into_iter().flatten());
        played.sort_by_cached_key(|&(id, attempts)| {
            Reverse((attempts.iter().map(|it| it.started_at).min(), *id))
        });
        let group = |(id, attempts): (&i64, &Vec<Attempt>)| Group {
            id: *id,
            task_id: task.task_id.clone(),
            seed: attempts[0].seed,
            episodes: attempts.len() as i64,
            solved: attempts.iter().filter(|attempt| attempt.reward == 1.0).count() as i64,
            is_mixed: attempts.iter().any(|attempt| attempt.reward != attempts[0].reward),
            step: attempts[0].step,
            is_open: self.open_groups.contains(id),
        };
        let groups = Vec::from_iter(played.into_iter().map(group));
        let signal = Signal::of(&groups);
        Choice {
            task_id: task.task_id.clone(),
            domain: task.domain.clone(),
            episodes: groups.iter().map(|group| group.episodes as u32).sum(),
            solved: groups.iter().map(|group| group.solved as u32).sum(),
            instances: HashSet::<u64>::from_iter(groups.iter().map(|group| group.seed)).len(),
            group_size: signal.mixed_chance.map(|_| signal.group_size),
            mixed_chance: signal.mixed_chance,
            verdict: signal.verdict_at(min_chance),
            selected: false,
            why: String::new(),
        }
    }
}

pub fn is_named(task: &ServedTask, name: &str) -> bool {
    task.task_id.eq_ignore_ascii_case(name.trim()) || task.is_in(name.trim())
}

impl Limits<'_> {
    fn admit(&self, task: &ServedTask, was_played: bool) -> bool {
        let is_at_level = task.is_at(self.levels) || (self.levels.is_none() && was_played);
        // An id means its task at any level, unless it is the family's name too.
        let is_meant = |name: &String| is_named(task, name) && (is_at_level || !task.is_in(name.trim()));
        if self.named.is_empty() { is_at_level } else { self.named.iter().any(is_meant) }
    }
}

/// The selected tasks come first, with the domains taking turns, as a trainer may go through them in order.
pub fn select(
    tasks: &[ServedTask],
    interface: &str,
    calls: Calls,
    evidence: &Evidence,
    limits: &Limits,
) -> Vec<Choice> {
    let mut ranked = Vec::from_iter(
        tasks.iter().map(|task| (task, evidence.weigh(task, interface, calls, limits.min_chance))),
    );
    ranked.retain(|(task, choice)| limits.admit(task, choice.episodes > 0));
    let chance = |choice: &Choice| choice.mixed_chance.unwrap_or(-1.0);
    ranked.sort_by(|(_, one), (_, other)| chance(other).total_cmp(&chance(one)));

    let (mut candidates, mut left_out, mut places) = (Vec::new(), Vec::new(), HashMap::new());
    for (task, choice) in ranked {
        if let Some(why) = objection(task, &choice, limits) {
            left_out.push(Choice { why, ..choice });
        } else {
            let place: &mut usize = places.entry(&task.domain).or_default();
            *place += 1;
            candidates.push((*place, choice));
        }
    }
    candidates.sort_by_key(|&(place, _)| place);
    let decided = candidates.into_iter().enumerate().map(|(index, (place, choice))| {
        let why = match &choice.domain {
            domain if place > limits.per_domain => format!("{domain} has its {} tasks", limits.per_domain),
            _ if index >= limits.count => format!("the list has its {} tasks", limits.count),
            domain => format!("number {place} in {domain}"),
        };
        Choice { selected: place <= limits.per_domain && index < limits.count, why, ..choice }
    });
    decided.chain(left_out).collect()
}

fn objection(task: &ServedTask, choice: &Choice, limits: &Limits) -> Option<String> {
    let why = match choice.verdict {
        _ if task.desk == ONLY_IF_NAMED && limits.named.is_empty() => {
            "the manager desk is taken only if named"
        }
        _ if choice.episodes == 0 => "not played in its current version",
        Verdict::Learnable => return None,
        verdict => verdict.words(),
    };
    Some(why.into())
}
