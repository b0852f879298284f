"""Python families in `--tasks-dir` get all that the built-in ones get."""

import json
import re
import shutil

import pytest
from harness import ROOT, Server, bash, deskgym, python, submit
from own_tasks import EXAMPLES, TEST_SEED, audited, call, own_tasks, shown, with_tasks, write_tasks
from wire import END_EPISODE, HttpSession, ask, ended, open_socket, stats, unique

FAMILIES = {
    "_words.py": "GREETING = 'Say'",
    "fixed.py": """
        '''Give the answer of the level's kind.'''
        from _words import GREETING
        LEVELS = 4
        def generate(rng, level):
            answer = [1234.5, "New York", [3, 1, 2], {"city": "Oslo", "count": 2}][level - 1]
            instance = {"instruction": f"{GREETING} it, in kg.", "answer": answer}
            return instance | ({"tolerance": 0.01, "decoys": {"doubled it": 2469}} if level == 1 else {})
    """,
    # Its name is that of a module that it imports.
    "random.py": """
        import random
        def generate(rng, level):
            if rng.random() < 0.5:
                return None
            data = random.Random(rng.random()).randbytes(8)
            files = {"in/data.bin": b"\\xff" + data}
            return {"instruction": "Sum in/data.bin.", "files": files, "answer": 255 + sum(data)}
    """,
    "tidy.py": """
        KIT = "shell"
        def generate(rng, level):
            solution = [("bash", {"command": "sort names.txt > sorted.txt; printf '\\\\377' > raw"})]
            return {"instruction": "Sort it.", "files": {"names.txt": "b\\na\\n"}, "reference": solution}
        def grade(submitted, answer, state, files):
            return 0.5 * (files.get("sorted.txt") == "a\\nb\\n") + 0.5 * (files.get("raw") == b"\\xff")
    """,
    "counter.py": """
        import time
        from typing import Literal
        KIT = "none"
        BUDGET = 6
        def add(state, amount: int, unit: Literal["one", "ten"] = "one", wait_s: float = 0):
            '''Add to the count.

            Args:
                amount: How many.
            '''
            time.sleep(wait_s)
            state["count"] += amount * (10 if unit == "ten" else 1)
            if amount < 0:
                raise ValueError("It only goes up.")
            state["episode_over"] = state["count"] >= 20
            return state["count"]
        TOOLS = [add]
        def generate(rng, level):
            return {"instruction": "Reach 20.", "state": {"count": 0}, "reference": [("add", {"amount": 20})]}
        def grade(submitted, answer, state, files):
            return state["count"] == 20
    """,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tasks(shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("own") / "tasks"), FAMILIES)


@pytest.fixture(scope="module")
def server(folder):
    started = Server("--tasks-dir", folder)
    yield started
    started.close()


def output(reply):
    return reply["observation"]["output"]


@pytest.mark.long
def test_the_examples_and_the_template_pass_the_audit(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "tasks")
    deskgym("new", "ledger", "--tasks-dir", folder)
    status, audits = audited(folder, "own")
    assert {task_id: audit["faults"] for task_id, audit in audits.items()} == {
        f"{name}-L{level}": []
        for name, levels in [("late_shipments", 3), ("ledger", 3), ("refunds", 2)]
        for level in range(1, levels + 1)
    }
    assert status == 0 and all(audit["decoys_failed"] >= 10 for audit in audits.values())


def test_the_manuals_first_family_is_ten_lines_and_passes_the_audit(tmp_path):
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs/new-family.md").read_text(), re.S)[1]
    assert len(source.splitlines()) <= 10
    assert audited(write_tasks(tmp_path, {"first.py": source}), "first")[0] == 0


@pytest.mark.parametrize("name", ["ledger", "_helper", "a/b", "line-oee", ""])
def test_new_overwrites_nothing_and_refuses_a_name_that_would_not_be_served(tmp_path, name):
    write_tasks(tmp_path, {"ledger.py": "mine"})
    assert deskgym("new", name, "--tasks-dir", tmp_path, check=False).returncode == 1
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("ledger.py", "mine")]


def test_the_listing_has_the_modules_constants(folder):
    task = own_tasks(folder)["refunds-L2"]
    assert (task["family"], task["level"], task["domain"], task["budget_calls"]) == (
        "refunds",
        2,
        "finance",
        30,
    )
    assert (
        task["summary"] == "Refund a customer's orders as the shop's policy says, with the shop's own tools"
    )


