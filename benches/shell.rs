//! A script that imports numpy, pandas and scipy.stats: typed in the shell, against a cold interpreter.

#[path = "common/client.rs"]
mod client;
#[path = "common/server.rs"]
mod server;

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use client::Client;
use deskgym::sandbox::{Runtime, ShellRuntime};
use serde_json::json;
use server::Server;

const SCRIPT: &str = "\
import numpy, pandas, scipy.stats
frame = pandas.DataFrame(numpy.random.default_rng(1).normal(size=(50, 2)))
print(frame.mean().sum(), scipy.stats.ttest_ind(frame[0], frame[1]).pvalue)
";
const ROUNDS: usize = 30;
const PAUSE: Duration = Duration::from_millis(20);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let runtime = ShellRuntime::of(&Runtime::set_up(&Runtime::default_folder(), None)?, &[]);
    runtime.set_up(true)?;
    let server = Server::start(tempfile::tempdir()?).await?;
    let mut client = Client::connect(&server.websocket_url()).await?;
    client.request("reset", &json!({"task_id": "sci_units-L1"})).await?;
    client
        .request("step", &json!({"tool": "write_file", "args": {"path": "script.py", "content": SCRIPT}}))
        .await?;
    let command = json!({"tool": "bash", "args": {"command": "python script.py"}});

    let (mut cold, mut warm) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let output =
            Command::new(runtime.python()).args(["-c", SCRIPT]).env("OPENBLAS_NUM_THREADS", "1").output()?;
        cold.push(started.elapsed());
        tokio::time::sleep(PAUSE).await;

        let started = Instant::now();
        let reply = client.request("step", &command).await?;
        warm.push(started.elapsed());
        tokio::time::sleep(PAUSE).await;
        let is_same =
            output.status.success() && reply["observation"]["output"] == str::from_utf8(&output.stdout)?;
        ensure!(is_same, "the answers differ: {output:?} and {reply}");
    }
    let [cold, warm] = [cold, warm].map(|mut times| {
        times.sort();
        times[ROUNDS / 2].as_secs_f64() * 1000.0
    });
    println!("medians of {ROUNDS}: cold {cold:.0} ms, in the shell {warm:.1} ms, {:.0}x", cold / warm);
    Ok(())
}
