//! Deskgym against the Python baseline, with the floor beside each figure. `scripts/bench` runs it.
//! Each row takes its contenders in turn, round after round, so that all meet the same noise.

#[path = "../common/client.rs"]
mod client;
mod contenders;
mod office;
mod own_tasks;
mod peers;
mod piped;
mod python;
mod steps;
mod training;
mod worked;

use std::time::Duration;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use contenders::{Kind, Server};
use deskgym::sandbox::cores;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Work {
    Training,
    Call,
    Calls,
    Shell,
    Steps,
    Launch,
    Open,
    Family,
    Dataset,
    Worked,
    Office,
}

#[derive(Parser)]
struct Args {
    /// [default: all]
    work: Vec<Work>,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Be the echo server, on this port
    #[arg(long, hide = true)]
    echo: Option<u16>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let (args, maximum) = (Args::parse(), getrlimit(Resource::Nofile).maximum);
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?;
    args.echo.map_or_else(|| measure(&args), contenders::echo)
}

#[tokio::main(flavor = "current_thread")]
async fn measure(Args { work, rounds, .. }: &Args) -> Result<()> {
    let mut servers = Vec::new();
    for kind in [Kind::Baseline { workers: 1 }, Kind::Baseline { workers: cores() }, Kind::Deskgym] {
        servers.push(Server::launch(kind).await?.0);
    }
    println!("{:48}{:>10}{:>10}{:>8}{:>10}{:>8}", "", "baseline", "Deskgym", "ratio", "floor", "ratio");
    for work in Work::value_variants().iter().filter(|row| work.is_empty() || work.contains(row)) {
        match work {
            Work::Training => training::step(&servers, *rounds).await?,
            Work::Call => python::one_session(&servers, *rounds).await?,
            Work::Calls => python::many_sessions(&servers, *rounds).await?,
            Work::Shell => python::in_the_shell(&servers[2], *rounds).await?,
            Work::Steps => steps::cpu_time(&servers, *rounds).await?,
            Work::Launch => python::launch(*rounds).await?,
            Work::Open => steps::open_episodes(*rounds).await?,
            Work::Family => own_tasks::family(*rounds).await?,
            Work::Dataset => own_tasks::dataset(*rounds).await?,
            Work::Office => office::company(*rounds).await?,
            Work::Worked => worked::export(&servers[2]).await?,
        }
    }
    Ok(())
}

/// `figures` are the baselines', of which the best counts, then Deskgym's and the floor's.
fn print_row(work: &str, is_rate: bool, figures: &[f64]) {
    let [baselines @ .., ours, floor] = figures else { return };
    let baseline = baselines.iter().copied().reduce(if is_rate { f64::max } else { f64::min }).unwrap_or(0.0);
    let ratio = |figure: f64| if is_rate { figure / baseline } else { baseline / figure };
    println!("{work:48}{baseline:10.2}{ours:10.2}{:7.1}x{floor:10.2}{:7.1}x", ratio(*ours), ratio(*floor));
}

fn percentile_ms(mut times: Vec<Duration>, percent: usize) -> f64 {
    times.sort();
    times[times.len() * percent / 100].as_secs_f64() * 1000.0
}

fn medians_ms(samples: Vec<Vec<Duration>>) -> Vec<f64> {
    samples.into_iter().map(|times| percentile_ms(times, 50)).collect()
}
