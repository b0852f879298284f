//! `deskgym audit`

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::value_parser;

use super::options::SandboxOptions;
use super::output::{print, print_json, print_table, progress_bar};
use crate::desks::Catalog;
use crate::episode::{Episode, Toolbox};
use crate::lab::audit::{OTHER_INSTANCES, Report, audit};
use crate::sandbox::Sandbox;

const FAULTS_SHOWN_A_TASK: usize = 5;

#[derive(clap::Parser)]
pub struct Args {
    /// Task ids; one that ends in -i<n> starts from seed n [default: every task]
    tasks: Vec<String>,
    /// How many instances of each task to play
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(1..))]
    seeds: u32,
    /// How many other instances to try each answer on
    #[arg(long, value_name = "N", default_value_t = OTHER_INSTANCES, value_parser = value_parser!(u64).range(100..))]
    others: u64,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Sandbox")]
    sandbox: SandboxOptions,
}

#[tokio::main]
pub async fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let tasks = catalog.select(&args.tasks)?;
    let sandbox = Arc::new(Sandbox::start(&args.sandbox.settings(Vec::new())).await);
    if let Some(cause) = sandbox.refusal() {
        bail!("the audit needs the sandbox: {cause}");
    }
    for &(task, _) in &tasks {
        // A task that cannot be generated is for the audit itself to report.
        let started = Episode::start(task.clone(), 0, Toolbox::plain(task.desk.kit));
        for need in started.iter().flat_map(|(episode, _)| episode.needs()) {
            sandbox.prepare(need).await.with_context(|| format!("cannot audit {}", task.id))?;
        }
    }
    let seeds = u64::from(args.seeds);
    let bar = progress_bar(seeds * tasks.len() as u64)?;
    let mut reports = Vec::new();
    for (task, first_seed) in tasks {
        bar.set_message(task.id.clone());
        reports.push(audit(task, first_seed.unwrap_or(0), seeds, args.others, &sandbox, || bar.inc(1)).await);
    }
    bar.finish_and_clear();
    sandbox.shut_down();

    if args.json {
        print_json(&reports)?;
    } else {
        print_reports(&reports)?;
    }
    Ok(if reports.iter().all(|report| report.faults.is_empty()) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn print_reports(reports: &[Report]) -> std::io::Result<()> {
    let header =
        ["task", "reference scores 1", "decoys score 0", "empty scores 0", "best guess wins", "result"];
    let row = |report: &Report| {
        [
            report.task_id.clone(),
            format!("{}/{}", report.references_solved, report.seeds),
            format!("{}/{}", report.decoys_failed, report.decoys_tried),
            format!("{}/{}", report.empty_answers_failed, report.seeds),
            report.best_guess_share.map_or("exempt: one right program or procedure".into(), |share| {
                format!("{:.2}%", share * 100.0)
            }),
            if report.faults.is_empty() { "ok".into() } else { format!("FAULTS: {}", report.faults.len()) },
        ]
    };
    print_table([header.map(String::from)].into_iter().chain(reports.iter().map(row)))?;
    for report in reports {
        for fault in report.faults.iter().take(FAULTS_SHOWN_A_TASK) {
            print(format!("{}: {fault}", report.task_id))?;
        }
    }
    Ok(())
}
