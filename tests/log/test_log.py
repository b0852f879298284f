"""The episode log: what it holds, how it is read, and what it survives."""

import os
import re
import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from html.parser import HTMLParser

import pytest
from harness import eventually, is_running, python, show, submit
from wire import (
    BUDGET,
    END_EPISODE,
    LIST_FILES,
    RESET,
    TASK,
    HttpSession,
    ask,
    ended,
    logged,
    message,
    open_socket,
    receive,
    stats,
    transcript,
    unique,
)

FILE_NAME = "episodes.sqlite"


class Page(HTMLParser):
    def __init__(self, server, **filters):
        super().__init__()
        self.text, self.attributes = "", []
        reply = server.http.get("/web", params=filters, follow_redirects=True)
        self.feed(reply.raise_for_status().text)

    def handle_starttag(self, tag, attrs):
        self.attributes += [name for name, _ in attrs]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def right():
    return show(TASK, 1)["reference"][0]


def database(server):
    return closing(sqlite3.connect(server.data_dir / FILE_NAME, isolation_level=None))


@contextmanager
def write_lock(server):
    with database(server) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize(
    ("outcome", "reward", "calls"),
    [("solved", 1, 1), ("wrong", 0, 1), ("gave_up", 0, 0), ("out_of_calls", 0, 8)],
)
def test_a_scored_outcome_is_logged_once_with_its_reason(server, right, outcome, reward, calls):
    run = unique()
    actions = {"solved": [right], "wrong": [submit(0)], "gave_up": [END_EPISODE]}
    session = HttpSession(server, run=run)
    for action in [*actions.get(outcome, [LIST_FILES] * BUDGET), right]:
        session.step(action)
    session.post("/reset", RESET)
    (row,) = server.episodes(run=run)
    assert (row["outcome"], row["reward"], row["calls"]) == (outcome, reward, calls)
    assert row["reason"]


def test_a_second_reset_abandons_the_first_episode(server):
    run = unique()
    with server.client() as env:
        env.reset(**RESET, run=run, episode_id="same")
        env.reset(**RESET, run=run, episode_id="same")
        ended(server, run)
        rows = logged(server, run, 2)
    assert [(row["outcome"], row["reward"]) for row in rows] == [(None, None), ("abandoned", None)]


def test_a_lost_interpreter_is_an_error_and_outside_the_solve_rate(start_server, right):
    server = start_server()
    HttpSession(server).step(right)
    (server.home / "runtime").rename(server.home / "gone")
    interpreters = server.descendants()
    for pid in interpreters:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    eventually(lambda: not any(map(is_running, interpreters)))
    with server.client() as env:
        env.reset(**RESET, run="lost")
        for action in python("print(1)"), right:
            with pytest.raises(RuntimeError, match="EXECUTION_ERROR"):
                env.step(action)
    row = ended(server, "lost")
    assert (row["outcome"], row["reward"]) == ("error", None)
    (task,) = stats(server)["tasks"]
    assert (task["episodes"], task["solve_rate"], task["errors"]) == (1, 1, 1)


def test_a_transcript_holds_the_labels_and_every_step_as_the_client_saw_it(server, right):
    labels = {"run": unique(), "group": "g'; --", "step": 12, "episode_id": "é"}
    before = time.time()
    session = HttpSession(server, **labels)
    actions = [python("print('é')"), {"tool": "teleport"}, {}, right]
    replies = [session.step(action) for action in actions]

    record = transcript(server, server.episodes(run=labels["run"])[0])
    expected = labels | {"task_id": TASK, "seed": 1, "interface": "tools"}
    assert {key: record[key] for key in expected} == expected
    assert record["family_version"] >= 1 and record["isolation"] in server.messages()
    assert record["reset_observation"] == session.first["observation"]
    steps = record["steps"]
    assert [(step["action"], step["observation"], step["reward"]) for step in steps] == [
        (action, reply["observation"], reply["reward"])
        for action, reply in zip(actions, replies, strict=True)
    ]
    times = [record["started_at"], *(step["started_at"] for step in steps), record["ended_at"]]
    times = [before - 0.001, *(datetime.fromisoformat(text).timestamp() for text in times), time.time()]
    assert times == sorted(times) and all(step["duration_ms"] > 0 for step in steps)


