//! The servers that are compared, and the floors under them.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use actix_web::{App, HttpRequest, HttpServer, web};
use anyhow::{Result, ensure};
use deskgym::sandbox::{Runtime, ShellRuntime};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::client::Client;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Baseline { workers: usize },
    Deskgym,
    Echo,
}

pub struct Server {
    pub kind: Kind,
    process: Child,
    url: String,
    _data: TempDir,
}

pub fn python() -> Result<PathBuf> {
    Ok(Runtime::set_up(&Runtime::default_folder(), None)?.python())
}

/// With the shell's packages, once it has been set up.
pub fn shell_runtime() -> Result<ShellRuntime> {
    Ok(ShellRuntime::of(&Runtime::set_up(&Runtime::default_folder(), None)?, &[]))
}

/// Where the shell's real `python` is, which starts cold.
fn shell_programs() -> Result<PathBuf> {
    Ok(shell_runtime()?.python().with_file_name(""))
}

/// The most that a process has had resident. One that has exited no longer says.
pub fn peak_memory_bytes(process: &Child) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id()))?;
    let kibibytes = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    Ok(kibibytes.unwrap_or_default().parse::<u64>()? << 10)
}

impl Server {
    /// Returns as soon as it takes a connection.
    pub async fn launch(kind: Kind) -> Result<(Self, Client)> {
        Self::launch_with(kind, None).await
    }

    /// Deskgym also serves the tasks in `tasks_dir`.
    pub async fn launch_with(kind: Kind, tasks_dir: Option<&Path>) -> Result<(Self, Client)> {
        let (port, data) = (TcpListener::bind("127.0.0.1:0")?.local_addr()?.port(), tempfile::tempdir()?);
        let process = match kind {
            Kind::Baseline { workers } => Command::new(format!("{ROOT}/.venv/bin/python"))
                .args([format!("{ROOT}/benches/reference_server.py"), port.to_string(), workers.to_string()])
                .env("BASELINE_PYTHON", python()?)
                .env("BASELINE_PATH", format!("{}:/usr/bin:/bin", shell_programs()?.display()))
                .spawn(),
            Kind::Deskgym => Command::new(env!("CARGO_BIN_EXE_deskgym"))
                .args(["serve", "--port", &port.to_string(), "--data-dir"])
                .arg(data.path())
                .envs(tasks_dir.map(|folder| ("DESKGYM_TASKS_DIR", folder)))
                .env("DESKGYM_LOG", "warn")
                .spawn(),
            Kind::Echo => Command::new(std::env::current_exe()?).arg(format!("--echo={port}")).spawn(),
        };
        let mut server =
            Self { kind, process: process?, url: format!("ws://127.0.0.1:{port}/ws"), _data: data };
        let started = Instant::now();
        loop {
            if let Ok(client) = server.connect().await {
                return Ok((server, client));
            }
            ensure!(server.process.try_wait()?.is_none(), "{kind:?} did not start");
            // Often enough to time a quick start, and seldom enough not to slow a long one.
            tokio::time::sleep(started.elapsed() / 50).await;
        }
    }

    pub async fn connect(&self) -> Result<Client> {
        Client::connect(&self.url).await
    }

    pub async fn get(&self, path: &str) -> Result<String> {
        let url = self.url.replace("ws://", "http://").replace("/ws", path);
        Ok(deskgym::remote::http::client_builder()
            .no_proxy()
            .build()?
            .get(url)
            .send()
            .await?
            .error_for_status()?
            .text()
            .await?)
    }

    /// The most that the server's own process has had resident.
    pub fn peak_memory_bytes(&self) -> Result<u64> {
        peak_memory_bytes(&self.process)
    }

    pub fn cpu_time(&self) -> Duration {
        let threads = self.processes().into_iter().flat_map(threads);
        let nanoseconds = |thread: PathBuf| {
            fs::read_to_string(thread.join("schedstat")).ok()?.split(' ').next()?.parse::<u64>().ok()
        };
        Duration::from_nanos(threads.filter_map(nanoseconds).sum())
    }

    /// Resident, with the pages that its processes share counted once.
    pub fn memory_bytes(&self) -> u64 {
        let kibibytes = |pid| {
            let text = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
            text.split_whitespace().skip_while(|&word| word != "Pss:").nth(1)?.parse::<u64>().ok()
        };
        self.processes().into_iter().filter_map(kibibytes).sum::<u64>() << 10
    }

    fn processes(&self) -> Vec<u32> {
        let (mut pids, mut next) = (vec![self.process.id()], 0);
        while let Some(&pid) = pids.get(next) {
            for list in threads(pid).filter_map(|thread| fs::read_to_string(thread.join("children")).ok()) {
                pids.extend(list.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
            }
            next += 1;
        }
        pids
    }
}

fn threads(pid: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        let _ = self.process.wait();
    }
}

/// The floor of a step: the same web framework, sending each message back.
#[actix_web::main]
pub async fn echo(port: u16) -> Result<()> {
    let upgrade = async |request: HttpRequest, body: web::Payload| {
        let (response, mut sender, mut receiver) = actix_ws::handle(&request, body)?;
        actix_web::rt::spawn(async move {
            while let Some(Ok(actix_ws::Message::Text(text))) = receiver.recv().await
                && sender.text(text).await.is_ok()
            {}
        });
        actix_web::Result::<_>::Ok(response)
    };
    let server = HttpServer::new(move || App::new().route("/ws", web::get().to(upgrade)));
    Ok(server.tcp_nodelay(true).shutdown_timeout(0).bind(("127.0.0.1", port))?.run().await?)
}
