//! Tries rules on instances that they were not drawn for.

use std::sync::Arc;

use super::playing::{judges_at_a_glance, wins};
use crate::sandbox::Sandbox;
use crate::task::{Choice, Instance, Task};

/// The level from which a test instance must need more than the train split teaches.
const FIRST_HELD_OUT_LEVEL: u8 = 4;
const MAX_TRAINED_SHARE: f64 = 0.5;
/// The readings multiply with each held-out variant, to tens of thousands at level 10.
const MAX_PLAYED_READINGS: usize = 24;

/// How often something won.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub wins: usize,
    pub tries: usize,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.wins += other.wins;
        self.tries += other.tries;
    }

    pub fn share(self) -> Option<f64> {
        (self.tries > 0).then(|| self.wins as f64 / self.tries as f64)
    }
}

/// Applies each of `recited`, the rules of other instances, to `instance`.
pub async fn recite(
    task: &Arc<Task>,
    seed: u64,
    instance: &Arc<Instance>,
    recited: &[Vec<Choice>],
    sandbox: &Sandbox,
) -> Result<Tally, String> {
    let Some(rules) = &instance.rules else { return Ok(Tally::default()) };
    let solutions = Vec::from_iter(recited.iter().map(|choices| rules.solve_by(choices)));
    let won = wins(task, seed, instance, &solutions, sandbox).await?;
    Ok(Tally { wins: won.iter().filter(|&&has_won| has_won).count(), tries: won.len() })
}

/// One try of a solver that knows every rule of the train split. It wins if any way to read the rules does.
/// Where each way takes an episode, an even spread of them is played.
pub async fn solve_as_trained(
    task: &Arc<Task>,
    seed: u64,
    instance: &Arc<Instance>,
    sandbox: &Sandbox,
) -> Result<Tally, String> {
    let Some(rules) = &instance.rules else { return Ok(Tally::default()) };
    let mut readings = rules.as_trained();
    if !judges_at_a_glance(instance) {
        let step = readings.len().div_ceil(MAX_PLAYED_READINGS).max(1);
        readings = readings.into_iter().step_by(step).collect();
    }
    let tried = recite(task, seed, instance, &readings, sandbox).await?;
    Ok(Tally { wins: tried.wins.min(1), tries: 1 })
}

pub fn faults(task: &Task, recited: Tally, trained: Tally) -> Vec<String> {
    let mut faults = Vec::new();
    let max_recited_share = if task.level < 7 { 0.25 } else { 0.05 };
    if recited.share().is_some_and(|share| share > max_recited_share) {
        faults.push(format!("another instance's rules win {} of {} tries", recited.wins, recited.tries));
    }
    if task.level >= FIRST_HELD_OUT_LEVEL && trained.share().is_some_and(|share| share > MAX_TRAINED_SHARE) {
        faults.push(format!(
            "the train split's rules win {} of {} test instances",
            trained.wins, trained.tries
        ));
    }
    faults
}

pub fn fallen_knobs(task: &Task) -> Vec<String> {
    if task.level < 2 {
        return Vec::new();
    }
    let pairs = task.family.knobs(task.level - 1).into_iter().zip(task.family.knobs(task.level));
    let fallen = pairs.filter(|((_, below), (_, here))| here < below);
    fallen.map(|((name, below), (_, here))| format!("the knob {name} falls from {below} to {here}")).collect()
}
