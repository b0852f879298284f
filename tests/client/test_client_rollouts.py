"""The classes and rows for TRL, used as `GRPOTrainer` uses them. tests/opt_in has the trainer itself."""

import asyncio
import inspect
import json
import uuid
from asyncio import run as wait

import pytest
from harness import eventually, show, task_ids
from wire import HeldCall, HttpSession

from deskgym_env import (
    EvidenceTools,
    GenericTools,
    ManagerTools,
    ScriptTools,
    ShellTools,
    list_tasks,
    make_rows,
)

TASK = "exact-count-L1"
OVER = "The episode is over."


@pytest.fixture
def run():
    return str(uuid.uuid4())


def solve(environment, task_id, seed):
    for call in show(task_id, seed)["reference"]:
        reply = wait(getattr(environment, call["tool"])(**call["args"]))
    return reply


def example_calls(briefing):
    return [json.loads(line) for line in briefing.splitlines() if line.startswith('{"tool"')]


def tools_of(kind):
    methods = dict(inspect.getmembers(kind, inspect.isfunction))
    return {
        name: methods[name] for name in methods.keys() - {"reset", "get_reward"} if not name.startswith("_")
    }


@pytest.mark.parametrize(
    ("kind", "task_id"),
    [
        (ScriptTools, TASK),
        (ShellTools, "sci_period-L1"),
        (EvidenceTools, "numeric-math"),
        (ManagerTools, "task-manager-hard"),
    ],
)
def test_a_class_has_exactly_its_desks_tools_and_keeps_what_it_earned(server, run, kind, task_id):
    with kind(server.url, run=run) as environment:
        task = environment.reset(prompt=[], task_id=task_id, seed=3)
        assert task.endswith(("included.", "calls.")) and not example_calls(task)
        calls = example_calls(HttpSession(server, task_id=task_id).first["observation"]["output"])
        assert tools_of(kind).keys() == {call["tool"] for call in calls}
        for call in calls:
            assert "needs the argument" not in wait(getattr(environment, call["tool"])(**call["args"]))
        assert environment.get_reward() == 0

        environment.reset(task_id=task_id, seed=3)
        assert solve(environment, task_id, 3).endswith(OVER)
        assert solve(environment, task_id, 4) == OVER
        assert [environment.get_reward(), environment.get_reward()] == [1, 1]
    assert [episode["reward"] for episode in server.episodes(run=run)] == [1, 0]


@pytest.mark.parametrize("kind", [ScriptTools, ShellTools, EvidenceTools, ManagerTools, GenericTools])
def test_every_argument_of_a_tool_is_typed_and_documented(kind):
    for tool in tools_of(kind).values():
        assert tool.__doc__ and inspect.iscoroutinefunction(tool)
        for name in list(inspect.signature(tool).parameters)[1:]:
            assert name in tool.__annotations__ and f"{name}: " in tool.__doc__


def test_optional_arguments_reach_the_server(server):
    with EvidenceTools(server.url) as evidence, ScriptTools(server.url) as scripts:
        evidence.reset(task_id="numeric-math", seed=1)
        assert "42" in wait(evidence.calc(numbers=[40, 2]))
        scripts.reset(task_id="line-oee-L1", seed=1)
        assert (
            wait(scripts.read_file("notes.txt"))
            == wait(scripts.read_file("notes.txt", 1))
            != wait(scripts.read_file("notes.txt", 2))
        )


def test_the_generic_class_keeps_the_drawn_names(server):
    assert tools_of(GenericTools).keys() == {"call"}
    names = set()
    with GenericTools(server.url) as environment:
        for seed in range(4):
            listing, *_, submission = example_calls(environment.reset(task_id=TASK, seed=seed))
            assert "Unknown tool" not in wait(environment.call(listing["tool"]))
            answer = show(TASK, seed)["reference"][-1]["args"]["answer"]
            wait(environment.call(submission["tool"], dict.fromkeys(submission["args"], answer)))
            assert environment.get_reward() == 1
            names.add(submission["tool"])
    assert len(names) > 1


def test_get_reward_finishes_an_open_episode_and_grades_its_workspace(server, run):
    with ShellTools(server.url, run=run) as environment:
        environment.reset(task_id="sci_period-L1", seed=3)
        assert environment.get_reward() == 0
        environment.reset(task_id="sci_period-L1", seed=3)
        wait(environment.write_file(**show("sci_period-L1", 3)["reference"][0]["args"]))
        assert environment.get_reward() == 1
    assert [episode["outcome"] for episode in server.episodes(run=run)] == ["solved", "gave_up"]


