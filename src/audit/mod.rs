//! Proves a task's rewards: the right answer scores 1, and wrong or lazy ones do not.

pub mod demonstration;
mod guessing;
mod listings;
mod playing;
mod reciting;
pub mod replay;
mod worked;

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use serde::Serialize;

use crate::own::harbor;
use crate::sandbox::{Need, RunnerError, Sandbox, blocking, cores};
use crate::task::{Choice, Instance, Solution, Split, TEST_SEEDS, Takes, Task};
use playing::{Played, generate, play, wins_at_a_glance};
use reciting::Tally;

/// How many other instances each answer is tried on, by default.
pub const OTHER_INSTANCES: u64 = 2000;
/// The share of them that one answer may win.
pub const MAX_GUESS_SHARE: f64 = 0.03;
const SEEDS: u64 = 200;
const SLOW_SEEDS: u64 = 5;
/// What a built-in family must have. A user's own may have none.
const MIN_DECOYS: usize = 3;
/// On this many seeds every decoy is played in an episode. On the rest it goes straight to a grader that can tell.
const SEEDS_PLAYED_WHOLE: u64 = 4;
/// How many other instances' rules are tried on an instance, if trying takes no episode.
const RECITALS: u64 = 20;

#[derive(Debug, Default, Serialize)]
pub struct TaskAudit {
    pub task_id: String,
    pub seeds: u64,
    pub references_solved: u64,
    /// How many other right outcomes than the references' score 1.
    pub alternatives_solved: u64,
    /// The worked solutions that score 1 and find their answer. A user's own task has none.
    pub worked_solved: Option<u64>,
    pub decoys_tried: u64,
    pub decoys_failed: u64,
    pub empty_answers_failed: u64,
    /// The most of the other instances that any one answer wins. `None` for a task that is exempt,
    /// since it has one right program or procedure.
    pub best_guess_share: Option<f64>,
    /// How often one instance's rules score 1 on another's data. `None` for a task that draws none, or whose
    /// answer no rule computes.
    pub recited_share: Option<f64>,
    /// How many of the test instances a solver wins that knows every rule of the train split.
    pub trained_share: Option<f64>,
    pub faults: Vec<String>,
}

/// What one seed showed.
#[derive(Default)]
struct Findings {
    counts: TaskAudit,
    reference: Option<Solution>,
    /// Whether the grader can judge a guess without an episode.
    judges_at_a_glance: bool,
    recited: Tally,
    trained: Tally,
}

