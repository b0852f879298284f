//! `deskgym audit`

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::value_parser;

use super::output::{exit_code, print, print_headed_table, print_json, progress_bar};
use super::own_tasks::OwnTasks;
use crate::audit::{OTHER_INSTANCES, Report, audit, seeds_to_audit};
use crate::desks::Catalog;
use crate::episode::{Episode, Toolbox};
use crate::own::harbor::{DESK, Refusal};

const FAULTS_SHOWN_A_TASK: usize = 5;

#[derive(clap::Parser)]
pub struct Args {
    /// Task ids, or desks; an id that ends in -i<n> starts from seed n [default: every task]
    tasks: Vec<String>,
    /// How many instances of each task to play [default: 200; 5 of a data task]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    seeds: Option<u32>,
    /// How many other instances to try each answer on
    #[arg(long, value_name = "N", default_value_t = OTHER_INSTANCES, value_parser = value_parser!(u64).range(100..))]
    others: u64,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    own: OwnTasks,
}

#[tokio::main]
pub async fn run(args: &Args, catalog: &Catalog) -> Result<ExitCode> {
    let (mut catalog, sandbox) = (catalog.clone(), Arc::new(args.own.start_sandbox([]).await));
    if let Some(cause) = sandbox.refusal() {
        bail!("the audit needs the sandbox: {cause}");
    }
    let refusals = args.own.add_to(&mut catalog, &sandbox).await?;
    let tasks = catalog.select(&args.tasks)?;
    for &(task, _) in &tasks {
        // A task that cannot be generated is for the audit itself to report.
        let started = Episode::start(task.clone(), 0, Toolbox::plain(task.desk.kit));
        for need in started.iter().flat_map(|(episode, _)| episode.needs()) {
            sandbox.prepare(need).await.with_context(|| format!("cannot audit {}", task.id))?;
        }
    }
    let counts: Vec<_> =
        tasks.iter().map(|(task, _)| seeds_to_audit(task, args.seeds.map(u64::from))).collect();
    let bar = progress_bar(counts.iter().sum())?;
    let mut reports = Vec::new();
    for ((task, first_seed), seeds) in tasks.into_iter().zip(counts) {
        bar.set_message(task.id.clone());
        reports.push(audit(task, first_seed.unwrap_or(0), seeds, args.others, &sandbox, || bar.inc(1)).await);
    }
    let is_all_of_harbor =
        args.tasks.is_empty() || args.tasks.iter().any(|id| id.eq_ignore_ascii_case(DESK.name));
    for Refusal { name, cause } in refusals.into_iter().filter(|_| is_all_of_harbor) {
        reports.push(Report {
            task_id: name,
            faults: vec![format!("refused: {cause:#}")],
            ..Report::default()
        });
    }
    bar.finish_and_clear();
    sandbox.shut_down();

    if args.json {
        print_json(&reports)?;
    } else {
        print_reports(&reports)?;
    }
    Ok(exit_code(reports.iter().all(|report| report.faults.is_empty())))
}

fn print_reports(reports: &[Report]) -> std::io::Result<()> {
    let headings =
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
    print_headed_table(headings, reports.iter().map(row))?;
    for report in reports {
        for fault in report.faults.iter().take(FAULTS_SHOWN_A_TASK) {
            print(format!("{}: {fault}", report.task_id))?;
        }
    }
    Ok(())
}
