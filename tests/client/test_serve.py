"""`deskgym_env.serve`, with the real binary."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from harness import BINARY, ROOT, deskgym, eventually, is_running, runtime_in, show

from deskgym_env import DeskgymAction, DeskgymEnv, ServerStartError, serve

TASK = "exact-count-L1"

# It starts a server from a thread that ends, and says so again after a forked child's exit and each Ctrl-C.
CALLER = """
import os, signal, sys, threading
sys.modules["gradio"] = None  # OpenEnv would take seconds to import it.
from deskgym_env import serve

signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
servers = []
thread = threading.Thread(target=lambda: servers.append(serve(*sys.argv[1:])))
thread.start()
thread.join()
if os.fork() == 0:
    sys.exit()
os.wait()
print(servers[0].url, servers[0].pid, flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """Holds the runtime and all temporary files. The sandbox's user cannot enter pytest's own folder."""
    with tempfile.TemporaryDirectory(prefix="deskgym-test-") as name:
        home = Path(name)
        for folder in (home, home / "tmp", home / "bin"):
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)
        (home / "bin/deskgym").symlink_to(BINARY)
        for variable in [variable for variable in os.environ if variable.startswith("DESKGYM_")]:
            monkeypatch.delenv(variable)
        monkeypatch.setenv("DESKGYM_RUNTIME_DIR", str(runtime_in(home / "runtime")))
        monkeypatch.setenv("PATH", f"{home}/bin:{os.defpath}")
        monkeypatch.setenv("TMPDIR", str(home / "tmp"))
        monkeypatch.setattr(tempfile, "tempdir", str(home / "tmp"))
        yield home


def solve(url):
    with DeskgymEnv(url).sync() as env:
        env.reset(task_id=TASK, seed=1, plain_names=True)
        assert (
            env.step(DeskgymAction(tool="python", args={"code": "print(6 * 7)"})).observation.output == "42\n"
        )
        assert env.step(DeskgymAction(**show(TASK, 1)["reference"][-1])).reward == 1


def logged_episodes(folder):
    return deskgym("export", "episodes", "--data-dir", folder, "--out", "-").stdout.splitlines()


def slow_program(folder):
    """A server that never gets to listen. It writes its pid beside itself."""
    (folder / "slow").write_text(f"#!/bin/sh\necho $$ > {folder}/pid\necho still loading\nexec sleep 60\n")
    (folder / "slow").chmod(0o755)
    return folder / "slow"


def test_it_serves_within_the_block_and_leaves_nothing(home):
    with serve() as server:
        solve(server.url)
        assert server.url in repr(server)
    assert not is_running(server.pid)
    assert list((home / "tmp").iterdir()) == []
    assert server.url in server.messages()
    server.stop()


def test_several_start_at_once_from_threads_that_end(monkeypatch):
    monkeypatch.setenv("DESKGYM_PORT", "1")
    with ThreadPoolExecutor() as pool:
        servers = list(pool.map(lambda _: serve(), range(3)))
    assert len({server.url for server in servers}) == 3
    for server in servers:
        assert httpx.get(f"{server.url}/health").is_success
        server.stop()
        assert not is_running(server.pid)


def test_it_starts_inside_a_running_event_loop():
    async def play():
        with serve() as server:
            async with DeskgymEnv(server.url) as env:
                return (await env.reset(task_id=TASK)).observation.task_id

    assert asyncio.run(play()) == TASK


def test_flags_are_passed_on_whatever_the_messages_look_like(home, monkeypatch):
    monkeypatch.setenv("DESKGYM_LOG", "error")
    with serve("--data-dir", home / "data", "--log-format", "json") as server:
        solve(server.url)
        with pytest.raises(ServerStartError, match="another server is using"):
            serve("--data-dir", home / "data")
    assert len(logged_episodes(home / "data")) == 1


def test_a_warning_at_the_start_is_logged(caplog):
    with serve("--landlock-abi", 0):
        assert [line for line in caplog.messages if "isolation:" in line]


def test_a_bad_flag_raises_with_the_servers_message(home):
    with pytest.raises(ServerStartError, match=r"(?s)status 2.*unexpected argument '--no-such-flag'"):
        serve("--no-such-flag")
    assert list((home / "tmp").iterdir()) == []


def test_a_missing_or_broken_binary_is_named(home):
    (home / "bin/deskgym").unlink()
    with pytest.raises(ServerStartError, match="Found no `deskgym` binary"):
        serve()
    with pytest.raises(ServerStartError, match=f"no program at {home}/absent"):
        serve(binary=home / "absent")
    (home / "broken").touch(0o755)
    with pytest.raises(ServerStartError, match=f"cannot run {home}/broken"):
        serve(binary=home / "broken")


def test_a_start_that_takes_too_long_is_ended(home):
    with pytest.raises(ServerStartError, match=r"(?s)within 2 s.*still loading"):
        serve(binary=slow_program(home), timeout_s=2)
    assert not is_running(int((home / "pid").read_text()))


def test_a_start_that_is_interrupted_is_ended(home):
    def interrupt():
        eventually(lambda: (home / "pid").exists() and (home / "pid").read_text())
        os.kill(os.getpid(), signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(interrupt)
        serve(binary=slow_program(home))
    signal.signal(signal.SIGUSR1, before)
    assert not is_running(int((home / "pid").read_text()))


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_the_server_lasts_exactly_as_long_as_its_caller(home, ending):
    command = [sys.executable, "-c", CALLER, "--data-dir", home / "data"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    with subprocess.Popen(command, env=environment, start_new_session=True, **pipes) as caller:
        url, pid = caller.stdout.readline().split()
        os.killpg(caller.pid, signal.SIGINT)
        assert caller.stdout.readline() == "interrupted\n"
        solve(url)
        if ending == "kill":
            caller.kill()
    eventually(lambda: not is_running(pid))
    assert len(logged_episodes(home / "data")) == 1
    # Only a server that stops in good order removes its workspaces.
    assert list((home / "tmp").glob("deskgym-workspaces-*")) == []
