"""The warm interpreter. It forks a child for each call, and never sees a secret or any agent code.

Its standard input is the control socket. The first packet holds the seccomp filters, and each later
one asks for a child and carries three descriptors:

channel   the job comes in; the child answers READY once confined, then one byte: its exit code
output    the child's standard output and error
lifeline  the zygote writes the pid, then the wait status and CPU time; end of file kills the child
"""

import atexit
import builtins
import contextlib
import ctypes
import gc
import importlib
import io
import json
import linecache
import os
import resource
import select
import shutil
import signal
import socket
import struct
import sys
import traceback
import types
from typing import NoReturn

PRELOADED = (
    "bisect collections csv datetime decimal fractions functools heapq ipaddress itertools math pathlib "
    "random re statistics string textwrap encodings.utf_8_sig"
)
SCRIPT_NAME = "script.py"
BUFFERED_FILES = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}
REHEARSAL = "import csv, json, re\nwords = [f'{n}' for n in json.loads('[1]')]\nprint(end='')"
READY = b"R"
CHANNEL = 3
MAX_DESCRIPTOR = 1 << 20
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_SECCOMP = 1, 4, 22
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


# The script, run as `python script.py` would run it.


def run_script(source: str) -> int:
    main = types.ModuleType("__main__")
    vars(main).update(__file__=SCRIPT_NAME, __builtins__=builtins, __annotations__={})
    sys.modules["__main__"] = main
    linecache.cache[SCRIPT_NAME] = (len(source), None, io.StringIO(source).readlines(), SCRIPT_NAME)
    try:
        exec(compile(source, SCRIPT_NAME, "exec", dont_inherit=True), vars(main))
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return (request.code or 0) & 0xFF
        print(request.code, file=sys.stderr)
        return 1
    except BaseException as error:
        # The first frame is this function's.
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        # The built-in hook would look on disk for the lines of a traceback.
        needs_source = error.__traceback__ and sys.excepthook is sys.__excepthook__
        hook = traceback.print_exception if needs_source else sys.excepthook
        hook(type(error), error, error.__traceback__)
        return 1
    return 0


def flush(*files: object) -> None:
    for file in files:
        with contextlib.suppress(Exception):
            file.flush()  # type: ignore[attr-defined]


def finalize() -> None:
    """What the interpreter does at exit, less freeing the modules that the zygote loaded."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    release_main()


def release_main() -> None:
    # The collector may close a file's descriptor before its buffer, so flush first.
    flush(*[item for item in gc.get_objects() if type(item) in BUFFERED_FILES])
    sys.modules.pop("__main__", None)
    gc.collect()
    flush(sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)


# The child.


def prepare(channel: int, output: int, zygote_pid: int, child_filter: Filter | None) -> None:
    """All the confinement that does not depend on the job, done while waiting for one."""
    os.setpgid(0, 0)
    checked(libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0))
    if os.getppid() != zygote_pid:
        raise ProcessLookupError("the zygote is gone")
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.dup2(channel, CHANNEL)
    os.closerange(CHANNEL + 1, MAX_DESCRIPTOR)
    if child_filter:
        child_filter.install()
    # A rehearsal, so that the pages which every call writes to are copied before the job comes.
    run_script(REHEARSAL)
    release_main()


def take_job(channel: socket.socket) -> str:
    """Enters the job's workspace and limits, and only then reads its source."""
    header, (workspace, *rulesets), _, _ = socket.recv_fds(channel, 4096, 2)
    job = json.loads(header)
    os.fchdir(workspace)
    for ruleset in rulesets:
        checked(libc.syscall(SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0))
    os.closerange(CHANNEL + 1, MAX_DESCRIPTOR)
    for limit, value in job["rlimits"]:
        resource.setrlimit(limit, (value, value))
    if job["nice"] is not None:
        os.setpriority(os.PRIO_PROCESS, 0, job["nice"])
    sys.path.insert(0, job["folder"])
    os.environ["HOME"] = os.environ["TMPDIR"] = job["folder"]
    source = channel.recv(job["source_bytes"], socket.MSG_WAITALL) if job["source_bytes"] else b""
    os.write(CHANNEL, READY)
    return source.decode()