/// Readies the sandbox for the task, and returns how many seeds to audit: fewer where each episode runs whole
/// programs for seconds, and no more than there are instances.
pub async fn prepare(
    task: &Arc<Task>,
    first_seed: u64,
    asked: Option<u64>,
    sandbox: &Sandbox,
) -> Result<u64, RunnerError> {
    let mut usual = SEEDS;
    // A task that cannot be generated is for the audit itself to report.
    if let Ok(instance) = generate(task.clone(), first_seed).await {
        let needs = instance.needs(&instance.tools);
        let judges_workspace = needs.contains(&Need::Shell) && instance.grader.takes() == Takes::NoAnswer;
        if judges_workspace && !playing::judges_at_a_glance(&instance) {
            usual = SLOW_SEEDS;
        }
        for need in needs {
            sandbox.prepare(need).await?;
        }
    }
    Ok(asked.unwrap_or(usual).min(instance_count(task, first_seed)).max(1))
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
) -> TaskAudit {
    let seeds = seeds_to_audit(task, first_seed, count);
    let next_seed = first_seed.wrapping_add(count);
    let recited = Arc::new(rules_to_recite(task, next_seed, RECITALS.min(2 * count)).await);
    let auditing = (0..).zip(&seeds).map(|(place, &seed)| {
        tokio::spawn(audit_seed(task.clone(), seed, place, recited.clone(), sandbox.clone()))
    });
    let mut audited = stream::iter(auditing).buffered(2 * cores());
    let mut audit = TaskAudit { task_id: task.id.clone(), seeds: count, ..TaskAudit::default() };
    audit.faults = reciting::fallen_knobs(task);
    let (mut recitals, mut trained) = (Tally::default(), Tally::default());
    let mut references = Vec::new();
    let mut judges_at_a_glance = false;
    while let Some(findings) = audited.next().await {
        match findings {
            Ok(findings) => {
                audit.add(findings.counts);
                references.extend(findings.reference);
                judges_at_a_glance |= findings.judges_at_a_glance;
                recitals.add(findings.recited);
                trained.add(findings.trained);
            }
            Err(panic) => audit.faults.push(panic.to_string()),
        }
        progress();
    }
    drop(audited);
    audit.recited_share = recitals.share();
    audit.trained_share = trained.share();
    audit.faults.extend(reciting::faults(task, recitals, trained));
    if references.is_empty() {
        return audit;
    }

    let checked = task.clone();
    let repeatable = blocking(move || checked.family.check_repeatable(&checked, &seeds)).await;
    audit.faults.extend(repeatable.unwrap_or_else(|panic| Err(panic.to_string())).err());

    let instances = instance_count(task, first_seed);
    let others = Vec::from_iter((0..others.min(instances)).map(|offset| next_seed.wrapping_add(offset)));
    let best = if instances == 1 || others.is_empty() {
        return audit;
    } else if judges_at_a_glance {
        let answers = references.iter().map(|reference| reference.text().to_owned()).collect();
        guessing::best_answer(task, &others, answers).await
    } else if task.is_own {
        guessing::commonest_solution(task, &others, &references, sandbox).await
    } else {
        return audit;
    };
    match best {
        Ok(guessing::BestGuess { text, wins, tries }) => {
            let share = wins as f64 / tries as f64;
            audit.best_guess_share = Some(share);
            // A dataset's seeds come round again, so an answer meets the row that it was made for.
            if share > MAX_GUESS_SHARE + 1.0 / instances as f64 {
                audit.faults.push(format!("the answer {text:.80?} wins {wins} of {tries} other instances"));
            }
        }
        Err(fault) => audit.faults.push(fault),
    }
    audit
}

/// Where rules are drawn, every second seed is of the test split, which has rules of its own.
fn seeds_to_audit(task: &Task, first_seed: u64, count: u64) -> Vec<u64> {
    let mut seeds = Vec::from_iter((0..count).map(|offset| first_seed.wrapping_add(offset)));
    if task.draws_rules() {
        for seed in seeds.iter_mut().skip(1).step_by(2).filter(|seed| **seed < TEST_SEEDS.start) {
            *seed += TEST_SEEDS.start;
        }
    }
    seeds
}

/// The rules of instances from `first_seed` on. The audit of a seed reports a task that cannot be generated.
async fn rules_to_recite(task: &Arc<Task>, first_seed: u64, count: u64) -> Vec<Vec<Choice>> {
    let mut recited = Vec::new();
    if !task.draws_rules() {
        return recited;
    }
    for offset in 0..count {
        let Ok(instance) = generate(task.clone(), first_seed.wrapping_add(offset)).await else { break };
        let Some(rules) = &instance.rules else { break };
        recited.push(rules.choices().to_vec());
    }
    recited
}

fn instance_count(task: &Task, seed: u64) -> u64 {
    task.family.instance_count(Split::of(seed)).unwrap_or(u64::MAX)
}

impl TaskAudit {
    fn add(&mut self, other: Self) {
        self.references_solved += other.references_solved;
        self.alternatives_solved += other.alternatives_solved;
        if let Some(solved) = other.worked_solved {
            *self.worked_solved.get_or_insert(0) += solved;
        }
        self.decoys_tried += other.decoys_tried;
        self.decoys_failed += other.decoys_failed;
        self.empty_answers_failed += other.empty_answers_failed;
        self.faults.extend(other.faults);
    }
}

