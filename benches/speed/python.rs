//! The rows that run Python. Their floor is a bare fork of a warm interpreter.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use deskgym::desks::Catalog;
use deskgym::sandbox::cores;
use futures_util::future::try_join_all;
use serde_json::json;

use crate::client::Client;
use crate::contenders::{Kind, Server, shell_runtime};
use crate::peers;
use crate::piped::Piped;
use crate::steps::{CALLS_AN_EPISODE, TASK, reset};
use crate::{medians_ms, print_row};

pub const SCRIPT: &str = "import csv, json, re, collections\nprint(6 * 7)";
const SCIENCE: &str = "\
import numpy, pandas, scipy.stats
frame = pandas.DataFrame(numpy.random.default_rng(1).normal(size=(50, 2)))
print(frame.mean().sum(), scipy.stats.ttest_ind(frame[0], frame[1]).pvalue)
";
pub const PAUSE: Duration = Duration::from_millis(20);
const SESSIONS: usize = 64;

enum Caller {
    Socket(Box<Client>),
    Piped(Piped),
}

impl Caller {
    /// A new episode's calls, each after `pause`.
    async fn episode(&mut self, calls: usize, pause: Duration) -> Result<Vec<Duration>> {
        if let Self::Socket(client) = self {
            reset(client, TASK, 1).await?;
        }
        let (action, mut times) = (json!({"tool": "python", "args": {"code": SCRIPT}}), Vec::new());
        for _ in 0..calls {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            let started = Instant::now();
            let output = match self {
                Self::Socket(client) => {
                    client.request("step", &action).await?["observation"]["output"].take()
                }
                Self::Piped(program) => program.run(SCRIPT).await?.into(),
            };
            times.push(started.elapsed());
            ensure!(output == "42\n", "the script printed {output}");
        }
        Ok(times)
    }
}

async fn sessions(server: &Server, count: usize) -> Result<Vec<Caller>> {
    try_join_all((0..count).map(async |_| Ok(Caller::Socket(server.connect().await?.into())))).await
}

pub async fn one_session(servers: &[Server], rounds: usize) -> Result<()> {
    let mut callers = Vec::new();
    for server in servers {
        callers.extend(sessions(server, 1).await?);
    }
    callers.push(Caller::Piped(Piped::bare_fork()?));
    let peers = peers::available();
    for peer in &peers {
        callers.push(Caller::Piped(peer.launch()?));
    }
    let mut samples = vec![Vec::new(); callers.len()];
    for round in 0..=10 * rounds {
        for (caller, times) in callers.iter_mut().zip(&mut samples) {
            let episode = caller.episode(CALLS_AN_EPISODE, PAUSE).await?;
            // The first round only warms up.
            times.extend(episode.into_iter().filter(|_| round > 0));
        }
    }
    let medians = medians_ms(samples);
    let (own, of_peers) = medians.split_at(servers.len() + 1);
    print_row("A Python call, 20 ms apart: median ms", false, own);
    let ours_and_floor = &own[own.len() - 2..];
    for (peer, median) in peers.iter().zip(of_peers) {
        print_row(&format!("  against {}", peer.name), false, &[&[*median], ours_and_floor].concat());
    }
    Ok(())
}

pub async fn many_sessions(servers: &[Server], rounds: usize) -> Result<()> {
    let mut crowds = Vec::new();
    for server in servers {
        crowds.push(sessions(server, SESSIONS).await?);
    }
    crowds.push((0..2 * cores()).map(|_| Piped::bare_fork().map(Caller::Piped)).collect::<Result<_>>()?);
    let mut samples = vec![Vec::new(); crowds.len()];
    for _ in 0..rounds {
        for (crowd, times) in crowds.iter_mut().zip(&mut samples) {
            let (calls, started) = (CALLS_AN_EPISODE * SESSIONS / crowd.len(), Instant::now());
            let played =
                try_join_all(crowd.iter_mut().map(|caller| caller.episode(calls, Duration::ZERO))).await?;
            times.push(started.elapsed() / played.concat().len() as u32);
            tokio::time::sleep(10 * PAUSE).await;
        }
    }
    let rates: Vec<_> = medians_ms(samples).into_iter().map(|ms| 1000.0 / ms).collect();
    print_row("The same from 64 sessions: calls a second", true, &rates);
    Ok(())
}

/// Its baseline is a cold interpreter.
pub async fn in_the_shell(server: &Server, rounds: usize) -> Result<()> {
    let runtime = shell_runtime()?;
    runtime.set_up(true)?;
    let (mut client, mut fork) =
        (server.connect().await?, Piped::bare_fork_on(&runtime.python(), "scipy.stats pandas")?);
    let write = json!({"tool": "write_file", "args": {"path": "script.py", "content": SCIENCE}});
    let command = json!({"tool": "bash", "args": {"command": "python script.py"}});
    let mut samples = vec![Vec::new(); 3];
    for round in 0..6 * rounds {
        if round % CALLS_AN_EPISODE == 0 {
            reset(&mut client, "sci_units-L1", 0).await?;
            client.request("step", &write).await?;
        }
        let mut outputs = Vec::new();
        for (contender, times) in samples.iter_mut().enumerate() {
            tokio::time::sleep(PAUSE).await;
            let started = Instant::now();
            outputs.push(match contender {
                0 => {
                    let mut cold = Command::new(runtime.python());
                    String::from_utf8(
                        cold.args(["-c", SCIENCE]).env("OPENBLAS_NUM_THREADS", "1").output()?.stdout,
                    )?
                    .into()
                }
                1 => client.request("step", &command).await?["observation"]["output"].take(),
                _ => fork.run(SCIENCE).await?.into(),
            });
            times.push(started.elapsed());
        }
        ensure!(outputs.iter().all(|output| *output == outputs[0]), "the answers differ: {outputs:?}");
    }
    print_row("numpy, pandas and scipy in the shell: median ms", false, &medians_ms(samples));
    Ok(())
}

/// The baseline has nothing to submit, so its time ends with its first call.
pub async fn launch(rounds: usize) -> Result<()> {
    let answer = Catalog::built_in().find(TASK)?.0.generate(1)?.reference.text().to_owned();
    let submit = json!({"tool": "submit", "args": {"answer": answer}});
    let kinds = [Some(Kind::Baseline { workers: 1 }), Some(Kind::Deskgym), None];
    let mut samples = vec![Vec::new(); kinds.len()];
    for _ in 0..rounds {
        for (kind, times) in kinds.into_iter().zip(&mut samples) {
            let started = Instant::now();
            let (_server, mut caller) = match kind {
                Some(kind) => Server::launch(kind)
                    .await
                    .map(|(server, client)| (Some(server), Caller::Socket(client.into())))?,
                None => (None, Caller::Piped(Piped::bare_fork()?)),
            };
            caller.episode(1, Duration::ZERO).await?;
            if let (Some(Kind::Deskgym), Caller::Socket(client)) = (kind, &mut caller) {
                ensure!(client.request("step", &submit).await?["reward"] == 1.0, "the answer was wrong");
            }
            times.push(started.elapsed());
        }
    }
    print_row("Launch to the first solved episode: median ms", false, &medians_ms(samples));
    Ok(())
}
