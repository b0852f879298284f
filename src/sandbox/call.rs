//! Follows one child from its job to its end.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::capture::Capture;
use super::limits::{Limit, Limits};
use super::watchdog::{self, Watchdog};
use super::zygote::Child;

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
    /// The policy lets no script send SIGKILL, so most likely the kernel was short of memory.
    #[error("the child was killed from outside")]
    Killed,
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
    /// `child` has been sent its job.
    pub fn new(child: Child) -> io::Result<Self> {
        Ok(Self {
            channel: UnixStream::from_std(child.channel)?,
            output: pipe::Receiver::from_owned_fd_unchecked(OwnedFd::from(child.output))?,
            lifeline: BufReader::with_capacity(128, UnixStream::from_std(child.lifeline)?).lines(),
            zygote_pid: child.zygote_pid,
            leader: None,
            peak_bytes: None,
        })
    }

    pub async fn follow(
        &mut self,
        watchdog: &mut Watchdog<'_>,
        capture: &mut Capture,
    ) -> Result<Ending, Interruption> {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let ending = self.wait_for_ending(watchdog, capture, &mut chunk).await;
        // Whatever it printed before the end is in the pipe. Waiting for end of file would add the
        // time that the kernel takes to tear the process down.
        chunk.clear();
        if rustix::io::read(&self.output, rustix::buffer::spare_capacity(&mut chunk)).is_ok() {
            capture.push(&chunk);
        }
        ending
    }

    async fn wait_for_ending(
        &mut self,
        watchdog: &mut Watchdog<'_>,
        capture: &mut Capture,
        chunk: &mut Vec<u8>,
    ) -> Result<Ending, Interruption> {
        let pid = match self.lifeline.next_line().await?.as_deref() {
            Some("busy") => return Err(Interruption::NoFork),
            line => line
                .and_then(|line| line.strip_prefix("pid ")?.parse().ok())
                .and_then(Pid::from_raw)
                .ok_or(Interruption::ZygoteGone)?,
        };
        // Only our own code has run before this byte, and only the agent's word comes after it.
        self.channel.read_u8().await.map_err(|_| Interruption::NotConfined)?;

        self.leader = Some(pid);
        let limits = watchdog.limits();
        watchdog.start_clock();
        let mut ticks = interval_at(Instant::now() + watchdog::INTERVAL, watchdog::INTERVAL);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut channel_is_open, mut output_is_open) = (true, true);
        loop {
            tokio::select! {
                exit_code = self.channel.read_u8(), if channel_is_open => match exit_code {
                    Ok(code) => return Ok(Ending::Exited(code)),
                    Err(_) => channel_is_open = false,
                },
                count = self.output.read_buf(chunk), if output_is_open => {
                    output_is_open = count? > 0;
                    capture.push(chunk);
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
                _ = ticks.tick() => if let Some(limit) = watchdog.check(pid) {
                    return Ok(Ending::Stopped(limit));
                },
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
    match status.signal() {
        None => Ok(Ending::Exited(status.code().and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX))),
        Some(libc::SIGKILL) => limits.spent_cpu(cpu).map(Ending::Stopped).ok_or(Interruption::Killed),
        Some(signal) => Ok(Ending::Signalled(signal)),
    }
}
