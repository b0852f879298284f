//! Follows one child from its job to its end.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::sync::oneshot;

use super::capture::Capture;
use super::zygote::Child;
use crate::sandbox::policy::limits::{Limit, Limits};
use crate::sandbox::scheduling::lag::Lag;

/// A pipe's whole buffer.
const CHUNK_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(u8),
    Signalled(i32),
    Stopped(Limit),
}

impl Ending {
    /// What went wrong, in words for the agent or the log.
    pub fn complaint(self) -> Option<String> {
        match self {
            Self::Exited(0) => None,
            Self::Exited(code) => Some(format!("exit code {code}")),
            Self::Signalled(signal) => Some(format!("killed by signal {signal}")),
            Self::Stopped(limit) => Some(format!("stopped: {limit}")),
        }
    }
}

/// An end that the program did not bring about.
#[derive(Debug, thiserror::Error)]
pub enum Interruption {
    #[error("the system refused another process")]
    NoFork,
    #[error("the zygote ended")]
    ZygoteGone,
    #[error("the child could not confine itself")]
    NotConfined,
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub struct Call {
    channel: UnixStream,
    output: pipe::Receiver,
    lifeline: Lines<BufReader<UnixStream>>,
    pub zygote_pid: u32,
    /// Until the zygote says that the group is gone.
    leader: Option<Pid>,
    /// The most resident memory that the child ever had, as the kernel recorded it. Known once it is gone.
    pub peak_bytes: Option<u64>,
}

impl Call {
    /// `child` has been sent its job. Its lag is the watchdog's to keep.
    pub fn new(child: Child) -> io::Result<(Self, Lag)> {
        let call = Self {
            channel: UnixStream::from_std(child.channel)?,
            output: pipe::Receiver::from_owned_fd_unchecked(OwnedFd::from(child.output))?,
            lifeline: BufReader::with_capacity(128, UnixStream::from_std(child.lifeline)?).lines(),
            zygote_pid: child.zygote_pid,
            leader: None,
            peak_bytes: None,
        };
        Ok((call, child.lag))
    }

    /// Waits until the agent's code begins, and returns its process group. After an error none of it has run.
    pub async fn begin(&mut self, capture: &mut Capture) -> Result<Option<Pid>, Interruption> {
        let line = self.lifeline.next_line().await.unwrap_or_default();
        if line.as_deref() == Some("busy") {
            return Err(Interruption::NoFork);
        }
        let pid = line.and_then(|line| line.strip_prefix("pid ")?.parse().ok()).and_then(Pid::from_raw);
        // Only our own code has run before this byte, and only the agent's word comes after it.
        if self.channel.read_u8().await.is_err() {
            self.read_rest(capture);
            return Err(if pid.is_some() { Interruption::NotConfined } else { Interruption::ZygoteGone });
        }
        self.leader = pid;
        Ok(pid)
    }

    /// `stopped` gives the limit that the watchdog has found passed.
    pub async fn follow(
        &mut self,
        limits: &Limits,
        stopped: oneshot::Receiver<Limit>,
        capture: &mut Capture,
    ) -> Result<Ending, Interruption> {
        let ending = self.wait_for_ending(limits, stopped, capture).await;
        self.read_rest(capture);
        ending
    }

    /// Whatever it printed before the end is in the pipe. Waiting for end of file would add the time that
    /// the kernel takes to tear the process down.
    fn read_rest(&mut self, capture: &mut Capture) {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        if rustix::io::read(&self.output, rustix::buffer::spare_capacity(&mut chunk)).is_ok() {
            capture.push(&chunk);
        }
    }

    async fn wait_for_ending(
        &mut self,
        limits: &Limits,
        mut stopped: oneshot::Receiver<Limit>,
        capture: &mut Capture,
    ) -> Result<Ending, Interruption> {
        let began = Instant::now();
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let (mut channel_is_open, mut output_is_open) = (true, true);
        loop {
            tokio::select! {
                exit_code = self.channel.read_u8(), if channel_is_open => match exit_code {
                    // One that may have passed its limit while the server stalled waits for the kernel's figure.
                    Ok(code) if limits.spent_cpu(began.elapsed()).is_none() => return Ok(Ending::Exited(code)),
                    _ => channel_is_open = false,
                },
                count = self.output.read_buf(&mut chunk), if output_is_open => {
                    output_is_open = count? > 0;
                    capture.push(&chunk);
                    chunk.clear();
                    if capture.total() > limits.output_bytes {
                        return Ok(Ending::Stopped(Limit::Output(limits.output_bytes)));
                    }
                }
                line = self.lifeline.next_line() => {
                    let line = line?.ok_or(Interruption::ZygoteGone)?;
                    (self.leader, self.peak_bytes) = (None, peak_of(&line));
                    return ending_of(&line, limits);
                }
                Ok(limit) = &mut stopped => return Ok(Ending::Stopped(limit)),
            }
        }
    }

    /// Has the zygote kill the child and all that it started, and waits until they are gone.
    pub async fn end(&mut self) {
        let _ = self.lifeline.get_mut().get_mut().shutdown().await;
        while let Ok(Some(line)) = self.lifeline.next_line().await {
            (self.leader, self.peak_bytes) = (None, peak_of(&line));
        }
        // A dead zygote takes only its own children along.
        if let Some(leader) = self.leader.take() {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

fn peak_of(line: &str) -> Option<u64> {
    line.strip_prefix("ended ")?.split(' ').nth(2)?.parse::<u64>().ok().map(|kibibytes| kibibytes << 10)
}

fn ending_of(line: &str, limits: &Limits) -> Result<Ending, Interruption> {
    let parse = |line: &str| {
        let mut fields = line.strip_prefix("ended ")?.split(' ');
        let status = ExitStatus::from_raw(fields.next()?.parse().ok()?);
        Some((status, Duration::try_from_secs_f64(fields.next()?.parse().ok()?).ok()?))
    };
    let (status, cpu) = parse(line).ok_or(Interruption::ZygoteGone)?;
    Ok(match (limits.spent_time(cpu), status.signal()) {
        (Some(limit), _) => Ending::Stopped(limit),
        (None, Some(signal)) => Ending::Signalled(signal),
        (None, None) => {
            Ending::Exited(status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))
        }
    })
}
