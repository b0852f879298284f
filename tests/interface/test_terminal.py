"""The `terminal` interface, that of OpenEnv's tbench2_env, and each desk through the other's interface."""

import html
import json
import re

import pytest
from harness import bash, deskgym, show, task_ids
from jsonschema import Draft202012Validator
from openenv.cli.__main__ import app as openenv_command
from typer.testing import CliRunner
from wire import END_EPISODE, LIST_FILES, RESET, TASK, ask, ended, open_socket, stats, transcript, unique

SCIENCE, OUTPUT, BUDGET = "sci_period-L1", "period.txt", 32
# The stock tbench2 client sends every field with every action.
STOCK_FIELDS = {
    "action_type": "exec",
    "command": "",
    "session_id": None,
    "block": True,
    "wait_seconds": None,
    "file_path": "",
    "content": "",
}
EVALUATE, CLOSE = ({"action_type": name} for name in ("evaluate", "close"))
IDLE = {"action_type": "view"}


def execute(command):
    return {"action_type": "exec", "command": command}


def write_file(path, content):
    return {"action_type": "write_file", "file_path": path, "content": content}


@pytest.fixture(scope="module")
def env(server):
    with server.client("/terminal") as env:
        yield env


@pytest.fixture(scope="module")
def right():
    """The action that puts the right file for SCIENCE in place."""
    return write_file(OUTPUT, show(SCIENCE, 0)["reference"][0]["args"]["content"])


def test_the_first_observation_and_state_have_tbench2s_fields(env):
    result, shown = env.reset(task_id=SCIENCE, episode_id="mine"), show(SCIENCE, 0)
    output = result.observation["output"]
    assert (result.reward, result.done) == (0, False)
    assert result.observation == {
        "instruction": shown["instruction"],
        "output": output,
        "success": True,
        "error": "",
        "task_id": SCIENCE,
        "task_path": "/app",
        "session_id": None,
        "action_type": "reset",
        "info": {"calls_left": BUDGET, "command_timeout_s": 40},
    }
    assert all(word in output for word in [*shown["files"], "evaluate"])
    assert env.state() == {
        "episode_id": "mine",
        "step_count": 0,
        "calls_left": BUDGET,
        "done": False,
        "task_id": SCIENCE,
        "task_path": "/app",
        "session_id": None,
        "terminal_ready": True,
        "last_action_type": "reset",
        "last_command": "",
        "last_output": output,
    }


def test_the_stock_clients_actions_solve_a_task_and_the_instruction_is_repeated(env, right):
    instruction = env.reset(task_id=SCIENCE).observation["instruction"]
    actions = [right | {"file_path": "draft"}, execute(f"mv -v draft {OUTPUT}"), IDLE, EVALUATE]
    results = [env.step(STOCK_FIELDS | action) for action in actions]
    assert [(result.reward, result.done) for result in results] == [(0, False)] * 3 + [(1, True)]
    seen = [result.observation for result in results]
    assert [(each["instruction"], each["action_type"], each["success"]) for each in seen] == [
        (instruction, action["action_type"], action is not IDLE) for action in actions
    ]
    assert [each["info"] for each in seen] == [
        *({"calls_left": BUDGET - calls} for calls in (1, 2, 3)),
        {"calls_left": BUDGET - 4, "tests_passed": True},
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"action_type": None},
        {"action_type": " EXEC "},
        STOCK_FIELDS | {"block": False, "session_id": "job", "wait_seconds": 0.001},
        {"file_path": 7, "content": [None]},
    ],
    ids=["no type", "null type", "shouted type", "background fields", "unused fields"],
)
def test_exec_is_the_default_and_waits_for_its_command(env, fields):
    env.reset(task_id=SCIENCE)
    seen = env.step(fields | {"command": "sleep 0.02; pwd"}).observation
    assert (seen["output"], seen["success"], seen["error"]) == ("/app\n", True, "")
    assert (seen["action_type"], seen["session_id"]) == ("exec", None)


def test_a_failed_command_keeps_its_merged_output_and_the_state_remembers_it(env):
    env.reset(task_id=SCIENCE)
    command, output = "echo one; echo two >&2; echo three; exit 3", "one\ntwo\nthree\n"
    seen, state = env.step(execute(command)).observation, env.state()
    assert (seen["output"], seen["success"], seen["error"]) == (output, False, "exit code 3")
    assert (state["last_action_type"], state["last_command"], state["last_output"]) == (
        "exec",
        command,
        output,
    )
    assert (state["step_count"], state["terminal_ready"]) == (1, True)


