//! One step of training: every episode of a batch at once, each making its instance's worked calls.
//!
//! Deskgym also generates the instances, writes their files and grades. The baseline and the floor only run the
//! calls, in folders that are written before their clock starts and checked after it stops.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use deskgym::desks::Catalog;
use deskgym::sandbox::{Folder, PlainFolder, Sandbox, SandboxSettings, cores, trees};
use deskgym::task::{Instance, Submission};
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Client;
use crate::contenders::{Server, python, shell_runtime};
use crate::piped::Piped;
use crate::worked::plan_of;
use crate::{medians_ms, print_row};

const GROUPS: usize = 32;
const GROUP_SIZE: usize = 8;
/// Long enough for a server to clear up after its episodes.
const REST: Duration = Duration::from_millis(500);
/// What the worked calls import, for the floor.
const STANDARD_MODULES: &str = "ast collections csv datetime decimal fractions json math re statistics";
const SCIENCE_MODULES: &str = "numpy numpy.fft numpy.ma scipy.special";

struct Group {
    reset: Value,
    /// Each has a `name` and `arguments`. The last hands the work in.
    calls: Vec<Value>,
    instance: Arc<Instance>,
}

/// What an episode's calls printed, but for the last.
type Printed = Vec<String>;

/// `servers` are the baselines, and then Deskgym.
pub async fn step(servers: &[Server], rounds: usize) -> Result<()> {
    let (deskgym, baselines) = servers.split_last().context("there is no server")?;
    shell_runtime()?.set_up(true)?;
    let sandbox = Sandbox::start(&SandboxSettings::default()).await;
    let mut lanes = (0..2 * cores()).map(|_| Lane::launch()).collect::<Result<Vec<_>>>()?;
    let mut samples = vec![Vec::new(); servers.len() + 1];
    for round in 0..=rounds {
        // Each round has new instances. The first only warms up, with one episode of each.
        let groups = worked_groups(round)?;
        let size = if round == 0 { 1 } else { GROUP_SIZE };
        let batch = Vec::from_iter(groups.iter().flat_map(|group| std::iter::repeat_n(group, size)));

        let (our_time, expected) = on_deskgym(deskgym, &batch).await?;
        let mut times = Vec::new();
        for baseline in baselines.iter().map(Some).chain([None]) {
            let (_parent, folders) = write_folders(&batch)?;
            tokio::time::sleep(REST).await;
            let (time, printed) = match baseline {
                Some(server) => on_baseline(server, &batch, &folders).await?,
                None => on_floor(&mut lanes, &batch, &folders).await?,
            };
            for (index, group) in batch.iter().enumerate() {
                check_printed(group, &printed[index], &expected[index])?;
                check_files(group, &folders[index], &sandbox).await?;
            }
            times.push(time);
        }
        times.insert(baselines.len(), our_time);
        if round > 0 {
            for (contender, time) in samples.iter_mut().zip(times) {
                contender.push(time);
            }
        }
    }
    let seconds = Vec::from_iter(medians_ms(samples).into_iter().map(|ms| ms / 1000.0));
    print_row("A training step, 32 groups of 8: median s", false, &seconds);
    Ok(())
}

/// Their tasks are spread evenly over the two desks.
fn worked_groups(seed: usize) -> Result<Vec<Group>> {
    let catalog = Catalog::built_in();
    let tasks = catalog.select(&["shift".into(), "science".into()], None)?;
    let ids = (0..GROUPS).map(|group| tasks[group * tasks.len() / GROUPS].0.id.as_str());
    let data = tempfile::tempdir()?;
    let export = Command::new(env!("CARGO_BIN_EXE_deskgym"))
        .args(["export", "worked", "--plain-names", "--instances", "1", "--out", "-"])
        .args(["--seed", &seed.to_string(), "--data-dir"])
        .arg(data.path())
        .args(ids)
        .output()?;
    ensure!(export.status.success(), "the export failed: {}", String::from_utf8_lossy(&export.stderr));
    let mut groups = Vec::new();
    for line in String::from_utf8(export.stdout)?.lines() {
        let (mut reset, calls) = plan_of(line)?;
        reset["plain_names"] = true.into();
        let instance = catalog.find(text(&reset["task_id"])?)?.0.generate(seed as u64)?;
        groups.push(Group { reset, calls, instance });
    }
    ensure!(groups.len() == GROUPS, "the export gave {} episodes", groups.len());
    Ok(groups)
}

fn text(value: &Value) -> Result<&str> {
    value.as_str().with_context(|| format!("{value} is not text"))
}

fn write_folders(batch: &[&Group]) -> Result<(TempDir, Vec<PathBuf>)> {
    let (parent, mut folders) = (tempfile::tempdir()?, Vec::new());
    for (index, group) in batch.iter().enumerate() {
        let folder = parent.path().join(index.to_string());
        std::fs::create_dir(&folder)?;
        trees::write_tree(&folder, &group.instance.files)?;
        folders.push(folder);
    }
    Ok((parent, folders))
}

async fn connect(server: &Server, count: usize) -> Result<Vec<Client>> {
    try_join_all((0..count).map(|_| server.connect())).await
}

