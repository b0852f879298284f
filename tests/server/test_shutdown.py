"""What a server finishes, writes and removes when it is stopped."""

import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from harness import ORDINARY_UID, eventually, is_running, python
from websockets.exceptions import ConnectionClosed
from wire import LIST_FILES, RESET, HeldCall, HttpSession, ask, message, open_socket, receive, transcript


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_calls_in_flight_are_answered_and_logged_and_nothing_is_left(start_server, how):
    server = start_server()
    over_socket, over_http = HeldCall(server), HeldCall(server)
    session = HttpSession(server, run="http")
    with open_socket(server) as socket, open_socket(server) as idle, ThreadPoolExecutor(1) as pool:
        ask(idle, "reset", RESET | {"run": "idle"})
        ask(socket, "reset", RESET | {"run": "socket"})
        socket.send(message("step", over_socket.action))
        http_reply = pool.submit(session.step, over_http.action)
        over_socket.wait_until_running()
        over_http.wait_until_running()
        processes = server.descendants()

        server.process.send_signal(how)
        with pytest.raises(ConnectionClosed, match="1001"):
            idle.recv(30)
        assert httpx.post(f"{server.url}/reset", json=RESET).status_code == 503
        over_socket.release()
        assert receive(socket)["data"]["observation"]["output"] == "released\n"
        over_http.release()
        assert http_reply.result()["observation"]["output"] == "released\n"
    server.http.close()
    assert server.process.wait(60) == 0
    assert processes and not any(map(is_running, processes))
    assert list(server.tmp_dir.iterdir()) == []
    with closing(sqlite3.connect(server.data_dir / "episodes.sqlite")) as log:
        assert log.execute("SELECT outcome FROM episodes").fetchall() == [("abandoned",)] * 3

    server.start()
    records = {row["run"]: transcript(server, row) for row in server.episodes()}
    outputs = {run: [step["observation"]["output"] for step in row["steps"]] for run, row in records.items()}
    assert outputs == {"http": ["released\n"], "socket": ["released\n"], "idle": []}


def test_a_signal_right_after_the_start_is_a_clean_stop(start_server):
    server = start_server()
    assert server.stop() == 0
    assert list(server.tmp_dir.iterdir()) == []


@pytest.mark.parametrize("uid", [None, ORDINARY_UID], ids=["as is", "as an ordinary user"])
def test_a_killed_server_takes_its_processes_along_and_the_next_clears_its_workspaces(start_server, uid):
    server = start_server(uid=uid)
    call = HeldCall(server)
    with open_socket(server) as socket:
        ask(socket, "reset", RESET)
        socket.send(message("step", call.action))
        workspace = call.wait_until_running().parent
        processes = server.descendants()
        server.stop(signal.SIGKILL)
    # Sooner than the script's own time limit, which would end it too.
    eventually(lambda: not any(map(is_running, processes)), seconds=10)
    assert processes and workspace.exists()
    server.start()
    eventually(lambda: not workspace.parent.exists())


def test_a_start_and_a_stop_leave_a_running_servers_workspaces_alone(start_server):
    first = start_server()
    session = HttpSession(first)
    session.step(python("open('mine', 'w').write('kept')"))
    assert start_server(TMPDIR=first.tmp_dir).stop() == 0
    assert session.step(python("print(open('mine').read())"))["observation"]["output"] == "kept\n"


def test_a_drain_refuses_resets_serves_steps_and_ends_at_its_limit(start_server):
    server = start_server("--drain-s", 5)
    session = HttpSession(server)
    server.process.terminate()
    eventually(lambda: server.http.get("/ready").status_code == 503)
    assert session.post("/reset", RESET).json()["code"] == "BUSY"
    assert session.step(LIST_FILES)["observation"]["ok"]
    assert server.process.wait(60) == 0
    server.start()
    assert [row["outcome"] for row in server.episodes()] == ["abandoned"]
