//! A container's first process. It starts the real one, passes signals on to it, and reaps every orphan.
//!
//! The server cannot reap for itself, as it would take the statuses that its own threads wait for.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Result;
use rustix::process::{self, DumpableBehavior, Pid, Signal, WaitOptions};
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main(flavor = "current_thread")]
pub async fn run() -> Result<ExitCode> {
    // Its environment holds the same secrets as the server's.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut child_ended = signal(SignalKind::child())?;
    let mut command = Command::new(std::env::current_exe()?);
    let real = Pid::from_child(&command.arg0("deskgym").args(std::env::args_os().skip(1)).spawn()?);
    loop {
        tokio::select! {
            _ = terminate.recv() => process::kill_process(real, Signal::TERM)?,
            _ = interrupt.recv() => process::kill_process(real, Signal::INT)?,
            _ = child_ended.recv() => while let Some((pid, status)) = process::wait(WaitOptions::NOHANG)? {
                if pid == real {
                    let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                    return Ok(code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from));
                }
            },
        }
    }
}
