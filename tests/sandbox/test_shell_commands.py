"""What models type gives the same output and exit code in any host's sandbox as in an unconfined shell."""

from contextlib import closing

import pytest
from harness import ORDINARY_UID, Server, bash, deskgym, shared_runtime
from hosts import COMMANDS, TASK, confined, runtime_on, server_on, unconfined

HOSTS = [
    pytest.param((6, None, None), id="ABI 6"),
    pytest.param((4, None, None), id="ABI 4", marks=pytest.mark.long),
    # The broker does the most here: this user owns the runtime, so it sets modes and times too.
    pytest.param((1, ORDINARY_UID, None), id="ABI 1, an ordinary user"),
    pytest.param((6, None, "3.14"), id="Python 3.14", marks=pytest.mark.long),
]


@pytest.fixture(scope="module", params=HOSTS)
def host(request):
    """A server, and its runtime."""
    abi, uid, version = request.param
    runtime = runtime_on(version) if version else shared_runtime()
    server = server_on(runtime) if version else Server("--landlock-abi", abi, uid=uid)
    with closing(server):
        assert f"Landlock ABI {abi}, seccomp" in server.messages()
        assert not version or confined(server, "python -V")[0].startswith(f"Python {version}.")
        yield server, runtime


def test_there_are_enough_commands():
    assert len(COMMANDS) >= 100


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[:50])
def test_a_command_behaves_as_it_does_unconfined(host, command):
    server, runtime = host
    expected = unconfined(command, runtime)
    assert "command not found" not in expected[0] or "no_such_command" in command
    assert confined(server, command) == expected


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


COUNT_SIGNALS = """
import signal, time
got = []
for number in signal.SIGTERM, signal.SIGINT:
    signal.signal(number, lambda *_: got.append(1))
while not got: pass
end = time.monotonic() + 0.3
while time.monotonic() < end: pass
print(len(got))"""


@pytest.mark.long
@pytest.mark.parametrize("abi", [4, 6])
def test_timeout_asks_a_program_to_end_only_once(start_server, abi):
    runs = ["1 python", "-s INT 1 python", "1 python -I"]
    command = "; ".join(f"timeout {run} -c '{COUNT_SIGNALS}'" for run in runs)
    assert confined(start_server("--landlock-abi", abi), command) == ("1\n1\n1\n", 124)
