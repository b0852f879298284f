//! Contenders without a server: programs that read scripts from one pipe, and print to another.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;

use crate::contenders::{ROOT, python};

pub struct Piped {
    process: Child,
    /// `None` only while it is dropped.
    scripts: Option<pipe::Sender>,
    output: BufReader<pipe::Receiver>,
}

impl Piped {
    pub fn bare_fork() -> Result<Self> {
        Self::bare_fork_on(&python()?, "collections csv re")
    }

    pub fn bare_fork_on(python: &Path, preloaded: &str) -> Result<Self> {
        Self::launch(python, "bare_fork.py", &[preloaded])
    }

    /// `program` is a file beside this one.
    pub fn launch(python: &Path, program: &str, arguments: &[&str]) -> Result<Self> {
        let ((scripts, input), (far_output, output)) = (pipe::pipe()?, pipe::pipe()?);
        let process = Command::new(python)
            .args(["-I", "-B", &format!("{ROOT}/benches/speed/{program}")])
            .args(arguments)
            .env("OPENBLAS_NUM_THREADS", "1")
            .stdin(Stdio::from(input.into_blocking_fd()?))
            .stdout(Stdio::from(far_output.into_blocking_fd()?))
            .spawn()?;
        Ok(Self { process, scripts: Some(scripts), output: BufReader::new(output) })
    }

    /// The first line that `script` prints.
    pub async fn run(&mut self, script: &str) -> Result<String> {
        self.run_until(script, b'\n').await
    }

    /// All that `script` prints when it is run in `folder`.
    pub async fn run_in(&mut self, folder: &Path, script: &str) -> Result<String> {
        // A JSON string is a Python string too.
        let (folder, script) = (json!(folder), json!(script));
        let wrapped = format!(
            "import os, sys\nos.chdir({folder})\nsys.path.insert(0, {folder})\n\
             try: exec({script}, {{'__name__': '__main__'}})\nfinally: print(end='\\0', flush=True)"
        );
        let mut output = self.run_until(&wrapped, 0).await?;
        output.pop();
        Ok(output)
    }

    async fn run_until(&mut self, script: &str, last_byte: u8) -> Result<String> {
        if let Some(scripts) = &mut self.scripts {
            scripts.write_all(format!("{}\n", json!(script)).as_bytes()).await?;
        }
        let mut output = Vec::new();
        ensure!(self.output.read_until(last_byte, &mut output).await? > 0, "a contender has ended");
        Ok(String::from_utf8(output)?)
    }
}

impl Drop for Piped {
    /// It ends with its input, and so can clear up after itself.
    fn drop(&mut self) {
        self.scripts = None;
        let _ = self.process.wait();
    }
}
