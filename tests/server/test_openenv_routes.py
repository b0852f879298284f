"""The routes that describe the server, list its tasks and speak JSON-RPC."""

import json
import re

import pytest
from harness import show, submit, task_ids
from jsonschema import Draft202012Validator
from openenv.cli.__main__ import app as openenv_command
from typer.testing import CliRunner
from wire import LIST_FILES, RESET, TASK, HttpSession, ask, ended, logged, open_socket, receive, unique

PREFIXES = ["", "/tools", "/terminal"]


def get(server, path):
    return server.http.get(path).raise_for_status().json()


def post(server, route, **body):
    return server.http.post(f"/deskgym/{route}", json=body).raise_for_status().json()


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def call(server, method, **params):
    return server.http.post("/mcp", json=rpc(method, **params)).raise_for_status().json()


def is_valid(value, schema):
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema).is_valid(value)


def test_the_openenv_command_validates_the_server(server):
    result = CliRunner().invoke(openenv_command, ["validate", "--json", "--url", server.url])
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["passed"] is True


@pytest.mark.parametrize("prefix", PREFIXES)
def test_health_and_metadata_have_the_reference_shapes(server, prefix):
    assert get(server, f"{prefix}/health") == {"status": "healthy"}
    metadata = get(server, f"{prefix}/metadata")
    assert set(metadata) == {
        "name",
        "description",
        "readme_content",
        "version",
        "author",
        "documentation_url",
    }
    assert metadata["description"] and get(server, f"{prefix}/list_environments") == [metadata["name"]]


@pytest.mark.parametrize("prefix", ["", "/tools"])
def test_real_replies_match_the_schemas(server, prefix):
    schemas = get(server, f"{prefix}/schema")

    def flattened(result):
        return result.observation | {"reward": result.reward, "done": result.done}

    with server.client(prefix) as env:
        assert is_valid(env.state(), schemas["state"])
        assert is_valid(flattened(env.reset(**RESET)), schemas["reset_observation"])
        for action in LIST_FILES, {"tool": "unknown"}, *show(TASK, 1)["reference"], submit(0):
            assert is_valid(action, schemas["action"])
            assert is_valid(flattened(env.step(action)), schemas["observation"])
            assert is_valid(env.state(), schemas["state"])
    assert {"reward", "done", "metadata"} <= set(schemas["observation"]["properties"])
    assert not any(is_valid({}, schema) for schema in schemas.values())


def test_the_openapi_document_describes_real_requests_and_replies(server):
    document, session = get(server, "/openapi.json"), HttpSession(server)
    assert document["info"]["version"] == "1.0.0"

    def schema(part):
        return part["content"]["application/json"]["schema"]

    for path, body in ("/reset", RESET), ("/step", {"action": LIST_FILES}):
        operation = document["paths"][path]["post"]
        assert is_valid(body, schema(operation["requestBody"]))
        assert is_valid(session.post(path, body).json(), schema(operation["responses"]["200"]))
        assert is_valid(session.post(path, []).json(), schema(operation["responses"]["default"]))


@pytest.mark.parametrize("prefix", PREFIXES)
def test_every_documented_route_is_served(server, prefix):
    paths = get(server, f"{prefix}/openapi.json")["paths"]
    assert {"/reset", "/step", "/state", "/mcp", "/api/stats", "/api/episodes/{id}"} <= set(paths)
    run, doomed = unique(), unique()
    with_a_file = HttpSession(server, task_id="sci_flood-L1", run=run)
    for action in show("sci_flood-L1", RESET["seed"])["reference"]:
        with_a_file.step(action)
    HttpSession(server, run=doomed).step(submit("0"))
    names = {"env_name": "deskgym", "id": logged(server, run)[0]["id"], "number": 0, "name": doomed}
    started = server.http.post("/agent/episodes", json={"task_id": "line-oee-L1"}).json()
    for path, operations in paths.items():
        names["key"] = started["mcp_url" if path.endswith("mcp") else "finish_url"].split("/")[-2]
        for method in operations:
            reply = server.http.request(method, prefix + path.format(**names), content="[]")
            assert reply.status_code in ({400} if path.endswith("}/mcp") else {200, 422}), path


@pytest.mark.parametrize("prefix", PREFIXES)
def test_the_docs_page_loads_everything_from_the_server(server, prefix):
    page = server.http.get(f"{prefix}/docs").raise_for_status()
    assert "swagger" in page.text.lower() and not re.search(r"""https?:|["']//""", page.text)
    assets = re.findall(r'(?:src=|href=|url: )"(?!data:)([^"]+)"', page.text)
    assert len(assets) >= 3
    for asset in assets:
        assert server.http.get(page.url.join(asset)).status_code == 200
    assert server.http.get(f"{prefix}/redoc", follow_redirects=True).status_code == 200


def test_the_splits_are_train_and_test_in_any_case_of_the_name(server):
    assert get(server, "/DeskGym/splits") == [{"name": name, "type": name} for name in ("train", "test")]


