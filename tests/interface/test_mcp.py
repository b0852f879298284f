"""MCP as OpenEnv's `MCPToolClient` speaks it: over HTTP, and as steps for older clients."""

import json
import subprocess
import sys

import pytest
from harness import ROOT, deskgym, show
from openenv.core.env_server.mcp_types import CallToolAction, ListToolsAction
from openenv.core.mcp_client import MCPToolClient
from wire import ask, open_socket

TASK = {"task_id": "line-oee-L1", "seed": 3}
SCRIPT_TOOLS = ["list_files", "read_file", "python", "submit"]


def connect(server, over_http=True):
    client = MCPToolClient(base_url=server.url)
    client.use_production_mode = over_http
    return client.sync()


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def post(server, method, **params):
    return server.http.post("/mcp", json=rpc(method, **params)).raise_for_status().json()


@pytest.mark.parametrize("over_http", [True, False])
@pytest.mark.parametrize("task_id", ["line-oee-L1", "numeric-math", "sci_kinetics-L1", "task-manager-easy"])
def test_a_task_of_each_desk_is_solved_by_calling_tools(server, task_id, over_http):
    run = f"mcp-{task_id}-{over_http}"
    with connect(server, over_http) as env:
        env.reset(task_id=task_id, seed=3, run=run)
        schemas = {tool.name: tool.input_schema for tool in env.list_tools()}
        reference = show(task_id, 3)["reference"]
        for call in reference:
            schema = schemas[call["tool"]]
            assert set(schema["required"]) <= set(call["args"]) <= set(schema["properties"])
            assert isinstance(env.call_tool(call["tool"], **call["args"]), str)
    (episode,) = server.episodes(run=run)
    assert (episode["outcome"], episode["reward"], episode["calls"]) == ("solved", 1, len(reference))


@pytest.mark.parametrize("over_http", [True, False])
def test_the_names_are_plain_and_mistakes_are_told_apart(server, over_http):
    with connect(server, over_http) as env:
        assert {"python", "bash", "calc", "add"} < {tool.name for tool in env.list_tools()}
        with pytest.raises(RuntimeError, match="reset"):
            env.call_tool("python", code="print(1)")
        env.reset(**TASK)
        assert [tool.name for tool in env.list_tools(use_cache=False)] == SCRIPT_TOOLS
        assert env.call_tool("python", code="print(6 * 7)") == "42\n"
        assert "ZeroDivisionError" in env.call_tool("python", code="1 / 0")
        with pytest.raises(RuntimeError, match="Unknown tool"):
            env.call_tool("bash", command="ls")
        with pytest.raises(RuntimeError, match='needs the argument "code"'):
            env.call_tool("python")


def test_a_session_made_over_mcp_is_briefed_with_the_plain_names(server):
    with connect(server) as env, server.client() as plain:
        assert (
            env.reset(**TASK).observation.output
            == plain.reset(**TASK, plain_names=True).observation["output"]
        )


def test_a_step_carries_the_reward_and_listing_costs_no_call(server):
    (call,) = show(**TASK)["reference"]
    with connect(server) as env:
        env.reset(**TASK, run="mcp-steps")
        assert [tool.name for tool in env.step(ListToolsAction()).observation.tools] == SCRIPT_TOOLS
        failed = env.step(CallToolAction(tool_name="python", arguments={"code": "exit(3)"})).observation
        assert (failed.error, failed.result["is_error"]) == (None, True)
        assert failed.result["structured_content"] == {"calls_left": 7, "reward": 0, "done": False}
        result = env.step(CallToolAction(tool_name="submit", arguments=call["args"]))
        assert (result.reward, result.done, env.state().step_count) == (1, True, 3)
    (episode,) = server.episodes(run="mcp-steps")
    assert "exit code 3" in server.http.get(f"/web/episodes/{episode['id']}").text
    replayed = deskgym("replay", episode["id"], "--url", server.url, "--runtime-dir", server.home / "runtime")
    assert "python" in replayed.stdout


