//! The real binary, on a log of its own.

use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

const TICK_HEADER: &str = "X-Deskgym-Tick";

pub struct Server {
    process: Child,
    address: SocketAddr,
    http: reqwest::Client,
    _data: TempDir,
}

impl Server {
    pub async fn start(data: TempDir) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let process = Command::new(env!("CARGO_BIN_EXE_deskgym"))
            .args(["serve", "--port", &address.port().to_string(), "--data-dir"])
            .arg(data.path())
            .env("DESKGYM_LOG", "warn")
            .spawn()?;
        let server = Self { process, address, http: deskgym::remote::http::http_client()?, _data: data };
        for _ in 0..600 {
            if server.load("/web", None).await.is_ok() {
                return Ok(server);
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        bail!("the server did not start")
    }

    pub fn websocket_url(&self) -> String {
        format!("ws://{}/ws", self.address)
    }

    /// Reads a whole page or, with a tick, its next refresh. Returns the page's tick.
    pub async fn load(&self, page: &str, tick: Option<&str>) -> Result<String> {
        let request = self.http.get(format!("http://{}{page}", self.address));
        let response =
            tick.into_iter().fold(request, |request, tick| request.header(TICK_HEADER, tick)).send().await?;
        let tick = response.headers().get(TICK_HEADER).context("no tick")?.to_str()?.to_owned();
        response.error_for_status()?.bytes().await?;
        Ok(tick)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        let _ = self.process.wait();
    }
}
