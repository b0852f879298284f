//! The rows on users' own tasks. Each has a yardstick of its own, and no Python server to compare with.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::contenders::{Kind, Server, python};
use crate::medians_ms;
use crate::python::{PAUSE, SCRIPT};
use crate::steps::TASK;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tasks");
const ROWS: usize = 100_000;
const FEW_ROWS: usize = 10;
/// Prints the seconds that the reading alone took.
const READ_WITH_JSON: &str = "\
import json, sys, time
started = time.perf_counter()
rows = [json.loads(line) for line in open(sys.argv[1], encoding='utf-8')]
print(time.perf_counter() - started)";

/// A reset of `examples/tasks/refunds.py` and a call to its tool, against a Python call on the same server.
pub async fn family(rounds: usize) -> Result<()> {
    let (server, mut family) = Server::launch_with(Kind::Deskgym, Some(Path::new(EXAMPLES))).await?;
    let mut built_in = server.connect().await?;
    let mut samples = vec![Vec::new(); 3];
    for seed in 0..=50 * rounds {
        built_in.request("reset", &json!({"task_id": TASK, "seed": 1, "plain_names": true})).await?;
        let requests = [
            ("step", json!({"tool": "python", "args": {"code": SCRIPT}})),
            ("reset", json!({"task_id": "refunds-L1", "seed": seed})),
            ("step", json!({"tool": "list_orders", "args": {"customer": "C-12"}})),
        ];
        for (index, (kind, data)) in requests.iter().enumerate() {
            let client = if index == 0 { &mut built_in } else { &mut family };
            tokio::time::sleep(PAUSE).await;
            let started = Instant::now();
            let reply = client.request(kind, data).await?;
            // The first round only warms up.
            samples[index].extend((seed > 0).then(|| started.elapsed()));
            ensure!(reply["observation"]["ok"] == true, "{reply}");
        }
    }
    let medians = medians_ms(samples);
    print_heading("a Python call");
    print_row("A reset of a Python family: median ms", medians[1], medians[0]);
    print_row("A call to its tool: median ms", medians[2], medians[0]);
    Ok(())
}

/// A dataset of 100,000 rows, against Python's `json`, the file's size and a dataset of 10 rows.
pub async fn dataset(rounds: usize) -> Result<()> {
    let (large, small) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let file = large.path().join("rows.jsonl");
    fs::write(&file, rows(ROWS))?;
    fs::write(small.path().join("rows.jsonl"), rows(FEW_ROWS))?;
    let mut samples = vec![Vec::new(); 2];
    let (mut memory, mut metrics) = ([0; 2], [0; 2]);
    for _ in 0..rounds {
        let printed = Command::new(python()?).args(["-c", READ_WITH_JSON]).arg(&file).output()?.stdout;
        samples[0].push(Duration::from_secs_f64(String::from_utf8(printed)?.trim().parse()?));
        for (index, folder) in [&large, &small].into_iter().enumerate() {
            let started = Instant::now();
            let (server, mut client) = Server::launch_with(Kind::Deskgym, Some(folder.path())).await?;
            client.request("reset", &json!({"task_id": "rows"})).await?;
            samples[1].extend((index == 0).then(|| started.elapsed()));
            memory[index] = memory[index].max(server.peak_memory_bytes()?);
            metrics[index] = server.get("/metrics").await?.lines().count();
        }
    }
    let (medians, megabytes) = (medians_ms(samples), |bytes: u64| bytes as f64 / 1e6);
    print_heading("json");
    print_row("100,000 rows, launch to first reset: median ms", medians[1], medians[0]);
    print_heading("the file");
    print_row("The server's peak memory: MB", megabytes(memory[0]), megabytes(fs::metadata(&file)?.len()));
    print_heading("10 rows");
    print_row("Lines of /metrics", metrics[0] as f64, metrics[1] as f64);
    Ok(())
}

/// About 500 bytes each, like GSM8K's.
fn rows(count: usize) -> String {
    let row = |number: usize| {
        let question = format!(
            "{}How many are left of {number}?",
            "A shop sells some of its stock each day. ".repeat(5)
        );
        let answer = format!("{}\n#### {number}", "Take what was sold from what there was. ".repeat(6));
        format!("{}\n", json!({"question": question, "answer": answer}))
    };
    (0..count).map(row).collect()
}

fn print_heading(yardstick: &str) {
    println!("{:48}{:>10}{yardstick:>16}{:>8}", "", "Deskgym", "times");
}

fn print_row(work: &str, ours: f64, yardstick: f64) {
    println!("{work:48}{ours:10.2}{yardstick:16.2}{:7.2}x", ours / yardstick);
}