def test_output_is_cut_in_the_middle_past_10000_characters(env):
    env.reset(task_id=SCIENCE)
    whole = env.step(execute("printf 'é%.0s' {1..10000}")).observation["output"]
    cut = env.step(execute("echo first; seq 200000; echo last")).observation["output"]
    assert whole == "é" * 10_000
    assert (
        cut.startswith("first\n") and cut.endswith("\nlast\n") and "cut" in cut and 9000 < len(cut) <= 10_000
    )


@pytest.mark.parametrize(
    ("action", "remedy"),
    [
        *[
            (STOCK_FIELDS | {"action_type": name, "session_id": "job", "command": "touch x"}, "Use exec")
            for name in ("write", "view", "wait", "kill")
        ],
        *[
            ({"action_type": name, "command": "touch x"}, "exec, write_file, evaluate, close")
            for name in ("teleport", "", "x" * 50_000, 7, True, ["exec"], {"exec": 1})
        ],
        *[(execute(command), "command") for command in ("", " \n", None, 7, {"a": 1}, "a\0", "#" * 100_001)],
        *[(write_file(path, "text"), "/app") for path in ("", None, 7, ["x"])],
        *[(write_file("x", content), "string") for content in (None, True, [1])],
        ({}, "command"),
        (write_file("../x", "text"), "outside"),
    ],
    ids=lambda value: f"{value!s:.40}",
)
def test_a_mistake_costs_a_call_and_says_how_to_mend_it(env, action, remedy):
    env.reset(task_id=SCIENCE)
    result = env.step(action)
    seen = result.observation
    assert (result.reward, result.done) == (0, False)
    assert (seen["success"], seen["output"], seen["info"]) == (False, "", {"calls_left": BUDGET - 1})
    assert remedy in seen["error"] and len(seen["error"] + seen["action_type"]) < 300


def test_real_replies_match_the_schemas(server, right):
    schemas = server.http.get("/terminal/schema").raise_for_status().json()

    def check(value, name):
        Draft202012Validator.check_schema(schemas[name])
        Draft202012Validator(schemas[name]).validate(value)
        assert name == "action" or set(value) <= set(schemas[name]["properties"])

    def flattened(result):
        return result.observation | {"reward": result.reward, "done": result.done}

    with server.client("/terminal") as env:
        check(env.state(), "state")
        assert env.state()["terminal_ready"] is False
        with pytest.raises(RuntimeError, match=r"(?i)reset"):
            env.step(execute("true"))
        check(flattened(env.reset(task_id=SCIENCE)), "reset_observation")
        for action in execute("ls"), execute("false"), STOCK_FIELDS | right, {}, EVALUATE, CLOSE:
            check(action, "action")
            check(flattened(env.step(action)), "observation")
            check(env.state(), "state")
    fields = schemas["action"]["properties"]
    assert fields["action_type"]["enum"] == ["exec", "write_file", "evaluate", "close"]
    assert {"command", "file_path", "content"} <= set(fields)


