"""An endpoint's failure is never a model's, and a screening resumes without paying twice."""

import json
import os
import signal
import socket
import threading
import time

import pytest
from browser import RIGHT
from endpoint import Raw, completion, endpoint_fixture, screen_fixture  # noqa: F401
from harness import eventually
from wire import TASK, stats

INSTANCE = f"{TASK}-i1"
FINISH = {"finish": True}
KEY = "sk-correct-horse"
WRITE_ANSWER = {"action_type": "write_file", "file_path": "answer.txt", "content": RIGHT}
AT_ONCE = {"Retry-After": "0"}


def command(text):
    return {"action_type": "exec", "command": text}


def outcomes(episodes):
    return [episode["outcome"] for episode in episodes]


@pytest.mark.parametrize(
    "failure",
    [
        Raw(500, "upstream died"),
        Raw(429, "slow down"),
        Raw(400, {"error": "the prompt is longer than the window"}),
        Raw(0),
        Raw(200, "<html>a login page</html>"),
        Raw(200, {"error": {"code": 502}}),
        Raw(200, {"choices": []}),
        completion('{"tool": "gu', "error"),
        completion(None),
        completion(None, "insufficient_system_resource", tokens=9),
        completion('{"tool": "gu', "length", tokens=512),
    ],
    ids=range(11),
)
def test_a_failure_leaves_the_episode_without_a_reward_until_it_is_resumed(server, endpoint, screen, failure):
    endpoint.in_order(failure, FINISH, FINISH)
    episodes = screen(INSTANCE, "--json", group_size=2, concurrency=1, retries=0, status=1)
    assert [(it["outcome"], it["cause"]) for it in episodes] == [("abandoned", None), ("gave_up", "gave_up")]
    row, [counted] = json.loads(screen.stdout)["total"], stats(server, run=screen.run)["tasks"]
    assert (row["episodes"], row["unplayed"], counted["episodes"]) == (1, 1, 1)
    assert "the endpoint" in screen.stderr and "the same command again" in screen.stderr
    episodes = screen(INSTANCE, group_size=2)
    assert outcomes(episodes)[2:] == ["gave_up"] and len({it["group_id"] for it in episodes}) == 1


def test_passing_failures_are_retried_within_the_episode(endpoint, screen):
    endpoint.in_order(Raw(503, "", AT_ONCE), Raw(0), Raw(429, "", AT_ONCE), FINISH)
    assert outcomes(screen(INSTANCE, retries=3)) == ["gave_up"]
    assert len({request.content for request in endpoint.requests}) == 1


def test_a_reply_that_never_comes_times_out(endpoint, screen):
    over = threading.Event()
    endpoint.script = lambda _: over.wait(60) and Raw(0)
    assert outcomes(screen(INSTANCE, retries=0, timeout_s=1, status=1)) == ["abandoned"]
    over.set()
    assert "timed out" in screen.stderr


def test_retry_after_holds_back_the_next_request_of_any_episode(endpoint, screen):
    times, answers = [], iter([Raw(429, "", {"Retry-After": "1"}), FINISH])
    endpoint.script = lambda _: times.append(time.monotonic()) or next(answers)
    screen(INSTANCE, group_size=2, concurrency=1, retries=0, status=1)
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("failure", "requests"),
    [
        (Raw(401), 1),
        (Raw(402), 1),
        (Raw(404), 1),
        (Raw(307, "", {"Location": "/elsewhere"}), 1),
        (Raw(429, "", {"Retry-After": "86400"}), 1),
        (Raw(400), 8),
        (Raw(500, "", AT_ONCE), 8 * 3),
    ],
    ids=range(7),
)
def test_an_endpoint_that_keeps_failing_stops_the_screening(endpoint, screen, failure, requests):
    endpoint.script = lambda _: failure
    episodes = screen(INSTANCE, group_size=20, concurrency=1, retries=2, status=1)
    assert len(endpoint.requests) == requests and set(outcomes(episodes)) == {"abandoned"}
    assert str(failure.status) in screen.stderr and "without a reward: 20" in screen.stderr


def test_a_wrong_address_is_not_retried(screen):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        screen(INSTANCE, base_url=f"127.0.0.1:{closed.getsockname()[1]}/v1?key={KEY}", status=1)
    assert "check --base-url" in screen.stderr and "trying again" not in screen.stderr
    assert KEY not in screen.stderr


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "ROUTER_KEY"])
def test_the_key_goes_to_the_endpoint_and_nowhere_else(endpoint, screen, variable):
    endpoint.in_order(FINISH, Raw(500, KEY, AT_ONCE), Raw(401, f"\x1b[2JBad key {KEY}"))
    flags = {"api_key_env": variable if variable == "ROUTER_KEY" else None, "group_size": 2, "concurrency": 1}
    episodes = screen(INSTANCE, **flags, environment={variable: f"{KEY}\n", "DESKGYM_LOG": "trace"}, status=1)
    assert {request.headers["Authorization"] for request in endpoint.requests} == {f"Bearer {KEY}"}
    assert KEY not in screen.stdout + screen.stderr + json.dumps(episodes) + screen.server.messages()
    assert "Bad key [key]" in screen.stderr and "\x1b" not in screen.stderr