def test_two_sessions_keep_their_own_episodes_and_closing_abandons_one(server):
    with connect(server) as one, connect(server) as other:
        for env, name in ((one, "one"), (other, "other")):
            env.reset(**TASK, run="mcp-two")
            env.call_tool("python", code=f"open('name', 'w').write({name!r})")
        assert [env.call_tool("python", code="print(open('name').read())") for env in (one, other)] == [
            "one\n",
            "other\n",
        ]
    assert [episode["outcome"] for episode in server.episodes(run="mcp-two")] == ["abandoned"] * 2


def test_bare_json_rpc_reaches_the_sockets_own_session_or_a_named_one(server):
    code = {"name": "python", "arguments": {"code": "print(1)"}}
    with open_socket(server) as socket:
        ask(socket, "reset", TASK)
        assert ask(socket, "mcp", rpc("tools/call", **code))["data"]["result"]["data"] == "1\n"
    session_id = post(server, "openenv/session/create")["result"]["session_id"]
    server.http.post("/reset", json=TASK, headers={"X-Session-Id": session_id}).raise_for_status()
    with open_socket(server, "/mcp") as socket:
        socket.send(json.dumps(rpc("tools/call", session_id=session_id, **code)))
        assert json.loads(socket.recv())["result"]["content"] == [{"type": "text", "text": "1\n"}]
    for params, error_code in [
        (code, -32603),
        (code | {"session_id": "nobody"}, -32602),
        (code | {"session_id": session_id, "arguments": []}, -32603),
        ({"session_id": session_id}, -32602),
        ({"session_id": session_id, "name": "reset"}, -32603),
    ]:
        assert post(server, "tools/call", **params)["error"]["code"] == error_code, params
    assert post(server, "openenv/session/close", session_id=session_id)["result"]["closed"]


def test_a_mistake_as_the_last_call_still_delivers_the_reward(server):
    write, _ = show("sci_kinetics-L1", 0)["reference"]
    session_id = post(server, "openenv/session/create")["result"]["session_id"]
    server.http.post("/reset", json={"task_id": "sci_kinetics-L1"}, headers={"X-Session-Id": session_id})
    post(server, "tools/call", session_id=session_id, name="write_file", arguments=write["args"])
    *refused, last = (post(server, "tools/call", session_id=session_id, name="nothing") for _ in range(31))
    assert all("error" in reply for reply in refused) and last["result"]["is_error"]
    assert last["result"]["structured_content"] == {"calls_left": 0, "reward": 1, "done": True}


def test_a_type_key_takes_over_no_interfaces_own_action(server):
    with server.client("/manager") as env:
        env.reset(task_id="task-manager-easy")
        for number, kind in enumerate(["list_tools", "call_tool"], 1):
            added = env.step({"command": "add", "title": kind, "type": kind})
            assert len(added.observation["tasks"]) == number
        assert env.step({"type": "list_tools"}).reward == env.step({"type": "call_tool"}).reward == 0.22


def test_the_mcp_client_of_openenv_core_0_2_3_solves_a_task(server):
    (call,) = show(**TASK)["reference"]
    script = f"""
import sys
sys.modules["gradio"] = None  # Most of the import's time.
import openenv
from openenv.core.mcp_client import MCPToolClient
with MCPToolClient(base_url={server.url!r}).sync() as env:
    env.reset(**{TASK!r}, run="mcp-old")
    print("openenv-0.2.3" in openenv.__file__, *[tool.name for tool in env.list_tools()])
    env.call_tool("submit", **{call["args"]!r})
"""
    environment = {"PYTHONPATH": str(ROOT / ".venv/openenv-0.2.3")}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert result.stdout.split() == ["True", *SCRIPT_TOOLS], result.stderr
    assert [episode["outcome"] for episode in server.episodes(run="mcp-old")] == ["solved"]
