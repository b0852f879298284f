"""A group is the resets that share a run, a task, a seed, a label and a step, or else a stretch of time."""

import signal
from contextlib import closing

import pytest
from clock import Clock
from endpoint import Screening, endpoint_fixture  # noqa: F401
from harness import submit
from ladder import RIGHT, WRONG, attempt, begin, get, ladder_server, mixed_of_groups
from wire import unique


class RunningClock(Clock):
    ahead = 0

    def skip(self, seconds):
        self.ahead += seconds
        self.set_ahead(self.ahead)


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    return RunningClock(tmp_path_factory.mktemp("clock"))


@pytest.fixture(scope="module")
def server(clock, tmp_path_factory):
    with closing(ladder_server(tmp_path_factory.mktemp("tasks"), **clock.environment)) as server:
        yield server


def sizes(server, run):
    """Of the run's groups, oldest first."""
    groups = [row["group_id"] for row in reversed(server.episodes(run=run, limit=1000))]
    return [groups.count(group) for group in dict.fromkeys(groups)]


@pytest.mark.parametrize("told_by", ["step", "time"])
def test_a_rows_epochs_are_separate_groups(server, clock, told_by):
    run = unique()
    for epoch in range(3):
        for row in range(10):
            step = {"step": 10 * epoch + row} if told_by == "step" else {}
            attempt(server, "10"[(epoch + row) % 2] * 4, run=run, seed=row, group=f"row-{row}", **step)
        clock.skip(90 if told_by == "time" else 0)
    assert mixed_of_groups(server, run=run) == (0, 30)
    (weight,) = [task for task in get(server, "/api/weights", run=run)["tasks"] if task["recent_groups"]]
    assert weight["recent_mixed_groups"] == 0 and weight["weight"] < 0.1


@pytest.mark.parametrize("other", [{"seed": 2}, {"group": "b"}, {"group": None}, {"step": 6}, {"level": 2}])
def test_each_part_of_the_key_parts_groups(server, other):
    key = {"run": unique(), "seed": 1, "group": "a", "step": 5}
    for _ in range(2):
        attempt(server, "1", **key)
        attempt(server, "0", **key | other)
    assert mixed_of_groups(server, run=key["run"]) == (0, 2)


def test_a_group_with_a_step_never_closes(server, clock):
    run = unique()
    attempt(server, "1", run=run, step=0)
    clock.skip(600)
    attempt(server, "0", run=run, step=0)
    assert mixed_of_groups(server, run=run) == (1, 1)


@pytest.mark.parametrize("label", [None, "a"])
def test_without_a_step_each_reset_keeps_the_group_open_for_a_minute(server, clock, label):
    run = unique()
    for pause in 0, 35, 35, 35, 70, 0:
        clock.skip(pause)
        attempt(server, "1", run=run, group=label)
    assert sizes(server, run) == [4, 2]


def test_a_group_stays_open_while_one_of_its_episodes_does(server, clock):
    run = unique()
    slow = begin(server, run=run)
    for _ in range(2):
        clock.skip(300)
        attempt(server, "0", run=run)
    slow.step(submit(RIGHT))
    clock.skip(70)
    attempt(server, "11", run=run)
    assert sizes(server, run) == [3, 2]
    assert mixed_of_groups(server, run=run) == (1, 2)


def test_an_episode_that_a_kill_left_open_holds_no_group_open(server, clock):
    run = unique()
    attempt(server, "00", run=run)
    begin(server, run=run)
    assert sizes(server, run) == [3]
    server.stop(signal.SIGKILL)
    clock.skip(600)
    server.start()
    attempt(server, "11", run=run)
    assert sizes(server, run) == [3, 2]


def test_a_screenings_groups_hold_however_slowly_it_plays(server, clock, endpoint, tmp_path):
    screen, answers = Screening(server, endpoint, tmp_path), iter([RIGHT, WRONG, WRONG] * 2)

    def slowly(_):
        clock.skip(120)
        return submit(next(answers))

    endpoint.script = slowly
    screen("ladder-L1", groups=2, group_size=3, concurrency=1)
    assert sizes(server, screen.run) == [3, 3]
    assert mixed_of_groups(server, run=screen.run) == (2, 2)
