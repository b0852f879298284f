//! The server's end of the warm interpreter, and its pool of waiting children.
//! `programs/zygote.c` describes the protocol.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IoSlice, PipeReader};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::thread::JoinHandle;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::net::{
    self, AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};

use crate::sandbox::policy::identity::Identity;
use crate::sandbox::policy::profile::Launch;
use crate::sandbox::scheduling::lag::Lag;
use crate::sandbox::scheduling::machine::cores;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/zygote.so"));

/// A child that has been ordered. It may not be forked yet: its job can wait in the channel.
pub struct Child {
    pub channel: UnixStream,
    pub output: PipeReader,
    pub lifeline: UnixStream,
    pub lag: Lag,
    pub zygote_pid: u32,
}

impl Child {
    /// As `programs/child.c` reads it. The workspace comes first among `descriptors`, and a `nice` of 0 is none.
    pub fn send_job(
        &self,
        details: &[u8],
        source: &str,
        nice: i32,
        descriptors: &[BorrowedFd<'_>],
    ) -> io::Result<()> {
        let length = |bytes: &[u8]| i32::try_from(bytes.len()).map_err(io::Error::other);
        let header = [length(details)?, length(source.as_bytes())?, nice].map(i32::to_ne_bytes);
        send(self.channel.as_fd(), &[header.as_flattened(), details, source.as_bytes()].concat(), descriptors)
    }
}

pub struct Pool {
    launch: Launch,
    size: usize,
    identity: Identity,
    policy_json: Vec<u8>,
    zygote: Option<Zygote>,
    waiting: VecDeque<Child>,
    calls: usize,
    cores: usize,
    closed: bool,
}

impl Pool {
    pub fn new(launch: Launch, size: usize, identity: Identity, policy_json: Vec<u8>) -> Self {
        Self {
            launch,
            size,
            identity,
            policy_json,
            zygote: None,
            waiting: VecDeque::new(),
            calls: 0,
            cores: cores(),
            closed: false,
        }
    }

    /// A waiting child, or else a new one. A zygote that has died is replaced.
    pub fn take(&mut self) -> io::Result<Child> {
        while let Some(child) = self.waiting.pop_front() {
            if is_open(child.channel.as_fd()) && is_open(child.lifeline.as_fd()) {
                return Ok(child);
            }
        }
        if self.closed {
            return Err(io::Error::other("the sandbox has shut down"));
        }
        let zygote = match self.zygote.take() {
            Some(zygote) if is_open(zygote.control.as_fd()) => zygote,
            _ => Zygote::start(self)?,
        };
        self.zygote.insert(zygote).order()
    }

    /// A dying zygote closes its descriptors one by one, so `take` could yet find some of them open.
    pub fn forget(&mut self, zygote_pid: u32) {
        self.waiting.retain(|child| child.zygote_pid != zygote_pid);
        self.zygote.take_if(|zygote| zygote.pid == zygote_pid);
    }

    pub fn call_began(&mut self) {
        self.calls += 1;
    }

    /// Refills the pool now, so that the fork does not compete with the call for a core. While other calls
    /// could use every core, a child that is made ahead of time would only add work.
    pub fn call_ended(&mut self) {
        self.calls -= 1;
        while self.calls < self.cores
            && self.waiting.len() < self.size
            && let Some(Ok(child)) = self.zygote.as_ref().map(Zygote::order)
        {
            self.waiting.push_back(child);
        }
    }

    /// Returns once the zygote has ended and reaped every child.
    pub fn close(&mut self) {
        self.closed = true;
        self.waiting.clear();
        if let Some(Zygote { control, monitor, .. }) = self.zygote.take() {
            drop(control);
            let _ = monitor.join();
        }
    }
}

struct Zygote {
    pid: u32,
    control: OwnedFd,
    /// Passes the zygote's own output to the log, and reaps it.
    monitor: JoinHandle<()>,
}

impl Zygote {
    fn start(pool: &Pool) -> io::Result<Self> {
        let (control, far_end) =
            net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        // In memory, as no folder is sure to allow both writing and running.
        let library = File::from(memfd_create("zygote", MemfdFlags::CLOEXEC)?);
        library.write_all_at(LIBRARY, 0)?;
        let Launch { python, arguments, environment, own_ruleset } = &pool.launch;
        if let Some(ruleset) = own_ruleset {
            send(control.as_fd(), b"L", &[ruleset.as_fd()])?;
        }
        send(control.as_fd(), &pool.policy_json, &[])?;
        let (messages, writer) = io::pipe()?;
        let mut process = (pool.identity.command(python))
            .args(arguments)
            // For its clock. The shell's own preloaded library has that too, and takes this one's place.
            .env("LD_PRELOAD", "/proc/self/fd/0")
            .envs(environment.iter().cloned())
            .stdin(library)
            .stdout(far_end)
            .stderr(writer)
            .spawn()
            .map_err(|error| {
                io::Error::new(error.kind(), format!("cannot start {}: {error}", python.display()))
            })?;
        let pid = process.id();
        let monitor = std::thread::Builder::new().name("zygote-monitor".into()).spawn(move || {
            for line in BufReader::new(messages).lines().map_while(Result::ok) {
                tracing::warn!("zygote: {line}");
            }
            if let Ok(status) = process.wait()
                && !status.success()
            {
                tracing::warn!("the zygote ended with {status}");
            }
        })?;
        Ok(Self { pid, control, monitor })
    }

    fn order(&self) -> io::Result<Child> {
        let (channel, far_channel) = UnixStream::pair()?;
        let (output, far_output) = io::pipe()?;
        // Or a child of another user could not open /dev/stdout.
        rustix::fs::fchmod(&far_output, rustix::fs::Mode::from_raw_mode(0o622))?;
        let (lifeline, far_lifeline) = UnixStream::pair()?;
        let lag = Lag::new()?;
        let descriptors = [far_channel.as_fd(), far_output.as_fd(), far_lifeline.as_fd(), lag.as_fd()];
        send(self.control.as_fd(), b"F", &descriptors)?;
        channel.set_nonblocking(true)?;
        lifeline.set_nonblocking(true)?;
        rustix::io::ioctl_fionbio(&output, true)?;
        Ok(Child { channel, output, lifeline, lag, zygote_pid: self.pid })
    }
}

/// Sends all of `bytes`, with up to four descriptors, or fails without waiting.
fn send(socket: BorrowedFd<'_>, bytes: &[u8], descriptors: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
    let mut ancillary = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() {
        ancillary.push(SendAncillaryMessage::ScmRights(descriptors));
    }
    let sent = net::sendmsg(
        socket,
        &[IoSlice::new(bytes)],
        &mut ancillary,
        SendFlags::DONTWAIT | SendFlags::NOSIGNAL,
    )?;
    if sent == bytes.len() { Ok(()) } else { Err(io::Error::other("the message is too long for the socket")) }
}

/// Whether anyone still holds the socket's other end.
fn is_open(socket: BorrowedFd<'_>) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let hung_up = poll(&mut [PollFd::new(&socket, PollFlags::empty())], Some(&Timespec::default()));
    hung_up != Ok(1)
}
