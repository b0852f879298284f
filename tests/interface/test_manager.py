"""The manager desk pays its running score through `manager`, and only its goal through `tools`."""

import subprocess
import sys

import jsonschema
import pytest
from harness import NO_LANDLOCK, ROOT, show, task_ids

FAR = "2099-12-31"
HARD = "task-manager-hard"
# Planning alone, with nothing completed.
PLAN = [
    {"title": f"t{n}", "priority": "High", "deadline": FAR, "depends_on": [f"t{m}" for m in range(n)]}
    for n in range(5)
]


def as_command(call):
    return {"command": call["tool"], **call["args"]}


def test_the_example_prints_the_transcripts_scores_and_their_average(server):
    command = [sys.executable, ROOT / "examples/task_manager.py", server.url]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    totals = [line for line in lines if not line.startswith(" ")]
    assert totals == ["easy: 1.000", "medium: 0.710", "hard: 1.000", "average: 0.903"]
    assert [line.split()[0] for line in lines[5:11]] == ["0.210", "0.420", "0.560", "0.770", "0.860", "0.710"]
    logged = [(row["outcome"], row["reward"]) for row in server.episodes(run="example")]
    assert logged == [("solved", 1), ("gave_up", 0.71), ("solved", 1)]


@pytest.mark.parametrize("task_id", task_ids("manager"))
def test_the_reference_reaches_the_goal_through_both_interfaces(server, task_id):
    reference = show(task_id, 0)["reference"]
    schema = server.http.get("/manager/schema").json()
    with server.client() as tools, server.client("/manager") as manager:
        tools.reset(task_id=task_id)
        jsonschema.validate(manager.reset(task_id=task_id).observation, schema["observation"])
        paid = [tools.step(call) for call in reference]
        running = [manager.step(as_command(call)) for call in reference]
        after = manager.step({"command": "list"})
    assert [result.reward for result in paid] == [0] * (len(reference) - 1) + [1]
    assert [result.done for result in running] == [False] * (len(reference) - 1) + [True]
    for call, one, other in zip(reference, paid, running, strict=True):
        jsonschema.validate(as_command(call), schema["action"])
        jsonschema.validate(other.observation, schema["observation"])
        assert other.reward == other.observation["score"] > 0
        assert one.observation["output"].endswith(f"\nScore: {other.reward:.3f}")
    assert (running[-1].reward, after.reward, after.done) == (1, 0, True)


def test_planning_alone_earns_most_of_the_score_and_none_of_the_reward(server):
    with server.client() as tools, server.client("/manager") as manager:
        for env in (tools, manager):
            env.reset(task_id=HARD, run="planning")
        paid = [tools.step({"tool": "add", "args": item}) for item in PLAN]
        running = [manager.step({"command": "add", **item}) for item in PLAN]
        paid += [tools.step({"tool": "list"}) for _ in range(35)]
        running += [manager.step({"command": "list"}) for _ in range(35)]
    assert sum(result.reward for result in paid) == 0 and paid[-1].done and not paid[-2].done
    assert (running[-1].reward, running[-1].done) == (0.91, True)
    assert {row["outcome"] for row in server.episodes(run="planning")} == {"out_of_calls"}
    rows = server.http.get("/api/stats?run=planning").json()["tasks"]
    assert {row["interface"]: (row["solve_rate"], row["mean_reward"]) for row in rows} == {
        "tools": (0, 0),
        "manager": (0, 0.91),
    }
    for page in ("/web", f"/web/tasks/{HARD}"):
        assert ">0.910<" in server.http.get(f"{page}?run=planning&interface=manager").text


def test_plain_http_keeps_the_episode_and_shows_the_originals_fields(start_server):
    # The desk runs no code, so it needs no sandbox.
    server = start_server("--interface", "manager", preexec_fn=NO_LANDLOCK)

    def step(**action):
        return server.http.post("/step", json={"action": action}).raise_for_status().json()

    assert server.http.post("/reset").json()["observation"]["task_id"] in task_ids("manager")
    assert (
        "Today is 20" in server.http.post("/reset", json={"task_id": HARD}).json()["observation"]["message"]
    )
    step(command=" ADD ", title="Task A", priority="high", deadline=FAR, depends_on=None)
    step(command="add", title="Task B", deadline=FAR, depends_on=["Task A"])
    result = step(command="complete", title="Task B")
    assert (result["reward"], result["done"], result["observation"]["success"]) == (0.142, False, True)
    assert result["observation"]["tasks"][1] == {
        "title": "Task B",
        "priority": "Normal",
        "deadline": FAR,
        "depends_on": ["Task A"],
        "completed": True,
        "deadline_missed": False,
        "dep_violation": True,
    }
    assert [text.split(":")[0] for text in result["observation"]["violations"]] == ["DEP VIOLATION"]
    for mistake in (
        {},
        {"command": "remove"},
        {"command": 7},
        {"command": "add"},
        {"command": "add", "title": []},
    ):
        refused = step(**mistake)
        assert (refused["observation"]["success"], refused["reward"]) == (False, 0.142)
        assert refused["observation"]["tasks"] == result["observation"]["tasks"]
    state = server.http.get("/state").json()
    assert (state["step_count"], state["calls_left"]) == (8, 32)


def test_the_date_comes_from_the_seed_and_lateness_from_that_date(server):
    with server.client("/manager") as env:
        messages = [env.reset(task_id=HARD, **seed).observation["message"] for seed in ({"seed": 1}, {}, {})]
        assert messages[0] != messages[1] == messages[2]
        today = messages[2].partition("Today is ")[2][:10]
        for title, deadline in (("due", today), ("late", f"{int(today[:4]) - 1}-12-31")):
            env.step({"command": "add", "title": title, "deadline": deadline})
            tasks = env.step({"command": "complete", "title": title}).observation["tasks"]
    assert [task["deadline_missed"] for task in tasks] == [False, True]


@pytest.mark.parametrize(("prefix", "task_id"), [("/manager", "line-oee-L1"), ("/terminal", HARD)])
def test_an_interface_refuses_and_does_not_list_what_it_cannot_serve(server, prefix, task_id):
    with server.client(prefix) as env, pytest.raises(RuntimeError, match=f"does not serve {task_id}"):
        env.reset(task_id=task_id)
    rows = server.http.post(f"{prefix}/deskgym/tasks", json={"split": "train"}).json()["tasks"]
    assert rows and task_id not in [row["task_id"] for row in rows]
