"""The warm interpreter. It forks a child for each call, and never sees a secret or any agent code.

Its standard input is the control socket. The first packet holds the library made of `zygote.c` and `child.c`,
and the second the policy. The library reads the rest.
"""

import contextlib
import ctypes
import gc
import json
import os
import signal
import struct
import sys
from typing import Any, NoReturn, Protocol

CONTROL = CHANNEL = 3
MAX_DESCRIPTOR = 1 << 20
MAX_PACKET_BYTES = 1 << 17
PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER = 4, 22, 36
SECCOMP_MODE_FILTER = 2

libc = ctypes.CDLL(None, use_errno=True)
libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
# Only addresses in C refer to these.
kept_buffers: list[object] = []


class Profile(Protocol):
    """What a child does with its job, such as `script.py` or `shell.py`."""

    def warm_up(self) -> None:
        """Once, in the zygote."""

    def prepare(self, is_idle: bool) -> None:
        """In the child, before its job. Unless it is idle, the job is waiting."""

    def enter(self, details: bytes) -> None:
        """In the workspace, before the limits apply. A profile that has `/app` is given JSON."""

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
    # From memory, as no folder is sure to allow both writing and running. Some Pythons lack this call.
    with open(libc.memfd_create(b"zygote", 0), "wb", buffering=0) as file:
        file.write(os.read(CONTROL, MAX_PACKET_BYTES))
        library = ctypes.PyDLL(f"/proc/self/fd/{file.fileno()}", os.RTLD_NOW)
    library.serve.argtypes = [ctypes.c_void_p]
    library.enter_workspace.restype = library.enter_limits.restype = ctypes.py_object
    return library


def apply_policy() -> int:
    """Installs the zygote's filters. Returns the address of the rest, as a `struct policy`."""
    policy = json.loads(os.read(CONTROL, MAX_PACKET_BYTES))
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
    )
    return array_of("LNPNP", [fields])


def main(profile: Profile) -> NoReturn:
    os.closerange(CONTROL, MAX_DESCRIPTOR)
    os.dup2(0, CONTROL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    library = load_library()
    # Under memory pressure the kernel should pick a sandbox, not the server.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    prctl(PR_SET_DUMPABLE, 0)
    prctl(PR_SET_CHILD_SUBREAPER, 1)

    profile.warm_up()
    signal.signal(signal.SIGINT, signal.default_int_handler)

    # The first `compile` builds the syntax tree's types, which takes longer than most scripts.
    compile("", "", "exec")

    policy = apply_policy()
    # Frozen objects are never scanned, so a child does not copy the pages that hold them.
    gc.disable()
    gc.freeze()
    is_idle = library.serve(policy) == 1

    # Only children get here.
    exit_code = 1
    try:
        profile.prepare(is_idle)
        profile.enter(library.enter_workspace())
        exit_code = profile.run(library.enter_limits().decode(), CHANNEL)
    except Exception as error:
        os.write(2, f"{error!r}\n".encode())
    finally:
        os._exit(exit_code)