def test_the_version_follows_the_source_and_the_helpers_alone(tmp_path):
    def version(**changes):
        files = {name: FAMILIES[name] for name in ["fixed.py", "_words.py"]}
        write_tasks(tmp_path, files | {f"{name}.py": text for name, text in changes.items()})
        return own_tasks(tmp_path)["fixed-L1"]["family_version"]

    first = version()
    assert version(other=FAMILIES["random.py"]) == first
    assert (
        len({first, version(_words="GREETING = 'Tell'"), version(fixed=FAMILIES["fixed.py"] + "    X = 1")})
        == 3
    )


def test_an_instance_depends_on_its_task_and_seed_alone(server, folder):
    def first(task_id, seed):
        session = HttpSession(server, task_id=task_id, seed=seed)
        return output(session.step(call("read_file", path="shipments.csv")))

    seeds = [1, 2, TEST_SEED]
    files = [first("late_shipments-L1", seed) for seed in seeds]
    assert len(set(files)) == 3 and files == [first("late_shipments-L1", seed) for seed in seeds]
    # `show` is another process.
    [solution] = shown(folder, "late_shipments-L1", TEST_SEED)["reference"]
    run = unique()
    assert (
        HttpSession(server, task_id="late_shipments-L1", seed=TEST_SEED, run=run).step(solution)["reward"]
        == 1
    )
    assert [(row["split"], row["solved"]) for row in stats(server, run=run)["tasks"]] == [("test", 1)]


@pytest.mark.parametrize(
    ("level", "right", "wrong"),
    [
        (
            1,
            [1234.5, "1,234.50", "1234.505 kg", "**1234.5**"],
            ["1234.52", "1234.5 or 7", "", None, "1234.5 lb"],
        ),
        (2, ["New York", " new  york.", '"New York"'], ["York", "New York or Oslo", ""]),
        (3, [[3, 1, 2], "3, 1, 2", "[3,1,2]"], [[1, 2, 3], "3, 1", "3, 1, 2, 2"]),
        (4, [{"count": 2, "city": "oslo"}, '{"City": "Oslo", "count": 2.0}'], [{"city": "Oslo"}, {}]),
    ],
)
def test_an_answer_is_read_as_the_type_of_the_right_one(server, level, right, wrong):
    def reward(answer):
        return HttpSession(server, task_id=f"fixed-L{level}").step(submit(answer))["reward"]

    assert [reward(answer) for answer in right + wrong] == [1] * len(right) + [0] * len(wrong)


def test_wrong_methods_are_named_by_their_answer_or_by_the_state_that_they_leave(server, folder):
    run = unique()
    HttpSession(server, task_id="fixed-L1", run=run).step(submit("2,469"))
    assert ended(server, run)["decoy"] == "doubled it"

    run, instance = unique(), shown(folder, "refunds-L1", 1)
    session = HttpSession(server, task_id="refunds-L1", run=run)
    for step in instance["reference"][:-1]:
        order = json.loads(output(session.step(call("lookup", order_id=step["args"]["order_id"]))))
        session.step(call("refund", order_id=step["args"]["order_id"], cents=order["paid_cents"]))
    assert session.step(call("submit"))["reward"] == 0
    assert ended(server, run)["decoy"] == "waived the fee"
    assert "waived the fee" in server.http.get("/web/tasks/refunds-L1", params={"run": run}).text


def test_a_binary_file_reaches_the_agents_code_in_each_interface(server):
    code = "print(sum(open('in/data.bin', 'rb').read()))"
    session = HttpSession(server, task_id="random-L1")
    assert not session.step(call("read_file", path="in/data.bin"))["observation"]["ok"]
    assert session.step(submit(output(session.step(python(code)))))["reward"] == 1
    with open_socket(server, "/terminal/ws") as socket:
        ask(socket, "reset", {"task_id": "random-L1", "seed": 1})
        ask(socket, "step", {"action_type": "exec", "command": f'python -c "{code}" > answer.txt'})
        assert ask(socket, "step", {"action_type": "evaluate"})["data"]["reward"] == 1
    assert "9 bytes, not text" in server.http.get("/web/tasks/random-L1").text


@pytest.mark.parametrize(
    ("command", "reward"),
    [
        ("true", 0),
        ("sort names.txt > sorted.txt", 0.5),
        ("sort names.txt > sorted.txt; printf '\\377' > raw", 1),
    ],
)
def test_grade_gets_the_files_that_the_agent_left(server, command, reward):
    session = HttpSession(server, task_id="tidy-L1")
    session.step(bash(command))
    assert session.step(call("submit"))["reward"] == reward


