"""`AsyncEpisode`, and the example that plays an endpoint with it. test_client_faults.py has its retries."""

import asyncio
import json
import signal
import subprocess
import sys

import pytest
from endpoint import Raw, calling, completion, endpoint_fixture, tool_call, with_usage  # noqa: F401
from harness import ROOT, clean_environment, show
from openai.types.chat import ChatCompletionMessage
from own_tasks import write_tasks
from wire import BUDGET, TASK, HeldCall, HttpSession, ended, stats, transcript, unique

from deskgym_env import AsyncEpisode, EpisodeLostError, ServerError, fetch_rows

RIGHT = show(TASK, 1)["reference"][-1]["args"]
OVER = "The episode is over."


def play(server, turns, **options):
    async def run():
        async with AsyncEpisode(server.url, TASK, 1, plain_names=True, **options) as episode:
            await turns(episode)
            return episode

    return asyncio.run(run())


def test_parallel_calls_run_in_order_and_each_gets_its_result(server):
    run = unique()
    calls = [
        tool_call("python", {"code": "import time; time.sleep(0.2); open('n', 'w').write('7')"}, "a"),
        tool_call("python", {"code": "print(open('n').read())"}, "b"),
        tool_call("submit", RIGHT, "c"),
        tool_call("submit", {"answer": "-1"}, "d"),
    ]

    async def turns(episode):
        message = ChatCompletionMessage(role="assistant", tool_calls=calls, reasoning_content="Easy.")
        await episode.step(message, {"prompt_tokens": 500, "completion_tokens": 40})
        assert episode.done and [await episode.finish(), await episode.finish()] == [1, 1]

    episode = play(server, turns, run=run, group="g", step=3)
    _, turn, *results = episode.messages
    assert turn == {"role": "assistant", "content": "", "tool_calls": calls, "reasoning_content": "Easy."}
    assert [result["tool_call_id"] for result in results] == ["a", "b", "c", "d"]
    assert [result["content"] for result in results[1:]] == ["7\n", f"Answer submitted.\n{OVER}", OVER]
    logged = transcript(server, ended(server, run))
    assert (logged["group"], logged["step"], logged["cause"], logged["context_tokens"]) == (
        "g",
        3,
        "solved",
        540,
    )
    reports = [step["report"] for step in logged["steps"]]
    assert [(it["reasoning"], "same_turn" in it) for it in reports] == [
        ("Easy.", False),
        (None, True),
        (None, True),
    ]


def test_a_botched_call_costs_one_and_a_turn_without_calls_ends_the_episode(server):
    run = unique()

    async def turns(episode):
        broken = [
            tool_call("python", '{"code": "pri'),
            {"name": "teleport", "arguments": {}},
            {"function": {}},
        ]
        cut_short, unknown, unnamed = await episode.step(broken)
        assert "cut short" in cut_short["content"] and "Unknown tool" in unknown["content"]
        assert unknown["tool_call_id"] != unnamed["tool_call_id"] and not episode.done
        assert episode.messages[1]["tool_calls"][0]["function"]["arguments"] == "{}"
        assert await episode.step({"role": "assistant", "content": "I give up.", "tool_calls": None}) == []

    assert play(server, turns, run=run).reward == 0
    assert (ended(server, run)["outcome"], ended(server, run)["calls"]) == ("gave_up", 3)


@pytest.mark.parametrize(
    ("message", "usage"),
    [
        ({"content": "a\ud83d", "tool_calls": [tool_call("x\ud83d", '{"path": "\ud83d"}', "\ud83d")]}, None),
        ([{"name": "read_file", "arguments": {"path": float("nan")}}], None),
        ([tool_call("read_file", '{"path": NaN}', 3), tool_call("read_file", "Infinity", "a")], None),
        ([tool_call("list_files", {}, "a"), tool_call("list_files", {}, "a")], None),
        ([None, {"id": "a", "function": None}, {"function": {"name": None}}], None),
        ([{"name": "list_files"}], {"prompt_tokens": 5, "completion_tokens": -1}),
        ([{"name": "list_files"}], {"prompt_tokens": "many", "completion_tokens": 2.5}),
    ],
    ids=range(7),
)
def test_no_odd_turn_loses_the_episode_or_spoils_the_next_request(server, message, usage):
    async def turns(episode):
        results = await episode.step(message, usage)
        json.dumps(episode.messages, ensure_ascii=False, allow_nan=False).encode()
        calls = episode.messages[1]["tool_calls"]
        assert len({call["id"] + "" for call in calls}) == len(calls)
        for call, result in zip(calls, results, strict=True):
            assert call["id"] == result["tool_call_id"] and call["function"]["name"]
            assert json.dumps(json.loads(call["function"]["arguments"]), allow_nan=False).startswith("{")
        await episode.call("submit", RIGHT)

    assert play(server, turns).reward == 1


