"""Episodes over POST /reset, POST /step and GET /state."""

import http.client
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import eventually, python, show
from wire import BUDGET, END_EPISODE, LIST_FILES, MIB, RESET, TASK, HttpSession, ended

NEW = {"X-Session-Id": "new"}
STEP = {"action": LIST_FILES}


def curl(url, body=None):
    data = [] if body is None else ["-d", json.dumps(body)]
    command = ["curl", "--silent", "--fail", "--noproxy", "*", *data, url]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)


def reset_default(server, **reset):
    """Returns the header that names the new default session."""
    server.http.cookies.clear()
    reply = server.http.post("/reset", json=RESET | reset).raise_for_status()
    return {"X-Session-Id": reply.headers["X-Session-Id"]}


def test_three_curl_commands_play_an_episode(start_server):
    server = start_server()
    first = curl(f"{server.url}/reset", RESET | {"episode_id": "by-hand"})
    assert first == {"observation": first["observation"], "reward": 0, "done": False, "metadata": None}
    last = curl(f"{server.url}/step", {"action": show(TASK, 1)["reference"][0]})
    assert (last["reward"], last["done"]) == (1, True)
    state = curl(f"{server.url}/state")
    assert (state["episode_id"], state["step_count"]) == ("by-hand", 1)


def test_before_any_reset_the_state_is_empty_and_a_step_says_to_reset(start_server):
    server = start_server()
    state = server.http.get("/state").json()
    assert (state["episode_id"], state["step_count"]) == (None, 0)
    reply = server.http.post("/step", json=STEP)
    assert reply.is_client_error and "reset" in reply.json()["detail"]


def test_interleaved_sessions_and_the_default_one_keep_their_own_episodes(server):
    reset_default(server, seed=3)
    one, two = HttpSession(server, seed=1), HttpSession(server, seed=2)
    assert one.headers != two.headers
    for session in one, two, one:
        session.step(LIST_FILES)
    counts = [state["step_count"] for state in (one.state(), two.state(), server.http.get("/state").json())]
    assert counts == [2, 1, 0]
    assert one.step(show(TASK, 1)["reference"][0])["reward"] == 1
    assert server.http.post("/step", json={"action": show(TASK, 3)["reference"][0]}).json()["reward"] == 1
    assert two.step(show(TASK, 2)["reference"][0])["reward"] == 1


def test_a_reset_that_names_its_session_keeps_the_id(server):
    session = HttpSession(server)
    session.step(LIST_FILES)
    reply = session.post("/reset", RESET | {"episode_id": "second"})
    assert reply.headers["X-Session-Id"] == session.headers["X-Session-Id"]
    assert (session.state()["episode_id"], session.state()["step_count"]) == ("second", 0)


def test_a_default_session_whose_id_was_used_survives_the_next(server):
    mine = reset_default(server, episode_id="mine")
    server.http.post("/step", json=STEP, headers=mine).raise_for_status()
    reset_default(server, episode_id="theirs")
    assert server.http.get("/state", headers=mine).json()["episode_id"] == "mine"
    assert server.http.get("/state").json()["episode_id"] == "theirs"


def test_a_refused_reset_leaves_the_default_session_alone(server):
    reset_default(server, episode_id="kept")
    assert server.http.post("/reset", json={"task_id": "nothing"}).status_code == 422
    assert server.http.get("/state").json()["episode_id"] == "kept"


@pytest.mark.parametrize(("method", "path"), [("POST", "/reset"), ("POST", "/step"), ("GET", "/state")])
@pytest.mark.parametrize("session_id", ["made-up", ""])
def test_an_unknown_session_is_told_the_remedy(server, method, path, session_id):
    reset_default(server)
    reply = server.http.request(method, path, json=RESET | STEP, headers={"X-Session-Id": session_id})
    assert reply.status_code == 404
    assert "X-Session-Id: new" in reply.json()["detail"]


def test_steps_sent_at_once_share_one_budget_and_one_reward(server):
    session = HttpSession(server)
    with ThreadPoolExecutor(6) as pool:
        listings = list(pool.map(session.step, [LIST_FILES] * 6))
        answers = list(pool.map(session.step, show(TASK, 1)["reference"] * 6))
    assert sorted(BUDGET - reply["observation"]["calls_left"] for reply in listings) == [1, 2, 3, 4, 5, 6]
    assert sum(reply["reward"] for reply in answers) == 1


def test_a_full_server_refuses_resets_until_an_episode_is_over(start_server):
    server = start_server("--max-sessions", 2)
    for _ in range(3):
        reset_default(server)
    session = HttpSession(server)
    refusal = server.http.post("/reset", json=RESET, headers=NEW)
    assert (refusal.status_code, refusal.json()["code"]) == (503, "CAPACITY_REACHED")
    session.step(END_EPISODE)
    assert HttpSession(server).step(LIST_FILES)["observation"]["ok"]
    assert server.http.post("/step", json=STEP).json()["observation"]["ok"]


