"""Seeded fuzzing of a real server: no fault, panic or stall. FUZZ_CASES makes a run longer."""

import json
import os
import re
import subprocess
import sys

import pytest
from harness import Server
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from wire import END_EPISODE, TASK, HttpSession, ask, open_socket, receive

CASES = int(os.environ.get("FUZZ_CASES", 25))
seeded = settings(
    max_examples=CASES,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

WORDS = [
    "",
    "\0",
    "\ud83d",
    "..",
    "/app/",
    "/app/a",
    "a",
    "a/a",
    "a" * 300,
    "7.0",
    "high",
    "2026-02-30",
    "1/0",
    "9**9**9",
]
LEAVES = st.one_of(
    st.sampled_from([*WORDS, None, True, -1, 0, 1, 2**63, 2**64, -(2**127), 10**400]),
    st.floats(),
    st.text(max_size=8),
)
KEYS = st.sampled_from(["a", "", "$serde_json::private::Number", "$serde_json::private::RawValue"])
VALUES = LEAVES | st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=4
)
ARGUMENTS = (
    "path offset content old_str new_str answer expression numbers title priority deadline depends_on work"
)
TOOLS = "list_files read_file write_file str_replace calc submit add complete list open finish evaluate view"


def objects(names, **required):
    return st.fixed_dictionaries(required, optional=dict.fromkeys(names.split(), VALUES))


def names(*more):
    return st.sampled_from([*TOOLS.split(), *more])


# No action here runs code: the sandbox has tests of its own.
ACTIONS = {
    "tools": st.fixed_dictionaries({"tool": names(), "args": objects(ARGUMENTS)})
    | st.fixed_dictionaries(
        {"type": st.just("call_tool"), "tool_name": names(), "arguments": objects(ARGUMENTS)}
    ),
    "terminal": objects("file_path content block session_id", action_type=names(7)),
    "evidence": objects(ARGUMENTS, action=names(7, None)),
    "manager": objects(ARGUMENTS, command=names(7, None)),
}
TASKS = {
    "tools": [TASK, "numeric-math", "media-m1", "sci_units-L1", "task-manager-hard"],
    "terminal": [TASK, "numeric-math"],
    "evidence": ["numeric-math", "media-m2"],
    "manager": ["task-manager-easy", "task-manager-hard"],
}


@pytest.fixture(scope="module")
def fuzzed():
    server = Server()
    HttpSession(server, run="a").step(END_EPISODE)
    yield server
    messages = server.messages()
    server.close()
    assert "panicked" not in messages and "cannot write the log" not in messages, messages


def test_the_openapi_document_holds_and_no_request_is_a_server_error(fuzzed, tmp_path):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{fuzzed.url}/openapi.json"]
    command += ["--url", fuzzed.url]
    command += ["--seed=1", "--generation-database=none", "--phases=fuzzing", f"--max-examples={CASES // 5}"]
    command += ["--checks=not_a_server_error,response_schema_conformance", "--request-timeout=60"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(result.stdout, result.stderr)
    assert result.returncode == 0 and int(re.search(r"(\d+) generated", result.stdout)[1]) > CASES


@pytest.mark.parametrize("interface", ACTIONS)
@seeded
@given(data=st.data())
def test_any_action_is_an_observation_and_its_transcript_can_be_read(fuzzed, interface, data):
    """An error would let an agent have a failed episode discarded."""
    with open_socket(fuzzed, f"/{interface}/ws") as socket:
        ask(socket, "reset", {"task_id": data.draw(st.sampled_from(TASKS[interface])), "plain_names": True})
        for action in data.draw(st.lists(ACTIONS[interface], min_size=3, max_size=6)):
            reply = ask(socket, "step", action)
            assert reply["type"] == "observation" and 0 <= reply["data"]["reward"] < 1, reply
    (row,) = fuzzed.episodes(limit=1)
    for path in f"/api/episodes/{row['id']}", f"/web/episodes/{row['id']}":
        assert fuzzed.http.get(path).status_code == 200


RESETS = objects("seed episode_id plain_names run group step", task_id=st.just(TASK) | VALUES)
METHODS = st.sampled_from(["tools/list", "tools/call", "openenv/session/close"]) | VALUES
CALLS = objects("id", jsonrpc=st.just("2.0"), method=METHODS, params=objects("name arguments session_id"))
KINDS = st.sampled_from(["reset", "step", "state", "mcp"])
ENVELOPES = st.one_of(
    st.fixed_dictionaries({"type": st.just("reset"), "data": RESETS}),
    st.fixed_dictionaries({"type": st.just("mcp"), "data": CALLS}),
    objects("data more", type=KINDS | VALUES),
)


@seeded
@given(st.lists(st.tuples(ENVELOPES, st.none() | st.integers(1, 60)), min_size=3, max_size=6))
def test_any_envelope_whole_or_cut_gets_one_reply_and_the_session_goes_on(fuzzed, envelopes):
    with open_socket(fuzzed) as socket:
        for envelope, cut in envelopes:
            socket.send(json.dumps(envelope)[:cut])
            assert "Server fault" not in json.dumps(receive(socket))
        assert ask(socket, "state")["type"] == "state"


PARAMETERS = (
    "run task outcome cause since until search group_id cursor limit format split axis sort desc "
    "a b next round"
)
PAGES = [
    "/api/episodes",
    "/api/export",
    "/api/weights",
    "/web",
    "/web/runs",
    "/web/episodes",
    f"/web/tasks/{TASK}",
]
TEXTS = st.sampled_from(
    ["a", "\0", "%", "'", "-1", str(2**63 - 1), "9999-12-31", "19998y", "2h", "solved", "csv"]
)


@seeded
@given(st.dictionaries(st.sampled_from(PARAMETERS.split()), TEXTS | st.text(max_size=8), max_size=3))
def test_any_query_is_answered_or_refused(fuzzed, query):
    for path in PAGES:
        assert fuzzed.http.get(path, params=query).status_code in (200, 422), path