def test_a_turns_text_is_logged_unless_it_would_make_its_call_too_large(server):
    run, long = unique(), "\U0001f600" * 32_000

    async def turns(episode):
        parts = [{"type": "text", "text": "In "}, {"type": "text", "text": "parts."}]
        await episode.step({"content": parts, "tool_calls": [{"name": "list_files"}]})
        call = tool_call("submit", RIGHT | {"why": "x" * 400_000})
        await episode.step({"content": long, "reasoning_content": long, "tool_calls": [call]})

    assert play(server, turns, run=run).reward == 1
    assert transcript(server, ended(server, run))["steps"][0]["report"]["reply"] == "In parts."


def test_the_budget_ends_an_episode_that_only_calls(server):
    async def turns(episode):
        while not episode.done:
            await episode.step([{"name": "list_files", "arguments": None}])

    assert len(play(server, turns).messages) == 1 + 2 * BUDGET


def test_a_lost_episode_is_over_and_has_no_reward(start_server):
    server = start_server()

    async def turns(episode):
        server.stop(signal.SIGKILL)
        [result] = await episode.step([tool_call("submit", RIGHT)])
        assert (result["content"], episode.done, episode.reward) == (OVER, True, None)
        with pytest.raises(EpisodeLostError, match=f"{TASK}-i1"):
            await episode.finish()

    assert play(server, turns).lost


def test_a_cancelled_call_loses_the_episode_and_is_no_0(server):
    async def turns(episode):
        held = HeldCall(server)
        call = asyncio.create_task(episode.call("python", held.action["args"]))
        await asyncio.to_thread(held.wait_until_running)
        call.cancel()
        with pytest.raises(EpisodeLostError, match="Cancelled"):
            await episode.finish()

    play(server, turns)


def test_more_episodes_than_sessions_take_turns_and_a_refused_one_holds_none(start_server):
    server = start_server("--max-sessions", 2)

    async def solve():
        async with AsyncEpisode(server.url, f"{TASK}-i1", plain_names=True, patience_s=60) as episode:
            await episode.call("submit", RIGHT)
            return await episode.finish()

    async def run():
        refused = [AsyncEpisode(server.url, "nothing") for _ in range(2)]
        for episode in refused:
            with pytest.raises(ServerError, match="nearest"):
                await episode.start()
        return await asyncio.gather(*(solve() for _ in range(6)))

    assert asyncio.run(run()) == [1] * 6


def test_rows_give_no_instance_twice(start_server, tmp_path):
    lines = [
        "question,answer,split",
        *(f"What is {n} + 1?,{n + 1},{'train' if n else 'test'}" for n in range(4)),
    ]
    server = start_server("--tasks-dir", write_tasks(tmp_path, {"sums.csv": "\n".join(lines)}))
    rows = {split: fetch_rows(server.url, split, 5, task_ids=["sums", TASK]) for split in ("train", "test")}
    assert [[row["task_id"].startswith("sums") for row in each].count(True) for each in rows.values()] == [
        3,
        1,
    ]
    assert [len(each) for each in rows.values()] == [8, 6]


@pytest.mark.long
def test_the_example_plays_64_rollouts_against_an_endpoint(server, endpoint):
    model, example = unique(), ROOT / "examples/rollouts.py"
    known_task = HttpSession(server, native_tools=True).first["observation"]["output"]

    def policy(request):
        task, (listing, *_, submission) = request.body["messages"][0]["content"], request.body["tools"]
        answer = RIGHT["answer"] if task == known_task else None
        if request.turn == 0:
            return with_usage(request, calling((listing["function"]["name"], "")))
        arguments = dict.fromkeys(submission["function"]["parameters"]["required"], answer)
        return with_usage(
            request, calling((submission["function"]["name"], arguments)) if answer else completion("No.")
        )

    endpoint.script = policy
    settings = {
        "OPENAI_BASE_URL": f"{endpoint.url}/v1",
        "OPENAI_API_KEY": "none",
        "PYTHONPATH": ROOT / "python",
    }
    played = subprocess.run(
        [sys.executable, example, model, server.url],
        env=clean_environment(**settings),
        capture_output=True,
        text=True,
    )
    assert (played.returncode, played.stdout) == (0, "solved 4 of 64; 0 failed\n"), played.stderr
    assert sum(task["groups"] for task in stats(server, run=model)["tasks"]) == 16
    assert len(example.read_text().splitlines()) < 40