def test_episodes_are_played_at_once(endpoint, screen):
    together = threading.Barrier(4, timeout=30)
    endpoint.script = lambda _: together.wait() is None or FINISH
    assert outcomes(screen(INSTANCE, group_size=8, concurrency=4, retries=0)) == ["gave_up"] * 8


def hold_turn(endpoint, turn, *answers):
    """Keeps the replies of one turn in flight until the event is set."""
    release = threading.Event()
    endpoint.script = lambda request: (request.turn != turn or release.wait(60)) and answers[request.turn]
    return release


def press_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)
    assert any("Ctrl-C again" in line for line in process.stderr)


@pytest.mark.parametrize("has_own_server", [False, True])
def test_after_ctrl_c_no_reply_is_paid_for_twice(endpoint, screen, server, tmp_path, has_own_server):
    release = hold_turn(endpoint, 1, command("echo one"), WRITE_ANSWER, FINISH)
    flags = {"interface": "terminal", "group_size": 3, "concurrency": 2}
    if has_own_server:
        flags |= {"url": None, "data_dir": tmp_path / "data", "runtime_dir": server.home / "runtime"}
    process = screen.start(INSTANCE, **flags)
    eventually(lambda: len(endpoint.requests) == 4)
    press_ctrl_c(process)
    release.set()
    process.communicate(timeout=60)
    assert (process.returncode, len(endpoint.requests)) == (130, 4)
    for _ in range(2):
        screen(INSTANCE, "--json", **flags)
        assert sorted(request.turn for request in endpoint.requests) == [0] * 3 + [1] * 3 + [2] * 3
        assert json.loads(screen.stdout)["total"]["causes"] == {"solved": 3}
    assert len({request.content for request in endpoint.requests}) == 3


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_leaving_at_once_loses_only_the_reply_in_flight(endpoint, screen, how):
    release = hold_turn(endpoint, 1, WRITE_ANSWER, FINISH)
    process = screen.start(INSTANCE, interface="terminal")
    eventually(lambda: len(endpoint.requests) == 2)
    press_ctrl_c(process)
    process.send_signal(how)
    process.communicate(timeout=30)
    release.set()
    assert outcomes(screen(INSTANCE, interface="terminal"))[-1] == "solved"
    assert [request.turn for request in endpoint.requests] == [0, 1, 1]


def test_a_server_that_stops_ends_the_screening_and_keeps_what_was_paid_for(endpoint, screen, start_server):
    screen.server = start_server()
    release = hold_turn(endpoint, 1, {"tool": "guess"}, FINISH)
    process = screen.start(INSTANCE, group_size=3, concurrency=1)
    eventually(lambda: len(endpoint.requests) == 2)
    screen.server.stop()
    release.set()
    _, message = process.communicate(timeout=60)
    assert process.returncode == 1 and message.count("has no reward: cannot reach the server") == 1
    screen.server.start()
    assert outcomes(screen(INSTANCE)) == ["abandoned", "gave_up"]
    assert [request.turn for request in endpoint.requests] == [0, 1, 1]


def test_a_reply_is_not_reused_for_another_observation(endpoint, screen):
    endpoint.in_order(command("date +%s%N"), WRITE_ANSWER, Raw(400), FINISH)
    screen(INSTANCE, interface="terminal", status=1)
    assert outcomes(screen(INSTANCE, interface="terminal")) == ["abandoned", "wrong"]
    assert [request.turn for request in endpoint.requests] == [0, 1, 2, 1]


def test_a_run_grows_but_never_mixes_settings(endpoint, screen):
    endpoint.by_turn(FINISH)
    screen(TASK, extra='{"a": 1, "b": 2}')
    assert len(screen(TASK, "loan-desk-L1", groups=2, group_size=2, extra='{"b": 2, "a": 1}')) == 8
    for change in [{"model": "other"}, {"temperature": 1}, {"completion_tokens": 99}, {"extra": '{"a": 1}'}]:
        screen(TASK, **{"extra": '{"a": 1, "b": 2}'} | change, status=1)
        assert "choose another --run" in screen.stderr
    assert len(endpoint.requests) == 8
