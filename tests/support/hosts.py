"""Other hosts, played on this one, and the unconfined shell that each is compared with."""

import functools
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from harness import Server, deskgym

TASK = "sci_units-L1"
_, *COMMANDS = (Path(__file__).parent / "shell_commands.txt").read_text().strip().split("\n\n")


@functools.cache
def runtime_on(version):
    """A runtime on conda-forge's Python of that version. Both are kept between runs."""
    folder = Path(tempfile.gettempdir()) / f"deskgym-test-python-{version}-{os.geteuid()}"
    python = folder / "python/bin/python3"
    if not python.exists():
        create = [
            "micromamba",
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel",
            "conda-forge",
        ]
        subprocess.run([*create, "--prefix", folder / "python", f"python={version}"], check=True, umask=0o022)
    deskgym("setup", "--runtime-dir", folder / "runtime", "--python", python)
    return folder / "runtime"


def server_on(runtime, *arguments, **options):
    return Server(*arguments, has_shell=False, DESKGYM_RUNTIME_DIR=runtime, **options)


@functools.cache
def unconfined(command, runtime, preexec_fn=None):
    """Runs on a cold interpreter without the preload, with /app and /tmp spelt as folders of the test's."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        app, scratch = folder / "app", folder / "tmp"
        scratch.mkdir()
        assert json.loads(deskgym("show", TASK, "--out", app).stdout)["files"]
        environment = {
            "PATH": f"{runtime}/shell/venv/bin:/usr/bin:/bin",
            "HOME": scratch,
            "TMPDIR": scratch,
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = re.sub(r"/(app|tmp)\b", rf"{folder}/\1", command)
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        options = {"cwd": app, "env": environment, "umask": 0o022, "preexec_fn": preexec_fn}
        result = subprocess.run(["bash", "-c", command], text=True, **options, **streams)
    return result.stdout.replace(name, ""), result.returncode


def confined(server, command):
    with server.client("/terminal") as env:
        env.reset(task_id=TASK)
        observation = env.step({"command": command}).observation
    assert observation["success"] == (observation["error"] == "")
    return observation["output"], int(observation["error"].removeprefix("exit code ") or 0)
