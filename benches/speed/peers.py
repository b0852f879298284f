"""Other sandboxes, behind the protocol of `bare_fork.py`: a script in each line of JSON, and its output back.

Its arguments are the way to run a script, and the folder that sandlock is installed in.
"""

import gc
import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

# As the baseline starts it.
COLD_PYTHON = [sys.executable, "-E", "-s", "-B", "-c"]
READABLE = [
    path for path in ("/usr", "/bin", "/lib", "/lib64", sys.base_prefix, sys.prefix) if os.path.exists(path)
]
PRELOADED = ("collections", "csv", "re")


def bubblewrap(script: str, folder: str) -> bytes:
    mounts = [word for path in READABLE for word in ("--ro-bind", path, path)]
    options = ["--unshare-all", "--die-with-parent", *mounts, "--bind", folder, folder, "--chdir", folder]
    return subprocess.run(
        ["bwrap", *options, *COLD_PYTHON, script], stdout=subprocess.PIPE, check=True
    ).stdout


def sandlock(folder: str, **callbacks: Callable[..., None]) -> Any:
    return sys.modules["sandlock"].Sandbox(fs_readable=READABLE, fs_writable=[folder], **callbacks)


def sandlock_run(script: str, folder: str) -> bytes:
    return bytes(sandlock(folder).run([*COLD_PYTHON, script]).stdout)


def sandlock_reduce(script: str, folder: str) -> bytes:
    """A fork, whose output comes back as sandlock's manual has it: through a second confined program."""
    clones = sandlock(folder, init_fn=lambda: None, work_fn=lambda _: exec(script, {})).fork(1)
    return bytes(sandlock(folder).reduce(["/bin/cat"], clones).stdout)


def sandlock_fork(script: str, folder: str) -> bytes:
    """A fork that prints to a file, which saves that program."""
    path = Path(folder, "output")

    def work(_: int) -> None:
        sys.stdout = path.open("w")
        exec(script, {})

    sandlock(folder, init_fn=lambda: None, work_fn=work).fork(1)
    output = path.read_bytes()
    path.unlink()
    return output


def main(way: str, packages: str) -> None:
    run = {each.__name__: each for each in (bubblewrap, sandlock_run, sandlock_reduce, sandlock_fork)}[way]
    if run is not bubblewrap:
        sys.path.append(packages)
        importlib.import_module("sandlock")
    # The forks are as warm as the floor's.
    for name in PRELOADED:
        importlib.import_module(name)
    compile("", "", "exec")
    gc.disable()
    gc.freeze()
    with tempfile.TemporaryDirectory() as folder:
        for line in sys.stdin:
            # The caller waits for a line, so a run that failed must give one too.
            os.write(1, run(json.loads(line), folder) or b"\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
