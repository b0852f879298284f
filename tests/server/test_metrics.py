"""What Prometheus and a log collector get."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

from harness import deskgym, eventually, show, submit
from scrape import samples, total
from wire import (
    END_EPISODE,
    LIST_FILES,
    RESET,
    TASK,
    HeldCall,
    HttpSession,
    ask,
    message,
    open_socket,
    receive,
)

HELD_OUT = 1 << 52


def test_episodes_are_counted_as_the_log_has_them_and_no_client_adds_a_series(start_server):
    server = start_server()
    before = samples(server)
    for seed in 1, 1, HELD_OUT:
        assert HttpSession(server, seed=seed, run=f"run {seed}").step(show(TASK, seed)["reference"][-1])[
            "reward"
        ]
    HttpSession(server).step(submit("none"))
    HttpSession(server, task_id="numeric-math").step(END_EPISODE)
    HttpSession(server).post("/reset", RESET)
    HttpSession(server, run="playground").step(submit("none"))

    after = samples(server)
    assert {(one.name, str(one.labels)) for one in after} == {(one.name, str(one.labels)) for one in before}
    assert total(before, "episodes_total") == 0
    ended = [row for row in server.episodes() if row["outcome"] and row["run"] != "playground"]
    assert total(after, "episodes_total") == len(ended) == 6
    for (task_id, outcome), count in Counter((row["task_id"], row["outcome"]) for row in ended).items():
        assert total(after, "episodes_total", task_id=task_id, outcome=outcome, interface="tools") == count
    assert total(after, "episodes_total", split="test", outcome="solved") == 1
    assert total(after, "step_seconds_count", desk="shift") == 5
    assert total(after, "step_seconds_count", desk="evidence") == 1
    assert total(after, "sessions") == total(after, "open_episodes") == 1


def test_the_queue_shows_running_and_waiting_calls_and_forgets_one_whose_client_left(start_server):
    server = start_server("--max-calls", 1, "--max-sessions", 7)

    def load():
        scraped = samples(server)
        return [
            total(scraped, name) for name in ("running_calls", "queued_calls", "sessions", "max_sessions")
        ]

    call = HeldCall(server)
    with open_socket(server) as running:
        ask(running, "reset", RESET)
        running.send(message("step", call.action))
        call.wait_until_running()
        with open_socket(server) as waiting:
            ask(waiting, "reset", RESET)
            waiting.send(message("step", call.action))
            eventually(lambda: load() == [1, 1, 2, 7])
        eventually(lambda: load() == [1, 0, 1, 7])
        call.release()
        receive(running)
    eventually(lambda: load() == [0, 0, 0, 7])
    scraped = samples(server)
    assert total(scraped, "step_seconds_bucket", le="0.001") == 0 < total(scraped, "step_seconds_sum")


def test_missed_log_writes_are_counted(start_server):
    server = start_server()
    assert total(samples(server), "log_missed_episodes_total") == 0
    with closing(sqlite3.connect(server.data_dir / "episodes.sqlite", timeout=30)) as log:
        log.execute("CREATE TRIGGER jam BEFORE INSERT ON steps BEGIN SELECT raise(ABORT, 'jammed'); END")
    session = HttpSession(server)
    assert session.step(LIST_FILES)["observation"]["ok"] and session.step(END_EPISODE)["done"]
    assert total(samples(server), "log_missed_episodes_total") == 1


def test_json_messages_are_one_object_a_line_down_to_the_fatal_error(start_server):
    server = start_server(DESKGYM_LOG_FORMAT="JSON")
    second = deskgym("serve", "--log-format", "json", "--port", 0, "--data-dir", server.data_dir, check=False)
    server.stop()
    lines = [json.loads(line) for line in (server.messages() + second.stderr).splitlines()]
    assert all({"timestamp", "level", "message"} <= line.keys() for line in lines)
    assert any(line["message"].startswith("serving ") for line in lines)
    assert lines[-1]["level"] == "ERROR" and "another server" in lines[-1]["message"]
