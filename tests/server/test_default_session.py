"""HTTP clients that send no X-Session-Id: told apart by a cookie, or refused where they plainly share."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from harness import eventually, show
from wire import END_EPISODE, LIST_FILES, RESET, TASK, HeldCall, ended

# A little more than the second within which two resets count as two clients'.
MOMENT_S = 1.1


class Client:
    def __init__(self, server, keeps_cookies):
        self.url, self.http, self.keeps_cookies = server.url, httpx.Client(timeout=90), keeps_cookies

    def post(self, path, body):
        if not self.keeps_cookies:
            self.http.cookies.clear()
        return self.http.post(self.url + path, json=body)

    def reset(self, seed, **labels):
        return self.post("/reset", RESET | {"seed": seed} | labels).raise_for_status()

    def step(self, action):
        return self.post("/step", {"action": action})

    def solve(self, seed):
        return self.step(show(TASK, seed)["reference"][0])


@pytest.fixture
def server(start_server):
    return start_server()


def assert_refused(reply):
    assert (reply.status_code, reply.json()["code"]) == (409, "SESSION_ERROR")
    assert "X-Session-Id: new" in reply.json()["detail"]


def grades(server):
    return [row["reward"] for row in server.episodes() if row["reward"] is not None]


def test_clients_that_keep_cookies_are_told_apart_round_after_round(server):
    clients = {seed: Client(server, keeps_cookies=True) for seed in (1, 2, 3)}
    for _ in range(2):
        for seed, client in clients.items():
            client.reset(seed)
        assert [client.solve(seed).json()["reward"] for seed, client in clients.items()] == [1, 1, 1]


def test_one_jar_keeps_a_session_on_each_of_a_hosts_ports(server, start_server):
    one, two = Client(server, keeps_cookies=True), Client(start_server(), keeps_cookies=True)
    two.http = one.http
    one.reset(1)
    two.reset(2)
    assert [one.solve(1).json()["reward"], two.solve(2).json()["reward"]] == [1, 1]


def test_a_client_with_a_cookie_may_reset_twice_in_a_moment(server):
    client = Client(server, keeps_cookies=True)
    client.reset(1)
    client.reset(2)
    assert client.solve(2).json()["reward"] == 1


def test_an_expired_cookie_never_leads_to_anothers_episode(server):
    client = Client(server, keeps_cookies=True)
    close = {
        "method": "openenv/session/close",
        "params": {"session_id": client.reset(1).headers["X-Session-Id"]},
    }
    assert server.http.post("/mcp", json={"jsonrpc": "2.0", "id": 1} | close).json()["result"]["closed"]
    Client(server, keeps_cookies=False).reset(2)
    assert client.solve(1).status_code == 404
    client.reset(1)
    assert client.solve(1).json()["reward"] == 1 and len(client.http.cookies) == 1


def test_rollouts_that_start_at_once_through_one_jar_get_no_grade(server):
    shared = Client(server, keeps_cookies=True)
    requests = [
        shared.http.build_request("POST", f"{server.url}/reset", json=RESET | {"seed": n}) for n in (1, 2)
    ]
    for request in requests:
        shared.http.send(request).raise_for_status()
    for seed in (1, 2):
        assert_refused(shared.solve(seed))
    assert grades(server) == []
    shared.reset(3)
    assert shared.solve(3).json()["reward"] == 1


def test_one_client_without_cookies_plays_episode_after_episode_in_one_place(start_server):
    server = start_server("--max-sessions", 1)
    client = Client(server, keeps_cookies=False)
    for seed in (1, 2, 3):
        client.reset(seed)
        client.reset(seed)
        assert client.post("/reset", {"task_id": "nothing"}).status_code == 422
        assert client.solve(seed).json()["reward"] == 1
    assert [row["outcome"] for row in server.episodes()] == ["solved", "abandoned"] * 3


def test_a_reset_after_a_step_ends_the_old_default_session_and_its_id(server):
    client = Client(server, keeps_cookies=False)
    old = {"X-Session-Id": client.reset(1, run="old").headers["X-Session-Id"]}
    client.step(LIST_FILES).raise_for_status()
    client.reset(2)
    assert server.http.get("/state", headers=old).status_code == 404
    assert ended(server, "old")["outcome"] == "abandoned"
    assert client.solve(2).json()["reward"] == 1


def test_two_instances_reset_in_a_moment_get_no_grade_until_one_client_is_left(server):
    client, answers = Client(server, keeps_cookies=False), {n: show(TASK, n)["reference"][0] for n in (1, 2)}
    client.reset(1)
    client.reset(2)
    time.sleep(MOMENT_S)
    # Two workers, each of which starts over when it is refused.
    for seed in (1, 2, 1, 2):
        assert_refused(client.step(answers[seed]))
        client.reset(seed)
    assert grades(server) == []
    time.sleep(MOMENT_S)
    client.reset(1)
    assert client.step(answers[1]).json()["reward"] == 1


def test_the_second_answer_to_an_instance_that_was_reset_twice_is_not_scored_0(server):
    client = Client(server, keeps_cookies=False)
    client.reset(1)
    client.reset(1)
    assert client.solve(1).json()["reward"] == 1
    assert_refused(client.solve(1))


@pytest.mark.parametrize("overlap", ["step", "reset"])
def test_requests_that_overlap_get_no_grade(server, overlap):
    one, two, call = (
        Client(server, keeps_cookies=False),
        Client(server, keeps_cookies=False),
        HeldCall(server),
    )
    one.reset(1)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(one.step, call.action)
        call.wait_until_running()
        assert httpx.get(f"{server.url}/health").is_success
        if overlap == "reset":
            two.reset(1)
        assert_refused(two.solve(1))
        assert_refused(held.result())
    assert_refused(one.solve(1))
    assert grades(server) == []
    eventually(lambda: not server.workspaces())


def test_a_client_without_cookies_never_steps_a_session_that_was_claimed(server):
    bare, careful = Client(server, keeps_cookies=False), Client(server, keeps_cookies=True)
    bare.reset(1)
    careful.reset(2)
    careful.step(LIST_FILES).raise_for_status()
    assert bare.solve(1).status_code == 409
    assert careful.solve(2).json()["reward"] == 1


def test_a_client_with_a_cookie_is_not_scored_for_anothers_step(server):
    careful = Client(server, keeps_cookies=True)
    careful.reset(2)
    Client(server, keeps_cookies=False).step(END_EPISODE).raise_for_status()
    assert_refused(careful.solve(2))
    careful.reset(2)
    assert careful.solve(2).json()["reward"] == 1
