"""Native tool calls, and all else that a model can write as an action."""

import json
import re

import jsonschema
import pytest
from harness import bash, deskgym, one_of_each_desk, python, shared_runtime, show
from hypothesis import given, settings
from hypothesis import strategies as st
from own_tasks import write_tasks
from wire import (
    BUDGET,
    END_EPISODE,
    RESET,
    TASK,
    HttpSession,
    ended,
    open_socket,
    receive,
    transcript,
    unique,
)

SHELL_TASK = "sci_period-L1"
CODE = {"code": "print(6 * 7)"}
FAMILY = '''
    """Fill a crate."""
    from typing import Literal

    KIT = "none"

    def pack(state, items: list, rows: list[list] | None = None, size: Literal["s", "l"] = "s"):
        return "Packed."

    TOOLS = [pack]

    def generate(rng, level):
        return {"instruction": "Pack.", "state": {}, "answer": rng.randrange(10**9)}
'''


def assert_valid_for_openai(tool):
    def check(schema):
        jsonschema.Draft202012Validator.check_schema(schema)
        assert schema.get("type") != "array" or "items" in schema
        assert schema.keys() <= {
            "type",
            "description",
            "items",
            "enum",
            "anyOf",
            "default",
            "minimum",
            "additionalProperties",
        }
        if "default" in schema:
            jsonschema.validate(schema["default"], schema)
        for inner in [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]:
            check(inner)

    assert tool.keys() == {"type", "function"} and tool["type"] == "function"
    name, description, parameters = tool["function"].values()
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) and 0 < len(description) <= 1024
    assert parameters["type"] == "object" and set(parameters["required"]) <= parameters["properties"].keys()
    for schema in parameters["properties"].values():
        assert schema["description"]
        check(schema)


def under_listed_names(call, plain_tools, tools):
    """A call by the plain names, as a model that has read `tools` would make it."""
    index = [tool["function"]["name"] for tool in plain_tools].index(call["tool"])
    plain, listed = (each[index]["function"]["parameters"]["properties"] for each in (plain_tools, tools))
    names = dict(zip(plain, listed, strict=True))
    arguments = {names[name]: value for name, value in call["args"].items()}
    for name, value in arguments.items():
        if listed[name]["type"] == "string" and not isinstance(value, str):
            arguments[name] = json.dumps(value)
    jsonschema.validate(arguments, tools[index]["function"]["parameters"])
    return {"name": tools[index]["function"]["name"], "arguments": json.dumps(arguments)}


@pytest.mark.parametrize("task_id", [*one_of_each_desk(), "line-oee-L7", "numeric-math"])
def test_the_listed_tools_are_valid_and_solve_the_task(server, task_id):
    shown = show(task_id, 2)
    with server.client() as env:
        plain = env.reset(task_id=task_id, seed=2, native_tools=True, plain_names=True).observation["tools"]
        first = env.reset(task_id=task_id, seed=2, native_tools=True).observation
        assert first["output"].startswith(shown["instruction"].strip())
        for tool in first["tools"]:
            assert_valid_for_openai(tool)
            assert tool["function"]["description"] not in first["output"]
        results = [env.step(under_listed_names(call, plain, first["tools"])) for call in shown["reference"]]
    assert results[-1].reward == 1
    assert not any("tools" in it.observation or "Score" in it.observation["output"] for it in results)


def test_a_users_own_tools_are_valid_too(start_server, tmp_path):
    server = start_server("--tasks-dir", write_tasks(tmp_path, {"crate.py": FAMILY}))
    tools = HttpSession(server, task_id="crate-L1", native_tools=True).first["observation"]["tools"]
    assert "pack" in [tool["function"]["name"] for tool in tools]
    for tool in tools:
        assert_valid_for_openai(tool)


@pytest.mark.parametrize(
    ("task_id", "limits"),
    [
        (TASK, ["2500 characters", "4000 characters", "1500 of output", "8 s"]),
        ("line-oee-L4", ["8000 characters", "12000 characters", "4000 of output"]),
        (SHELL_TASK, ["40 s", "100000 bytes", "10000 characters", "16 MiB"]),
        ("numeric-math", ["500 characters", "32 deep", "4096 bits", "200 numbers"]),
        ("task-manager-easy", ["200 characters"]),
    ],
)
def test_the_schemas_state_the_limits(server, task_id, limits):
    tools = json.dumps(HttpSession(server, task_id=task_id, native_tools=True).first["observation"]["tools"])
    assert [limit for limit in limits if limit not in tools] == []


