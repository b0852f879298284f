//! The rows whose steps run no code. Their floor is a bare WebSocket echo.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use deskgym::desks::Catalog;
use futures_util::future::try_join_all;
use serde_json::json;

use crate::client::Client;
use crate::contenders::{Kind, Server};
use crate::{medians_ms, percentile_ms, print_row};

pub const TASK: &str = "line-oee-L1";
/// Inside its budget.
pub const CALLS_AN_EPISODE: usize = 6;
const SESSIONS: usize = 256;
/// Long enough for the log to write all that it was given.
pub const SETTLING: Duration = Duration::from_millis(120);
const OPEN: [usize; 2] = [100, 10_000];
const STEPS_A_ROUND: usize = 100;
/// Fewer than the smallest budget of the shift desk.
const STEPS_BEFORE_A_RESET: usize = 3;

pub async fn reset(client: &mut Client, task_id: &str, seed: usize) -> Result<()> {
    client.request("reset", &json!({"task_id": task_id, "seed": seed, "plain_names": true})).await.map(drop)
}

async fn step(client: &mut Client, kind: Kind) -> Result<()> {
    let tool = if matches!(kind, Kind::Baseline { .. }) { "noop" } else { "list_files" };
    let reply = client.request("step", &json!({"tool": tool, "args": {}})).await?;
    ensure!(reply["done"] != true && reply["observation"]["ok"] != false, "the step failed: {reply}");
    Ok(())
}

/// Of all the server's processes and threads, the log's writer included. Resets are left out.
pub async fn cpu_time(servers: &[Server], rounds: usize) -> Result<()> {
    let (echo, _) = Server::launch(Kind::Echo).await?;
    let mut crowds = Vec::new();
    for server in servers.iter().chain([&echo]) {
        crowds.push((server, try_join_all((0..SESSIONS).map(|_| server.connect())).await?));
    }
    let mut samples = vec![Vec::new(); crowds.len()];
    for _ in 0..4 * rounds {
        for ((server, clients), times) in crowds.iter_mut().zip(&mut samples) {
            try_join_all(clients.iter_mut().map(|client| reset(client, TASK, 1))).await?;
            tokio::time::sleep(SETTLING).await;
            let before = server.cpu_time();
            let episode = async |client: &mut Client| {
                for _ in 0..CALLS_AN_EPISODE {
                    step(client, server.kind).await?;
                }
                anyhow::Ok(())
            };
            try_join_all(clients.iter_mut().map(&episode)).await?;
            tokio::time::sleep(SETTLING).await;
            times.push(server.cpu_time().saturating_sub(before) / (SESSIONS * CALLS_AN_EPISODE) as u32);
        }
    }
    let microseconds: Vec<_> = medians_ms(samples).into_iter().map(|ms| ms * 1000.0).collect();
    print_row("A step without code, 256 sessions: CPU µs", false, &microseconds);
    Ok(())
}

/// Each episode has an instance of its own, and they are spread evenly over the shift desk.
pub async fn open_episodes(rounds: usize) -> Result<()> {
    let catalog = Catalog::built_in();
    let tasks = catalog.select(&["shift".into()], None)?;
    let open = async |client: &mut Client, index: usize| {
        reset(client, &tasks[index % tasks.len()].0.id, index).await
    };
    println!("{:48}{:>10}{:>10}{:>8}{:>10}", "Open episodes", "p99 ms, 100", "10,000", "ratio", "MB");
    for kind in [Kind::Deskgym, Kind::Echo] {
        let mut crowds = Vec::new();
        for count in OPEN {
            let (server, mut clients) = (Server::launch(kind).await?.0, Vec::new());
            for index in 0..count {
                let mut client = server.connect().await?;
                open(&mut client, index).await?;
                clients.push((client, 0));
            }
            crowds.push((server, clients, Vec::new()));
        }
        for round in 0..20 * rounds {
            for (_, clients, times) in &mut crowds {
                for turn in 0..STEPS_A_ROUND {
                    let index = (round * STEPS_A_ROUND + turn) % clients.len();
                    let (client, calls) = &mut clients[index];
                    let started = Instant::now();
                    step(client, kind).await?;
                    times.push(started.elapsed());
                    *calls += 1;
                    if *calls % STEPS_BEFORE_A_RESET == 0 {
                        open(client, index).await?;
                    }
                }
            }
        }
        let megabytes = crowds[1].0.memory_bytes() / 1_000_000;
        let [few, many] = [0, 1].map(|crowd| percentile_ms(crowds[crowd].2.clone(), 99));
        println!("{:48}{few:10.3}{many:10.3}{:7.1}x{megabytes:10}", format!("  {kind:?}"), many / few);
    }
    Ok(())
}