def test_a_tools_schema_comes_from_its_hints_and_docstring(server):
    add, _ = server.http.get("/api/tools", params={"task_id": "counter-L1"}).json()["tools"]
    properties = {
        "amount": {"type": "integer", "description": "How many."},
        "unit": {"type": "string", "enum": ["one", "ten"], "default": "one", "description": "The unit."},
        "wait_s": {"type": "number", "default": 0, "description": "The wait s."},
    }
    schema = {"type": "object", "properties": properties, "required": ["amount"]}
    assert add == {"name": "add", "description": "Add to the count.", "inputSchema": schema}
    session = HttpSession(server, task_id="counter-L1")
    assert "Add to the count.\n  amount (integer): How many.\n" in output(session.first)
    assert session.step({"type": "list_tools"})["observation"]["tools"][0]["input_schema"] == schema


def test_a_mistaken_call_is_explained_and_changes_nothing(server):
    session, other = (HttpSession(server, task_id="counter-L1") for _ in range(2))
    assert output(other.step(call("add", amount=7))) == "7"
    for args, told in [
        ({}, 'needs the argument "amount"'),
        ({"amount": "many"}, "integer"),
        ({"amount": 1, "unit": "dozen"}, '["one", "ten"]'),
        ({"amount": -5}, "It only goes up."),
    ]:
        observation = session.step(call("add", **args))["observation"]
        assert not observation["ok"] and told in observation["output"]
    assert output(session.step(call("add", amount=1))) == "1"


@pytest.mark.parametrize(("amount", "reward"), [(2, 1), (3, 0)])
def test_a_tool_can_win_or_lose_the_episode_also_through_mcp(server, amount, reward):
    action = {"type": "call_tool", "tool_name": "add", "arguments": {"amount": amount, "unit": "ten"}}
    reply = HttpSession(server, task_id="counter-L1").step(action)
    assert (reply["done"], reply["reward"]) == (True, reward)


def test_a_tools_call_takes_effect_once_after_busy(start_server, folder):
    server = start_server("--tasks-dir", folder, "--deadline-s", 1)
    for _ in range(30):
        if server.http.post("/reset", json={"task_id": "counter-L1"}).status_code == 200:
            break
    action, codes = {"action": call("add", amount=5, wait_s=2.5)}, []
    while 200 not in codes and len(codes) < 30:
        codes.append((reply := server.http.post("/step", json=action)).status_code)
    assert codes[0] == 503
    assert (output(reply.json()), reply.json()["observation"]["calls_left"]) == ("5", 5)
    assert output(server.http.post("/step", json={"action": call("add", amount=1)}).json()) == "6"


def test_a_stateful_episode_replays(server, folder):
    run = unique()
    session = HttpSession(server, task_id="counter-L1", run=run)
    for action in [call("add", amount=3), call("add", amount=-1), call("add", amount=4), END_EPISODE]:
        session.step(action)
    replayed = with_tasks(folder, "replay", ended(server, run)["id"], "--url", server.url, "--json")
    assert replayed.stdout.count('"is_same": true') == 5


def test_the_scripted_agent_screens_them(server, folder):
    run = unique()
    options = ["--policy", "scripted", "--url", server.url, "--run", run, "--steps", 2, "--seed", 1]
    with_tasks(folder, "screen", *options, "own")
    played = stats(server, run=run)["tasks"]
    assert {row["task_id"] for row in played} == set(own_tasks(folder))
    assert 0 < sum(row["solved"] for row in played) < sum(row["episodes"] for row in played)
    assert "The own desk" in server.http.get("/web", params={"run": run}).text


def test_the_arena_packs_them_first(tmp_path):
    names = ["--image", "ghcr.io/me/deskgym:1", "--dataset", "me/tasks", "--out", tmp_path]
    packed = with_tasks(EXAMPLES, "arena", "pack", *names, "--interface", "tools")
    tasks = json.loads((tmp_path / "submission.json").read_text())["tasks"]
    assert {task["task_id"] for task in tasks[:2]} == {"late_shipments-L1", "refunds-L1"}
    assert "TASKS_DIR=/srv/tasks" in packed.stdout
    assert '"refunds-L1"' in (tmp_path / "dataset/tasks.jsonl").read_text()
