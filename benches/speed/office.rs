//! The office desk's company: what a call to it costs the server, and how much room its open episodes take.

use std::time::Duration;

use anyhow::{Result, ensure};
use deskgym::desks::Catalog;
use deskgym::task::{Task, ToolCall};
use futures_util::future::try_join_all;
use serde_json::json;

use crate::client::Client;
use crate::contenders::{Kind, Server};
use crate::medians_ms;
use crate::steps::{self, SETTLING, reset};

const LEVEL: u8 = 5;
const SESSIONS: usize = 256;
const OPEN: usize = 10_000;

/// A task, a seed, and calls that leave its episode open.
type Script = (String, usize, Vec<ToolCall>);

fn worked(task: &Task, seed: usize) -> Result<Script> {
    let instance = task.generate(seed as u64)?;
    Ok((task.id.clone(), seed, instance.worked.iter().flat_map(|worked| worked.calls.clone()).collect()))
}

async fn play(client: &mut Client, (_, _, calls): &Script) -> Result<()> {
    for call in calls {
        let reply = client.request("step", &json!(call)).await?;
        ensure!(reply["done"] != true && reply["observation"]["ok"] == true, "the step failed: {reply}");
    }
    Ok(())
}

/// The server's CPU time for a call, its log's writer included. Resets are left out.
async fn time_a_call(server: &Server, clients: &mut [Client], scripts: &[Script]) -> Result<Duration> {
    try_join_all(clients.iter_mut().zip(scripts).map(|(client, (task, seed, _))| reset(client, task, *seed)))
        .await?;
    tokio::time::sleep(SETTLING).await;
    let before = server.cpu_time();
    try_join_all(clients.iter_mut().zip(scripts).map(|(client, script)| play(client, script))).await?;
    tokio::time::sleep(SETTLING).await;
    let calls: usize = scripts.iter().map(|(_, _, calls)| calls.len()).sum();
    Ok(server.cpu_time().saturating_sub(before) / calls as u32)
}

/// The episodes are spread evenly over the six jobs, each with an instance of its own.
pub async fn company(rounds: usize) -> Result<()> {
    let catalog = Catalog::built_in();
    let jobs = Vec::from_iter(
        catalog.tasks().iter().filter(|task| task.id.starts_with("office-") && task.level == LEVEL),
    );
    let script = |index: usize| worked(jobs[index % jobs.len()], index);
    let listing = vec![ToolCall::new("list_files", json!({})); steps::CALLS_AN_EPISODE];
    let crowds = [
        (0..SESSIONS).map(script).collect::<Result<_>>()?,
        vec![(steps::TASK.to_owned(), 1, listing); SESSIONS],
    ];

    let (server, _) = Server::launch(Kind::Deskgym).await?;
    let mut clients = try_join_all((0..SESSIONS).map(|_| server.connect())).await?;
    let mut samples = vec![Vec::new(); crowds.len()];
    for _ in 0..4 * rounds {
        for (scripts, times) in crowds.iter().zip(&mut samples) {
            times.push(time_a_call(&server, &mut clients, scripts).await?);
        }
    }
    let medians = medians_ms(samples);
    let (stateful, plain) = (1000.0 * medians[0], 1000.0 * medians[1]);
    println!(
        "A call to the company: {stateful:.0} µs of CPU, {:.1}x a step without code ({plain:.0} µs)",
        stateful / plain
    );

    let (server, mut clients) = (Server::launch(Kind::Deskgym).await?.0, Vec::new());
    for index in 0..OPEN {
        let (mut client, script) = (server.connect().await?, script(index)?);
        reset(&mut client, &script.0, index).await?;
        play(&mut client, &script).await?;
        clients.push(client);
    }
    println!(
        "{OPEN} open episodes of level {LEVEL}, each with its work done: {} MB",
        server.memory_bytes() / 1_000_000
    );
    Ok(())
}
