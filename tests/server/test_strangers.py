"""A server without DESKGYM_TOKEN: who its owner is, and what everyone else may do."""

import html
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from harness import Server, deskgym, eventually, show, submit
from openenv.cli.__main__ import app as openenv_command
from openenv.core.generic_client import GenericEnvClient
from openenv.core.mcp_client import MCPToolClient
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosed
from wire import (
    END_EPISODE,
    LIST_FILES,
    PROXIED,
    RESET,
    TASK,
    HeldCall,
    HttpSession,
    Stranger,
    ask,
    ended,
    message,
    open_socket,
    receive,
    transcript,
    unique,
)

RUN, SEED, ANSWER = "the-owners-run", 918273645, "an-agent-wrote-this"
NEW = {"X-Session-Id": "new"}
OWNERS_ROUTES = [
    *(
        f"{prefix}/api/{route}"
        for prefix in ("", "/terminal")
        for route in ("episodes", "episodes/1", "export")
    ),
    *(f"/api/{route}?run={RUN}" for route in ("stats", "weights")),
    f"/api/weights?run={RUN}&round=1",
    f"/api/stats?run=&run={RUN}",
    *(f"/web/{page}" for page in ("episodes", "episodes/1", "groups/1")),
    *(f"{page}?{before}run={RUN}" for page in ("/web", f"/web/tasks/{TASK}") for before in ("", "run=&")),
    f"/web/runs?a={RUN}&b=scripted",
    f"/web/runs?a=scripted&b={RUN}",
]
OPEN_ROUTES = [
    *("/health", "/ready", "/metadata", "/schema", "/openapi.json", "/metrics", "/api/stats", "/api/modes"),
    *("/state", "/web", "/web/runs", "/web/runs?a=scripted", f"/web/tasks/{TASK}", "/web/playground"),
    "/web/sign-in",
]


def token_of(server):
    return deskgym("token", "--data-dir", server.data_dir).stdout.strip()


def socket_of_stranger(server, path="/ws"):
    return open_socket(server, path, additional_headers=PROXIED)


def rpc(client, method, **params):
    return client.http.post(
        "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    ).json()


@pytest.fixture(scope="module")
def public():
    """Its owner has trained, and has an episode open in the default session."""
    server = Server()
    for action in (show(TASK, SEED)["reference"][0], submit(ANSWER)):
        HttpSession(server, run=RUN, seed=SEED).step(action)
    wrong_methods = ["--policy", "scripted", "--chance", 0, "--groups", 1, "--pause-ms", 0]
    deskgym("screen", *wrong_methods, "--url", server.url, "--run", RUN, f"{TASK}-i{SEED}")
    httpx.post(f"{server.url}/reset", json=RESET | {"run": RUN, "episode_id": ANSWER}).raise_for_status()
    yield server
    server.close()


@pytest.fixture
def stranger(public):
    return Stranger(public)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        *[
            ({"Host": host}, 200)
            for host in ("localhost:1", "LOCALHOST", "gym.localhost", "[::1]:8", "127.9.9.9")
        ],
        *[({"Host": host}, 401) for host in ("rebound.example", "localhost.example", "127.0.0.1.example")],
        *[({name: "127.0.0.1"}, 401) for name in ("X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")],
        ({"Forwarded": "for=127.0.0.1"}, 401),
        ({"X-Forwarded-Proto": "http"}, 401),
    ],
    ids=str,
)
def test_a_request_is_the_owners_without_a_token_only_if_it_is_local(public, headers, status):
    assert public.http.get("/api/episodes", headers=headers).status_code == status


