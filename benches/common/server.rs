//! The real binary, on a log of its own.

use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

pub struct Server {
    process: Child,
    address: SocketAddr,
    pub http: reqwest::Client,
    _data: TempDir,
}

pub fn command(data: &Path, port: u16) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_deskgym"));
    command.args(["serve", "--port", &port.to_string(), "--data-dir"]).arg(data);
    command
}

impl Server {
    pub async fn start(data: TempDir, flags: &[&str]) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let process = command(data.path(), address.port()).args(flags).env("DESKGYM_LOG", "warn").spawn()?;
        let server = Self { process, address, http: deskgym::remote::http::http_client()?, _data: data };
        for _ in 0..600 {
            if server.http.get(server.url("/health")).send().await.is_ok() {
                return Ok(server);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        bail!("the server did not start")
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn websocket_url(&self) -> String {
        format!("ws://{}/ws", self.address)
    }

    /// The rows of `/api/stats`.
    pub async fn totals(&self) -> Result<serde_json::Value> {
        let mut stats: serde_json::Value = self.http.get(self.url("/api/stats")).send().await?.json().await?;
        Ok(stats["tasks"].take())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        let _ = self.process.wait();
    }
}
