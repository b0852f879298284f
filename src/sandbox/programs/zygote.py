"""The warm interpreter. It forks a child for each call, and never sees a secret or any agent code.

Its standard input is the control socket. The first packet holds the seccomp filters and the CPU limit, and
each later one asks for a child and carries three descriptors:

channel   the job comes in; the child answers READY once confined, and may add one byte: its exit code
output    the child's standard output and error
lifeline  the zygote writes the pid and, once the child's whole process group is gone, its wait status,
          CPU time and peak memory; end of file kills the child
"""

import _signal  # type: ignore[import-not-found]
import contextlib
import ctypes
import gc
import json
import os
import resource
import select
import signal
import socket
import struct
import sys
from typing import Any, NoReturn, Protocol

READY = b"R"
CHANNEL = 3
MAX_DESCRIPTOR = 1 << 20
# A group's last member may vanish without a signal to us.
SWEEP_MS = 10
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER = 1, 4, 22, 36
SECCOMP_MODE_FILTER = 2
SYS_LANDLOCK_RESTRICT_SELF = 446

libc = ctypes.CDLL(None, use_errno=True)
libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
libc.syscall.argtypes = [ctypes.c_long] * 3


def checked(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class Filter:
    """A seccomp program, laid out as the kernel takes it."""

    def __init__(self, instructions: list[list[int]]) -> None:
        self._code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in instructions))
        header = struct.pack("HP", len(instructions), ctypes.addressof(self._code))
        self._header = ctypes.create_string_buffer(header)

    def install(self) -> None:
        checked(libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(self._header), 0, 0))


class Profile(Protocol):
    """What a child does with its job, such as `script.py` or `shell.py`."""

    def warm_up(self) -> None:
        """Once, in the zygote."""

    def prepare(self, channel: int) -> None:
        """While the child waits for its job."""

    def enter(self, job: dict[str, Any]) -> None:
        """In the workspace, before the limits apply."""

    def run(self, source: str, channel: int) -> int:
        """Returns the exit code."""


# The child.


def prepare(channel: int, output: int, zygote_pid: int, cpu_s: int | None, filters: list[Filter]) -> None:
    """All the confinement that does not depend on the job, done while waiting for one."""
    os.setpgid(0, 0)
    checked(libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0))
    if os.getppid() != zygote_pid:
        raise ProcessLookupError("the zygote is gone")
    signal.set_wakeup_fd(-1)
    # The wrapper in `signal` raises and catches an exception, which would copy dozens of pages.
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.dup2(channel, CHANNEL)
    os.closerange(CHANNEL + 1, MAX_DESCRIPTOR)
    if cpu_s:
        # It fails only under a limit that is lower already.
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_CPU, (cpu_s, cpu_s))
    for child_filter in filters:
        child_filter.install()


def take_job(channel: socket.socket, profile: Profile) -> str:
    """Enters the job's workspace and limits, and only then reads its source."""
    header, (workspace, *rulesets), _, _ = socket.recv_fds(channel, 4096, 2)
    job = json.loads(header)
    os.fchdir(workspace)
    for ruleset in rulesets:
        checked(libc.syscall(SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0))
    for descriptor in (workspace, *rulesets):
        os.close(descriptor)
    profile.enter(job)
    for limit, value in job["rlimits"]:
        resource.setrlimit(limit, (value, value))
    if job["nice"] is not None:
        os.setpriority(os.PRIO_PROCESS, 0, job["nice"])
    source = channel.recv(job["source_bytes"], socket.MSG_WAITALL) if job["source_bytes"] else b""
    os.write(CHANNEL, READY)
    return source.decode()


# The zygote.


