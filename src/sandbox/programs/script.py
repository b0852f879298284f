"""The profile of the Python tool and of graders: a call is one script, in the child itself."""

import gc
import importlib
import io
import linecache
import os
import sys
import traceback
import types

from interpreter import exit_code_of, finalize, new_main, release_main

PRELOADED = (
    "bisect collections csv datetime decimal fractions functools heapq ipaddress itertools json math "
    "pathlib random re statistics string textwrap encodings.utf_8_sig"
)
SCRIPT_NAME = "script.py"
REHEARSAL = "import csv, json, re\nwords = [f'{n}' for n in json.loads('[1]')]\nprint(end='')"
WARMING_REHEARSALS = 10


def warm_up() -> None:
    for name in PRELOADED.split():
        importlib.import_module(name)
    load_shutil()
    # As on a terminal, so that the two streams interleave and a killed script's lines survive.
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(line_buffering=True)
    sys.argv = [SCRIPT_NAME]
    # Or each rehearsal would scan all that is loaded.
    gc.freeze()
    # The interpreter writes to code that it runs until it has specialised it.
    for _ in range(WARMING_REHEARSALS):
        rehearse()


def load_shutil() -> None:
    # It imports these only to see that they exist, and each library that is mapped slows every fork.
    stand_ins = {name: types.ModuleType(name) for name in ("bz2", "lzma", "zlib") if name not in sys.modules}
    sys.modules.update(stand_ins)
    import shutil

    for name in stand_ins:
        del sys.modules[name]
    # The policy refuses chmod and utime, which would fail every `shutil.copy`.
    shutil.copymode = shutil.copystat = lambda *_, **__: None


def rehearse() -> None:
    enter(b"")
    del sys.path[0]
    run_script(REHEARSAL)
    release_main()


def prepare(is_idle: bool) -> None:
    # With time to spare, copy the pages that every call writes to before the job comes.
    if is_idle:
        rehearse()


def enter(details: bytes) -> list[str]:
    folder = os.getcwd()
    sys.path.insert(0, folder)
    os.environ["HOME"] = os.environ["TMPDIR"] = folder
    return [folder]


def run(source: str, channel: int) -> int:
    gc.enable()
    exit_code = run_script(source)
    finalize()
    # Saying so lets the server reply without waiting for this process to be torn down.
    try:  # noqa: SIM105 (as in `flush`)
        os.write(channel, exit_code.to_bytes())
    except OSError:
        pass
    return exit_code


def run_script(source: str) -> int:
    names = new_main(__file__=SCRIPT_NAME)
    linecache.cache[SCRIPT_NAME] = (len(source), None, io.StringIO(source).readlines(), SCRIPT_NAME)
    try:
        exec(compile(source, SCRIPT_NAME, "exec", dont_inherit=True), names)
    except BaseException as error:
        # The built-in hook would look on disk for the lines of a traceback.
        return exit_code_of(error, traceback.print_exception)
    return 0