def test_an_agent_cannot_lose_its_episode_to_escape_a_zero(server):
    deep = json.loads("[" * 300 + "]" * 300)
    with GenericTools(server.url) as environment:
        environment.reset(task_id="numeric-math", seed=1)
        for tool, args, remedy in [
            ("calc", {"expression": "\U0001f600" * (20 << 20)}, "1 MiB"),
            ("calc", "\U0001f600" * (20 << 20), "1 MiB"),
            ("calc", {"numbers": deep}, "not valid JSON"),
            ("calc", {"expression": "\ud800", "numbers": [float("nan"), 10**400]}, "either"),
            (7, {}, "name of a tool"),
            ("calc", "6 * 7", "not valid JSON"),
        ]:
            assert remedy in wait(environment.call(tool, args))
        with pytest.raises(TypeError):
            wait(environment.call("calc", {"numbers": {1, 2}}))
        assert (environment.get_reward(), environment.lost) == (0, None)


def test_a_batchs_calls_run_together_and_a_rollouts_in_order(server):
    """The first rollout's call can end only once the second's has, and each one's next must see its file."""
    held, rollouts = HeldCall(server), [ScriptTools(server.url), ScriptTools(server.url)]
    for rollout in rollouts:
        rollout.reset(task_id=TASK, seed=1)

    async def then_release(call):
        result = await call
        await asyncio.to_thread(held.release)
        return result

    async def turn():
        first, second = rollouts
        return await asyncio.gather(
            first.python(held.action["args"]["code"] + "\nopen('n', 'w').write('0')"),
            then_release(second.python("print('meanwhile')")),
            *(first.python(f"open('n', 'a').write('{number}')") for number in (1, 2, 3)),
            first.python("print(open('n').read())"),
        )

    released, meanwhile, *_, written = wait(turn())
    assert (released, meanwhile, written) == ("released\n", "meanwhile\n", "0123\n")


def test_a_level_with_other_limits_than_the_docstrings_says_so(server):
    with ScriptTools(server.url) as environment:
        corrections = environment.reset(task_id="line-oee-L4", seed=1).split("the tools' own:\n")[1]
    assert [line.split(":")[0] for line in corrections.splitlines()] == ["read_file", "python"]
    assert "8000 characters" in corrections and "12000 characters" in corrections


def test_a_row_is_one_group_at_each_step(server, run):
    (row,) = make_rows([TASK], "train", 1)
    steps = iter([4, 4, 9])
    with ScriptTools(server.url, run=run, step=lambda: next(steps)) as environment:
        for _ in range(3):
            environment.reset(**row)
            environment.get_reward()
    later, second, first = server.episodes(run=run)
    assert first["group_id"] == second["group_id"] != later["group_id"]
    assert (later["group"], later["step"]) == (f"{row['group']}@9", 9)


def test_a_row_that_would_train_on_nonsense_is_refused(server):
    with ScriptTools(server.url) as environment:
        environment.reset(task_id=TASK, seed=1)
        solve(environment, TASK, 1)
        with pytest.raises(ValueError, match="ScriptTools lacks: calc"):
            environment.reset(task_id="numeric-math", seed=1)
        with pytest.raises(RuntimeError, match="call reset first"):
            environment.get_reward()
        for row in ({"task_id": TASK}, {"seed": 1}):
            with pytest.raises(ValueError, match="needs `task_id` and `seed`"):
                environment.reset(**row)


def test_rows_fix_the_instance_on_a_server_that_ignores_seeds(start_server):
    server = start_server("--ignore-seed", "--unseeded", "fresh")
    rows = make_rows([TASK], "train", 2) + make_rows([TASK], "test", 2)
    assert [row["seed"] for row in rows] == [0, 1, 2**52, 2**52 + 1]
    assert len({row["group"] for row in rows}) == 4
    with server.client() as stock, ScriptTools(server.url) as environment:
        for row in rows:
            assert show(TASK, row["seed"])["instruction"].strip() in stock.reset(**row).observation["output"]
        environment.reset(task_id=TASK, seed=7.0)
        solve(environment, TASK, 7)
        assert environment.get_reward() == 1
    splits = eventually(
        lambda: {task["split"] for task in server.http.get("/api/stats").json()["tasks"]} - {"train"}
    )
    assert splits == {"test"}


def test_tasks_can_be_limited_to_a_desk_or_to_ids(server):
    assert list_tasks(server.url) == task_ids()
    assert list_tasks(server.url.replace("http", "ws"), desk="manager") == task_ids("manager")
    assert list_tasks(server.url, task_ids=["media-m1", TASK, TASK]) == ["media-m1", TASK]
    for limits, complaint in [
        ({"desk": "shifts"}, "it has .*shift"),
        ({"task_ids": [TASK, "nothing"]}, "no task nothing"),
        ({"desk": "manager", "task_ids": [TASK]}, "manager desk has no task"),
        ({"task_ids": []}, "empty"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            list_tasks(server.url, **limits)