@pytest.fixture(scope="module")
def run(server, right):
    """Of TASK: three solved, one wrong, one out of calls, one given up and one abandoned."""
    run = unique() + ' & <b injected="1">ü'
    for actions in [right], [right], [right], [submit(0)], [LIST_FILES] * BUDGET, [END_EPISODE]:
        session = HttpSession(server, run=run)
        for action in actions:
            session.step(action)
    HttpSession(server, run=run).post("/reset", RESET)
    HttpSession(server, run=run, task_id="loan-desk-L1").step(submit(0))
    HttpSession(server, run="another").step(right)
    return run


def test_stats_count_scored_episodes_and_show_the_rest_beside_them(server, run):
    counts = ["interface", "episodes", "solved", "solve_rate", "abandoned", "errors"]
    tasks = {task["task_id"]: [task[key] for key in counts] for task in stats(server, run=run)["tasks"]}
    assert tasks == {TASK: ["tools", 6, 3, 0.5, 1, 0], "loan-desk-L1": ["tools", 1, 0, 0, 0, 0]}
    assert sum(task["solved"] for task in stats(server)["tasks"]) > 3
    assert stats(server, run=unique())["tasks"] == []


def test_the_test_split_is_shown_apart(server, right):
    run = unique()
    HttpSession(server, run=run).step(right)
    HttpSession(server, run=run, seed=2**52).step(END_EPISODE)
    rates = [task["solve_rate"] for task in stats(server, run=run)["tasks"]]
    assert 1 in rates and 0.5 not in rates


def test_a_solve_rate_never_mixes_family_versions(start_server, right):
    server = start_server()
    HttpSession(server).step(END_EPISODE)
    with database(server) as connection:
        for table in ("episodes", "series"):
            connection.execute(f"UPDATE {table} SET family_version = 0")
    HttpSession(server).step(right)
    rates = [task["solve_rate"] for task in stats(server)["tasks"]]
    assert 1 in rates and 0.5 not in rates


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ({}, 8),
        ({"task_id": "", "outcome": ""}, 8),
        ({"task_id": TASK}, 7),
        ({"outcome": "wrong"}, 2),
        ({"task_id": TASK, "outcome": "wrong"}, 1),
        ({"task_id": "' OR 1 --"}, 0),
    ],
)
def test_episodes_can_be_filtered(server, run, filters, count):
    rows = server.episodes(run=run, **filters)
    assert len(rows) == count
    assert all(row[key] == value for row in rows for key, value in filters.items() if value)


@pytest.mark.parametrize(("limit", "sizes"), [(3, [3, 3, 2]), (4, [4, 4]), (8, [8])])
def test_pages_run_newest_first_without_gap_or_overlap(server, run, limit, sizes):
    pages, cursor = [], ""
    for _ in sizes:
        page = server.http.get("/api/episodes", params={"run": run, "limit": limit, "cursor": cursor}).json()
        pages.append([row["id"] for row in page["episodes"]])
        cursor = page["next"]
    assert cursor is None and list(map(len, pages)) == sizes
    newest_first = sorted((row["id"] for row in server.episodes(run=run)), reverse=True)
    assert [number for page in pages for number in page] == newest_first


@pytest.mark.parametrize(
    ("tail", "status"),
    [("?outcome=won", 422), ("?limit=-1", 422), ("?cursor=x", 422), ("/999999999", 404), ("/first", 404)],
)
def test_a_bad_query_is_refused_in_json(server, tail, status):
    reply = server.http.get(f"/api/episodes{tail}")
    assert reply.status_code == status and reply.json()["detail"]


def test_the_web_page_shows_the_rates_and_keeps_labels_as_text(server, run):
    page = Page(server, run=run)
    assert TASK in page.text and re.search(r"\b50(\.0)?\s?%", page.text)
    assert run in page.text and "injected" not in page.attributes
    assert server.http.get("/", follow_redirects=True).url.path.rstrip("/") == "/web"


