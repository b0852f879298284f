"""A server on this machine that lasts no longer than the Python process that started it."""

import atexit
import contextlib
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future
from pathlib import Path
from time import monotonic
from typing import Self

from deskgym_env import end_with_parent
from deskgym_env.client import logger
from deskgym_env.errors import ServerStartError

SERVING = re.compile(r"serving \d+ tasks at http://(\S+):(\d+) ")
WARNING = re.compile(r'^\S+ +WARN |"level":"WARN"')
LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}
POLL_S = 0.02


def serve(
    *flags: str | float | os.PathLike[str],
    binary: str | os.PathLike[str] | None = None,
    timeout_s: float = 600,
) -> "LocalServer":
    """Starts `deskgym serve` on a free port, and returns once it listens.

    The server stops at `stop()`, at the end of a `with` block, or when this process ends in any way.
    Its log is in a temporary folder, which goes with it, unless `--data-dir` or `DESKGYM_DATA_DIR` names one.

    Args:
        flags: Those of `deskgym serve`, such as `"--tasks-dir", "tasks"`.
        binary: The program's path. The default is the installed `deskgym` wheel's, or else the one on `PATH`.
        timeout_s: How long the start may take. It includes installing the packages of your own tasks.

    Raises:
        ServerStartError: There is no binary, or the server did not start. It has the server's message.
    """
    if sys.platform != "linux":
        raise ServerStartError("The server needs Linux. Run its image in Docker, and pass that address.")
    arguments = [os.fspath(flag) if isinstance(flag, os.PathLike) else str(flag) for flag in flags]
    return LocalServer([_find_binary(binary), "serve", *arguments], timeout_s)


class LocalServer:
    """What `serve` returns. Give `url` to any client. The dashboard is at `url + "/web"`."""

    def __init__(self, command: list[str], timeout_s: float) -> None:
        self.url = ""
        self._owner_pid = os.getpid()
        self._folder = Path(tempfile.mkdtemp(prefix="deskgym-serve-"))
        # Not a pipe, as the server must still be able to write when this process has been killed.
        self._output = self._folder / "messages.txt"
        self._output.touch()
        self._final_messages = ""
        self._process: Future[subprocess.Popen[bytes]] = Future()
        # Not the thread's `join`, which after a Ctrl-C takes a living thread for ended.
        self._ended = threading.Event()
        threading.Thread(target=self._run, args=[command], name="deskgym-server", daemon=True).start()
        try:
            atexit.register(self.stop)
            self.url = self._wait_for_url(timeout_s)
        except BaseException:
            self.stop(timeout_s=5)
            raise
        for line in self.messages().splitlines():
            if WARNING.search(line):
                logger.warning("The server says: %s", line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return "<Deskgym server, stopped>" if self._ended.is_set() else f"<Deskgym server at {self.url}>"

    @property
    def pid(self) -> int:
        """The id of the server's process."""
        return self._process.result().pid

    def messages(self) -> str:
        """All that the server has printed, also once it has stopped."""
        try:
            return self._output.read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return self._final_messages

    def stop(self, timeout_s: float = 60) -> None:
        """Stops the server, and kills it if that takes over `timeout_s`. A second call does nothing."""
        # A forked worker has a copy of this object, but the server is not its own.
        if os.getpid() != self._owner_pid:
            return
        if self._process.exception() is None:
            process = self._process.result()
            process.terminate()
            try:
                self._ended.wait(timeout_s)
            finally:
                process.kill()
        self._ended.wait()
        atexit.unregister(self.stop)

    def _run(self, command: list[str]) -> None:
        """The kernel ties the server to the thread that started it, so this one must outlast it."""
        try:
            with self._output.open("ab") as output:
                process = subprocess.Popen(
                    [sys.executable, "-I", "-S", end_with_parent.__file__, str(self._owner_pid), *command],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=_environment(self._folder / "data"),
                    # Ctrl-C, or interrupting a notebook's cell, signals the caller's whole process group.
                    start_new_session=True,
                )
        except Exception as error:
            self._process.set_exception(error)
        else:
            self._process.set_result(process)
            process.wait()
            self._final_messages = self.messages()
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._ended.set()

    def _wait_for_url(self, timeout_s: float) -> str:
        process, deadline = self._process.result(), monotonic() + timeout_s
        while not (serving := SERVING.search(self.messages())):
            if monotonic() > deadline:
                raise self._failure(f"did not start within {timeout_s:g} s; `timeout_s` sets how long")
            if self._ended.wait(POLL_S):
                raise self._failure(f"ended at its start, with status {process.returncode}")
        host, port = serving.groups()
        return f"http://{LOOPBACK_OF.get(host, host)}:{port}"

    def _failure(self, what_happened: str) -> ServerStartError:
        return ServerStartError(f"The server {what_happened}.\n{self.messages()}".strip())


def _find_binary(named: str | os.PathLike[str] | None) -> str:
    if named is not None:
        if found := shutil.which(os.path.abspath(named)):
            return found
        raise ServerStartError(f"There is no program at {os.fspath(named)}.")
    # The wheel's record says where it is, also after `--user` or in an environment that is not active.
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("deskgym") or []:
            if file.name == "deskgym" and (found := shutil.which(str(file.locate()))):
                return found
    if found := shutil.which("deskgym"):
        return found
    raise ServerStartError(
        "Found no `deskgym` binary. Install the wheel that `scripts/build-wheel` makes, "
        "or put the binary on PATH, or pass it as `binary`."
    )


def _environment(temporary_data_dir: Path) -> dict[str, str]:
    """The defaults are variables, so that a flag overrides them."""
    environment = dict(os.environ, DESKGYM_PORT="0")
    if not environment.get("DESKGYM_DATA_DIR"):
        environment["DESKGYM_DATA_DIR"] = str(temporary_data_dir)
    if "DESKGYM_LOG" in environment:
        # The address is in a message, which a quiet filter would drop.
        environment["DESKGYM_LOG"] += ",deskgym::cli::serve=info"
    # The server needs a Python, and ours may be the only one.
    environment["PATH"] = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
    return environment