def serve_one_call(channel: socket.socket) -> int:
    source = take_job(channel)
    gc.enable()
    exit_code = run_script(source)
    finalize()
    # Saying so lets the server reply without waiting for this process to be torn down.
    with contextlib.suppress(OSError):
        os.write(CHANNEL, bytes([exit_code]))
    return exit_code


# The zygote.


class Zygote:
    def __init__(self, control: socket.socket) -> None:
        self.control = control
        self.pid = os.getpid()
        self.lifelines: dict[int, int] = {}
        self.pids: dict[int, int] = {}
        self.child_ended, wake = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.poller = select.poll()
        self.poller.register(control, select.POLLIN)
        self.poller.register(self.child_ended, select.POLLIN)
        self.child_filter = self.install_filters()

    def install_filters(self) -> Filter | None:
        filters = json.loads(self.control.recv(1 << 17))
        try:
            for instructions in filters["zygote"]:
                Filter(instructions).install()
        except OSError as error:
            # The self-test finds this out, and the isolation mode decides what follows.
            print(f"seccomp is unavailable: {error}", file=sys.stderr)
            return None
        return Filter(filters["child"])

    def serve(self) -> None:
        while True:
            ready = {descriptor for descriptor, _ in self.poller.poll()}
            # In this order, no descriptor is closed and reused while it is still in `ready`.
            for lifeline in ready & self.pids.keys():
                self.poller.unregister(lifeline)
                os.kill(self.pids.pop(lifeline), signal.SIGKILL)
            if self.child_ended in ready:
                os.read(self.child_ended, 4096)
                self.reap(os.WNOHANG)
            if self.control.fileno() in ready:
                request, descriptors, _, _ = socket.recv_fds(self.control, 1, 3)
                if not request:
                    break
                self.fork(*descriptors)
        for pid in self.lifelines:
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
            prepare(channel, output, self.pid, self.child_filter)
            # The control socket's descriptor is the channel by now.
            exit_code = serve_one_call(self.control)
        except Exception as error:
            os.write(2, f"{error!r}\n".encode())
        finally:
            os._exit(exit_code)

    def reap(self, options: int) -> None:
        while self.lifelines:
            pid, status, usage = os.wait4(-1, options)
            if pid == 0:
                return
            if not self.child_filter:
                # Without seccomp, it may have forked.
                with contextlib.suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
            lifeline = self.lifelines.pop(pid)
            if self.pids.pop(lifeline, None):
                self.poller.unregister(lifeline)
            tell(lifeline, f"ended {status} {usage.ru_utime + usage.ru_stime}")
            os.close(lifeline)


def tell(lifeline: int, line: str) -> None:
    with contextlib.suppress(OSError):
        os.write(lifeline, f"{line}\n".encode())


def main() -> None:
    os.closerange(CHANNEL, MAX_DESCRIPTOR)
    control = socket.socket(fileno=os.dup2(0, CHANNEL))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Under memory pressure the kernel should pick a sandbox, not the server.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    checked(libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))

    for name in PRELOADED.split():
        importlib.import_module(name)
    # The policy refuses chmod and utime, which would fail every `shutil.copy`.
    shutil.copymode = shutil.copystat = lambda *_, **__: None
    # As on a terminal, so that the two streams interleave and a killed script's lines survive.
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(line_buffering=True)
    sys.argv = [SCRIPT_NAME]
    signal.signal(signal.SIGINT, signal.default_int_handler)

    # The first `compile` builds the syntax tree's types, which takes longer than most scripts.
    compile("", SCRIPT_NAME, "exec")

    zygote = Zygote(control)
    # Frozen objects are never scanned, so a child does not copy the pages that hold them.
    gc.disable()
    gc.freeze()
    zygote.serve()


main()