def test_the_reward_waits_for_its_row_to_be_committed(start_server, right):
    server = start_server()
    with open_socket(server) as socket:
        ask(socket, "reset", RESET)
        with write_lock(server):
            socket.send(message("step", right))
            with pytest.raises(TimeoutError):
                socket.recv(0.3)
        assert receive(socket)["data"]["reward"] == 1
        with database(server) as connection:
            assert connection.execute("SELECT outcome FROM episodes").fetchall() == [("solved",)]


def test_200_rewards_given_at_once_survive_a_kill(start_server, right):
    server = start_server()
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        unfinished, *sockets = (stack.enter_context(open_socket(server)) for _ in range(201))
        ask(unfinished, "reset", RESET | {"run": "open"})
        for socket in sockets:
            ask(socket, "reset", RESET | {"run": "burst"})

        def finish():
            for socket in sockets:
                socket.send(message("step", right))
            rewards = [receive(socket)["data"]["reward"] for socket in sockets]
            return sum(rewards)

        finishing = pool.submit(finish)
        while True:
            assert stats(server)["missed_episodes"] == 0
            if wait([finishing], 0.001).done:
                break
        server.stop(signal.SIGKILL)
    assert finishing.result() == 200

    server.start()
    rows = server.episodes(run="burst", limit=1000)
    assert [row["outcome"] for row in rows] == ["solved"] * 200
    assert transcript(server, rows[0])["steps"][0]["action"] == right
    assert [row["outcome"] for row in server.episodes(run="open")] == ["abandoned"]
    HttpSession(server, run="later").step(right)
    assert server.episodes(run="later")[0]["id"] > rows[0]["id"]
    with database(server) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_episodes_go_on_and_are_counted_while_the_log_cannot_be_written(start_server, right):
    server = start_server()
    with database(server) as connection:
        connection.execute("CREATE TRIGGER full BEFORE INSERT ON steps BEGIN SELECT raise(FAIL, 'full'); END")
        for _ in range(3):
            assert HttpSession(server).step(right)["reward"] == 1
        connection.execute("DROP TRIGGER full")
    HttpSession(server, run="after").step(right)
    assert [row["run"] for row in server.episodes()] == ["after"]
    assert stats(server)["missed_episodes"] == 3
    assert re.search(r"missed.*\b3\b", server.messages())
    assert re.search(r"(?i)missed\D*\b3\b|\b3\b\D*missed", Page(server).text)


@pytest.mark.parametrize("deleted", ["files", "folder"])
def test_an_episode_played_after_the_log_was_deleted_is_logged(start_server, right, deleted):
    server = start_server()
    for path in server.data_dir.glob(f"{FILE_NAME}*"):
        path.unlink()
    if deleted == "folder":
        shutil.rmtree(server.data_dir)
    assert HttpSession(server).step(right)["reward"] == 1
    assert len(server.episodes()) == 1


@pytest.mark.parametrize("sent_next", ["the same", "another"])
def test_a_reward_that_cannot_be_committed_is_withheld_and_then_sent_once(start_server, right, sent_next):
    server = start_server("--deadline-s", 1)
    usual = HttpSession(server).step(right)
    with open_socket(server) as socket:
        ask(socket, "reset", RESET | {"run": "withheld"})
        assert stats(server)
        overflow = server.data_dir / f"{FILE_NAME}-overflow"
        overflow.mkdir()
        with write_lock(server):
            refusal = ask(socket, "step", right)["data"]
            assert refusal["code"] == "BUSY" and "log" in refusal["message"]
            overflow.rmdir()
        reply = ask(socket, "step", right if sent_next == "the same" else submit(0))["data"]
        assert (reply["reward"], reply["done"]) == (1, True)
        assert (reply["observation"]["output"] == usual["observation"]["output"]) == (sent_next == "the same")
        assert ask(socket, "step", right)["data"]["reward"] == 0
    assert [row["reward"] for row in server.episodes(run="withheld")] == [1]