def test_native_tools_are_the_interfaces_own_and_replay(server):
    run, answer = unique(), show(TASK, 1)["reference"][-1]["args"]["answer"]
    with server.client("/terminal") as env:
        first = env.reset(**RESET, native_tools=True, run=run).observation
        assert first["tools"][0]["function"]["name"] == "bash" and "answer.txt" in first["output"]
        env.step({"name": "bash", "arguments": {"command": f"echo {answer} > answer.txt"}})
        assert env.step({"name": "submit"}).reward == 1
        env.reset(**RESET)
        assert (
            env.step({"name": "bash", "arguments": '{"command": "echo hi"}'}).observation["output"] == "hi\n"
        )
    row = ended(server, run)
    assert (row["interface"], row["native_tools"]) == ("terminal", True)
    replayed = deskgym("replay", row["id"], "--url", server.url, "--runtime-dir", shared_runtime())
    assert replayed.stdout.count("same") == 3


@pytest.mark.parametrize(
    "action",
    [
        {"tool": "python", "args": json.dumps(CODE)},
        {"tool": "python", "arguments": CODE},
        {"name": "python", "arguments": CODE},
        {"name": "python", "arguments": json.dumps(CODE)},
        {"name": "python", "arguments": json.dumps(json.dumps(CODE))},
        {"name": "python", "arguments": json.dumps(CODE | {"why": "x" * 100_000})},
        {"name": "python", "parameters": CODE},
        {"type": "tool_use", "id": "a", "name": "python", "input": CODE},
        {"id": "a", "type": "function", "function": {"name": "python", "arguments": json.dumps(CODE)}},
        {"type": "call_tool", "tool_name": "python", "arguments": json.dumps(CODE)},
        json.dumps(python(CODE["code"])),
    ],
    ids=range(11),
)
def test_a_call_is_read_however_it_is_spelt(server, action):
    observation = HttpSession(server).step(action)["observation"]
    assert (observation.get("output") or observation["result"]["data"]) == "42\n"


@pytest.mark.parametrize(
    ("action", "remedy"),
    [
        ({}, '{"tool": "...", "args": {...}}'),
        ({"args": CODE}, "names a tool"),
        ({"tool": ["python"]}, "names a tool"),
        ({"name": None, "arguments": "{}"}, '"name" must be'),
        ({"tool": "python", "args": '{"code": "print(6'}, "cut short"),
        ({"name": "python", "arguments": "{'code': 'print(1)'}"}, "not valid JSON (key must be a string"),
        ({"name": "python", "arguments": '["print(1)"]'}, "one whole JSON object"),
        ({"name": "python", "arguments": ""}, 'needs the argument "code"'),
        ({"tool": "python", "args": 7}, "not an object"),
        ({"tool": "python", "args": "Infinity"}, "not an object"),
        ({"tool": "python", "args": float("-inf")}, "not an object"),
        ({"tool": "submit", "args": {"answer": json.loads("[" * 200 + "]" * 200)}}, "nested too deep"),
        ({"tool": "python", "args": {"code": "#" * (3 << 20)}}, "over 1 MiB"),
    ],
    ids=range(13),
)
def test_a_botched_call_costs_one_and_says_how_to_mend_it(server, action, remedy):
    with server.client() as env:
        env.reset(**RESET)
        over_socket = env.step(action).observation
    assert over_socket == HttpSession(server).step(action)["observation"]
    assert (over_socket["ok"], over_socket["calls_left"]) == (False, BUDGET - 1)
    assert remedy in over_socket["output"]