async fn on_deskgym(server: &Server, batch: &[&Group]) -> Result<(Duration, Vec<Printed>)> {
    let episode = async |(client, group): (&mut Client, &&Group)| {
        let (mut reply, mut printed) = (client.request("reset", &group.reset).await?, Printed::new());
        for call in &group.calls {
            reply = client.request("step", call).await?;
            printed.push(text(&reply["observation"]["output"])?.to_owned());
        }
        ensure!(reply["reward"] == 1.0, "{} was not solved: {printed:?}", group.reset);
        printed.pop();
        Ok(printed)
    };
    let mut clients = connect(server, batch.len()).await?;
    tokio::time::sleep(REST).await;
    let started = Instant::now();
    let printed = try_join_all(clients.iter_mut().zip(batch).map(episode)).await?;
    Ok((started.elapsed(), printed))
}

async fn on_baseline(
    server: &Server,
    batch: &[&Group],
    folders: &[PathBuf],
) -> Result<(Duration, Vec<Printed>)> {
    let episode = async |(index, client): (usize, &mut Client)| {
        client.request("reset", &json!({"folder": folders[index]})).await?;
        let mut printed = Printed::new();
        for call in batch[index].work() {
            let reply =
                client.request("step", &json!({"tool": call["name"], "args": call["arguments"]})).await?;
            printed.push(text(&reply["observation"]["output"])?.to_owned());
        }
        anyhow::Ok(printed)
    };
    let mut clients = connect(server, batch.len()).await?;
    let started = Instant::now();
    let printed = try_join_all(clients.iter_mut().enumerate().map(episode)).await?;
    Ok((started.elapsed(), printed))
}

async fn on_floor(
    lanes: &mut [Lane],
    batch: &[&Group],
    folders: &[PathBuf],
) -> Result<(Duration, Vec<Printed>)> {
    let waiting = RefCell::new(0..batch.len());
    let next = || waiting.borrow_mut().next();
    let printed = RefCell::new(vec![Printed::new(); batch.len()]);
    let work = async |lane: &mut Lane| {
        while let Some(index) = next() {
            for call in batch[index].work() {
                let output = lane.call(call, &folders[index]).await?;
                printed.borrow_mut()[index].push(output);
            }
        }
        anyhow::Ok(())
    };
    let started = Instant::now();
    try_join_all(lanes.iter_mut().map(work)).await?;
    Ok((started.elapsed(), printed.into_inner()))
}

impl Group {
    /// The calls before the one that hands the work in.
    fn work(&self) -> &[Value] {
        &self.calls[..self.calls.len() - 1]
    }
}

/// Makes the floor's calls, one at a time.
struct Lane {
    standard: Piped,
    science: Piped,
}

impl Lane {
    fn launch() -> Result<Self> {
        let all_modules = format!("{STANDARD_MODULES} {SCIENCE_MODULES}");
        Ok(Self {
            standard: Piped::bare_fork_on(&python()?, STANDARD_MODULES)?,
            science: Piped::bare_fork_on(&shell_runtime()?.python(), &all_modules)?,
        })
    }

    async fn call(&mut self, call: &Value, folder: &Path) -> Result<String> {
        let arguments = &call["arguments"];
        match text(&call["name"])? {
            "read_file" => Ok(std::fs::read_to_string(folder.join(text(&arguments["path"])?))?),
            "python" => self.standard.run_in(folder, text(&arguments["code"])?).await,
            "bash" => self.command(text(&arguments["command"])?, folder).await,
            name => bail!("the floor has no tool {name}"),
        }
    }

    /// A command that is only a script needs no shell.
    async fn command(&mut self, command: &str, folder: &Path) -> Result<String> {
        if let Some(script) =
            command.strip_prefix("python - <<'EOF'\n").and_then(|rest| rest.strip_suffix("EOF"))
        {
            return self.science.run_in(folder, script).await;
        }
        let mut bash = Command::new("/bin/bash");
        bash.args(["-c", command]).current_dir(folder);
        Ok(String::from_utf8(tokio::task::spawn_blocking(move || bash.output()).await??.stdout)?)
    }
}

/// `expected` is from an episode that scored 1, and has the answer if the task takes one.
fn check_printed(group: &Group, printed: &Printed, expected: &Printed) -> Result<()> {
    ensure!(printed == expected, "{} printed {printed:?}, and on Deskgym {expected:?}", group.reset);
    Ok(())
}

/// Work that is handed in as files goes to the task's own grader.
async fn check_files(group: &Group, folder: &Path, sandbox: &Sandbox) -> Result<()> {
    let Group { reset, calls, instance } = group;
    if !calls.iter().any(|call| call["name"] == "bash") {
        return Ok(());
    }
    let answer = match instance.grader.takes().answer_file() {
        Some(name) => instance.grader.as_submitted(&std::fs::read_to_string(folder.join(name))?),
        None => Value::Null,
    };
    let submission = Submission {
        answer: &answer,
        state: None,
        outputs: Arc::new(PlainFolder(folder.to_owned())),
        folder: &mut Folder::default(),
        files: &instance.files,
        decoys: &instance.decoys,
        is_shared: false,
        sandbox,
        rerun: &mut None,
    };
    let verdict = instance.grader.grade(submission).await?;
    ensure!(verdict.reward == 1.0, "the files of {reset} are wrong: {verdict:?}");
    Ok(())
}
