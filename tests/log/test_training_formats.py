"""The exports for training: what they hold, and what they leave out."""

import json

import jsonschema
import pytest
from harness import Server, deskgym, python, shared_runtime, show, submit
from own_tasks import EXAMPLES, TEST_SEED, shown, with_tasks
from wire import END_EPISODE, LIST_FILES, TASK, HttpSession, unique

RIGHT = show(TASK, 1)["reference"][-1]
FORMATS = ["chat", "tool-calls", "atif"]


def export(server, format, *options, out="-", check=True):
    source = ["--data-dir", server.data_dir, "--out", out, "--format", format]
    return deskgym("export", "episodes", *source, *options, check=check)


def rows_of(result):
    return [json.loads(line) for line in result.stdout.split("\n")[:-1]]


def worked(*arguments, check=True):
    return deskgym("export", "worked", *arguments, check=check, DESKGYM_RUNTIME_DIR=shared_runtime())


def calls_of(row):
    return [call["function"] for message in row["messages"] for call in message.get("tool_calls", [])]


def assert_fits_its_tools(row):
    parameters = {tool["function"]["name"]: tool["function"]["parameters"] for tool in row["tools"]}
    for call in calls_of(row):
        schema = parameters[call["name"]]
        jsonschema.validate(call["arguments"], schema | {"additionalProperties": False})
    asked = [call["id"] for message in row["messages"] for call in message.get("tool_calls", [])]
    assert asked == [message["tool_call_id"] for message in row["messages"] if message["role"] == "tool"]


@pytest.fixture(scope="module")
def mixed():
    """Only the first episode, whose last turn was forced, is a model's own work on a train seed."""
    server = Server()
    session = HttpSession(server, run="model")
    session.step(LIST_FILES)
    session.step(END_EPISODE)
    HttpSession(server, run="model").step(END_EPISODE)
    HttpSession(server, run="model", seed=TEST_SEED).step(submit("1"))
    HttpSession(server, run="playground").step(RIGHT)
    for run in ("scripted", "demo"):
        options = ["--url", server.url, "--run", run, "--steps", 1, "--group-size", 1, "--pause-ms", 0]
        deskgym("screen", "--policy", "scripted", TASK, *options)
    yield server
    server.close()


@pytest.mark.parametrize("format", FORMATS)
def test_only_a_models_own_turns_on_train_seeds_are_given_unless_others_are_named(mixed, format):
    def named(*options):
        rows = [row.get("extra", row) for row in rows_of(export(mixed, format, *options))]
        return [(row["run"], row["split"]) for row in rows]

    result = export(mixed, format)
    [row] = rows_of(result)
    assert "end_episode" not in result.stdout and "list_files" in result.stdout
    assert row.get("extra", row) | {"run": "model", "split": "train", "seed": 1} == row.get("extra", row)
    assert result.stderr.splitlines() == [
        "episodes written: 1",
        "episodes left out, as they are of the test split, which --split names: 1",
        "episodes left out, as a script played them, whose run --run names: 2",
        "episodes left out, as they are the playground's, which --run names: 1",
        "episodes left out, as the model wrote no turn in them: 1",
        "turns left out, as they are no call that the model wrote: 1",
    ]
    assert named("--run", "model") == named("--split", "train") == [("model", "train")]
    assert named("--split", "test") == [("model", "test")]
    for run in ("playground", "scripted", "demo"):
        assert named("--run", run) == [(run, "train")]
    assert mixed.http.get("/api/export", params={"format": format}).text == result.stdout


def test_a_native_episode_keeps_its_turns_its_text_and_its_reasoning(server):
    run = unique()
    session = HttpSession(server, run=run, native_tools=True)
    for action, report in [
        ({"name": "list_files"}, {"reply": "First a look.", "reasoning": "Hm."}),
        ({"name": "python", "arguments": '{"code": "print(1)"}'}, {"same_turn": True}),
        ({"name": "python", "arguments": '{"code": "pri'}, None),
        (END_EPISODE, {"reply": "I give up."}),
    ]:
        session.post("/step", {"action": action, "report": report}).raise_for_status()
    [row] = rows_of(export(server, "tool-calls", "--run", run))
    task, turn, listing, printed, last = row["messages"]
    first = session.first["observation"]
    assert (task, row["tools"]) == ({"role": "user", "content": first["output"]}, first["tools"])
    assert (turn["content"], turn["reasoning_content"]) == ("First a look.", "Hm.")
    assert calls_of(row) == [
        {"name": "list_files", "arguments": {}},
        {"name": "python", "arguments": {"code": "print(1)"}},
    ]
    assert "states.csv" in listing["content"] and printed["content"] == "1\n"
    assert last == {"role": "assistant", "content": "I give up."}
    assert_fits_its_tools(row)

    [trajectory] = rows_of(export(server, "atif", "--run", run))
    assert [(step["step_id"], step["source"]) for step in trajectory["steps"]] == [
        (1, "user"),
        (2, "agent"),
        (3, "agent"),
    ]
    assert trajectory["steps"][1]["observation"]["results"][1]["content"] == "1\n"
    [chat] = rows_of(export(server, "chat", "--run", run))
    assert [json.loads(turn["content"]) for turn in chat["messages"][2::2]] == [
        LIST_FILES,
        python("print(1)"),
    ]


