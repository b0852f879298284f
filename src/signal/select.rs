//! Picks the tasks that a model can learn from.

use std::collections::HashMap;

use serde::Serialize;

use super::chance;
use crate::interface::Calls;
use crate::remote::ServedTask;
use crate::store::EpisodeRow;
use crate::task::{Levels, Selectable, Split};

/// Its three fixed tasks stand for none of the Arena's domains.
const ONLY_IF_NAMED: &str = "manager";
const FEWEST_EPISODES: u32 = 4;

/// A run's rewards, by interface, kind of calls, task and family version, and then by seed.
#[derive(Default)]
pub struct Evidence(HashMap<Key, HashMap<u64, Vec<f64>>>);

type Key = (String, Calls, String, u32);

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
    /// That a group of four has mixed rewards.
    pub mixed_chance: Option<f64>,
    pub selected: bool,
    pub why: String,
}

impl Evidence {
    pub fn add(&mut self, episodes: Vec<EpisodeRow>, split: Split) {
        for row in episodes.into_iter().filter(|row| Split::of(row.seed) == split) {
            if let Some(reward) = row.reward {
                let key = (row.interface, Calls::of(row.native_tools), row.task_id, row.family_version);
                let instances = self.0.entry(key).or_default();
                instances.entry(row.seed).or_default().push(reward);
            }
        }
    }

    pub fn has(&self, interface: &str, calls: Calls) -> bool {
        self.0.keys().any(|key| key.0 == interface && key.1 == calls)
    }

    fn weigh(&self, task: &ServedTask, interface: &str, calls: Calls) -> Choice {
        let key = (interface.to_owned(), calls, task.task_id.clone(), task.family_version);
        let instances: Vec<_> = self.0.get(&key).into_iter().flat_map(HashMap::values).collect();
        let rewards = || instances.iter().copied().flatten();
        let mut results = chance::Results::new();
        instances
            .iter()
            .for_each(|rewards| *results.entry(successes_and_failures(rewards)).or_default() += 1);
        Choice {
            task_id: task.task_id.clone(),
            domain: task.domain.clone(),
            episodes: rewards().count() as u32,
            solved: rewards().filter(|&&reward| reward == 1.0).count() as u32,
            instances: instances.len(),
            mixed_chance: (!results.is_empty()).then(|| chance::mixed_chance(&results)),
            selected: false,
            why: String::new(),
        }
    }
}

/// Partial rewards that differ teach too, so there an instance's best reward counts as its success.
fn successes_and_failures(rewards: &[f64]) -> (u32, u32) {
    let best = rewards.iter().copied().fold(0.0, f64::max);
    let success = if rewards.iter().all(|&reward| reward == best) { 1.0 } else { best };
    let successes = rewards.iter().filter(|&&reward| reward == success).count();
    (successes as u32, (rewards.len() - successes) as u32)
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
    let mut ranked = Vec::from_iter(tasks.iter().map(|task| (task, evidence.weigh(task, interface, calls))));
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
    let Choice { episodes, solved, mixed_chance, .. } = *choice;
    let why = match mixed_chance {
        _ if task.desk == ONLY_IF_NAMED && limits.named.is_empty() => {
            "the manager desk is taken only if named"
        }
        None => "not played in its current version",
        Some(_) if episodes < FEWEST_EPISODES => "too few episodes",
        Some(chance) if chance >= limits.min_chance => return None,
        Some(_) if solved * 4 < episodes => "too hard",
        Some(_) if solved * 4 > episodes * 3 => "too easy",
        Some(_) => "attempts at one instance agree too often",
    };
    Some(why.into())
}
