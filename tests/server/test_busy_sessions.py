"""A session outlives BUSY on every transport, and our own clients wait it out."""

import json
import time

import pytest
from browser import call_tool, chromium_fixture, start_episode, visit_fixture  # noqa: F401
from harness import Server, eventually, python
from playwright.sync_api import expect
from wire import BUDGET, RESET, HeldCall, HttpSession, ask, ended, open_socket, stats, unique

IDLE_S = 2
COUNT = "open('count', 'a').write('x')\nprint('ran', len(open('count').read()))\n"


@pytest.fixture(scope="module")
def hasty():
    server = Server("--deadline-s", 1, "--idle-s", IDLE_S)
    HttpSession(server).step(python("pass"))
    yield server
    server.close()


@pytest.mark.parametrize("transport", ["websocket", "http", "mcp"])
def test_a_session_is_not_idle_while_its_call_goes_on(hasty, transport):
    call = HeldCall(hasty)
    code = COUNT + call.action["args"]["code"]
    session = HttpSession(hasty)
    session_id = session.headers["X-Session-Id"]
    with open_socket(hasty) as socket:
        ask(socket, "reset", RESET)

        def send():
            if transport == "websocket":
                return json.dumps(ask(socket, "step", python(code)))
            if transport == "http":
                return session.post("/step", {"action": python(code)}).text
            params = {"session_id": session_id, "name": "python", "arguments": {"code": code}}
            return session.post("/mcp", {"jsonrpc": "2.0", "method": "tools/call", "params": params}).text

        assert "No result yet" in send()
        time.sleep(IDLE_S + 0.5)
        call.release()
        reply = eventually(lambda: "No result yet" not in (text := send()) and text)
    assert "ran 1" in reply and "released" in reply
    assert f'"calls_left":{BUDGET - 1}' in reply.replace(" ", "")


def test_an_episode_that_is_left_after_busy_idles_out_and_is_counted(hasty):
    before, run, call = stats(hasty), unique(), HeldCall(hasty)
    assert HttpSession(hasty, run=run).post("/step", {"action": call.action}).json()["code"] == "BUSY"
    call.release()
    assert "idle" in ended(hasty, run)["reason"]
    after = stats(hasty)
    assert [after[key] - before[key] for key in ("busy_replies", "abandoned_after_busy")] == [1, 1]


def test_the_playground_waits_for_its_result_and_the_overview_counts_the_wait(start_server, visit):
    server = start_server("--deadline-s", 1)
    page = visit(f"{server.url}/web/playground", expected="status of 503")
    start_episode(page)
    expect(call_tool(page, "python", code=COUNT + "import time\ntime.sleep(2.5)")).to_contain_text("ran 1")
    expect(page.locator("#progress")).to_have_text(f"Calls left: {BUDGET - 1}")
    expect(page.locator("#problem")).to_be_hidden()
    page.goto(f"{server.url}/web")
    expect(page.locator("#busy")).to_contain_text(f"{stats(server)['busy_replies']} BUSY repl")
