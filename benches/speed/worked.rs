//! `deskgym export worked` against playing the same calls through the server.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use serde_json::{Value, json};

use crate::contenders::{Server, peak_memory_bytes};

/// The shift desk has 24 default tasks, so this makes 10,008 episodes.
const INSTANCES: usize = 417;
const SESSIONS: usize = 32;
const POLL: Duration = Duration::from_millis(20);

/// The server is handed the calls ready made, and nothing is written of its replies.
pub async fn export(server: &Server) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("worked.jsonl");
    let (_, few_bytes) = run_export(INSTANCES / 10, &file)?;
    let (exporting, peak_bytes) = run_export(INSTANCES, &file)?;
    let rows = BufReader::new(File::open(&file)?).lines().map(|line| plan_of(&line?));
    let plans = rows.collect::<Result<Vec<_>>>()?;

    let started = Instant::now();
    try_join_all((0..SESSIONS).map(|first| play(server, plans.iter().skip(first).step_by(SESSIONS)))).await?;
    let playing = started.elapsed();
    println!(
        "{} worked episodes: exported in {:.1} s, played through the server in {:.1} s ({:.2}x)",
        plans.len(),
        exporting.as_secs_f64(),
        playing.as_secs_f64(),
        exporting.div_duration_f64(playing)
    );
    println!(
        "  the export's peak memory: {} MiB, and {} MiB for a tenth as many",
        peak_bytes >> 20,
        few_bytes >> 20
    );
    Ok(())
}

/// Its time, and the most that its own process had resident.
fn run_export(instances: usize, file: &Path) -> Result<(Duration, u64)> {
    let started = Instant::now();
    let mut process = Command::new(env!("CARGO_BIN_EXE_deskgym"))
        .args(["export", "worked", "shift", "--instances", &instances.to_string(), "--out"])
        .arg(file)
        .stderr(Stdio::null())
        .spawn()?;
    let mut peak_bytes = 0;
    loop {
        peak_bytes = peak_memory_bytes(&process).unwrap_or(peak_bytes);
        if let Some(status) = process.try_wait()? {
            ensure!(status.success(), "the export failed");
            return Ok((started.elapsed(), peak_bytes));
        }
        std::thread::sleep(POLL);
    }
}

/// A reset, and the calls that follow it.
pub type Plan = (Value, Vec<Value>);

pub fn plan_of(line: &str) -> Result<Plan> {
    let row: Value = serde_json::from_str(line)?;
    let messages = row["messages"].as_array().context("a row has no messages")?;
    let calls = messages.iter().filter_map(|message| message["tool_calls"].as_array()).flatten();
    let reset = json!({"task_id": row["task_id"], "seed": row["seed"], "native_tools": true});
    Ok((reset, calls.map(|call| call["function"].clone()).collect()))
}

async fn play(server: &Server, plans: impl Iterator<Item = &Plan>) -> Result<()> {
    let mut client = server.connect().await?;
    for (reset, calls) in plans {
        let mut reply = client.request("reset", reset).await?;
        for call in calls {
            reply = client.request("step", call).await?;
        }
        ensure!(reply["reward"] == 1.0, "{reset} was not solved");
    }
    Ok(())
}
