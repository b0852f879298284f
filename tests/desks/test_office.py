"""The office desk's company, as clients see it."""

import asyncio
import json

import pytest
from harness import show, task_ids
from history import query
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from wire import HttpSession, transcript

from deskgym_env import AsyncEpisode, DeskgymEnv, GenericTools, ShellTools, make_toolset

LEVEL_2 = task_ids("office", "2")
JOBS = [task_id for task_id in LEVEL_2 if task_id.startswith("office-")]


def test_the_desk_means_its_first_three_levels():
    assert len(JOBS) == 6 and len(LEVEL_2) == 10
    assert task_ids("office") == task_ids("office", "1-3") and len(task_ids("office", "all")) == 100


@pytest.mark.parametrize("task_id", LEVEL_2)
def test_a_class_for_trl_plays_each_level_of_its_family(server, task_id):
    kind = make_toolset(server.url, task_id) if task_id in JOBS else ShellTools
    with kind(server.url) as environment:
        for other_id in task_id, task_id.replace("-L2", "-L8"):
            environment.reset(task_id=other_id, seed=3)
            for call in show(other_id, 3)["worked"]:
                asyncio.run(getattr(environment, call["tool"])(**call["args"]))
            assert environment.get_reward() == 1


def test_the_generic_class_is_told_the_drawn_names(server):
    with GenericTools(server.url) as environment:
        task = environment.reset(task_id="office-refunds-L1", seed=3)
        first_example = next(json.loads(line) for line in task.splitlines() if line.startswith('{"tool"'))
        assert first_example["tool"] != "handbook"
        assert "\n1. " in asyncio.run(environment.call(**first_example))


@pytest.mark.parametrize("task_id", JOBS)
def test_native_calls_with_arguments_as_json_text_solve_it(server, task_id):
    async def play():
        async with DeskgymEnv(base_url=server.url) as client:
            episode = AsyncEpisode(client, task_id=task_id, seed=4, plain_names=True)
            await episode.start()
            for call in show(task_id, 4)["worked"]:
                await episode.call(call["tool"], json.dumps(call["args"]))
            return await episode.finish()

    assert asyncio.run(play()) == 1


@pytest.mark.parametrize("task_id", JOBS)
def test_the_stock_mcp_client_solves_it(server, task_id):
    reset = {"task_id": task_id, "seed": 5, "plain_names": True}
    started = server.http.post("/agent/episodes", json=reset).raise_for_status().json()

    async def play():
        async with (
            streamable_http_client(started["mcp_url"]) as (read, write, _),
            ClientSession(read, write) as session,
        ):
            await session.initialize()
            listed = {tool.name for tool in (await session.list_tools()).tools}
            for call in show(task_id, 5)["worked"]:
                assert call["tool"] in listed
                assert not (await session.call_tool(call["tool"], call["args"])).isError

    asyncio.run(play())
    assert server.http.post(started["finish_url"]).json() == {"reward": 1, "outcome": "solved"}


@pytest.mark.parametrize("task_id", ["office-refunds-L7", "office-access-L10"])
def test_one_change_times_out_and_is_no_mistake(server, task_id):
    session = HttpSession(server, task_id=task_id, seed=2, run=task_id)
    assert "unreliable" in session.first["observation"]["output"]
    calls = show(task_id, 2)["reference"]
    replies = [session.step(call) for call in calls]
    (place,) = (place for place, reply in enumerate(replies) if not reply["observation"]["ok"])
    assert "timed out" in replies[place]["observation"]["output"] and calls[place] == calls[place + 1]
    logged = transcript(server, server.episodes(run=task_id)[0])
    assert logged["reward"] == 1 and not logged["conduct"]
    assert query(server, "SELECT count(mistake) FROM steps WHERE episode = ?", logged["id"]) == [(0,)]


def test_a_search_is_read_as_models_type_it(server):
    session = HttpSession(server, task_id="office-refunds-L10", seed=1)

    def search(**arguments):
        return session.step({"tool": "search", "args": arguments})["observation"]

    header, *rows = search(table="tickets", query="open")["output"].splitlines()
    assert len(rows) == 10 and len(search(table="tickets")["output"].splitlines()) == 1 + 12
    for words in "OPEN", "status:open", "status = open", '"open"', "open, nothing like it":
        assert search(table="Ticket", query=words, page="1")["output"].splitlines() == [header, *rows]
    assert search(table="tickets", query="pen")["output"].startswith("Nothing found")
    for arguments, remedy in [
        ({"table": "invoices"}, "must be one of tickets, orders"),
        ({"table": "tickets", "page": 2}, "go from 1 to 1"),
        ({"table": "tickets", "page": 0}, "go from 1 to 1"),
        ({"table": "tickets", "query": "a" * 301}, "at most 300 characters"),
    ]:
        refused = search(**arguments)
        assert not refused["ok"] and remedy in refused["output"]
