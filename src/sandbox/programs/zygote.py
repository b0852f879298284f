"""The warm interpreter. It forks a child for each call, and never sees a secret or any agent code.

Its standard input is the library made of `zygote.c` and its neighbours, and its standard output the control
socket. The first packet holds the policy. The library reads the rest.
"""

import contextlib
import ctypes
import errno
import gc
import json
import os
import signal
import struct
import sys
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

LIBRARY = "/proc/self/fd/0"
CONTROL = CHANNEL = 3
MAX_DESCRIPTOR = 1 << 20
MAX_PACKET_BYTES = 1 << 17
PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER = 4, 22, 36
SECCOMP_MODE_FILTER = 2
AT_FDCWD = -100
# From `broker.h`.
BROKER, MOVES, MODES, RENAME = 1018, 4, 8, 3

libc = ctypes.CDLL(None, use_errno=True)
libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
# Only addresses in C refer to these.
kept_buffers: list[object] = []


class Profile(Protocol):
    """What a child does with its job, such as `script.py`. The shell has `warm_up` and `become_python`."""

    def warm_up(self) -> None:
        """Once, in the zygote."""

    def prepare(self, is_idle: bool) -> None:
        """In the child, before its job. Unless it is idle, the job is waiting."""

    def enter(self, details: bytes) -> list[str]:
        """In the workspace, before the limits apply. Only a profile that has `/app` is given details.

        Returns the folders that the call may write.
        """

    def run(self, source: str, channel: int) -> int:
        """Returns the exit code."""


def prctl(option: int, first: int, second: int = 0) -> None:
    if libc.prctl(option, first, second, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def array_of(layout: str, rows: list[Any]) -> int:
    """The address of a C array of structures."""
    buffer = ctypes.create_string_buffer(b"".join(struct.pack(layout, *row) for row in rows))
    kept_buffers.append(buffer)
    return ctypes.addressof(buffer)


def seccomp_programs(filters: list[list[list[int]]]) -> int:
    return array_of("HP", [(len(instructions), array_of("HBBI", instructions)) for instructions in filters])


def load_library() -> ctypes.PyDLL:
    if os.environ["LD_PRELOAD"] == LIBRARY:
        del os.environ["LD_PRELOAD"]
    library = ctypes.PyDLL(LIBRARY, os.RTLD_NOW, use_errno=True)
    library.serve.argtypes = [ctypes.c_void_p]
    library.enter_workspace.restype = library.enter_limits.restype = ctypes.py_object
    return library


def with_broker(rename: Callable[..., None], library: ctypes.PyDLL) -> Callable[..., None]:
    """Does for `os.rename` and `os.replace` what the preloaded library does in the profiles that have it."""

    def move(src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None) -> None:
        try:
            rename(src, dst, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd)
            return
        except OSError as error:
            failure = error
        if failure.errno == errno.EXDEV:
            source = (AT_FDCWD if src_dir_fd is None else src_dir_fd, os.fsencode(src))
            target = (AT_FDCWD if dst_dir_fd is None else dst_dir_fd, os.fsencode(dst))
            if library.ask_to_move(RENAME, *source, *target, 0) == 0:
                return
            number = ctypes.get_errno()
            failure = OSError(number, os.strerror(number), failure.filename, None, failure.filename2)
        try:
            raise failure
        except OSError:
            # Only a bare `raise` leaves this frame out of the traceback, where other hosts have none.
            failure.__traceback__ = None
            raise

    return move


def apply_policy(policy: dict[str, Any]) -> int:
    """Installs the zygote's filters. Returns the address of the rest, as a `struct policy`."""
    filters, limits = policy["filters"]["child"], policy["rlimits"]
    try:
        for instructions in policy["filters"]["zygote"]:
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, seccomp_programs([instructions]))
    except OSError as error:
        # The self-test finds this out, and the isolation mode decides what follows.
        print(f"seccomp is unavailable: {error}", file=sys.stderr)
        filters = []
    fields = (
        policy["cpu_s"] or 0,
        len(filters),
        seccomp_programs(filters),
        len(limits),
        array_of("LL", limits),
        policy["services"],
        policy["starts_programs"],
    )
    return array_of("LNPNPii", [fields])


def main(profile: Profile) -> NoReturn:
    os.closerange(CONTROL, MAX_DESCRIPTOR)
    os.dup2(1, CONTROL)
    os.dup2(2, 1)
    library = load_library()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Under memory pressure the kernel should pick a sandbox, not the server.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    prctl(PR_SET_DUMPABLE, 0)
    prctl(PR_SET_CHILD_SUBREAPER, 1)

    become_python = getattr(profile, "become_python", None)
    # Only the shell's heap is large enough to gain by it.
    if become_python:
        library.gather_heap()
    profile.warm_up()
    signal.signal(signal.SIGINT, signal.default_int_handler)

    # The first `compile` builds the syntax tree's types, which takes longer than most scripts.
    compile("", "", "exec")

    settings = json.loads(os.read(CONTROL, MAX_PACKET_BYTES))
    if settings["services"] & MOVES and "LD_PRELOAD" not in os.environ:
        os.rename, os.replace = with_broker(os.rename, library), with_broker(os.replace, library)
    has_file_services = settings["services"] & (MOVES | MODES)
    policy = apply_policy(settings)
    # A user's own code is loaded only now, under the filters.
    if load := getattr(profile, "load", None):
        load()
    # Frozen objects are never scanned, so a child does not copy the pages that hold them.
    gc.disable()
    gc.freeze()
    library.settle_heap()
    served = library.serve(policy)

    # Only children get here.
    exit_code = 1
    try:
        if become_python:
            os._exit(become_python(served))
        profile.prepare(is_idle=served == 1)
        folders = profile.enter(library.enter_workspace())
        if has_file_services:
            os.write(BROKER, b"".join(os.fsencode(folder) + b"\0" for folder in folders))
        exit_code = profile.run(library.enter_limits().decode(), CHANNEL)
    except Exception as error:
        os.write(2, f"{error!r}\n".encode())
    finally:
        os._exit(exit_code)