@pytest.mark.parametrize(
    ("file", "ending", "outcome", "reason"),
    [
        ("right", [EVALUATE], "solved", ""),
        ("wrong", [EVALUATE], "wrong", "is wrong"),
        ("absent", [EVALUATE], "wrong", f"{OUTPUT} does not exist"),
        ("right", [CLOSE], "gave_up", "without grading"),
        ("absent", [CLOSE], "gave_up", "without grading"),
        ("right", [IDLE] * (BUDGET - 1), "solved", ""),
        ("wrong", [IDLE] * (BUDGET - 1), "out_of_calls", "is wrong"),
        ("absent", [IDLE] * (BUDGET - 1), "out_of_calls", f"{OUTPUT} does not exist"),
        ("right", [IDLE] * (BUDGET - 2) + [CLOSE], "gave_up", "without grading"),
        ("wrong", [IDLE] * (BUDGET - 2) + [EVALUATE], "wrong", "is wrong"),
    ],
)
def test_each_ending_is_scored_logged_and_final(server, env, right, file, ending, outcome, reason):
    first = {"right": right, "wrong": write_file(OUTPUT, "99"), "absent": IDLE}[file]
    env.reset(task_id=SCIENCE, run=(run := unique()))
    *earlier, last = [env.step(action) for action in [first, *ending]]
    is_solved, state = outcome == "solved", env.state()
    assert {(result.reward, result.done) for result in earlier} == {(0, False)}
    assert (last.reward, last.done, last.observation["info"]["tests_passed"]) == (is_solved, True, is_solved)
    assert state["terminal_ready"] is False
    for action in right, execute("echo late"), EVALUATE, CLOSE:
        late = env.step(action)
        assert (late.reward, late.done, late.observation["info"]) == (0, True, last.observation["info"])
        assert (late.observation["success"], late.observation["output"]) == (False, "")
        assert "Reset" in late.observation["error"]
    assert env.state() == state | {"step_count": state["step_count"] + 4}
    row = ended(server, run)
    assert (row["interface"], row["outcome"], row["reward"]) == ("terminal", outcome, is_solved)
    assert row["reason"] and reason in row["reason"]


def test_the_last_call_may_be_the_command_that_writes_the_file(env, right):
    env.reset(task_id=SCIENCE)
    for _ in range(BUDGET - 1):
        env.step(IDLE)
    last = env.step(execute(f"printf '{right['content']}' | tee {OUTPUT}"))
    assert (last.reward, last.done, last.observation["output"]) == (1, True, right["content"])


@pytest.mark.parametrize(("is_right", "outcome"), [(True, "solved"), (False, "gave_up")])
def test_end_episode_grades_the_workspace(server, right, is_right, outcome):
    with server.client() as env:
        env.reset(task_id=SCIENCE, run=(run := unique()))
        env.step(bash(f"echo '{right['content'] if is_right else 99}' > {OUTPUT}"))
        last = env.step(END_EPISODE)
    assert (last.reward, last.done, ended(server, run)["outcome"]) == (is_right, True, outcome)


def test_http_and_the_websocket_give_the_same_replies(server, right):
    reset = {"task_id": SCIENCE, "episode_id": "mine"}
    actions = [STOCK_FIELDS | action for action in (right, execute("ls; exit 2"), IDLE, EVALUATE, CLOSE)]
    with open_socket(server, "/terminal/ws") as socket:
        expected = [ask(socket, "reset", reset), *(ask(socket, "step", action) for action in actions)]
        state = ask(socket, "state")["data"]
    replies = [server.http.post("/terminal/reset", json=reset, headers={"X-Session-Id": "new"})]
    headers = {"X-Session-Id": replies[0].headers["X-Session-Id"]}
    replies += [
        server.http.post("/terminal/step", json={"action": each}, headers=headers) for each in actions
    ]
    assert [reply.json() for reply in replies] == [reply["data"] | {"metadata": None} for reply in expected]
    assert [reply.json()["reward"] for reply in replies] == [0, 0, 0, 0, 1, 0]
    assert server.http.get("/terminal/state", headers=headers).json() == state


def test_the_terminal_at_the_root_validates_and_tools_is_still_served(server, start_server):
    rooted = start_server("--interface", "terminal")
    for path, same in ("/schema", "/terminal/schema"), ("/tools/schema", "/schema"):
        assert rooted.http.get(path).raise_for_status().json() == server.http.get(same).json()
    with rooted.client() as env:
        assert env.reset(task_id=SCIENCE).observation["task_path"] == "/app"
        assert env.step(execute("echo $((6 * 7))")).observation["output"] == "42\n"
    with rooted.client("/tools") as env:
        env.reset(**RESET)
        assert env.step(LIST_FILES).observation["ok"]
    # In this process, as a new one spends many seconds on imports.
    result = CliRunner().invoke(openenv_command, ["validate", "--json", "--url", rooted.url])
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["passed"] is True


@pytest.mark.parametrize("task_id", task_ids("shift"))
def test_a_shift_tasks_reference_scores_through_the_answer_file(env, task_id):
    shown = show(task_id, 11)
    first = env.reset(task_id=task_id, seed=11).observation
    assert (
        first["instruction"].startswith(shown["instruction"].strip()) and "answer.txt" in first["instruction"]
    )
    assert all(name in first["output"] for name in shown["files"])
    env.step(write_file("answer.txt", shown["reference"][-1]["args"]["answer"] + "\n"))
    assert env.step(EVALUATE).reward == 1


