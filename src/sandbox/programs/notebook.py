"""The profile that runs a notebook for its grader. The job's source is the notebook's path."""

import gc
import json
import os
import sys
import tempfile
from typing import TYPE_CHECKING

from interpreter import adopt_aliases, finalize

if TYPE_CHECKING:
    from notebook_kernel import Kernel

PROCESS_EVENTS = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.exec"}


def warm_up() -> None:
    """Loads nothing: a fork's peak memory would leave out the pages of what the zygote had loaded."""


def prepare(is_idle: bool) -> None:
    pass


def enter(details: bytes) -> list[str]:
    tempfile.tempdir = None
    return adopt_aliases(details)


def run(path: str, channel: int) -> int:
    begin(channel)
    return run_notebook(path)


def begin(channel: int) -> None:
    """A cell could catch this profile's refusal of a process, so the run fails at the first try.

    `notebooks.rs` then grades the notebook afresh in the shell.
    """

    def leave_for_shell(event: str, _: object) -> None:
        if event in PROCESS_EVENTS:
            os._exit(1)

    os.close(channel)
    sys.addaudithook(leave_for_shell)


def run_notebook(path: str) -> int:
    exit_code = run_cells(path, start_kernel())
    finalize()
    return exit_code


def start_kernel() -> "Kernel":
    import notebook_kernel

    gc.enable()
    kernel = notebook_kernel.start()
    # Nobody will look at the pictures.
    kernel.display_formatter.active_types = ["text/plain"]
    return kernel


def run_cells(path: str, kernel: "Kernel") -> int:
    from notebook_kernel import code_cells

    with open(path, encoding="utf-8-sig") as file:
        notebook = json.load(file)
    for cell in code_cells(notebook):
        failure = kernel.run(cell)
        if failure and "raises-exception" not in cell.get("metadata", {}).get("tags", []):
            print(failure)
            return 1
        cell["outputs"].clear()
    return 0
