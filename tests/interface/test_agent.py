"""`/agent/episodes`, and standard MCP through the official SDK."""

import asyncio
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from harness import ROOT, clean_environment, eventually, show
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from wire import BUDGET, MIB, PROXIED, RESET, TASK, HeldCall, stats, transcript, unique

OVER = "The episode is over."
TOKEN = "open-sesame"
RIGHT = show(TASK, 1)["reference"][-1]["args"]
NEWER_SDK_PLAYER = """
import asyncio, json, sys
import mcp

async def play(url, mode, answer):
    async with mcp.Client(url, mode=mode) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        results = [await client.call_tool(*call) for call in [("python", {}), ("submit", json.loads(answer))]]
        print(json.dumps([client.protocol_version, names, [it.is_error for it in results]]))

asyncio.run(play(*sys.argv[1:]))
"""


class Agent:
    """A harness's episode. Its URLs are used with no token and no cookie, as a stranger's requests."""

    def __init__(self, server, path="/agent/episodes", **reset):
        self.started = server.http.post(path, json=RESET | reset).raise_for_status().json()
        self.url = self.started["mcp_url"]

    def post(self, message, **headers):
        content = message if isinstance(message, str) else json.dumps(message)
        return httpx.post(self.url, content=content, headers=PROXIED | headers, timeout=90, trust_env=False)

    def call(self, name, arguments=None):
        return self.post(request("tools/call", name=name, arguments=arguments)).json()["result"]

    def finish(self):
        return httpx.post(self.started["finish_url"], timeout=90, trust_env=False).raise_for_status().json()


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def text_of(result):
    return result["content"][0]["text"]


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_newer_sdk_solves_a_task_in_either_era(server, mode, revision):
    agent = Agent(server)
    assert agent.started.keys() == {"prompt", "mcp_url", "finish_url"}
    assert agent.started["prompt"].startswith(show(TASK, 1)["instruction"].strip())
    command = [sys.executable, "-S", "-c", NEWER_SDK_PLAYER, agent.url, mode, json.dumps(RIGHT)]
    environment = clean_environment(PYTHONPATH=ROOT / ".venv/mcp-2.4.1")
    played = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert played.returncode == 0, played.stderr
    assert json.loads(played.stdout) == [
        revision,
        ["list_files", "read_file", "python", "submit"],
        [True, False],
    ]
    assert agent.finish() == agent.finish() == {"reward": 1, "outcome": "solved"}


def test_the_older_sdk_reconnects_for_each_call_and_finishing_grades_the_workspace(server):
    agent = Agent(server, "/terminal/agent/episodes")

    async def call(name, arguments):
        async with (
            streamable_http_client(agent.url) as (read, write, _),
            ClientSession(read, write) as session,
        ):
            await session.initialize()
            await session.send_ping()
            return (await session.call_tool(name, arguments)).content[0].text

    asyncio.run(call("bash", {"command": f"echo {RIGHT['answer']} > answer.txt"}))
    assert asyncio.run(call("read_file", {"path": "answer.txt"})).strip() == RIGHT["answer"]
    assert agent.finish() == {"reward": 1, "outcome": "solved"}
    assert asyncio.run(call("bash", {"command": "rm answer.txt"})) == OVER
    assert agent.finish()["reward"] == 1


def test_the_listed_names_are_the_instances_own(server):
    agent = Agent(server, plain_names=False, seed=3)
    listed = agent.post(request("tools/list")).json()["result"]["tools"][2]
    assert listed["name"] != "python" and "Unknown tool" in text_of(agent.call("python", {"code": "1"}))
    assert (
        text_of(agent.call(listed["name"], dict.fromkeys(listed["inputSchema"]["required"], "print(1)")))
        == "1\n"
    )


def test_nothing_that_the_agent_sees_depends_on_its_reward(server):
    right, wrong = Agent(server), Agent(server)
    for arguments in ({"right": RIGHT, "wrong": {"answer": "-1"}}, {"right": RIGHT, "wrong": RIGHT}):
        assert right.call("submit", arguments["right"]) == wrong.call("submit", arguments["wrong"])
    assert "Unknown tool" in text_of(Agent(server).call("reset", {}))
    assert [right.finish(), wrong.finish()] == [
        {"reward": 1, "outcome": "solved"},
        {"reward": 0, "outcome": "wrong"},
    ]

    for path in ("/agent/episodes", "/manager/agent/episodes"):
        manager = Agent(server, path, task_id="task-manager-easy")
        results = [
            manager.call(call["tool"], call["args"]) for call in show("task-manager-easy", 1)["reference"]
        ]
        assert "score" not in json.dumps(results).lower() and manager.finish()["reward"] == 1