@pytest.mark.parametrize("task_id", [TASK, "module-repair-L1"])
def test_a_shift_task_has_its_files_in_the_shell_and_a_wrong_answer_scores_0(env, task_id):
    env.reset(task_id=task_id, seed=1)
    listing = env.step(execute("ls; echo 9999 > answer.txt")).observation["output"]
    assert sorted(listing.split()) == sorted(show(task_id, 1)["files"])
    result = env.step(EVALUATE)
    assert (result.reward, result.done) == (0, True)


@pytest.mark.parametrize("task_id", task_ids("science"))
def test_a_science_tasks_reference_scores_through_tools(server, task_id):
    shown = show(task_id, 0)
    with server.client("/tools") as env:
        assert shown["instruction"] in env.reset(task_id=task_id).observation["output"]
        *earlier, last = [env.step(action) for action in shown["reference"]]
    assert all(result.observation["ok"] and not result.done for result in earlier)
    assert (last.reward, last.done) == (1, True)


def test_a_solve_rate_never_mixes_interfaces(server, env, right):
    run = unique()
    for actions in [right, EVALUATE], [right, EVALUATE], [CLOSE]:
        env.reset(task_id=SCIENCE, run=run)
        for action in actions:
            env.step(action)
    with server.client() as tools:
        tools.reset(task_id=SCIENCE, run=run)
        tools.step(END_EPISODE)
    rows = stats(server, run=run)["tasks"]
    assert sorted((row["task_id"], row["interface"], row["episodes"], row["solved"]) for row in rows) == [
        (SCIENCE, "terminal", 3, 2),
        (SCIENCE, "tools", 1, 0),
    ]


@pytest.fixture(scope="module")
def played(server, env, right):
    """A solved episode's row in the log, its actions and its observations."""
    commands = ["echo '<b>'$((6 * 7))", "python -c 'import os; print(os.getcwd()); open(\"/app/none\")'"]
    actions = [STOCK_FIELDS | action for action in (*map(execute, commands), IDLE, right, EVALUATE)]
    results = [env.reset(task_id=SCIENCE, run=(run := unique())), *map(env.step, actions)]
    return ended(server, run), actions, [result.observation for result in results]


def test_a_terminal_episode_replays_the_same(server, played):
    row, actions, _ = played
    result = deskgym(
        "replay", row["id"], "--url", server.url, "--runtime-dir", server.home / "runtime", "--json"
    )
    steps = json.loads(result.stdout)
    assert [step["tool"] for step in steps] == ["reset", *(action["action_type"] for action in actions)]
    assert all(step["is_same"] for step in steps) and steps[-1]["replayed"]["reward"] == 1


def test_the_log_and_the_chat_export_hold_a_terminal_episode_as_it_was_played(server, played):
    row, actions, observations = played
    steps = transcript(server, row)["steps"]
    assert [(step["action"], step["observation"]) for step in steps] == list(
        zip(actions, observations[1:], strict=True)
    )
    line = server.http.get("/api/export", params={"format": "chat", "run": row["run"]}).json()
    system, *turns = (message["content"] for message in line["messages"])
    assert json.loads(system[system.index("{") :]) == server.http.get("/terminal/schema").json()["action"]
    assert list(map(json.loads, turns[::2])) == observations[:-1]
    assert (list(map(json.loads, turns[1::2])), line["reward"]) == (actions, 1)


def test_the_episode_page_tells_a_terminal_episode_with_its_instruction_once(server, played):
    row, actions, observations = played
    page = server.http.get(f"/web/episodes/{row['id']}").raise_for_status().text
    text = html.unescape(re.sub(r"<[^>]*>", "", page))
    assert text.count(observations[0]["instruction"]) == 1
    shown = [actions[0]["command"], "<b>42", "FileNotFoundError", "exit code 1", "no background sessions"]
    assert [part for part in [*shown, "write_file", "Interfaceterminal"] if part not in text] == []
    assert text.count("Failed") == 2 and "wait_seconds" not in text and "<b>42" not in page
