"""What the classes for TRL retry, and that a lost episode is never a score."""

import asyncio
import gc
import json
import multiprocessing
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http import HTTPStatus

import pytest
from harness import eventually, show
from websockets.sync.server import serve
from wire import open_socket

from deskgym_env import EpisodeLostError, ScriptTools, ServerError

ROW = {"task_id": "exact-count-L1", "seed": 1}
BUSY = json.dumps({"type": "error", "data": {"message": "Too busy", "code": "BUSY"}})


def solve(environment):
    return asyncio.run(environment.submit(**show(*ROW.values())["reference"][-1]["args"]))


def start_again(server):
    """On the port that it had."""
    server.arguments = ["serve", "--port", server.url.rpartition(":")[2]]
    server.start()


@contextmanager
def proxy(server, *, busy=(), statuses=()):
    """Answers the messages with these numbers `BUSY`, without passing them on.

    The first handshakes get `statuses`.
    """
    statuses = list(statuses)

    def relay(client):
        with open_socket(server, client.request.path) as upstream:
            for number, message in enumerate(client):
                if json.loads(message)["type"] == "close":
                    break
                if number not in busy:
                    upstream.send(message)
                client.send(BUSY if number in busy else upstream.recv(30))

    def greet(client, _):
        return client.respond(statuses.pop(0), "") if statuses else None

    with serve(relay, "127.0.0.1", 0, process_request=greet) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.socket.getsockname()[1]}"


def test_a_reset_waits_for_a_session_but_not_forever(start_server, caplog):
    server = start_server("--max-sessions", 1)
    first = ScriptTools(server.url)
    first.reset(**ROW)
    with (
        ScriptTools(server.url, patience_s=0.2) as hasty,
        pytest.raises(ServerError, match="CAPACITY_REACHED"),
    ):
        hasty.reset(**ROW)

    caplog.clear()
    with ScriptTools(server.url, patience_s=30) as patient, ThreadPoolExecutor() as pool:
        reset = pool.submit(patient.reset, **ROW)
        eventually(lambda: "CAPACITY_REACHED" in caplog.text)
        # Dropping it is all that a trainer does to close it.
        del first
        gc.collect()
        reset.result()
        solve(patient)
        assert patient.get_reward() == 1


def test_what_cannot_succeed_is_not_retried(start_server, caplog):
    server = start_server(DESKGYM_TOKEN="right")
    with (
        ScriptTools(server.url, token="right", patience_s=2) as environment,
        pytest.raises(ServerError, match="nearest"),
    ):
        environment.reset(task_id="exact-count-L99", seed=1)
    with (
        ScriptTools(server.url, token="wrong", patience_s=2) as environment,
        pytest.raises(ConnectionError, match="401"),
    ):
        environment.reset(**ROW)
    assert "Retrying" not in caplog.text


def test_a_restarting_proxy_and_busy_replies_are_waited_out(server):
    statuses = [HTTPStatus.BAD_GATEWAY, HTTPStatus.TOO_MANY_REQUESTS]
    with (
        proxy(server, busy={0, 2, 3}, statuses=statuses) as url,
        ScriptTools(url, patience_s=30) as environment,
    ):
        environment.reset(**ROW)
        assert solve(environment).startswith("Answer submitted")
        assert environment.get_reward() == 1


def test_a_step_that_stays_busy_loses_the_episode(server):
    with proxy(server, busy=range(1, 1000)) as url, ScriptTools(url, patience_s=0.2) as environment:
        environment.reset(**ROW)
        assert "busy" not in solve(environment).lower()
        with pytest.raises(EpisodeLostError, match="BUSY"):
            environment.get_reward()


def test_a_restart_loses_only_the_open_episodes(start_server, caplog):
    server = start_server()
    url = f"{server.url}/t/a-secret"
    with (
        ScriptTools(url, patience_s=30) as finished,
        ScriptTools(url) as calling,
        ScriptTools(url, skip_lost=True) as silent,
        ThreadPoolExecutor() as pool,
    ):
        for environment in (finished, calling, silent):
            environment.reset(**ROW)
        solve(finished)
        server.stop(signal.SIGKILL)
        assert finished.get_reward() == 1
        reset = pool.submit(finished.reset, **ROW)
        eventually(lambda: "ConnectionRefusedError" in caplog.text)
        start_again(server)
        reset.result()

        # These two find a healthy server, and a fresh session on it.
        solve(calling)
        with pytest.raises(EpisodeLostError, match="exact-count-L1-i1"):
            calling.get_reward()
        assert silent.get_reward() is None and silent.lost
        assert caplog.text.count("Lost an episode") == 2 and "a-secret" not in caplog.text

        for environment in (finished, calling, silent):
            environment.reset(**ROW)
            solve(environment)
            assert (environment.get_reward(), environment.lost) == (1, None)


def test_a_reply_that_never_comes_loses_the_episode(server):
    with ScriptTools(server.url, skip_lost=True, message_timeout_s=1) as environment:
        environment.reset(**ROW)
        started = time.monotonic()
        asyncio.run(environment.python("import time; time.sleep(10)"))
        solve(environment)
        assert (environment.get_reward(), environment.lost) == (None, "TimeoutError")
        assert time.monotonic() - started < 10


def test_a_fault_of_the_server_loses_the_episode(start_server):
    server = start_server()
    with ScriptTools(server.url) as environment:
        environment.reset(**ROW)
        (workspaces,) = server.tmp_dir.glob("deskgym-workspaces-*")
        shutil.rmtree(workspaces)
        workspaces.touch()
        asyncio.run(environment.python("print(1)"))
        solve(environment)
        with pytest.raises(EpisodeLostError, match="Server fault"):
            environment.get_reward()
    assert [episode["outcome"] for episode in server.episodes()] == ["error"]


def test_a_forked_process_plays_with_a_loop_of_its_own(server):
    def play():
        with ScriptTools(server.url) as environment:
            environment.reset(**ROW)
            solve(environment)
            assert environment.get_reward() == 1

    play()
    child = multiprocessing.get_context("fork").Process(target=play, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
