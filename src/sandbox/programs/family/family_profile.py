"""The profile of a user's own family. The zygote loads the module, and each child answers one request.

A request is `{"call": a method of Family, ...its arguments}`. The reply is the child's last line.
"""

import contextlib
import ctypes
import faulthandler
import gc
import importlib.util
import json
import os
import random
import resource
import signal
import site
import socket
import sys
import traceback
import types
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import NoReturn

from family_calls import REQUEST_FILE, Family
from family_instances import Misuse, packed_instance, unpacked_state

CONTROL = 3
WARMING_REHEARSALS = 20
PR_SET_NO_NEW_PRIVS = 38
LANDLOCK_RESTRICT_SELF = 446
# Not the file's own name, which may also be that of a module that it imports.
MODULE_NAME = "__family__"
FILE = Path(os.environ.pop("FAMILY_FILE"))
PACKAGES = os.environ.pop("FAMILY_PACKAGES")
LOADING_S = int(os.environ.pop("FAMILY_LOADING_S"))
CALL_S = int(os.environ.pop("FAMILY_CALL_S"))
MEMORY_BYTES = int(os.environ.pop("FAMILY_MEMORY_BYTES"))

# Or else why it did not load.
family: Family | str = "it has not been loaded"


class Overdue(BaseException):
    """No `except Exception` in the family's code catches this."""


def warm_up() -> None:
    """Confines the zygote itself, as the module's top level is the user's code too."""
    with socket.socket(fileno=os.dup(CONTROL)) as control:
        _, (ruleset,), _, _ = socket.recv_fds(control, 1, 1)
    libc = ctypes.CDLL(None, use_errno=True)
    no_more = [ctypes.c_ulong(0)] * 3
    if libc.prctl(PR_SET_NO_NEW_PRIVS, ctypes.c_ulong(1), *no_more) or libc.syscall(
        LANDLOCK_RESTRICT_SELF, ruleset, 0
    ):
        raise OSError(ctypes.get_errno(), "Landlock could not be applied")
    os.close(ruleset)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    sys.dont_write_bytecode = True
    sys.argv = [FILE.name]
    if PACKAGES:
        sys.path.append(PACKAGES)
    sys.path.append(str(FILE.parent))
    # The interpreter writes to code that it runs until it has specialised it.
    for _ in range(WARMING_REHEARSALS):
        rehearse()


def load() -> None:
    global family

    def give_up(*_: object) -> NoReturn:
        raise Overdue(f"it was still loading after {LOADING_S} s")

    signal.signal(signal.SIGALRM, give_up)
    # The alarm repeats, in case a bare `except` swallows it.
    signal.setitimer(signal.ITIMER_REAL, LOADING_S, 0.1)
    try:
        # The zygote's own output is for its own faults.
        with (
            open(os.devnull, "w") as null,
            contextlib.redirect_stdout(null),
            contextlib.redirect_stderr(null),
        ):
            family = Family(import_module())
    except BaseException as error:
        signal.setitimer(signal.ITIMER_REAL, 0)
        family = where_and_what(error)
    signal.setitimer(signal.ITIMER_REAL, 0)
    # A call that hangs then prints where, even from inside a C function.
    faulthandler.register(signal.SIGALRM, all_threads=False)


def import_module() -> types.ModuleType:
    if PACKAGES:
        site.addsitedir(PACKAGES)
    loader = SourceFileLoader(MODULE_NAME, str(FILE))
    spec = importlib.util.spec_from_file_location(MODULE_NAME, FILE, loader=loader)
    assert spec is not None
    module = sys.modules[MODULE_NAME] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def where_and_what(error: BaseException) -> str:
    """One line, with the last place in the user's own files that `error` passed through."""
    if isinstance(error, Misuse):
        return str(error)
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    what = str(error) if isinstance(error, Overdue) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
        what = f"{type(error).__name__}: {error.msg}"
    if isinstance(error, ModuleNotFoundError):
        what += "; list a package in requirements.txt, or start a helper's name with _"
    own = [(name, line) for name, line in places if Path(name).is_relative_to(FILE.parent)]
    name, line = own[-1] if own else (str(FILE), 1)
    return f"{name}, line {line}: {what}"


def prepare(is_idle: bool) -> None:
    # With time to spare, copy the pages that every call writes to before the request comes.
    if is_idle:
        rehearse()


def rehearse() -> None:
    """Does our own part of a call, and runs none of the family's code."""
    rng = random.Random("rehearsal")
    rows = {f"row {number}": [rng.randint(1, 99), rng.choice("ab")] for number in rng.sample(range(99), 9)}
    calls = [("tool", {"key": key}) for key in rows]
    instance = {"instruction": "?", "answer": 0.5, "state": rows, "reference": calls, "decoys": {"a": 1}}
    request = json.loads(json.dumps(packed_instance(instance, False), ensure_ascii=False).encode())
    unpacked_state(request["state"])


def enter(details: bytes) -> list[str]:
    folder = os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()
    # It remembers the zygote's folder, which a child may not write.
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    return [folder]


def run(source: str, channel: int) -> int:
    gc.enable()
    signal.setitimer(signal.ITIMER_REAL, CALL_S / 2)
    reply = reply_to(source)
    signal.setitimer(signal.ITIMER_REAL, 0)
    with contextlib.suppress(Exception):
        sys.stdout.flush()
    with open(1, "wb", closefd=False) as output:
        output.write(b"\n" + reply)
    # Saying so lets the server go on without waiting for this process to be torn down.
    os.write(channel, b"\0")
    return 0


def reply_to(source: str) -> bytes:
    if isinstance(family, str):
        return json.dumps({"unloaded": family}, ensure_ascii=False).encode(errors="replace")
    try:
        request = json.loads(source or REQUEST_FILE.read_text("utf-8"))
        result = getattr(family, request.pop("call"))(**request)
        return json.dumps({"returned": result}, ensure_ascii=False).encode()
    except BaseException as error:
        return json.dumps({"raised": described(error)}, ensure_ascii=False).encode(errors="replace")


def described(error: BaseException) -> str:
    """The traceback from the family's first frame on."""
    if isinstance(error, Misuse):
        return f"{FILE.name}: {error}"
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith("<"):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))