class Zygote:
    def __init__(self, control: socket.socket, profile: Profile) -> None:
        self.control = control
        self.profile = profile
        self.pid = os.getpid()
        self.lifelines: dict[int, int] = {}
        self.pids: dict[int, int] = {}
        # By process group, the report that waits for its last member to die.
        self.dying: dict[int, str] = {}
        self.child_ended, wake = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.poller = select.poll()
        self.poller.register(control, select.POLLIN)
        self.poller.register(self.child_ended, select.POLLIN)
        policy = json.loads(control.recv(1 << 17))
        self.cpu_s: int | None = policy["cpu_s"]
        self.child_filters = self.install_filters(policy["filters"])

    def install_filters(self, filters: dict[str, Any]) -> list[Filter]:
        try:
            for instructions in filters["zygote"]:
                Filter(instructions).install()
        except OSError as error:
            # The self-test finds this out, and the isolation mode decides what follows.
            print(f"seccomp is unavailable: {error}", file=sys.stderr)
            return []
        return [Filter(instructions) for instructions in filters["child"]]

    def serve(self) -> None:
        while True:
            ready = {descriptor for descriptor, _ in self.poller.poll(SWEEP_MS if self.dying else None)}
            # In this order, no descriptor is closed and reused while it is still in `ready`.
            for lifeline in ready & self.pids.keys():
                self.poller.unregister(lifeline)
                os.kill(self.pids.pop(lifeline), signal.SIGKILL)
            if self.child_ended in ready:
                os.read(self.child_ended, 4096)
                self.reap(os.WNOHANG)
            self.sweep()
            if self.control.fileno() in ready:
                request, descriptors, _, _ = socket.recv_fds(self.control, 1, 3)
                if not request:
                    break
                self.fork(*descriptors)
        for pid in self.pids.values():
            os.kill(pid, signal.SIGKILL)
        self.reap(0)

    def fork(self, channel: int, output: int, lifeline: int) -> None:
        try:
            pid = os.fork()
        except OSError:
            tell(lifeline, "busy")
            os.close(lifeline)
        else:
            if pid == 0:
                self.become_child(channel, output)
            self.lifelines[pid], self.pids[lifeline] = lifeline, pid
            self.poller.register(lifeline, select.POLLIN)
            tell(lifeline, f"pid {pid}")
        os.close(channel)
        os.close(output)

    def become_child(self, channel: int, output: int) -> NoReturn:
        exit_code = 1
        try:
            prepare(channel, output, self.pid, self.cpu_s, self.child_filters)
            self.profile.prepare(CHANNEL)
            # The control socket's descriptor is the channel by now.
            exit_code = self.profile.run(take_job(self.control, self.profile), CHANNEL)
        except Exception as error:
            os.write(2, f"{error!r}\n".encode())
        finally:
            os._exit(exit_code)

    def reap(self, options: int) -> None:
        with contextlib.suppress(ChildProcessError):
            while self.lifelines and (ended := os.wait4(-1, options))[0]:
                pid, status, usage = ended
                # Any other pid is an orphan that a child left.
                if pid in self.lifelines:
                    if self.pids.pop(self.lifelines[pid], None):
                        self.poller.unregister(self.lifelines[pid])
                    self.dying[pid] = f"ended {status} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}"
                self.sweep()

    def sweep(self) -> None:
        for group in list(self.dying):
            # Without seccomp, a process could leave the group and keep a dead member in it for ever.
            if not kill_group(group) or not self.child_filters:
                lifeline = self.lifelines.pop(group)
                tell(lifeline, self.dying.pop(group))
                os.close(lifeline)


def kill_group(group: int) -> bool:
    """Whether it had a member."""
    try:
        os.killpg(group, signal.SIGKILL)
    except OSError:
        return False
    return True


def tell(lifeline: int, line: str) -> None:
    with contextlib.suppress(OSError):
        os.write(lifeline, f"{line}\n".encode())


def main(profile: Profile) -> None:
    os.closerange(CHANNEL, MAX_DESCRIPTOR)
    control = socket.socket(fileno=os.dup2(0, CHANNEL))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Under memory pressure the kernel should pick a sandbox, not the server.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    checked(libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))
    checked(libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))

    profile.warm_up()
    signal.signal(signal.SIGINT, signal.default_int_handler)

    # The first `compile` builds the syntax tree's types, which takes longer than most scripts.
    compile("", "", "exec")

    zygote = Zygote(control, profile)
    # Frozen objects are never scanned, so a child does not copy the pages that hold them.
    gc.disable()
    gc.freeze()
    zygote.serve()