KEYS = [
    "tool",
    "args",
    "name",
    "arguments",
    "function",
    "type",
    "tool_name",
    "action",
    "command",
    "unreadable",
]
ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(max_size=5)
    | st.sampled_from(["call_tool", "{", "{}", "Infinity", "NaN"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("prefix", "task_id"),
    [("/tools", TASK), ("/terminal", TASK), ("/evidence", "numeric-math"), ("/manager", "task-manager-easy")],
)
def test_no_json_is_an_error_or_free(server, prefix, task_id):
    def ask(kind, data):
        socket.send(json.dumps({"type": kind, "data": data} if kind != "state" else {"type": kind}))
        return receive(socket)

    @settings(max_examples=120, derandomize=True, database=None, deadline=None)
    @given(ANY_JSON)
    def check(action):
        ask("reset", {"task_id": task_id, "seed": 1})
        budget = ask("state", None)["data"]["calls_left"]
        assert ask("step", action)["type"] == "observation"
        assert ask("state", None)["data"]["calls_left"] == budget - 1

    with open_socket(server, f"{prefix}/ws") as socket:
        check()


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (["bash", "-lc", "echo hi"], "hi\n"),
        (["/bin/sh", "-c", "echo hi"], "hi\n"),
        (["echo hi"], "hi\n"),
        (["echo", "hi"], None),
        (["cd /tmp", "echo hi"], None),
        (["bash", "-c", ["echo", "hi"]], None),
    ],
)
def test_a_command_as_a_list_runs_only_where_its_meaning_is_plain(server, command, output):
    observation = HttpSession(server, task_id=SHELL_TASK).step(bash(command))["observation"]
    assert observation["ok"] == bool(output)
    assert observation["output"] == output or "one string, not a list" in observation["output"]


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"),
        ("a\r\nb\r\n", "a", "x\ny", "x\r\ny\r\nb\r\n"),
        ("a\r\nb\r\n", "a\r\nb", "x\ny", "x\ny\r\n"),
        ("a\nb\n", "a\nb", "x\ny", "x\ny\n"),
        ("a\r\nb\nc\n", "a\nb", "x", None),
        ("a\nb\n", "a\r\nb", "x", None),
    ],
)
def test_a_replacement_keeps_a_files_line_ends_or_names_them(server, before, old, new, after):
    session = HttpSession(server, task_id=SHELL_TASK)
    session.step({"tool": "write_file", "args": {"path": "f", "content": before}})
    replaced = session.step({"tool": "str_replace", "args": {"path": "f", "old_str": old, "new_str": new}})
    assert replaced["observation"]["ok"] if after else "line ends" in replaced["observation"]["output"]
    printed = session.step(bash("python -c \"print(open('f', 'rb').read().hex())\""))["observation"]["output"]
    assert bytes.fromhex(printed).decode() == (after or before)


@pytest.mark.parametrize("native_tools", [False, True])
def test_a_step_takes_the_names_that_mcp_has_listed(server, native_tools):
    run = unique()
    session = HttpSession(server, plain_names=False, native_tools=native_tools, run=run, seed=3)
    assert not session.step(python("print(1)"))["observation"]["ok"]
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    request["params"] = {"session_id": session.headers["X-Session-Id"]}
    listed = server.http.post("/mcp", json=request).json()["result"]["tools"][2]
    arguments = dict.fromkeys(listed["inputSchema"]["required"], "print(6 * 7)")
    assert session.step({"tool": listed["name"], "args": arguments})["observation"]["output"] == "42\n"
    session.step(END_EPISODE)
    replayed = deskgym(
        "replay", ended(server, run)["id"], "--url", server.url, "--runtime-dir", shared_runtime()
    )
    assert replayed.stdout.count("same") == 4


def test_a_report_over_the_socket_is_logged_with_its_step(server):
    run, report = (
        unique(),
        {"reply": "Done.", "reasoning": "Hm.", "completion_tokens": 7, "context_tokens": 90},
    )
    with open_socket(server) as socket:
        socket.send(json.dumps({"type": "reset", "data": RESET | {"run": run}}))
        socket.send(json.dumps({"type": "step", "data": END_EPISODE, "report": report}))
        assert [receive(socket)["data"]["done"] for _ in range(2)] == [False, True]
    episode = transcript(server, ended(server, run))
    assert (episode["cause"], episode["completion_tokens"], episode["context_tokens"]) == ("gave_up", 7, 90)
    assert episode["steps"][0]["report"] == report | {"cutoff": None, "detail": None}