def test_an_idle_session_expires_but_not_during_a_long_call(start_server):
    server = start_server("--idle-s", 1)
    session = HttpSession(server, run="idle")
    session.step(python("import time; time.sleep(1.3)"))
    assert session.state()["step_count"] == 1 and server.workspaces()
    assert ended(server, "idle")["outcome"] == "abandoned"
    assert session.post("/step", STEP).status_code == 404
    eventually(lambda: not server.workspaces())


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/reset", "{not json", "body"),
        ("/reset", "[]", "body"),
        ("/reset", '{"seed": -1}', "seed"),
        ("/reset", '{"plain_names": []}', "plain_names"),
        ("/reset", '{"task_id": "nothing"}', "task_id"),
        ("/step", b"\xff\xfe", "body"),
        ("/step", "", "action"),
        ("/step", '{"tool": "list_files"}', "action"),
        ("/step", '{"action": {}, "report": 7}', "report"),
        ("/step", '{"action": {"tool": "list_files"}, "timeout_s": 0}', "timeout_s"),
    ],
)
def test_a_bad_body_gets_a_422_that_names_the_field_and_costs_no_call(server, path, body, field):
    session = HttpSession(server)
    reply = server.http.post(path, content=body, headers=session.headers)
    assert reply.status_code == 422
    (error,) = reply.json()["detail"]
    assert set(error) == {"type", "loc", "msg", "input"} and error["loc"][-1] == field
    assert session.step(LIST_FILES)["observation"]["calls_left"] == BUDGET - 1


def test_an_idle_connection_outlasts_the_five_seconds_that_httpx_keeps_it(server):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    for pause in (6, 0):
        connection.request("GET", "/health")
        assert json.load(connection.getresponse()) == {"status": "healthy"}
        time.sleep(pause)
    connection.close()


def test_extra_keys_of_a_step_are_ignored(server):
    body = {"action": LIST_FILES | {"metadata": {}, "why": "?"}, "timeout_s": 5, "request_id": "r", "x": 1}
    assert HttpSession(server).post("/step", body).json()["observation"]["ok"]


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(MIB, 200), (MIB + 1, 413)])
def test_a_body_may_hold_one_mib(server, size, status, chunked):
    def post(path, content):
        body = json.dumps(content).ljust(size).encode()
        return server.http.post(path, content=iter([body]) if chunked else body, headers=session.headers)

    session = HttpSession(server)
    reply = post("/reset", RESET)
    assert reply.status_code == status
    assert status == 200 or "1 MiB" in reply.json()["detail"]
    # A model may have written a step, so a large one is its mistake.
    observation = post("/step", STEP).json()["observation"]
    assert (observation["ok"], observation["calls_left"]) == (status == 200, BUDGET - 1)


@pytest.mark.parametrize(
    ("method", "path", "status", "detail"),
    [
        *[("GET", path, 404, "Not Found") for path in ("/nothing", "/tools/nothing", "/docs/nothing.js")],
        *[("GET", path, 405, "Method Not Allowed") for path in ("/reset", "/step", "/tools/step", "/mcp")],
        *[("POST", path, 405, "Method Not Allowed") for path in ("/state", "/health", "/api/stats")],
    ],
)
def test_a_wrong_path_or_method_gets_json(server, method, path, status, detail):
    reply = server.http.request(method, path)
    assert (reply.status_code, reply.json()) == (status, {"detail": detail})


@pytest.mark.parametrize("path", ["/reset", "/step", "/mcp"])
def test_a_page_of_another_origin_cannot_post(server, path):
    reset_default(server, episode_id="kept")
    rebound = {"Host": "rebound.example", "Origin": "http://rebound.example"}
    for headers in {"Origin": "https://example.org"}, rebound:
        assert server.http.post(path, json=RESET | STEP, headers=headers).status_code == 403
    state = server.http.get("/state").json()
    assert (state["episode_id"], state["step_count"]) == ("kept", 0)
    assert server.http.post(path, json=RESET | STEP, headers={"Origin": server.url}).status_code == 200


def test_a_browser_would_let_a_listed_origin_play(start_server):
    origin = "https://example.org"
    server = start_server("--allowed-origins", origin)
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-session-id"}
    preflight = server.http.options("/reset", headers={"Origin": origin} | asked)
    reply = server.http.post("/reset", json=RESET, headers={"Origin": origin} | NEW)
    for response in preflight, reply:
        assert response.is_success and response.headers.get("Access-Control-Allow-Origin") == origin
    assert "x-session-id" in reply.headers.get("Access-Control-Expose-Headers", "").lower()
