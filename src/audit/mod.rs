//! Proves a task's rewards: the right answer scores 1, and wrong or lazy ones score 0.

mod guessing;
pub mod replay;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio::time::timeout;

use crate::episode::{Action, Episode, ToolCall, Toolbox};
use crate::sandbox::Sandbox;
use crate::task::{Grader, Instance, Task};

/// How many other instances each answer is tried on, by default.
pub const OTHER_INSTANCES: u64 = 2000;
/// The share of them that one answer may win.
pub const MAX_GUESS_SHARE: f64 = 0.03;
const SEEDS: u64 = 200;
const SLOW_SEEDS: u64 = 5;
const MIN_DECOYS: usize = 3;
/// Far more than any grading needs. An audit has no client to keep waiting.
const DEADLINE: Duration = Duration::from_secs(600);

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub task_id: String,
    pub seeds: u64,
    pub references_solved: u64,
    pub decoys_tried: u64,
    pub decoys_failed: u64,
    pub empty_answers_failed: u64,
    /// The most of the other instances that any one answer wins. `None` for a task that is exempt,
    /// since it has one right program or procedure.
    pub best_guess_share: Option<f64>,
    pub faults: Vec<String>,
}

/// What one seed showed.
#[derive(Default)]
struct Findings {
    report: Report,
    /// The reference, where it is an answer and not a program or a procedure.
    answer: Option<String>,
}

/// Fewer where each episode runs whole programs for seconds, and one where every seed gives the same instance.
pub fn seeds_to_audit(task: &Task, asked: Option<u64>) -> u64 {
    match task.generate(0).map(|instance| instance.grader) {
        Ok(Grader::Suite(_)) => 1,
        Ok(Grader::Work(_)) => asked.unwrap_or(SLOW_SEEDS),
        _ => asked.unwrap_or(SEEDS),
    }
}

/// Audits `count` seeds from `first_seed`, calling `progress` after each, and tries their answers on the
/// next `others`.
pub async fn audit(
    task: &Arc<Task>,
    first_seed: u64,
    count: u64,
    others: u64,
    sandbox: &Arc<Sandbox>,
    progress: impl Fn(),
) -> Report {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let seeds = (0..count).map(|offset| first_seed.wrapping_add(offset));
    let mut audited = stream::iter(seeds)
        .map(|seed| tokio::spawn(audit_seed(task.clone(), seed, sandbox.clone())))
        .buffered(2 * cores);
    let mut report = Report { task_id: task.id.clone(), seeds: count, ..Report::default() };
    let mut answers = Vec::new();
    while let Some(findings) = audited.next().await {
        match findings {
            Ok(findings) => {
                report.add(findings.report);
                answers.extend(findings.answer);
            }
            Err(panic) => report.faults.push(panic.to_string()),
        }
        progress();
    }
    if !answers.is_empty() {
        let seeds = (0..others).map(|offset| first_seed.wrapping_add(count).wrapping_add(offset));
        let wins = guessing::count_wins(task, seeds, &answers, cores, &mut report.faults).await;
        let (most, answer) = wins.into_iter().zip(answers).max().unwrap_or_default();
        let share = most as f64 / others as f64;
        report.best_guess_share = Some(share);
        if share > MAX_GUESS_SHARE {
            report.faults.push(format!("the answer {answer:.80?} wins {most} of {others} other instances"));
        }
    }
    report
}

impl Report {
    fn add(&mut self, other: Self) {
        self.references_solved += other.references_solved;
        self.decoys_tried += other.decoys_tried;
        self.decoys_failed += other.decoys_failed;
        self.empty_answers_failed += other.empty_answers_failed;
        self.faults.extend(other.faults);
    }
}

async fn audit_seed(task: Arc<Task>, seed: u64, sandbox: Arc<Sandbox>) -> Findings {
    let instance = match task.generate(seed) {
        Ok(instance) => instance,
        Err(error) => {
            let faults = vec![format!("seed {seed}: {error}")];
            return Findings { report: Report { faults, ..Report::default() }, answer: None };
        }
    };
    let Instance { grader, reference, decoys, .. } = &instance;
    let is_answer = matches!(grader, Grader::Answer { .. } | Grader::Json { .. } | Grader::Output { .. });
    let mut faults = Vec::new();
    if decoys.len() < MIN_DECOYS && instance.suite().is_none() {
        faults.push(format!("seed {seed}: fewer than {MIN_DECOYS} decoys"));
    }
    let mut scores_as = async |expected: f64, what: &str, answer: &str| {
        let played = match instance.suite() {
            Some(_) if expected == 1.0 => play_solution(&task, &sandbox).await,
            _ => play(&task, seed, &instance, answer, &sandbox).await,
        };
        let fault = match played {
            Ok((reward, _)) if reward == expected => return 1,
            Ok((reward, reason)) => format!("scored {reward} ({reason})"),
            Err(error) => format!("could not be played: {error}"),
        };
        faults.push(format!("seed {seed}: {what} {fault}"));
        0
    };
    let mut report = Report {
        references_solved: scores_as(1.0, "the reference", reference).await,
        empty_answers_failed: scores_as(0.0, "the empty answer", "").await,
        decoys_tried: decoys.len() as u64,
        ..Report::default()
    };
    for decoy in decoys {
        report.decoys_failed +=
            scores_as(0.0, &format!("the decoy \"{}\"", decoy.method), &decoy.answer).await;
    }
    Findings { report: Report { faults, ..report }, answer: is_answer.then(|| reference.clone()) }
}

/// Submits `answer` in a real episode, under the instance's own tool names.
async fn play(
    task: &Arc<Task>,
    seed: u64,
    instance: &Instance,
    answer: &str,
    sandbox: &Sandbox,
) -> Result<(f64, String)> {
    let toolbox = Toolbox::for_instance(task, seed, false);
    let calls = toolbox.submission(instance, answer);
    finish(Episode::start(task.clone(), seed, toolbox)?.0, calls, sandbox).await
}

/// Runs a Harbor folder's `solve.sh` in a real episode.
async fn play_solution(task: &Arc<Task>, sandbox: &Sandbox) -> Result<(f64, String)> {
    let (mut episode, _) = Episode::start(task.clone(), 0, Toolbox::plain(task.desk.kit))?;
    let failure = episode.run_solution(sandbox).await?;
    let (reward, reason) = finish(episode, Vec::new(), sandbox).await?;
    Ok((reward, failure.map_or(reason.clone(), |failure| format!("{reason}; solving: {failure}"))))
}

/// The reward and its reason.
async fn finish(mut episode: Episode, calls: Vec<ToolCall>, sandbox: &Sandbox) -> Result<(f64, String)> {
    let mut reward = 0.0;
    // After the end, a call changes nothing.
    for call in calls.into_iter().chain([ToolCall::end_episode()]) {
        reward += timeout(DEADLINE, episode.act(&Action::Call(call), sandbox)).await??.reward;
    }
    let ending = episode.ending().context("submitting did not end the episode")?;
    Ok((reward, ending.reason.clone()))
}