def test_no_request_is_local_to_a_server_that_listens_on_all_addresses(start_server):
    server = start_server("--host", "0.0.0.0")
    url = server.url.replace("0.0.0.0", "127.0.0.1")
    result = CliRunner().invoke(openenv_command, ["validate", "--json", "--url", url])
    assert json.loads(result.stdout)["passed"] is True
    with GenericEnvClient(base_url=url).sync() as client:
        client.reset(**RESET)
        assert client.step(show(TASK, 1)["reference"][0]).reward == 1
    deskgym("screen", "--policy", "scripted", "--url", url, "--groups", 1, "--pause-ms", 0, TASK)

    replay = ["replay", 1, "--url", url, "--runtime-dir", server.home / "runtime"]
    refused = deskgym(*replay, check=False)
    assert refused.returncode == 1 and "deskgym token" in refused.stderr
    deskgym(*replay, "--token", token_of(server))


@pytest.mark.parametrize("path", OWNERS_ROUTES)
@pytest.mark.parametrize("refresh", [{}, {"X-Deskgym-Tick": "none"}], ids=["whole", "refresh"])
def test_transcripts_exports_and_the_owners_runs_need_the_drawn_token(public, stranger, path, refresh):
    assert public.http.get(path, headers=refresh).status_code == 200
    assert stranger.http.get(path, headers=refresh).status_code == 401
    assert stranger.http.get(f"/t/{token_of(public)}{path}", headers=refresh).status_code == 200


@pytest.mark.parametrize("path", OPEN_ROUTES)
def test_what_a_stranger_sees_holds_no_seed_answer_reason_or_run(public, stranger, path):
    wrong = public.episodes(run=RUN, outcome="wrong")
    hints = {row[key] for row in wrong for key in ("reason", "decoy") if row[key]}
    owners_page = html.unescape(public.http.get(f"/web/tasks/{TASK}").text)
    assert any(row["decoy"] for row in wrong) and all(hint in owners_page for hint in hints)
    # A refresh is shared between the readers of one tick.
    for refresh in ({}, {"X-Deskgym-Tick": "999999999"}):
        public.http.get(path, headers=refresh)
        text = html.unescape(stranger.http.get(path, headers=refresh).raise_for_status().text)
        private = [token_of(public), RUN, str(SEED), ANSWER, "/web/episodes/", *hints]
        assert [secret for secret in private if secret in text] == []


def test_a_stranger_sees_the_owners_aggregate_figures(public, stranger):
    tasks = stranger.http.get("/api/stats").json()["tasks"]
    assert tasks and tasks == public.http.get("/api/stats").json()["tasks"]


def test_the_drawn_token_is_printed_lasts_and_yields_to_a_given_one(start_server):
    server, other = start_server(), start_server()
    token = token_of(server)
    assert len(token) >= 32 and token != token_of(other)
    server.stop()
    server.start()
    assert f"{server.url}/t/{token}/web/sign-in" in server.messages()
    for headers in ({"Authorization": f"Bearer {token}"}, {"X-Deskgym-Token": token}):
        assert Stranger(server).http.get("/api/export", headers=headers).status_code == 200
        assert Stranger(other).http.get("/api/export", headers=headers).status_code == 401

    server.stop()
    server.environment["DESKGYM_TOKEN"] = "given-by-the-owner"
    server.start()
    assert server.http.get(f"/t/{token}/api/export").status_code == 401
    assert "/t/" not in server.messages()
    result = deskgym("token", "--data-dir", server.data_dir, check=False, DESKGYM_TOKEN="given-by-the-owner")
    assert (result.returncode, result.stdout) == (1, "") and "given-by-the-owner" not in result.stderr


def test_a_space_prints_its_public_address_in_the_link(start_server):
    server = start_server(SPACE_HOST="me-deskgym.example")
    assert f"https://me-deskgym.example/t/{token_of(server)}/web/sign-in" in server.messages()


def test_the_token_command_says_where_it_looked(tmp_path):
    result = deskgym("token", "--data-dir", tmp_path, check=False)
    assert result.returncode == 1 and str(tmp_path) in result.stderr


