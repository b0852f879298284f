//! Tries solutions on instances that they were not made for.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use serde_json::json;

use super::playing::{generate, play};
use crate::sandbox::{Sandbox, cores};
use crate::task::{Guesses, Solution, Task};

/// Playing a guess takes a whole episode, so it is tried on fewer instances.
const MAX_PLAYED: usize = 200;

/// The guess that wins most.
pub struct BestGuess {
    pub text: String,
    pub wins: usize,
    pub tries: usize,
}

/// For graders that can tell at a glance: tries each of `answers` on the instances at `seeds`.
pub async fn best_answer(
    task: &Arc<Task>,
    seeds: &[u64],
    mut answers: Vec<String>,
) -> Result<BestGuess, String> {
    answers.sort();
    answers.dedup();
    let mut wins = vec![0; answers.len()];
    let mut guesses = Guesses { answers, readings: None };
    let generating = seeds.iter().map(|&seed| tokio::spawn(generate(task.clone(), seed)));
    let mut instances = stream::iter(generating).buffered(2 * cores());
    while let Some(instance) = instances.next().await {
        let instance = instance.map_err(|panic| panic.to_string())??;
        let results = instance.grader.try_guesses(&mut guesses).unwrap_or_default();
        for (count, has_won) in wins.iter_mut().zip(results) {
            if has_won {
                *count += 1;
            }
        }
    }
    let (wins, text) = wins.into_iter().zip(guesses.answers).max().unwrap_or_default();
    Ok(BestGuess { text, wins, tries: seeds.len() })
}

/// For the other graders: plays the commonest of `solutions` on the first instances at `seeds`.
pub async fn commonest_solution(
    task: &Arc<Task>,
    seeds: &[u64],
    solutions: &[Solution],
    sandbox: &Sandbox,
) -> Result<BestGuess, String> {
    let mut alike = BTreeMap::<String, Vec<&Solution>>::new();
    for solution in solutions {
        let text = if solution.calls.is_empty() {
            solution.text().into()
        } else {
            json!([solution.calls, solution.answer]).to_string()
        };
        alike.entry(text).or_default().push(solution);
    }
    let (text, commonest) =
        alike.into_iter().max_by_key(|(_, alike)| alike.len()).ok_or("there is no solution")?;
    let solution = commonest[0];
    let seeds = &seeds[..seeds.len().min(MAX_PLAYED)];
    let try_on = async |seed: u64| {
        let instance = generate(task.clone(), seed).await?;
        play(task, seed, &instance, solution, sandbox).await.map_err(|error| format!("seed {seed}: {error}"))
    };
    let mut plays = stream::iter(seeds.iter().copied().map(try_on)).buffered(2 * cores());
    let mut wins = 0;
    while let Some(played) = plays.next().await {
        if played?.reward == 1.0 {
            wins += 1;
        }
    }
    Ok(BestGuess { text, wins, tries: seeds.len() })
}
