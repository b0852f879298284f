"""`-Lauto` follows a run's results both ways, and gives all resets of a group one level."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from clock import Clock
from harness import deskgym, eventually, submit
from history import query, restart_wiped
from ladder import RIGHT, TOP_LEVEL, attempt, begin, get, ladder_server, mixed_of_groups
from own_tasks import TEST_SEED
from wire import HttpSession, Stranger, ask, open_socket, unique

AUTO = "ladder-Lauto"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(ladder_server(tmp_path_factory.mktemp("tasks"))) as server:
        yield server


def level_of(task_id):
    return int(task_id.removeprefix("ladder-L"))


def peek(server, **reset):
    """The level that a reset gets. Its episode is abandoned, or the group would still be in play."""
    session = begin(server, "auto", **reset)
    session.post("/reset", {"task_id": "ladder-L1"}).raise_for_status()
    return level_of(session.first["observation"]["task_id"])


def train(server, run, skill, steps):
    """A pair of attempts a step, mixed at the level `skill` alone. Returns the levels."""
    levels = []
    for step in steps:
        group = {"run": run, "seed": step, "step": step}
        level = peek(server, **group)
        results = "11" if level < skill else "10" if level == skill else "00"
        assert attempt(server, results, "auto", **group) == [f"ladder-L{level}"] * 2
        levels.append(level)
    return levels


def reset(client, **body):
    return client.http.post(
        "/reset", json={"task_id": AUTO, "seed": 1} | body, headers={"X-Session-Id": "new"}
    )


@pytest.mark.parametrize("body", [{}, {"run": ""}])
def test_it_needs_a_run(server, body):
    refused = reset(server, **body)
    assert refused.status_code == 422 and "needs a run" in refused.text


def test_it_climbs_to_where_groups_are_mixed_and_each_run_has_its_own_level(server):
    levels = train(server, unique(), 5, range(12))
    assert levels[0] == 1 and levels[-5:] == [5] * 5
    assert peek(server, run=unique()) == 1


@pytest.mark.parametrize(("before", "after"), [(6, 2), (2, 6)])
def test_it_follows_a_sudden_change_of_skill(server, before, after):
    run = unique()
    assert train(server, run, before, range(16))[-1] == before
    assert after in train(server, run, after, range(16, 28))


def test_it_stays_within_the_familys_levels(server):
    run = unique()
    assert train(server, run, 99, range(10))[-3:] == [TOP_LEVEL] * 3
    assert train(server, run, 0, range(10, 30))[-3:] == [1] * 3


def test_concurrent_resets_of_a_group_get_one_level_while_other_results_move_it(server):
    run = unique()

    def one(number):
        group = number // 6
        labels = {"step": group} if group % 2 else {"group": "no step"}
        return attempt(server, "10"[group // 4 % 2], "auto", run=run, seed=group, **labels)[0]

    with ThreadPoolExecutor(9) as pool:
        played = list(pool.map(one, range(96)))
    groups = [set(played[start : start + 6]) for start in range(0, 96, 6)]
    assert [len(group) for group in groups] == [1] * 16
    assert len(set(played)) > 1
    assert mixed_of_groups(server, run=run) == (0, 16)


@pytest.mark.parametrize("labels", [{"step": 100}, {"group": "no step"}], ids=["step", "no step"])
@pytest.mark.parametrize("how", ["killed", "restored", "killed and restored"])
def test_a_group_keeps_its_level_and_a_run_its_progress_across_a_restart(tmp_path, how, labels):
    snapshots = ["--snapshot-dir", tmp_path / "snapshots", "--snapshot-s", 1]
    with closing(ladder_server(tmp_path / "tasks", *snapshots)) as server:
        group = {"run": "a", "seed": 100} | labels
        assert attempt(server, "1", "auto", **group) == ["ladder-L1"]
        train(server, "a", 99, range(6))
        if how == "killed":
            server.stop(signal.SIGKILL)
            server.start()
        elif how == "restored":
            restart_wiped(server)
        else:
            server.episodes()
            eventually(lambda: query(server, "SELECT count(*) FROM unsaved") == [(0,)])
            restart_wiped(server, signal.SIGKILL)
        assert peek(server, **group) == 1
        assert peek(server, run="a", seed=101) == TOP_LEVEL


def test_a_level_that_a_reset_was_told_outlasts_a_kill_at_once(tmp_path):
    with closing(ladder_server(tmp_path)) as server:
        assert peek(server, run="a", seed=100, step=100) == 1
        server.stop(signal.SIGKILL)
        server.start()
        train(server, "a", 99, range(6))
        assert peek(server, run="a", seed=100, step=100) == 1


def test_without_a_step_a_row_gets_a_new_level_once_its_group_has_closed(tmp_path):
    clock = Clock(tmp_path)
    with closing(ladder_server(tmp_path / "tasks", **clock.environment)) as server:
        row = {"run": "a", "seed": 100, "group": "row"}
        slow = begin(server, "auto", **row)
        train(server, "a", 99, range(6))
        clock.set_ahead(300)
        assert attempt(server, "1", "auto", **row) == ["ladder-L1"]
        slow.step(submit(RIGHT))
        clock.set_ahead(400)
        assert attempt(server, "11", "auto", **row) == [f"ladder-L{TOP_LEVEL}"] * 2


def test_test_seeds_play_the_current_level_and_never_move_it(server):
    run = unique()
    assert train(server, run, 3, range(12))[-1] == 3
    for results in "11", "00":
        for number in range(8):
            held_out = {"run": run, "seed": TEST_SEED + number, "step": 12, "group": results}
            assert attempt(server, results, "auto", **held_out) == ["ladder-L3"] * 2
        assert peek(server, run=run, seed=13, group=results) == 3


def test_episodes_of_a_named_level_neither_move_it_nor_join_its_groups(server):
    run = unique()
    for step in range(6):
        attempt(server, "11", 1, run=run, seed=step, step=step)
    assert attempt(server, "00", "auto", run=run, seed=0, step=0) == ["ladder-L1"] * 2
    assert mixed_of_groups(server, run=run) == (0, 7)


def test_the_log_names_the_level_and_what_was_asked_for(server):
    run = unique()
    levels = train(server, run, 99, range(3))
    rows = server.episodes(run=run, outcome="solved", task_id=AUTO)
    assert [(level_of(row["task_id"]), row["auto_id"]) for row in rows[::-2]] == [(n, AUTO) for n in levels]
    exported = server.http.get("/api/export", params={"run": run}).text
    assert {json.loads(line)["task_id"] for line in exported.splitlines()} == {f"ladder-L{n}" for n in levels}


def test_every_spelling_of_a_groups_id_is_that_group(server):
    run = unique()
    attempt(server, "1", "auto", run=run, seed=7, step=100)
    train(server, run, 99, range(6))
    for task_id, seed in ("LADDER-lAUTO", 7), (f"{AUTO}-i7", None), ("Ladder-LAuto-i7", 8):
        assert attempt(server, "1", task_id=task_id, seed=seed, run=run, step=100) == ["ladder-L1"]
    assert len({row["group_id"] for row in server.episodes(run=run, step=100)}) == 1


def test_a_family_whose_ids_have_another_form_climbs_too(server):
    run, played = unique(), []
    with open_socket(server) as socket:
        for seed in range(3):
            for _ in range(2):
                first = ask(
                    socket, "reset", {"task_id": "media-Lauto", "run": run, "seed": seed, "step": seed}
                )
                task_id = first["data"]["observation"]["task_id"]
                shown = json.loads(deskgym("show", task_id, "--seed", seed, "--answer").stdout)
                assert ask(socket, "step", shown["reference"][-1])["data"]["reward"] == 1
            played.append(int(task_id.removeprefix("media-m")))
    assert played[0] == 1 and played[0] < played[1] < played[2]


def test_every_id_that_the_weights_offer_can_be_played(server):
    run = unique()
    offered = [task["task_id"] for task in get(server, "/api/weights", run=run, levels="auto")["tasks"]]
    assert {"line-oee-Lauto", "media-Lauto", "numeric-math-Lauto", AUTO} <= set(offered)
    assert len(set(offered)) == len(offered)
    for task_id in offered:
        assert "auto" not in HttpSession(server, task_id=task_id, run=run).first["observation"]["task_id"]
    refused = reset(server, task_id="no-such-Lauto", run=run)
    assert refused.status_code == 422 and "no-such-Lauto" in refused.text


def test_a_stranger_has_a_curriculum_of_their_own_and_no_hand_in_the_owners(server):
    stranger, owners = Stranger(server), unique()
    assert train(stranger, unique(), 99, range(4))[-1] > 1
    train(server, owners, 1, range(1))
    assert reset(stranger, run=owners, seed=100, step=100).status_code in (401, 403)
    train(server, owners, 99, range(1, 10))
    assert peek(server, run=owners, seed=100, step=100) == TOP_LEVEL


def test_a_deleted_run_starts_again_at_the_first_level(server):
    run = unique()
    assert train(server, run, 99, range(4))[-1] > 1
    server.http.delete(f"/api/runs/{run}").raise_for_status()
    assert peek(server, run=run, seed=3, step=3) == 1


def test_a_group_whose_level_is_gone_is_told_so_and_the_run_goes_on(tmp_path):
    with closing(ladder_server(tmp_path)) as server:
        assert train(server, "a", 99, range(6))[-1] == TOP_LEVEL
        server.stop()
        family = tmp_path / "ladder.py"
        family.write_text(family.read_text().replace(f"LEVELS = {TOP_LEVEL}", "LEVELS = 2"))
        server.start()
        assert f"ladder-L{TOP_LEVEL}" in reset(server, run="a", seed=5, step=5).text
        assert peek(server, run="a", seed=6, step=6) in (1, 2)
