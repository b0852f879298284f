"""What models type gives the same output and exit code in the sandbox as in an unconfined shell."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import ORDINARY_UID, Server, bash, deskgym, shared_runtime

TASK = "sci_units-L1"
_, *COMMANDS = (Path(__file__).parent / "shell_commands.txt").read_text().strip().split("\n\n")
# Where the sandbox's user owns the runtime, the policy refuses fchmod and the preload makes up for it.
SETTING_MODES = [
    command for command in COMMANDS if re.search(r"chmod|sed -i|touch|cp -a|tar |copy2", command)
]


def unconfined(command, folder):
    """Runs on a cold interpreter without the preload, with /app and /tmp spelt as folders of the test's."""
    app, scratch = folder / "app", folder / "tmp"
    scratch.mkdir()
    assert json.loads(deskgym("show", TASK, "--out", app).stdout)["files"]
    environment = {
        "PATH": f"{shared_runtime()}/shell/venv/bin:/usr/bin:/bin",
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
    result = subprocess.run(
        ["bash", "-c", command], cwd=app, env=environment, text=True, umask=0o022, **streams
    )
    return result.stdout.replace(str(folder), ""), result.returncode


def confined(server, command):
    with server.client("/terminal") as env:
        env.reset(task_id=TASK)
        observation = env.step({"command": command}).observation
    assert observation["success"] == (observation["error"] == "")
    return observation["output"], int(observation["error"].removeprefix("exit code ") or 0)


def test_there_are_enough_commands():
    assert len(COMMANDS) >= 60 and len(SETTING_MODES) >= 8


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[:50])
def test_a_command_behaves_as_it_does_unconfined(server, tmp_path, command):
    assert confined(server, command) == unconfined(command, tmp_path)


@pytest.fixture(scope="module")
def owner_of_the_runtime():
    server = Server(uid=ORDINARY_UID)
    yield server
    server.close()


@pytest.mark.parametrize("command", SETTING_MODES, ids=lambda command: command[:50])
def test_modes_work_where_the_sandboxs_user_owns_the_runtime(owner_of_the_runtime, tmp_path, command):
    assert confined(owner_of_the_runtime, command) == unconfined(command, tmp_path)


def test_python_starts_warm_unless_that_could_change_the_answer(server):
    commands = """
    echo 'import sys; print("pandas" in sys.modules)' > probe.py
    python probe.py; python3 -u - < probe.py
    python -c 'import subprocess; subprocess.run(["python", "probe.py"])'
    python -O probe.py; PYTHONPATH=. python probe.py; touch json.py; python probe.py
    """
    assert confined(server, commands) == ("True\n" * 3 + "False\n" * 3, 0)


@pytest.mark.parametrize(
    ("command", "exit_code"),
    [
        ("pip install torch", 1),
        ("pip3 install -q numpy pandas", 0),
        ("python -m pip install -r needs.txt", 1),
    ],
)
def test_pip_says_that_there_is_no_network_and_what_is_installed(server, command, exit_code):
    output, ended = confined(server, command)
    assert "no network" in output and ended == exit_code
    assert all(name in output for name in ("numpy", "scipy", "pandas", "astropy", "matplotlib"))


def test_files_last_and_nothing_else_does(server):
    with server.client() as env:
        env.reset(task_id=TASK)
        assert env.step(bash("export KEPT=no; echo a > f; echo b > /tmp/f; mkdir sub; cd sub")).observation[
            "ok"
        ]
        assert env.step(bash('pwd; cat f /tmp/f; echo "[$KEPT]"')).observation["output"] == "/app\na\nb\n[]\n"
        env.reset(task_id=TASK)
        assert env.step(bash("ls . /tmp")).observation["output"] == ".:\nanalytes.csv\nlabs.csv\n\n/tmp:\n"


def test_the_link_leads_each_episode_to_its_own_workspace_without_the_preload(start_server):
    server = start_server()
    setup = ["setup", "--runtime-dir", shared_runtime(), "--links"]
    for _ in range(2):
        assert f"{server.home}/app leads" in deskgym(*setup, server.home).stdout
    closing = (
        "import os, subprocess; os.closerange(3, 2000); subprocess.run(['cat', '{}/app/mine'], env={{}})"
    )
    with server.client() as one, server.client() as other:
        for env, name in ((one, "one"), (other, "other")):
            env.reset(task_id=TASK)
            env.step(bash(f"echo {name} > mine"))
        for env, name in ((one, "one"), (other, "other")):
            command = f'cd /tmp; python -c "{closing.format(server.home)}"'
            assert env.step(bash(command)).observation["output"] == f"{name}\n"

    (server.tmp_dir / "app").write_text("mine")
    refused = deskgym(*setup, server.tmp_dir, check=False)
    assert refused.returncode == 1 and "left as it is" in refused.stderr
    assert (server.tmp_dir / "app").read_text() == "mine"
