//! Compares OpenEnv servers on one workload, in interleaved rounds so that each meets the same noise.

#[path = "common/client.rs"]
mod client;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use client::Client;
use futures_util::future::try_join_all;
use serde_json::{Value, json};

const SCRIPT: &str = "import csv, json, re, collections\nprint(6 * 7)";

#[derive(Parser)]
struct Args {
    /// Each server as NAME=URL, such as ours=ws://127.0.0.1:8000/ws. Ratios are to the first.
    #[arg(value_parser = name_and_url)]
    servers: Vec<(String, String)>,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Sessions at once
    #[arg(long, default_value_t = 1)]
    sessions: usize,
    /// Calls from each session in each round
    #[arg(long, default_value_t = 60)]
    calls: usize,
    /// The pause before each call
    #[arg(long, default_value_t = 20)]
    pause_ms: u64,
    /// Reset after this many calls, to stay inside a task's budget
    #[arg(long, default_value_t = 6)]
    calls_per_episode: usize,
    /// What each reset sends, as JSON
    #[arg(long, default_value = r#"{"task_id": "line-oee-L1", "seed": 1, "plain_names": true}"#,
          value_parser = |text: &str| text.parse::<Value>())]
    reset: Value,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Default)]
struct Measurement {
    latencies: Vec<Duration>,
    elapsed: Duration,
}

fn name_and_url(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, url)| (name.into(), url.into())).ok_or("expected NAME=URL")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args = Args::parse();
    ensure!(args.servers.len() >= 2, "name at least two servers");
    let mut measurements: Vec<_> = args.servers.iter().map(|_| Measurement::default()).collect();
    for round in 0..=args.rounds {
        for ((_, url), measurement) in args.servers.iter().zip(&mut measurements) {
            let started = Instant::now();
            let sessions = try_join_all((0..args.sessions).map(|_| play(url, &args))).await?;
            // The first round only warms up.
            if round > 0 {
                measurement.elapsed += started.elapsed();
                measurement.latencies.extend(sessions.concat());
            }
        }
    }
    report(&args, &mut measurements);
    Ok(())
}

async fn play(url: &str, args: &Args) -> Result<Vec<Duration>> {
    let mut client = Client::connect(url).await?;
    let action = json!({"tool": "python", "args": {"code": SCRIPT}});
    let mut latencies = Vec::new();
    for call in 0..args.calls {
        if call % args.calls_per_episode == 0 {
            client.request("reset", &args.reset).await?;
        }
        if args.pause_ms > 0 {
            tokio::time::sleep(Duration::from_millis(args.pause_ms)).await;
        }
        let started = Instant::now();
        let reply = client.request("step", &action).await?;
        latencies.push(started.elapsed());
        ensure!(reply["observation"]["output"] == "42\n", "{url} did not run the script: {reply}");
    }
    Ok(latencies)
}

fn report(args: &Args, measurements: &mut [Measurement]) {
    println!("{} session(s), {} ms between calls, {} rounds", args.sessions, args.pause_ms, args.rounds);
    println!(
        "{:12}{:>8}{:>11}{:>9}{:>10}{:>15}{:>13}",
        "server", "calls", "median ms", "p99 ms", "calls/s", "median ratio", "rate ratio"
    );
    let mut first = None;
    for ((name, _), Measurement { latencies, elapsed }) in args.servers.iter().zip(measurements) {
        latencies.sort();
        let calls = latencies.len();
        let [median, p99] = [50, 99].map(|percent| latencies[calls * percent / 100].as_secs_f64() * 1000.0);
        let rate = calls as f64 / elapsed.as_secs_f64();
        let (first_median, first_rate) = *first.get_or_insert((median, rate));
        println!(
            "{name:12}{calls:8}{median:11.2}{p99:9.2}{rate:10.0}{:14.1}x{:12.1}x",
            first_median / median,
            rate / first_rate
        );
    }
}
