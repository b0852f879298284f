"""Starts the real binary, and talks to it through the stock OpenEnv client."""

import contextlib
import ctypes
import functools
import glob
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
from openenv.core.generic_client import GenericEnvClient
from system_calls import LANDLOCK_CALLS

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("DESKGYM_TEST_BINARY") or ROOT / "build/debug/deskgym")
IS_ROOT = os.geteuid() == 0
NOBODY = 65534
# A uid that no account has, for running the server as an ordinary user when the tests are root.
ORDINARY_UID = 54321


def clean_environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DESKGYM_")}
    return inherited | {name: str(value) for name, value in settings.items()}


def deskgym(*arguments, check=True, preexec_fn=None, **settings):
    command = [BINARY, *map(str, arguments)]
    options = {"env": clean_environment(**settings), "preexec_fn": preexec_fn}
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


@functools.cache
def shared_runtime():
    """Made once and kept between runs, as the shell's packages take a while to install."""
    folder = Path(tempfile.gettempdir()) / f"deskgym-test-runtime-{os.geteuid()}"
    deskgym("setup", "--runtime-dir", folder)
    return folder


def runtime_in(folder):
    """A runtime folder of the test's own, but for the shell's packages."""
    folder.mkdir(0o755)
    (folder / "shell").symlink_to(shared_runtime() / "shell")
    return folder


def show(task_id, seed):
    return json.loads(deskgym("show", task_id, "--seed", seed, "--answer").stdout)


def task_ids(desk=None, levels=None):
    tasks = json.loads(deskgym("tasks", *(["--levels", levels] if levels else [])).stdout)
    return [task["task_id"] for task in tasks if desk in (None, task["desk"])]


@functools.cache
def one_of_each_desk():
    first = {}
    for task in json.loads(deskgym("tasks").stdout):
        first.setdefault(task["desk"], task["task_id"])
    return list(first.values())


def eventually(condition, seconds=30):
    """Waits for a truthy value. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def find(folder, pattern):
    """Unlike `Path.glob`, it passes over a folder that is removed meanwhile."""
    names = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)
    return [Path(folder, name) for name in names]


def children(pid):
    pids = []
    for listing in find(f"/proc/{pid}/task", "*/children"):
        with contextlib.suppress(OSError):
            pids += map(int, listing.read_text().split())
    return sorted(pids)


def as_user(uid):
    """Arguments for subprocess that switch to `uid`, where the tests may."""
    return {"user": uid, "group": uid, "extra_groups": []} if IS_ROOT and uid else {}


def without_syscalls(numbers, errno=38, first_argument=None):
    """A preexec_fn after which these system calls fail, as on a kernel that lacks them."""
    load_number, load_argument = (0x20, 0, 0, 0), (0x20, 0, 0, 16)
    fail, allow = (0x06, 0, 0, 0x50000 | errno), (0x06, 0, 0, 0x7FFF0000)
    then = [fail] if first_argument is None else [load_argument, (0x15, 0, 1, first_argument), fail]
    program = [step for number in numbers for step in (load_number, (0x15, 0, len(then), number), *then)]
    program.append(allow)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    prctl = ctypes.CDLL(None).prctl

    def install():
        header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
        assert prctl(38, 1, 0, 0, 0) == 0 and prctl(22, 2, header, 0, 0) == 0

    return install


NO_LANDLOCK = without_syscalls(LANDLOCK_CALLS)


class Server:
    """A server with its own data, runtime and temporary folders, on a free loopback port."""

    def __init__(self, *arguments, uid=None, preexec_fn=None, has_shell=True, **settings):
        # Not under pytest's own folder, which the sandbox's user cannot enter.
        self.home = Path(tempfile.mkdtemp(prefix="deskgym-test-"))
        self.home.chmod(0o755)
        self.data_dir, self.tmp_dir = self.home / "data", self.home / "tmp"
        self.tmp_dir.mkdir(0o755)
        self.binary, runtime = BINARY, self.home / "runtime"
        runtime.mkdir(0o755)
        if has_shell:
            self.lend_shell()
        if as_user(uid):
            self.binary = Path(shutil.copy(BINARY, self.home))
            for path in (self.home, self.tmp_dir, runtime):
                os.chown(path, uid, uid)
        folders = {"DESKGYM_DATA_DIR": self.data_dir, "DESKGYM_RUNTIME_DIR": runtime}
        self.environment = clean_environment(**folders | {"TMPDIR": self.tmp_dir} | settings)
        self.arguments = ["serve", "--port", "0", *map(str, arguments)]
        self.options = {"preexec_fn": preexec_fn, "cwd": self.home} | as_user(uid)
        self.start()

    def lend_shell(self):
        """Gives it the shell's packages, in place of any that it began to install."""
        shutil.rmtree(self.home / "runtime/shell", ignore_errors=True)
        (self.home / "runtime/shell").symlink_to(shared_runtime() / "shell")

    def start(self, seconds=30):
        with open(self.home / "server.log", "w") as log:
            command = [self.binary, *self.arguments]
            self.process = subprocess.Popen(command, stderr=log, env=self.environment, **self.options)

        def address():
            assert self.process.poll() is None, self.messages()
            return re.search(r"serving \d+ tasks at (http://\S+) ", self.messages())

        self.url = eventually(address, seconds)[1]
        self.ws_url = self.url.replace("http", "ws", 1) + "/ws"
        # The address is plain HTTP, and loading certificates would be a tenth of a server's start.
        self.http = httpx.Client(base_url=self.url, timeout=90, verify=False)

    def stop(self, how=signal.SIGTERM):
        self.http.close()
        self.process.send_signal(how)
        return self.process.wait(90)

    def close(self):
        self.stop()
        shutil.rmtree(self.home)

    def messages(self):
        return (self.home / "server.log").read_text()

    def client(self, prefix=""):
        """Use it in a `with` block."""
        return GenericEnvClient(base_url=self.url + prefix).sync()

    def episodes(self, **filters):
        return self.http.get("/api/episodes", params=filters).raise_for_status().json()["episodes"]

    def workspaces(self):
        return find(self.tmp_dir, "deskgym-workspaces-*/*")

    def descendants(self):
        """The zygotes' pids, then their children's, and so on."""
        pids = children(self.process.pid)
        for pid in pids:
            pids.extend(children(pid))
        return pids


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def python(code):
    return {"tool": "python", "args": {"code": code}}


def submit(answer):
    return {"tool": "submit", "args": {"answer": answer}}


def bash(command):
    return {"tool": "bash", "args": {"command": command}}
