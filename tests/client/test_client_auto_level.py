"""The client's rows, curriculum and toolsets take ids that end in `-Lauto`."""

import asyncio
import itertools
from collections import Counter
from contextlib import closing

import pytest
from ladder import RIGHT, attempt, ladder_server
from wire import unique

from deskgym_env import draw_rows, fetch_rows, make_toolset
from deskgym_env.task_rows import read_row

AUTO = "ladder-Lauto"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(ladder_server(tmp_path_factory.mktemp("tasks"))) as server:
        yield server


def families(rows):
    return Counter(row["task_id"].rpartition("-i")[0] for row in rows)


@pytest.mark.parametrize("choice", [{"desk": "ladder", "levels": "auto"}, {"task_ids": [AUTO]}])
def test_a_datasets_rows_climb(server, choice):
    train, test = fetch_rows(server.url, "train", 6, **choice), fetch_rows(server.url, "test", 2, **choice)
    run = unique()
    assert (families(train), families(test)) == ({AUTO: 6}, {AUTO: 2})
    played = [
        attempt(server, "11", seed=None, **read_row(row, run=run, step=step))[0]
        for step, row in enumerate(train + test)
    ]
    assert played[0] == "ladder-L1" and played[-3:] == ["ladder-L6"] * 3
    assert len(server.episodes(run=run, split="test")) == 4


def test_auto_gives_each_family_of_a_desk_once(server):
    rows = fetch_rows(server.url, "train", 1, desk="evidence", levels="auto")
    assert {"media-Lauto", "numeric-math-Lauto"} <= set(families(rows))
    assert set(families(rows).values()) == {1}


def test_a_curriculum_of_all_families_draws_only_auto_ids(server):
    drawn = families(itertools.islice(draw_rows(server.url, run=unique(), levels="auto"), 200))
    assert len(drawn) > 20 and all(task_id.endswith("-Lauto") for task_id in drawn)


@pytest.mark.parametrize(("results", "is_favoured"), [("10", True), ("00", False)])
def test_a_curriculum_weighs_an_auto_id_by_its_groups(server, results, is_favoured):
    run = unique()
    for step in range(16):
        attempt(server, results, "auto", run=run, seed=step, step=step)
    rows = draw_rows(server.url, run=run, task_ids=[AUTO, "line-oee-L4"], rows_a_round=400)
    share = families(itertools.islice(rows, 400))[AUTO] / 400
    assert share > 0.58 if is_favoured else share < 0.2


def test_a_toolset_made_from_an_auto_id_plays_it(server):
    run = unique()
    tools = make_toolset(server.url, AUTO)(server.url, run=run)
    assert "Give it." in tools.reset(task_id=AUTO, seed=1)
    asyncio.run(tools.submit(RIGHT))
    assert tools.get_reward() == 1
    assert [(row["task_id"], row["auto_id"]) for row in server.episodes(run=run)] == [("ladder-L1", AUTO)]