def test_a_reply_that_was_cut_off_is_no_turn(server):
    session = HttpSession(server, run=(run := unique()))
    session.post(
        "/step", {"action": LIST_FILES, "report": {"reply": json.dumps(LIST_FILES), "reasoning": "Hm."}}
    )
    session.post("/step", {"action": END_EPISODE, "report": {"reply": "Sure!", "cutoff": "malformed_reply"}})
    assert not any("Sure!" in export(server, format, "--run", run).stdout for format in FORMATS)
    [row] = rows_of(export(server, "tool-calls", "--run", run))
    assert (row["messages"][1]["content"], row["messages"][1]["reasoning_content"]) == ("", "Hm.")


@pytest.mark.parametrize(
    ("prefix", "task_id", "actions"),
    [
        ("/tools", TASK, None),
        ("/tools", TASK, [{"type": "call_tool", "tool_name": "python", "arguments": {"code": "1"}}]),
        ("/terminal", TASK, [{"command": "ls"}, {"action_type": "evaluate"}]),
        ("/evidence", "numeric-math", [{"action": "calc", "expression": "1"}, {"action": "finish"}]),
        ("/manager", "task-manager-easy", [{"command": "add", "title": "Draft"}]),
    ],
)
def test_an_episode_of_json_actions_becomes_one_of_tool_calls(server, prefix, task_id, actions):
    run = unique()
    with server.client(prefix) as env:
        native = env.reset(task_id=task_id, seed=3, native_tools=True).observation
        briefing = env.reset(task_id=task_id, seed=3, run=run).observation
        if actions is None:
            actions = [
                json.loads(line) for line in briefing["output"].splitlines() if line.startswith('{"tool"')
            ]
        for action in [*actions, {"name": "end_episode"}]:
            env.step(action)
    [row] = rows_of(export(server, "tool-calls", "--run", run))
    assert_fits_its_tools(row)
    assert len(calls_of(row)) == len(actions) - (prefix == "/evidence")
    assert row["messages"][0]["content"].startswith(show(task_id, 3)["instruction"].strip())
    assert prefix != "/tools" or row["messages"][0]["content"] == native["output"]


def test_a_users_own_tools_need_their_folder_unless_the_log_has_them(start_server):
    server = start_server("--tasks-dir", EXAMPLES)
    for native_tools in (False, True):
        session = HttpSession(server, task_id="refunds-L1", native_tools=native_tools)
        for call in shown(EXAMPLES, "refunds-L1", 1)["reference"]:
            session.step(call)
    without = export(server, "tool-calls")
    assert len(rows_of(without)) == 1 and "without --tasks-dir: 1" in without.stderr
    options = ["--data-dir", server.data_dir, "--out", "-", "--format", "tool-calls"]
    native, converted = rows_of(with_tasks(EXAMPLES, "export", "episodes", *options))
    assert (native["tools"], native["messages"]) == (converted["tools"], converted["messages"])


def test_trajectories_go_to_a_new_folder_one_a_file(mixed, tmp_path):
    export(mixed, "atif", out=tmp_path / "trajectories")
    [file] = (tmp_path / "trajectories").iterdir()
    assert (file.name, file.read_text()) == ("episode-1.json", export(mixed, "atif").stdout)
    assert "not empty" in export(mixed, "atif", out=tmp_path / "trajectories", check=False).stderr


@pytest.mark.parametrize("format", ["tool-calls", "chat"])
def test_a_worked_row_is_what_the_server_would_have_logged(server, format):
    tasks, run = ["line-oee-L5", "numeric-math", "sci_period-L1", "task-manager-hard"], unique()
    rows = rows_of(worked(*tasks, tasks[0], "--instances", 2, "--seed", 5, "--format", format, "--out", "-"))
    assert [(row["task_id"], row["seed"]) for row in rows] == [
        (task, seed) for seed in (5, 6) for task in tasks
    ]
    for row in rows[:4]:
        assert (row["split"], row["run"], row["reward"]) == ("train", "worked", 1)
        is_native = format == "tool-calls"
        session = HttpSession(
            server, task_id=row["task_id"], seed=5, plain_names=False, native_tools=is_native, run=run
        )
        actions = calls_of(row) or [json.loads(turn["content"]) for turn in row["messages"][2::2]]
        assert [session.step(action) for action in actions][-1]["reward"] == 1 and len(actions) > 1
    logged = rows_of(export(server, format, "--run", run))[::-1]
    assert [(row["messages"], row.get("tools")) for row in logged] == [
        (row["messages"], row.get("tools")) for row in rows[:4]
    ]


def test_every_familys_worked_calls_fit_their_schemas():
    rows = rows_of(
        worked("shift", "evidence", "science", "manager", "--levels", "1,7", "--instances", 1, "--out", "-")
    )
    assert len(rows) > 40
    for row in rows:
        assert_fits_its_tools(row)


def test_worked_rows_can_have_the_plain_names_and_never_a_test_seed(tmp_path):
    [row] = rows_of(worked(f"{TASK}-i3", "--plain-names", "--out", "-"))
    assert (row["seed"], calls_of(row)[-1]["name"]) == (3, "submit")
    (out := tmp_path / "kept.jsonl").write_text("kept")
    for arguments in ([f"{TASK}-i{TEST_SEED}"], [TASK, "--seed", TEST_SEED - 1, "--instances", 2]):
        assert "held out" in worked(*arguments, "--out", out, check=False).stderr
    assert out.read_text() == "kept"
