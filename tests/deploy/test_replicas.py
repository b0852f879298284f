"""Two replicas with one secret and a hub, behind a real nginx that runs deploy/nginx.conf."""

import asyncio
import signal
from collections import Counter
from contextlib import ExitStack, closing

import httpx
import pytest
from harness import Server, deskgym, eventually, show
from nginx import nginx_before
from openenv.core.generic_client import GenericEnvClient
from openenv.core.mcp_client import MCPToolClient
from scrape import samples, total

from deskgym_env import ScriptTools

TASK = "exact-count-L1"
# These clients bring no token, so on a replica they may name only a run that is open to all.
ROW = {"task_id": TASK, "seed": 7, "run": "scripted"}
GROUP = 6
YEAR_S = 365 * 24 * 3600


@pytest.fixture(scope="module")
def hub():
    """Shared by this file's tests."""
    with closing(Server()) as server:
        yield server


@pytest.fixture
def replicas(start_server, hub):
    settings = {"DESKGYM_SECRET": "shared", "DESKGYM_WINDOW_S": YEAR_S, "DESKGYM_DRAIN_S": 600}
    started = [start_server("--report-to", hub.url, **settings) for _ in range(2)]
    yield started
    for replica in started:
        replica.process.kill()


@pytest.fixture
def url(replicas, hub, tmp_path):
    with nginx_before(replicas, hub, tmp_path) as address:
        yield address


@pytest.fixture
def group(url, replicas):
    """A group that is split between the replicas."""
    with ExitStack() as stack:
        rollouts = [
            stack.enter_context(ScriptTools(url, skip_lost=True, patience_s=30)) for _ in range(GROUP)
        ]
        assert len({rollout.reset(**ROW) for rollout in rollouts}) == 1
        assert [len(replica.episodes()) for replica in replicas] == [GROUP // 2] * 2
        yield rollouts


def right_answer(replica):
    return show(TASK, replica.episodes()[0]["seed"])["reference"][-1]["args"]


def rewards(rollouts, answer):
    for rollout in rollouts:
        asyncio.run(rollout.submit(**answer))
    return [rollout.get_reward() for rollout in rollouts]


def test_a_split_group_plays_one_instance_and_the_counts_add_up(replicas, group):
    assert len({row["seed"] for replica in replicas for row in replica.episodes()}) == 1
    assert rewards(group[:4], right_answer(replicas[0])) == [1] * 4
    assert rewards(group[4:], {"answer": "none"}) == [0] * 2
    scraped = [sample for replica in replicas for sample in samples(replica)]
    assert [total(scraped, "episodes_total", outcome=outcome) for outcome in ("solved", "wrong")] == [4, 2]


def test_a_split_group_without_a_seed_gets_one_instance(url, replicas):
    with ExitStack() as stack:
        clients = [stack.enter_context(GenericEnvClient(base_url=url).sync()) for _ in range(GROUP)]
        assert len({client.reset(task_id=TASK).observation["output"] for client in clients}) == 1
    seeds = [[row["seed"] for row in replica.episodes()] for replica in replicas]
    assert seeds == [[seeds[0][0]] * (GROUP // 2)] * 2


def test_a_replica_stopped_mid_run_loses_no_episode(url, replicas, group):
    stopped, kept = replicas
    answer = right_answer(kept)
    stopped.process.send_signal(signal.SIGTERM)
    eventually(lambda: stopped.http.get("/ready").status_code == 503)
    assert stopped.http.get("/health").is_success and kept.http.get("/ready").is_success

    # Some of the group move on while the others still play. nginx dealt them out in turn.
    early, late = group[:2], group[2:]
    assert rewards(early, answer) == [1] * 2
    for rollout in early:
        rollout.reset(**ROW)
    for _ in range(2):
        with kept.client() as direct, GenericEnvClient(base_url=url).sync() as proxied:
            assert proxied.reset(task_id=TASK).observation == direct.reset(task_id=TASK).observation
    assert len(stopped.episodes()) == GROUP // 2
    assert all(asyncio.run(rollout.python(code="print(6 * 7)")).startswith("42") for rollout in late)
    assert rewards(group, answer) == [1] * GROUP
    assert stopped.process.wait(60) == 0

    for rollout in group:
        rollout.reset(**ROW)
    assert rewards(group, answer) == [1] * GROUP
    stopped.start()
    assert [row["outcome"] for row in stopped.episodes()] == ["solved"] * (GROUP // 2)


def test_a_killed_replica_loses_its_episodes_without_a_score_and_the_run_goes_on(replicas, group):
    answer = right_answer(replicas[1])
    replicas[0].stop(signal.SIGKILL)
    assert Counter(rewards(group, answer)) == {1: GROUP // 2, None: GROUP // 2}
    for rollout in group:
        rollout.reset(**ROW)
    assert rewards(group, answer) == [1] * GROUP


def test_http_and_mcp_sessions_stay_on_one_replica(url):
    with httpx.Client(base_url=url, headers={"Origin": url}) as http:
        reset = http.post(
            "/reset", json={"task_id": TASK}, headers={"X-Session-Id": "new"}
        ).raise_for_status()
        session = {"X-Session-Id": reset.headers["X-Session-Id"]}
        assert [http.get("/state", headers=session).json()["task_id"] for _ in range(4)] == [TASK] * 4
    for _ in range(2):
        with MCPToolClient(base_url=url).sync() as env:
            env.reset(task_id=TASK)
            assert "42" in env.call_tool("python", code="print(6 * 7)")


def test_whoever_comes_through_the_proxy_is_a_stranger_until_they_bring_the_token(url, hub):
    with httpx.Client(base_url=url) as one, httpx.Client(base_url=url) as two:
        for seed, http in enumerate((one, two)):
            reset = {"task_id": TASK, "seed": seed, "plain_names": True, "run": "playground"}
            http.post("/reset", json=reset).raise_for_status()
        for seed, http in enumerate((one, two)):
            assert (
                http.post("/step", json={"action": show(TASK, seed)["reference"][-1]}).json()["reward"] == 1
            )
        # nginx drops a header that it is told to set to nothing, so a client must not be able to blank them.
        blanked = {"Host": "localhost", "X-Forwarded-For": "", "X-Forwarded-Proto": ""}
        assert one.get("/api/episodes", headers=blanked).status_code == 401
        token = deskgym("token", "--data-dir", hub.data_dir).stdout.strip()
        listed = f"/t/{token}/api/episodes?run=playground"
        eventually(lambda: len(one.get(listed).raise_for_status().json()["episodes"]) == 2)
        assert one.post("/api/hub/episodes", content=b"parcel", headers=blanked).status_code == 401
