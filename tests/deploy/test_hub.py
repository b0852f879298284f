"""`--report-to`: replicas send a hub their episodes, and take their levels and weights from it."""

import random
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import pytest
from drills.fleet import AUTO, Member, fleet, right_answer, unsent, until_sent
from harness import deskgym, eventually, submit
from history import assert_totals_are_true, query
from scrape import samples, total
from wire import END_EPISODE, MIB, PROXIED, RESET, TASK, HttpSession, stats, transcript, unique

WARNING = "The hub is not taking episodes"
# Three of these fit in a mebibyte.
BULKY = {"tool": "no_such_tool", "args": {"padding": "é" * 150_000}}


@pytest.fixture(scope="module")
def servers():
    with fleet(2, "--deadline-s", 3, "--max-transcripts-mib", 1) as started:
        yield started


@pytest.fixture
def hub(servers):
    return servers[0]


@pytest.fixture
def replicas(servers):
    return servers[1]


@pytest.fixture
def run():
    return unique()


@contextmanager
def killed(*servers):
    for server in servers:
        server.stop(signal.SIGKILL)
    try:
        yield
    finally:
        for server in servers:
            server.start()


def play(server, is_right=True, calls=(), **reset):
    """Returns the id of the task that was played."""
    session = HttpSession(server, **reset)
    task_id = session.first["observation"]["task_id"]
    for action in calls:
        session.step(action)
    ending = right_answer(task_id, RESET["seed"]) if is_right else submit(-1)
    assert session.step(ending)["reward"] == is_right
    return task_id


def ask_weights(server, run, **question):
    return server.http.get("/api/weights", params={"run": run} | question)


def weights(server, run, **question):
    return ask_weights(server, run, **question).raise_for_status().json()


def patiently(ask):
    """Asks again after `BUSY`, as the clients do."""
    (reply,) = eventually(lambda: (reply := ask()).status_code != 503 and [reply])
    return reply.raise_for_status().json()


def without_ids(episode):
    return {name: value for name, value in episode.items() if name not in ("id", "group_id")}


@pytest.mark.parametrize("labels", [{}, {"step": 3}], ids=["without a step", "with a step"])
def test_a_split_group_counts_as_one(hub, replicas, run, labels):
    for replica, is_right in zip(replicas * 2, [True, False] * 2, strict=True):
        play(replica, is_right, run=run, **labels)
    until_sent(*replicas)
    counts = [
        [(task["episodes"], task["groups"], task["mixed_groups"]) for task in stats(server, run=run)["tasks"]]
        for server in (hub, *replicas)
    ]
    assert counts == [[(4, 1, 1)], [(2, 1, 0)], [(2, 1, 0)]]
    assert_totals_are_true(hub)


def test_a_round_has_the_same_weights_on_any_replica_also_after_the_hub_is_killed(hub, replicas, run):
    def play_group(step, *outcomes):
        for replica, is_right in zip(replicas, outcomes, strict=True):
            play(replica, is_right, run=run, step=step)
        until_sent(*replicas)

    play_group(0, True, False)
    first = weights(replicas[0], run, round=1)
    assert [row["task_id"] for row in first["tasks"] if row["recent_mixed_groups"]] == [TASK]
    play_group(1, False, False)
    assert weights(replicas[1], run, round=1) == first
    with killed(hub):
        pass
    assert [weights(server, run, round=1) for server in (*replicas, hub)] == [first] * 3
    assert weights(replicas[1], run, round=2) == weights(replicas[0], run, round=2) != first


def test_a_replica_answers_about_weights_as_its_hub_does(hub, replicas, run):
    for path in "/api/weights", "/terminal/api/weights":
        for question in {}, {"levels": "2-3"}, {"levels": "auto", "round": 2**64 - 1}, {"levels": "none"}:
            question["run"] = f"{run} a&b=c/é%2F+#"
            theirs, ours = (server.http.get(path, params=question) for server in (replicas[0], hub))
            assert (theirs.status_code, theirs.json()) == (ours.status_code, ours.json())