def test_the_printed_link_signs_in_and_leaves_the_address(public, stranger):
    link = re.search(r"sign in as the owner at (\S+)", public.messages())[1]
    page = stranger.http.get(link, follow_redirects=True)
    assert page.url == f"{public.url}/web" and RUN in page.text
    assert stranger.http.get("/api/export").status_code == 200
    assert "Set-Cookie" not in Stranger(public).http.get("/t/a-guess/web/sign-in").headers


def test_a_stranger_plays_over_every_transport(public, stranger):
    [reference] = show(TASK, 1)["reference"]
    with GenericEnvClient(base_url=public.url, headers=PROXIED).sync() as client:
        client.reset(**RESET)
        assert client.step(reference).reward == 1
    assert HttpSession(stranger).step(reference)["reward"] == 1
    with MCPToolClient(base_url=public.url, headers=PROXIED).sync() as client:
        client.reset(task_id=TASK)
        assert "42" in client.call_tool("python", code="print(6 * 7)")


def test_no_transport_lets_a_stranger_add_to_the_owners_run(public, stranger):
    before, reset = len(public.episodes(run=RUN)), RESET | {"run": RUN}
    mcp = {"X-Session-Id": rpc(stranger, "openenv/session/create")["result"]["session_id"]}
    for path, headers in [("/reset", {}), ("/reset", NEW), ("/terminal/reset", NEW), ("/reset", mcp)]:
        reply = stranger.http.post(path, json=reset, headers=headers)
        assert reply.status_code == 401 and "owner" in reply.json()["detail"]
    with socket_of_stranger(public) as socket:
        ask(socket, "reset", RESET)
        assert ask(socket, "reset", reset)["data"]["code"] == "SESSION_ERROR"
        assert ask(socket, "step", LIST_FILES)["data"]["observation"]["ok"], "its own episode goes on"
    assert len(public.episodes(run=RUN)) == before


def test_a_stranger_cannot_reach_the_owners_sessions(public, stranger):
    opened_by_stranger = HttpSession(stranger).headers
    public.http.post("/reset", json=RESET | {"run": RUN}, headers=opened_by_stranger).raise_for_status()
    for headers in (HttpSession(public, run=RUN).headers, opened_by_stranger):
        session_id = headers["X-Session-Id"]
        assert stranger.http.post("/step", json={"action": END_EPISODE}, headers=headers).status_code == 401
        assert stranger.http.get("/state", headers=headers).status_code == 401
        assert "error" in rpc(stranger, "tools/call", session_id=session_id, name="end_episode")
        assert "error" in rpc(stranger, "openenv/session/close", session_id=session_id)
        with socket_of_stranger(public, f"/ws?session_id={session_id}") as socket:
            assert receive(socket)["type"] == "error"
        assert public.http.get("/state", headers=headers).json()["step_count"] == 0

    for path, body in [("/reset", RESET), ("/step", {"action": END_EPISODE})]:
        httpx.post(public.url + path, json=body, headers=PROXIED).raise_for_status()
    state = httpx.get(f"{public.url}/state").json()
    assert (state["episode_id"], state["step_count"]) == (ANSWER, 0)


def test_a_run_is_its_starters_also_after_a_restart(start_server):
    server = start_server()
    always_open = ["playground", "scripted", "arena-check"]
    HttpSession(Stranger(server), run="theirs")
    for run in [RUN, "theirs", *always_open]:
        HttpSession(server, run=run)
    for _ in range(2):
        stranger = Stranger(server)
        assert stranger.http.post("/reset", json=RESET | {"run": RUN}).status_code == 401
        for run in ["theirs", *always_open]:
            HttpSession(stranger, run=run).step(END_EPISODE)
            for path, more in ("/api/weights", {"round": 1}), ("/api/stats", {}), ("/web", {}):
                assert stranger.http.get(path, params={"run": run} | more).status_code == 200
        server.stop()
        server.start()


