"""Levels beyond a family's first: how they are chosen, and what they cost."""

import json

import pytest
from harness import deskgym, show, task_ids
from scrape import samples, total
from token_count import tokens
from wire import END_EPISODE, HttpSession

from deskgym_env.curriculum import draw_rows
from deskgym_env.task_rows import list_tasks, make_rows

HELD_OUT = 2**52
CONTEXT_TOKENS = 8192


@pytest.mark.long
@pytest.mark.parametrize("task_id", task_ids(levels="6"))
def test_a_worked_episode_of_level_6_fits_the_context_of_a_small_model(server, task_id):
    with server.client() as env:
        for seed in 0, HELD_OUT:
            turns = [env.reset(task_id=task_id, seed=seed, plain_names=True, run="worked").observation]
            for action in show(task_id, seed)["worked"]:
                result = env.step(action)
                turns += [action, result.observation]
            assert result.reward == 1
            assert sum(tokens(json.dumps(turn)) for turn in turns) <= CONTEXT_TOKENS


def test_the_server_lists_further_levels_only_when_asked(server):
    def listed(**body):
        return server.http.post("/deskgym/tasks", json={"split": "train", **body})

    assert [row["task_id"] for row in listed().json()["tasks"]] == task_ids()
    assert [row["task_id"] for row in listed(levels="4-6").json()["tasks"]] == task_ids(levels="4-6")
    assert listed(levels=7).json() == listed(levels="7").json()
    refused = listed(levels="6-4")
    assert refused.status_code == 422 and "starts with its lowest" in refused.text
    weights = server.http.get("/api/weights", params={"run": "levels", "levels": "10"}).json()
    assert [row["task_id"] for row in weights["tasks"]] == task_ids(levels="10")
    beyond = server.http.get("/api/weights", params={"run": "levels", "levels": "11"})
    assert beyond.status_code == 422 and "No task is at the levels 11" in beyond.text


def test_the_client_takes_levels_as_python_spells_them(server):
    expected = task_ids("science", "4-6")
    for levels in "4-6", range(4, 7), [4, 5, 6]:
        assert list_tasks(server.url, desk="science", levels=levels) == expected
    assert list_tasks(server.url, task_ids=["media-m9"]) == ["media-m9"]
    assert list_tasks(server.url, desk="line-oee", levels="4-5") == ["line-oee-L4", "line-oee-L5"]
    assert [row["task_id"] for row in make_rows("media-m9", "train", 1)] == ["media-m9-i0"]
    assert "-L7-i" in next(draw_rows(server.url, run="levels", desk="shift", levels=7))["task_id"]
    for options, cause in [
        ({"levels": "hard"}, "must be such as"),
        ({"levels": []}, "must be such as"),
        ({"desk": "data", "levels": 4}, "no task of 'data' at the levels 4"),
        ({"task_ids": ["media-m1"], "levels": 4}, "not both"),
    ]:
        with pytest.raises(ValueError, match=cause):
            list_tasks(server.url, **options)


def test_a_screening_of_further_levels_is_selected_from(start_server, tmp_path):
    server = start_server()
    options = ["--url", server.url, "--run", "r", "--steps", 4, "--seed", 1, "--pause-ms", 0, "--json"]
    played = deskgym("screen", "--policy", "scripted", "line-oee", "--levels", "4,7", *options)
    assert [row["task_id"] for row in json.loads(played.stdout)] == ["line-oee-L4", "line-oee-L7"]

    def selected(*arguments):
        places = ["--data-dir", server.data_dir, "--out", tmp_path / "tasks.txt"]
        choices = json.loads(deskgym("select", "--run", "r", *places, "--json", *arguments).stdout)
        return sorted(choice["task_id"] for choice in choices if choice["selected"])

    assert selected() == ["line-oee-L4", "line-oee-L7"]
    assert selected("--levels", "1-6") == ["line-oee-L4"]


def test_a_further_level_has_series_once_it_is_played(start_server):
    server = start_server()

    def with_series():
        return {sample.labels["task_id"] for sample in samples(server) if "task_id" in sample.labels}

    assert with_series() == set(task_ids())
    session = HttpSession(server, task_id="line-oee-L9")
    assert with_series() == {*task_ids(), "line-oee-L9"}
    session.step(END_EPISODE)
    assert total(samples(server), "episodes_total", task_id="line-oee-L9") == 1