@pytest.mark.parametrize("labels", [{}, {"step": 0}], ids=["without a step", "with a step"])
def test_a_group_keeps_its_level_on_any_replica_and_across_kills(hub, replicas, run, labels):
    one, other = replicas
    first = {"task_id": AUTO, "run": run, "group": "first"} | labels
    # It stays open, so only the hub's note of the level can tell the other replica.
    assert HttpSession(one, **first).first["observation"]["task_id"] == TASK
    for step in range(1, 4):
        played = {play(replica, task_id=AUTO, run=run, step=step) for replica in replicas}
        assert len(played) == 1
        until_sent(*replicas)
    assert played != {TASK}
    with killed(hub):
        pass
    assert play(other, **first) == TASK
    with killed(hub):
        with killed(one):
            pass
        assert play(one, **first) == TASK
        assert {play(one, task_id=AUTO, run=run, step=3)} == played


def test_a_run_that_is_deleted_and_begun_again_has_one_level_a_group(hub, replicas, run):
    for step in range(4):
        played = play(replicas[0], task_id=AUTO, run=run, step=step)
        until_sent(replicas[0])
    assert played != TASK
    hub.http.delete(f"/api/runs/{run}").raise_for_status()
    assert len({play(replica, task_id=AUTO, run=run, step=3) for replica in replicas[::-1]}) == 1


def test_while_the_hub_is_away_only_new_levels_and_weights_wait(hub, replicas, run):
    replica = replicas[0]
    play(replica, task_id=AUTO, run=run, step=0)
    until_sent(replica)
    new_group = RESET | {"task_id": AUTO, "run": run, "step": 1}
    questions = [
        lambda: replica.http.post("/reset", json=new_group, headers={"X-Session-Id": "new"}),
        lambda: ask_weights(replica, run, round=1),
    ]
    with ThreadPoolExecutor() as pool:
        with killed(hub):
            refusals = [pool.submit(ask) for ask in questions]
            play(replica, run=run)
            play(replica, task_id=AUTO, run=run, step=0)
            assert replica.http.get("/ready").is_success
            for refusal in (future.result() for future in refusals):
                assert refusal.status_code == 503 and "hub does not answer" in refusal.json()["detail"]
            assert refusals[0].result().json()["code"] == "BUSY"
            eventually(lambda: total(samples(replica), "unsent_episodes") == 2)
            assert f"{WARNING}: it does not answer" in replica.http.get("/web").text
            waiting = [pool.submit(patiently, ask) for ask in questions]
        reset, told = (future.result() for future in waiting)
    assert reset["observation"]["task_id"] == play(replicas[1], task_id=AUTO, run=run, step=1)
    assert told == weights(hub, run, round=1)
    until_sent(*replicas)
    assert len(hub.episodes(run=run)) == 4
    eventually(lambda: total(samples(replica), "unsent_episodes") == 0)
    eventually(lambda: WARNING not in replica.http.get("/web").text)


def test_the_gauge_counts_while_the_hub_hangs(hub, replicas, run):
    replica = replicas[0]
    until_sent(replica)
    hub.process.send_signal(signal.SIGSTOP)
    try:
        for count in 1, 2:
            play(replica, run=run)
            eventually(lambda count=count: total(samples(replica), "unsent_episodes") == count)
    finally:
        hub.process.send_signal(signal.SIGCONT)
    until_sent(replica)
    assert len(hub.episodes(run=run)) == 2


def test_nothing_unsent_is_pruned_and_pruning_then_goes_on(hub, replicas, run):
    replica = replicas[0]

    def pruned(server):
        return [row["pruned"] for row in server.episodes(run=run)]

    with killed(hub):
        for _ in range(6):
            play(replica, calls=[BULKY], run=run)
        with killed(replica):
            pass
        assert pruned(replica) == [False] * 6
    eventually(lambda: pruned(replica) == [False] * 3 + [True] * 3)
    until_sent(replica)
    assert [transcript(hub, row)["steps"][0]["action"] for row in hub.episodes(run=run)] == [BULKY] * 6