def test_the_agents_url_holds_no_token_and_opens_nothing_else(start_server):
    server = start_server(DESKGYM_TOKEN=TOKEN)
    assert server.http.post("/agent/episodes", json=RESET).status_code == 401
    agent, other = (Agent(server, f"/t/{TOKEN}/agent/episodes") for _ in range(2))
    assert TOKEN not in json.dumps(agent.started) and text_of(agent.call("list_files"))

    key, finish_key = (agent.started[name].split("/")[-2] for name in ("mcp_url", "finish_url"))
    session, uid, signature = key.split("-")
    others_session, others_uid, _ = other.url.split("/")[-2].split("-")
    for path in [
        f"{key}/finish",
        f"{finish_key}/mcp",
        f"{session}-{uid}-/finish",
        f"{session}-{uid}-{finish_key.split('-')[2][:2]}/finish",
        f"{others_session}-{others_uid}-{signature}/mcp",
    ]:
        assert server.http.post(f"/agent/episodes/{path}", json=request("ping")).status_code == 404
    for path in ("/reset", "/step"):
        headers = {"X-Session-Id": session, "X-Deskgym-Token": TOKEN}
        assert server.http.post(path, json=RESET | {"action": {}}, headers=headers).status_code == 404
    assert agent.finish() == {"reward": 0, "outcome": "gave_up"}


def test_the_urls_name_the_host_that_a_proxy_was_asked_for(server):
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "me-deskgym.example"}
    started = server.http.post("/agent/episodes", json=RESET, headers=headers).json()
    assert started["mcp_url"].startswith("https://me-deskgym.example/agent/episodes/")


def test_a_result_outlasts_its_session_and_its_server_and_a_lost_episode_has_no_reward(start_server):
    server = start_server("--max-sessions", 1)
    solved = Agent(server)
    solved.call("submit", RIGHT)
    # This takes the first one's place, before anyone has asked for its reward.
    lost = Agent(server)
    assert solved.finish() == {"reward": 1, "outcome": "solved"}
    assert server.http.post("/agent/episodes", json=RESET).status_code == 503
    server.stop(signal.SIGKILL)
    server.arguments = ["serve", "--port", server.url.rpartition(":")[2]]
    server.start()
    assert text_of(lost.call("submit", RIGHT)) == OVER
    assert [solved.finish(), lost.finish()] == [
        {"reward": 1, "outcome": "solved"},
        {"reward": None, "outcome": "abandoned"},
    ]


def test_a_call_past_the_deadline_is_waited_for_and_takes_effect_once(start_server):
    server, run = start_server("--deadline-s", 1), unique()
    agent, held = Agent(server, run=run), HeldCall(server)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(agent.call, "python", held.action["args"])
        held.wait_until_running()
        second = pool.submit(agent.call, "list_files")
        eventually(lambda: stats(server)["busy_replies"] >= 3)
        finished = pool.submit(agent.finish)
        held.release()
        assert text_of(first.result()) == "released\n" and not second.result()["isError"]
        assert finished.result()["outcome"] == "gave_up"
    assert server.episodes(run=run)[0]["calls"] == 2


def test_a_call_that_cannot_be_read_costs_one(server):
    agent = Agent(server, run=(run := unique()))
    whole = json.dumps(request("tools/call", name="submit", arguments={"answer": "?"}))
    for answer, remedy in [("[" * 500 + "]" * 500, "too deep"), (json.dumps("x" * 2 * MIB), "1 MiB")]:
        reply = agent.post(whole.replace('"?"', answer)).json()
        assert reply["id"] == 7 and reply["result"]["isError"] and remedy in text_of(reply["result"])
    assert "cut short" in text_of(agent.call("python", '{"code": "pri'))
    assert "name of a tool" in text_of(agent.call(None))
    agent.finish()
    assert (
        transcript(server, server.episodes(run=run)[0])["steps"][-1]["observation"]["calls_left"]
        == BUDGET - 4
    )


def test_the_transport_is_as_each_revision_has_it(server):
    agent, stateless = Agent(server), {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    for asked, agreed in [
        ("2024-11-05", "2024-11-05"),
        ("2025-06-18", "2025-06-18"),
        ("2099-01-01", "2025-11-25"),
    ]:
        assert (
            agent.post(request("initialize", protocolVersion=asked)).json()["result"]["protocolVersion"]
            == agreed
        )
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert (agent.post(notice).status_code, agent.post(notice).content) == (202, b"")
    assert agent.post([notice, request("ping")]).json() == [{"jsonrpc": "2.0", "id": 7, "result": {}}]
    assert server.http.get(agent.url).status_code == 405
    assert agent.post(request("ping"), Origin="https://elsewhere.example").status_code == 403
    for message, headers, status, code in [
        ("{", {}, 400, -32700),
        ({"id": 7}, {}, 400, -32600),
        (request("resources/list"), {}, 200, -32601),
        (request("resources/list", _meta=stateless), {}, 404, -32601),
        (request("tools/list", _meta=stateless), {"Mcp-Method": "ping"}, 400, -32020),
        (request("tools/list"), {"MCP-Protocol-Version": "2099-01-01"}, 400, -32022),
    ]:
        reply = agent.post(message, **headers)
        assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)
    assert (
        "/agent/episodes" in server.http.post("/mcp", json=request("initialize")).json()["error"]["message"]
    )
