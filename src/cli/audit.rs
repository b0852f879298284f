//! `deskgym audit`

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::value_parser;

use super::options::LevelsOption;
use super::output::{exit_code, print, print_headed_table, print_json, progress_bar};
use super::own_tasks::{OwnTasks, check_new};
use crate::audit::{OTHER_INSTANCES, TaskAudit, audit, prepare};
use crate::desks::Catalog;
use crate::own::Refusal;

const FAULTS_SHOWN_A_TASK: usize = 5;

#[derive(clap::Parser)]
pub struct Args {
    /// Task ids, families or desks; an id that ends in -i<n> starts from seed n [default: all, at their default levels]
    tasks: Vec<String>,
    #[command(flatten)]
    levels: LevelsOption,
    /// How many instances of each task to play [default: 200; 5 of a data task]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    seeds: Option<u32>,
    /// How many other instances to try each answer on: at least 100, or 0 for none
    #[arg(long, value_name = "N", default_value_t = OTHER_INSTANCES, value_parser = other_count)]
    others: u64,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    own: OwnTasks,
}

/// On fewer than 100, one chance hit would be a fault.
fn other_count(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count == 0 || count >= 100).ok_or("expected 0, or 100 or more")
}

#[tokio::main]
pub async fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let (mut catalog, sandbox) = (catalog.clone(), Arc::new(args.own.start_sandbox([]).await));
    if let Some(cause) = sandbox.refusal() {
        bail!("the audit needs the sandbox: {cause}");
    }
    let refusals = args.own.add_to_check(&mut catalog, &sandbox).await?;
    let (mut refused, ids) = split_off_refused(refusals, &args.tasks, &catalog);
    let mut found = if ids.is_empty() && !args.tasks.is_empty() {
        Vec::new()
    } else {
        catalog.select(&ids, args.levels.get()).map_err(|unknown| args.own.explain(unknown))?
    };
    let unbuilt = check_new(found.iter().map(|(task, _)| *task)).await?;
    found.retain(|(task, _)| !unbuilt.iter().any(|refusal| refusal.name == task.id));
    refused.extend(unbuilt);
    let mut plans = Vec::new();
    for (task, suffix) in found {
        let first_seed = suffix.unwrap_or(task.first_seed());
        let seeds = prepare(task, first_seed, args.seeds.map(u64::from), &sandbox).await;
        plans.push((task, first_seed, seeds.with_context(|| format!("cannot audit {}", task.id))?));
    }
    let bar = progress_bar(plans.iter().map(|(_, _, seeds)| seeds).sum())?;
    let mut audits = Vec::new();
    for (task, first_seed, seeds) in plans {
        bar.set_message(task.id.clone());
        audits.push(audit(task, first_seed, seeds, args.others, &sandbox, || bar.inc(1)).await);
    }
    for Refusal { name, cause, .. } in refused {
        audits.push(TaskAudit {
            task_id: name,
            faults: vec![format!("refused: {cause:#}")],
            ..TaskAudit::default()
        });
    }
    bar.finish_and_clear();
    sandbox.shut_down();

    if args.json {
        print_json(&audits)?;
    } else {
        print_audits(&audits, args.others)?;
    }
    Ok(exit_code(audits.iter().all(|audit| audit.faults.is_empty())))
}

/// The refusals that `ids` ask about, and the ids that are left for the catalog.
fn split_off_refused(
    mut refusals: Vec<Refusal>,
    ids: &[String],
    catalog: &Catalog,
) -> (Vec<Refusal>, Vec<String>) {
    refusals.retain(|refusal| ids.is_empty() || ids.iter().any(|id| refusal.is_named_by(id)));
    let is_only_refused = |id: &String| {
        refusals.iter().any(|refusal| refusal.is_named_by(id))
            && catalog.select(std::slice::from_ref(id), None).is_err()
    };
    let others = ids.iter().filter(|id| !is_only_refused(id)).cloned().collect();
    (refusals, others)
}

fn print_audits(audits: &[TaskAudit], others: u64) -> std::io::Result<()> {
    let headings = [
        "task",
        "reference scores 1",
        "worked scores 1",
        "decoys score 0",
        "empty scores 0",
        "best guess wins",
        "recited",
        "train rules win",
        "result",
    ];
    let no_guess = if others == 0 { "not tried" } else { "exempt: one right program or procedure" };
    let percent = |share: f64| format!("{:.2}%", share * 100.0);
    let row = |audit: &TaskAudit| {
        let no_guess = if audit.references_solved == 0 { "not tried" } else { no_guess };
        [
            audit.task_id.clone(),
            format!("{}/{}", audit.references_solved, audit.seeds),
            audit.worked_solved.map_or("-".into(), |solved| format!("{solved}/{}", audit.seeds)),
            format!("{}/{}", audit.decoys_failed, audit.decoys_tried),
            format!("{}/{}", audit.empty_answers_failed, audit.seeds),
            audit.best_guess_share.map_or(no_guess.into(), percent),
            audit.recited_share.map_or("-".into(), percent),
            audit.trained_share.map_or("-".into(), percent),
            if audit.faults.is_empty() { "ok".into() } else { format!("FAULTS: {}", audit.faults.len()) },
        ]
    };
    print_headed_table(headings, audits.iter().map(row))?;
    for audit in audits {
        for fault in audit.faults.iter().take(FAULTS_SHOWN_A_TASK) {
            print(format!("{}: {fault}", audit.task_id))?;
        }
    }
    Ok(())
}