def test_an_episode_larger_than_a_parcel_arrives_whole(hub, replicas, run):
    choose = random.Random(0)
    calls = [
        {"tool": "no_such_tool", "args": {"text": choose.randbytes(MIB * 7 // 16).hex()}} for _ in range(7)
    ]
    play(replicas[1], calls=calls, run=run)
    play(replicas[1], run=run)
    until_sent(replicas[1])
    _, large = hub.episodes(run=run)
    assert [step["action"] for step in transcript(hub, large)["steps"][:-1]] == calls


def test_episodes_from_before_the_hub_arrive_and_a_deleted_run_stays_deleted(hub, run):
    kept = unique()
    with closing(Member()) as replica:

        def restart_reporting_to(url):
            replica.stop()
            replica.environment["DESKGYM_REPORT_TO"] = url
            replica.start()
            until_sent(replica)

        for name in run, kept:
            play(replica, False, run=name)
        restart_reporting_to(hub.url)
        theirs, ours = (transcript(server, *server.episodes(run=run)) for server in (hub, replica))
        assert without_ids(theirs) == without_ids(ours)
        hub.http.delete(f"/api/runs/{run}").raise_for_status()
        with killed(hub):
            pass
        # At another address it is another hub, which is sent everything.
        restart_reporting_to(hub.url.replace("127.0.0.1", "localhost"))
        assert (
            "left out, as their run was deleted: 1"
            in deskgym(
                "import", replica.data_dir, "--url", hub.url, DESKGYM_TOKEN=hub.environment["DESKGYM_TOKEN"]
            ).stdout
        )
        assert [len(hub.episodes(run=name)) for name in (run, kept)] == [0, 1]
        assert run not in hub.http.get("/api/runs").text
        play(replica, run=run)
        until_sent(replica)
    assert [row["outcome"] for row in hub.episodes(run=run)] == ["solved"]
    assert_totals_are_true(hub)


def test_sigterm_sends_the_rest(hub, replicas, run):
    replica = replicas[0]
    HttpSession(replica, run=run)
    play(replica, run=run)
    assert replica.stop() == 0
    try:
        assert sorted(row["outcome"] for row in hub.episodes(run=run)) == ["abandoned", "solved"]
        assert "the hub lacks" not in replica.messages()
    finally:
        replica.start()


def test_a_replica_that_stops_without_its_hub_says_so_and_sends_at_its_next_start(hub, replicas, run):
    replica = replicas[0]
    with killed(hub):
        play(replica, run=run)
        assert replica.stop() == 0
    said = replica.messages()
    replica.start()
    assert "the hub lacks some episodes" in said and "deskgym import" in said
    until_sent(replica)
    assert len(hub.episodes(run=run)) == 1


@pytest.mark.parametrize("mistake", ["another token", "itself", "a replica"])
def test_a_replica_that_is_refused_says_why_and_loses_nothing(hub, replicas, run, mistake):
    settings, cause = {
        "another token": ({"DESKGYM_REPORT_TO": hub.url, "DESKGYM_TOKEN": "another"}, "token"),
        "itself": ({"reports_to_itself": True}, "is a replica"),
        "a replica": ({"DESKGYM_REPORT_TO": replicas[0].url}, "is a replica"),
    }[mistake]
    with closing(Member(**settings)) as replica:
        play(replica, run=run)
        (warning,) = eventually(lambda: [line for line in replica.messages().splitlines() if WARNING in line])
        assert cause in warning
        for refusal in (
            ask_weights(replica, run),
            replica.http.post("/reset", json={"task_id": AUTO, "run": run}),
        ):
            assert refusal.status_code == 500 and cause in refusal.json()["detail"]
        assert unsent(replica) == 1
        assert hub.episodes(run=run) == replicas[0].episodes(run=run) == []

        replica.stop()
        replica.environment |= {
            "DESKGYM_REPORT_TO": hub.url,
            "DESKGYM_TOKEN": hub.environment["DESKGYM_TOKEN"],
        }
        replica.start()
        until_sent(replica)
    assert [row["outcome"] for row in hub.episodes(run=run)] == ["solved"]


def parcel_of(server):
    server.episodes()
    with closing(sqlite3.connect(server.data_dir / "episodes.sqlite")) as log:
        log.execute("VACUUM INTO ?", [str(path := server.home / unique())])
    return path.read_bytes()


def test_strangers_cannot_report_or_ask_as_a_replica(hub, server, parcel, run):
    group = {"run": run, "auto_id": AUTO, "seed": 1}
    # One has a token that was given, and the other drew its own.
    for target in hub, server:
        with httpx.Client(base_url=target.url, headers=PROXIED) as stranger:
            replies = [
                stranger.post("/api/hub/episodes", content=parcel),
                stranger.post("/tools/api/hub/level", json=group),
                stranger.get("/api/hub/weights", params={"run": run}),
            ]
        assert [reply.status_code for reply in replies] == [401] * 3
        assert target.episodes(run="refused") == []


def test_on_a_replica_a_stranger_plays_but_names_no_run(start_server, hub, run):
    replica = start_server("--report-to", hub.url)
    replica.http.headers.update(PROXIED)
    for refusal in ask_weights(replica, run), replica.http.post("/reset", json=RESET | {"run": run}):
        assert refusal.status_code == 401 and "only the owner may name a run" in refusal.json()["detail"]
    assert HttpSession(replica).step(END_EPISODE)["done"]


def altered(parcel, script):
    with closing(sqlite3.connect(":memory:")) as log:
        log.deserialize(parcel)
        log.executescript(script)
        return log.serialize()


GARBAGE = {
    "nothing": lambda parcel: b"",
    "noise": lambda parcel: random.Random(0).randbytes(10_000),
    "half a parcel": lambda parcel: parcel[: len(parcel) // 2],
    "another program's file": lambda parcel: altered(parcel, "PRAGMA user_version = 0"),
    "a newer format": lambda parcel: altered(parcel, "PRAGMA user_version = 999"),
    "a table is missing": lambda parcel: altered(parcel, "DROP TABLE steps"),
}


@pytest.fixture(scope="module")
def parcel():
    with closing(Member()) as source:
        play(source, run="refused")
        return parcel_of(source)


@pytest.mark.parametrize("kind", GARBAGE)
def test_garbage_is_refused_and_changes_nothing(hub, parcel, kind):
    reply = hub.http.post("/api/hub/episodes", content=GARBAGE[kind](parcel))
    assert reply.status_code == 422 and "no Deskgym log" in reply.json()["detail"], reply.text
    assert hub.episodes(run="refused") == []
    assert hub.http.get("/ready").is_success
    assert query(hub, "PRAGMA integrity_check") == [("ok",)]


def test_a_hub_that_has_lost_its_disk_is_sent_everything_again():
    with fleet(1) as (hub, (replica,)):
        play(replica, run="kept")
        until_sent(replica)
        with killed(hub):
            shutil.rmtree(hub.data_dir)
        play(replica, run="kept")
        eventually(lambda: len(hub.episodes(run="kept")) == 2)
        assert_totals_are_true(hub)


def test_the_hubs_address_may_be_a_trainers(hub, run):
    with closing(Member(DESKGYM_REPORT_TO=f"{hub.url}/terminal/")) as replica:
        assert play(replica, task_id=AUTO, run=run).endswith("-L1")
        assert weights(replica, run, round=0) == weights(hub, run, round=0)


def test_a_stranger_on_a_replica_keeps_no_round_at_the_hub(start_server):
    hub = start_server()
    replica = start_server("--report-to", hub.url)
    for headers, kept in (PROXIED, 0), ({}, 1):
        replica.http.get("/api/weights?run=scripted&round=1", headers=headers).raise_for_status()
        assert query(hub, "SELECT count(*) FROM rounds") == [(kept,)]