@pytest.mark.parametrize("split", ["train", "test"])
def test_the_task_routes_agree_with_the_task_list(server, split):
    listed = post(server, "tasks", split=split)
    rows = listed["tasks"]
    assert listed["env_name"] == "deskgym"
    assert [re.sub(r"-i\d+$", "", row["task_id"]) for row in rows] == task_ids()
    assert post(server, "num_tasks", split=split) == {"num_tasks": len(rows)}
    assert post(server, "task", split=split, index=5) == {"task": rows[5]}
    for start, stop in (None, None), (2, 5), (20, 9999), (5, 2), (-3, None):
        assert post(server, "task_range", split=split, start=start, stop=stop) == {"tasks": rows[start:stop]}


@pytest.mark.parametrize("ignore_seed", [False, True])
def test_a_row_resets_into_its_own_split(start_server, ignore_seed):
    server = start_server(DESKGYM_IGNORE_SEED=ignore_seed)
    for split in "train", "test":
        row = next(row for row in post(server, "tasks", split=split)["tasks"] if TASK in row["task_id"])
        server.http.post("/reset", json=row | {"run": split}).raise_for_status()
        assert logged(server, split)[0]["split"] == split


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/other/tasks", {"split": "train"}, 404),
        ("/deskgym/tasks", {}, 422),
        ("/deskgym/tasks", {"split": "nothing"}, 400),
        ("/deskgym/task", {"split": "train", "index": "first"}, 422),
        ("/deskgym/task", {"split": "train", "index": 10**6}, 400),
    ],
)
def test_a_bad_task_request_gets_the_reference_status(server, path, body, status):
    reply = server.http.post(path, json=body)
    assert reply.status_code == status and reply.json()["detail"]


@pytest.mark.parametrize(
    ("text", "request_id", "code"),
    [
        ("{not json", None, -32700),
        ("{}", None, -32600),
        ('{"jsonrpc": "1.0", "method": "tools/list"}', None, -32600),
        (json.dumps(rpc("nothing")), 7, -32601),
        (json.dumps(rpc("nothing") | {"id": "seven"}), "seven", -32601),
        (json.dumps(rpc("tools/call")), 7, -32602),
        (json.dumps(rpc("openenv/session/close", session_id="made-up")), 7, -32602),
        (json.dumps(rpc("tools/call", name="nothing", arguments={})), 7, -32603),
    ],
)
def test_json_rpc_errors_are_alike_over_post_and_socket(server, text, request_id, code):
    reply = server.http.post("/mcp", content=text).raise_for_status().json()
    assert (reply["jsonrpc"], reply["id"], reply["error"]["code"]) == ("2.0", request_id, code)
    assert "result" not in reply
    with open_socket(server, "/mcp") as socket:
        for _ in range(2):
            socket.send(text)
            assert receive(socket) == reply


def test_json_rpc_also_travels_in_an_mcp_message(server):
    with open_socket(server) as socket:
        assert ask(socket, "mcp", rpc("nothing")) == {"type": "mcp", "data": call(server, "nothing")}


def test_a_created_session_takes_one_socket_at_a_time_and_outlives_it(server):
    run, session = unique(), call(server, "openenv/session/create")["result"]
    path = f"/ws?session_id={session['session_id']}"
    with open_socket(server, path, close_timeout=30) as socket:
        ask(socket, "reset", RESET | {"run": run})
        ask(socket, "step", LIST_FILES)
        with open_socket(server, path) as second:
            assert receive(second)["data"]["code"] == "SESSION_ERROR"
    with open_socket(server, path, close_timeout=30) as socket:
        assert ask(socket, "state")["data"]["step_count"] == 1
    assert call(server, "openenv/session/close", **session)["result"] == session | {"closed": True}
    assert ended(server, run)["outcome"] == "abandoned"
    with open_socket(server, path) as socket:
        assert receive(socket)["data"]["code"] == "SESSION_ERROR"


def test_a_session_closed_while_attached_ends_when_the_socket_does(server):
    run, session = unique(), call(server, "openenv/session/create")["result"]
    with open_socket(server, f"/ws?session_id={session['session_id']}") as socket:
        ask(socket, "reset", RESET | {"run": run})
        closing = call(server, "openenv/session/close", **session)["result"]
        assert closing == session | {"closed": False, "closing": True}
        assert ask(socket, "step", LIST_FILES)["data"]["observation"]["ok"]
    assert ended(server, run)["outcome"] == "abandoned"


def test_created_sessions_count_towards_the_limit(start_server):
    server = start_server("--max-sessions", 1)
    session = call(server, "openenv/session/create")["result"]
    assert call(server, "openenv/session/create")["error"]["code"] == -32000
    with open_socket(server, "/mcp") as socket:
        assert receive(socket)["error"]["code"] == -32000
    call(server, "openenv/session/close", **session)
    assert "result" in call(server, "openenv/session/create")