def test_strangers_neither_fix_nor_push_out_the_owners_rounds(public, stranger):
    run = unique()

    def groups(client, number):
        reply = client.http.get("/api/weights", params={"run": run, "round": number}).json()
        return sum(task["recent_groups"] for task in reply["tasks"])

    def play_group(seed):
        for _ in range(2):
            HttpSession(public, run=run, seed=seed).step(submit("1"))

    assert groups(stranger, 0) == 0
    play_group(1)
    assert groups(public, 0) == 1
    play_group(2)
    for number in range(1025):
        stranger.http.get("/api/weights", params={"run": "theirs", "round": number}).raise_for_status()
    assert (groups(public, 0), groups(public, 1)) == (1, 2)


def test_strangers_idle_sessions_give_way_to_the_owner_oldest_first(start_server):
    server = start_server("--max-sessions", 3)
    stranger = Stranger(server)
    with socket_of_stranger(server) as socket:
        ask(socket, "reset", RESET | {"run": "oldest"})
        older, newer = HttpSession(stranger), HttpSession(stranger)
        assert stranger.http.post("/reset", headers=NEW).json()["code"] == "CAPACITY_REACHED"
        owners = [HttpSession(server)]
        with pytest.raises(ConnectionClosed, match="gave way"):
            receive(socket)
    row = transcript(server, ended(server, "oldest"))
    assert (row["outcome"], row["reward"]) == ("abandoned", None) and "gave way" in row["reason"]
    owners.append(HttpSession(server))
    assert older.post("/step", {"action": LIST_FILES}).status_code == 404
    assert newer.step(LIST_FILES)["observation"]["ok"]
    owners.append(HttpSession(server))
    for client in (server, stranger):
        assert client.http.post("/reset", headers=NEW).json()["code"] == "CAPACITY_REACHED"
    assert all(session.step(LIST_FILES)["observation"]["ok"] for session in owners)


def test_the_owner_gets_half_from_strangers_who_are_never_idle_and_no_more(start_server):
    server = start_server("--max-sessions", 2)
    first, second = HeldCall(server), HeldCall(server)
    with ThreadPoolExecutor() as pool, socket_of_stranger(server) as socket:
        reply = pool.submit(HttpSession(Stranger(server), run="cut").post, "/step", {"action": first.action})
        first.wait_until_running()
        ask(socket, "reset", RESET)
        socket.send(message("step", second.action))
        second.wait_until_running()

        owners = HttpSession(server)
        assert reply.result().status_code == 404 and ended(server, "cut")["outcome"] == "abandoned"
        assert server.http.post("/reset", headers=NEW).json()["code"] == "CAPACITY_REACHED"
        second.release()
        assert "released" in receive(socket)["data"]["observation"]["output"]
    assert owners.step(show(TASK, 1)["reference"][0])["reward"] == 1


def test_a_strangers_session_that_has_long_been_idle_gives_way_to_another_stranger(start_server):
    server = start_server("--max-sessions", 2, "--idle-s", 60)
    stranger = Stranger(server)
    with ExitStack() as stack:
        owners, idle = HttpSession(server), stack.enter_context(socket_of_stranger(server))
        ask(idle, "reset", RESET | {"run": "idle"})
        time.sleep(1)
        assert HttpSession(stranger).step(LIST_FILES)["observation"]["ok"]
        eventually(lambda: "gave way" in ended(server, "idle")["reason"])
        assert owners.step(LIST_FILES)["observation"]["ok"]


def test_snapshots_and_their_folders_path_are_the_owners(start_server, tmp_path):
    (tmp_path / "blocked").write_text("")
    server = start_server("--snapshot-dir", bucket := tmp_path / "bucket")
    HttpSession(server).step(submit(ANSWER))
    eventually(lambda: list(bucket.iterdir()))
    bucket.rename(tmp_path / "kept")
    (tmp_path / "blocked").rename(bucket)
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "kept").iterdir()} == {0}
    HttpSession(server).step(submit(ANSWER))
    eventually(lambda: str(bucket) in server.http.get("/web").text)
    page = server.http.get("/web", headers={"X-Forwarded-For": "192.0.2.1"}).text
    assert "needs attention" in page and str(bucket) not in page