/// `place` counts the audited seeds from 0.
async fn audit_seed(
    task: Arc<Task>,
    seed: u64,
    place: u64,
    recited: Arc<Vec<Vec<Choice>>>,
    sandbox: Arc<Sandbox>,
) -> Findings {
    let mut counts = TaskAudit::default();
    let instance = match generate(task.clone(), seed).await {
        Ok(instance) => instance,
        Err(fault) => {
            counts.faults.push(fault);
            return Findings { counts, ..Findings::default() };
        }
    };
    let faults = &mut counts.faults;
    if instance.decoys.len() < MIN_DECOYS && !task.is_own {
        faults.push(format!("seed {seed}: fewer than {MIN_DECOYS} decoys"));
    }
    if instance.reference.is_empty() {
        let wanted =
            if task.desk == harbor::DESK { "solution/solve.sh" } else { "\"answer\" or \"reference\"" };
        faults
            .push(format!("seed {seed}: there is no {wanted}, so nothing shows that the task can be solved"));
    }
    let mut passes = async |what: &str, solution: &Solution, is_right: fn(f64) -> bool| {
        let fault = match play(&task, seed, &instance, solution, &sandbox).await {
            Ok(Played { reward, .. }) if is_right(reward) => return true,
            Ok(Played { reward, account, .. }) => format!("scored {reward} ({account})"),
            Err(error) => format!("could not be played: {error}"),
        };
        faults.push(format!("seed {seed}: {what} {fault}"));
        false
    };
    if !instance.reference.is_empty()
        && passes("the reference", &instance.reference, |reward| reward == 1.0).await
    {
        counts.references_solved += 1;
    }
    for alternative in &instance.alternatives {
        if passes("another right outcome", alternative, |reward| reward == 1.0).await {
            counts.alternatives_solved += 1;
        }
    }
    if passes("the empty answer", &instance.reference.emptied(), |reward| reward == 0.0).await {
        counts.empty_answers_failed += 1;
    }
    // Only a user's own grader may pay a wrong method part of the reward.
    let fails: fn(f64) -> bool = if task.is_own { |reward| reward < 1.0 } else { |reward| reward == 0.0 };
    let solutions = instance.decoys.iter().map(|decoy| &decoy.solution);
    let is_glance_enough = place >= SEEDS_PLAYED_WHOLE && !task.is_own;
    let glanced = if is_glance_enough { wins_at_a_glance(&instance, solutions) } else { None };
    for (index, decoy) in instance.decoys.iter().enumerate() {
        counts.decoys_tried += 1;
        let has_lost = glanced.as_ref().is_some_and(|wins| !wins[index]);
        if has_lost || passes(&format!("the decoy \"{}\"", decoy.method), &decoy.solution, fails).await {
            counts.decoys_failed += 1;
        }
    }
    if !task.is_own {
        let checked = check_worked(&task, seed, &instance, &sandbox).await;
        counts.worked_solved = Some(if checked.is_ok() { 1 } else { 0 });
        counts.faults.extend(checked.err().map(|fault| format!("seed {seed}: the worked solution {fault}")));
    }

    let judges_at_a_glance = playing::judges_at_a_glance(&instance);
    // Where each try is an episode, a seed gets one.
    let recited = match recited.len() {
        count if judges_at_a_glance || count == 0 => &recited[..],
        count => std::slice::from_ref(&recited[place as usize % count]),
    };
    let mut tally =
        |tried: Result<Tally, String>| tried.map_err(|fault| counts.faults.push(fault)).unwrap_or_default();
    let recited = tally(reciting::recite(&task, seed, &instance, recited, &sandbox).await);
    let trained = match Split::of(seed) {
        Split::Train => Tally::default(),
        Split::Test => tally(reciting::solve_as_trained(&task, seed, &instance, &sandbox).await),
    };
    Findings { counts, reference: Some(instance.reference.clone()), judges_at_a_glance, recited, trained }
}

/// An error completes "The worked solution ...".
async fn check_worked(
    task: &Arc<Task>,
    seed: u64,
    instance: &Arc<Instance>,
    sandbox: &Sandbox,
) -> Result<(), String> {
    let worked = instance.worked.as_ref().ok_or("is missing")?;
    let played = play(task, seed, instance, worked, sandbox).await;
    let Played { reward, account, steps } =
        played.map_err(|error| format!("could not be played: {error}"))?;
    if reward != 1.0 {
        return Err(format!("scored {reward} ({account})"));
    }
    worked::fault_of(instance, worked, &steps).map_or(Ok(()), Err)
}
