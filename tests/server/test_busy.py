"""A call takes effect once, however often BUSY comes between it and its result."""

import asyncio
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Server, bash, eventually, find, show, submit
from scrape import samples, total
from wire import END_EPISODE, HttpSession, ask, ended, message, open_socket, transcript, unique

from deskgym_env import DeskgymAction, DeskgymEnv, ShellTools

TASK, SEED = "sci_stoich-L1", 1
RIGHT = show(TASK, SEED)["reference"][0]["args"]
APPEND_RIGHT_ROWS = f"cat >> {RIGHT['path']} <<E\n{RIGHT['content']}E\n"
SUBMIT = {"tool": "submit", "args": {}}


@pytest.fixture(scope="module")
def hasty():
    """Says BUSY after a second."""
    server = Server("--deadline-s", 1)
    for task_id in (TASK, "module-repair-L1"):
        reset = {"task_id": task_id}
        eventually(lambda reset=reset: server.http.post("/reset", json=reset).is_success)
    yield server
    server.close()


class Gate:
    """Code that waits until the test opens the gate."""

    def __init__(self, server):
        self.server, self.name = server, unique()
        self.command = f"touch /tmp/{self.name}; while [ -e /tmp/{self.name} ]; do sleep 0.02; done"
        self.script = (
            f"import os, time\nopen('{self.name}', 'w').close()\n"
            f"while os.path.exists('{self.name}'): time.sleep(0.02)\n"
        )

    def wait(self):
        return eventually(lambda: find(self.server.tmp_dir, f"**/{self.name}"))[0]

    def open(self):
        self.wait().unlink()


def assert_busy(session, action):
    reply = session.post("/step", {"action": action})
    assert (reply.status_code, reply.json()["code"]) == (503, "BUSY")


def result_of(session, action):
    """Sends it again after each BUSY."""
    for _ in range(60):
        reply = session.post("/step", {"action": action})
        if reply.status_code != 503:
            return reply.raise_for_status().json()
    raise AssertionError("it stayed BUSY")


def use_all_calls_but_one(session):
    while session.state()["calls_left"] > 1:
        result_of(session, {"tool": "no_such_tool"})


def test_the_same_action_gets_the_result_and_a_later_repeat_is_a_new_call(hasty):
    run, gate = unique(), Gate(hasty)
    session = HttpSession(hasty, task_id=TASK, run=run)
    budget = session.state()["calls_left"]
    action = bash(f"echo x >> count; [ $(wc -l < count) -gt 1 ] || {{ {gate.command}; }}; wc -l < count")
    assert_busy(session, action)
    assert_busy(session, action)
    assert session.state()["calls_left"] == budget
    gate.open()
    observations = [result_of(session, action)["observation"] for _ in range(2)]
    seen = [(observation["output"], observation["calls_left"]) for observation in observations]
    assert seen == [("1\n", budget - 1), ("2\n", budget - 2)]
    result_of(session, END_EPISODE)
    steps = transcript(hasty, ended(hasty, run))["steps"]
    # A replay plays the steps that have an observation.
    assert [step["action"] for step in steps[1:] if step["observation"]] == [action, action, END_EPISODE]


def test_another_action_waits_for_the_call_which_costs_its_budget(hasty):
    gate, session = Gate(hasty), HttpSession(hasty, task_id=TASK)
    budget = session.state()["calls_left"]
    first, second = bash(f"{gate.command}; echo first >> order"), bash("echo second >> order; cat order")
    assert_busy(session, first)
    assert_busy(session, second)
    gate.open()
    observation = result_of(session, second)["observation"]
    assert (observation["output"], observation["calls_left"]) == ("first\nsecond\n", budget - 2)


def test_a_repeat_after_another_action_is_a_new_call(hasty):
    gate, session = Gate(hasty), HttpSession(hasty, task_id=TASK)
    action = bash(f"[ -e count ] || {{ {gate.command}; }}; echo x >> count; wc -l < count")
    assert_busy(session, action)
    assert_busy(session, bash("echo never >> count"))
    gate.open()
    assert result_of(session, action)["observation"]["output"] == "2\n"


@pytest.mark.parametrize("sent_next", ["the same", "another"])
def test_a_last_call_pays_once(hasty, sent_next):
    run, gate = unique(), Gate(hasty)
    session = HttpSession(hasty, task_id=TASK, run=run)
    use_all_calls_but_one(session)
    last = bash(APPEND_RIGHT_ROWS + gate.command)
    assert_busy(session, last)
    gate.open()
    action = last if sent_next == "the same" else SUBMIT
    replies = [result_of(session, action) for _ in range(2)]
    assert [(reply["reward"], reply["done"]) for reply in replies] == [(1, True), (0, True)]
    row = ended(hasty, run)
    assert (row["outcome"], row["reward"]) == ("solved", 1)
    assert sum(step["reward"] or 0 for step in transcript(hasty, row)["steps"]) == 1


def test_an_unreadable_action_in_between_carries_the_reward_once(hasty):
    gate, session = Gate(hasty), HttpSession(hasty, task_id=TASK)
    use_all_calls_but_one(session)
    assert_busy(session, bash(APPEND_RIGHT_ROWS + gate.command))
    gate.open()
    assert result_of(session, {"tool": 5})["reward"] == 1
    assert result_of(session, SUBMIT)["reward"] == 0


def test_a_last_command_runs_once_although_its_grading_is_late(hasty):
    gate = Gate(hasty)
    source = show("module-repair-L1", SEED)["reference"][0]["args"]["answer"]
    # Appended twice, the file would not compile.
    answer = f"from __future__ import annotations\n{gate.script}{source}"
    last = {"command": f"cat >> answer.txt <<'END'\n{answer}\nEND"}
    with open_socket(hasty, "/terminal/ws") as socket:

        def step(action):
            return eventually(
                lambda: (reply := ask(socket, "step", action)["data"]).get("code") is None and reply
            )

        reply = ask(socket, "reset", {"task_id": "module-repair-L1", "seed": SEED})["data"]
        while reply["observation"]["info"]["calls_left"] > 1:
            reply = step({"command": "rm -f answer.txt"})
        assert ask(socket, "step", last)["data"]["code"] == "BUSY"
        gate.wait()
        assert ask(socket, "step", last)["data"]["code"] == "BUSY"
        gate.open()
        assert step(last)["reward"] == 1


def test_a_socket_that_comes_back_collects_the_call_that_it_left(hasty):
    gate, session = Gate(hasty), HttpSession(hasty, task_id=TASK)
    action = bash(f"echo x >> count; {gate.command}; wc -l < count")
    with open_socket(hasty, f"/ws?session_id={session.headers['X-Session-Id']}") as socket:
        socket.send(message("step", action))
        gate.wait()
    gate.open()
    assert result_of(session, action)["observation"]["output"] == "1\n"


def test_our_clients_wait_for_the_call(hasty, caplog):
    def open_after_busy(gate):
        eventually(lambda: caplog.text.count("BUSY") >= 2)
        gate.open()
        caplog.clear()

    with ThreadPoolExecutor(1) as pool, ShellTools(hasty.url) as tools, DeskgymEnv(hasty.url).sync() as env:
        tools.reset(task_id=TASK, seed=SEED)
        opened = pool.submit(open_after_busy, gate := Gate(hasty))
        asyncio.run(tools.bash(APPEND_RIGHT_ROWS + gate.command))
        opened.result()
        assert tools.get_reward() == 1

        env.reset(task_id=TASK, seed=SEED, plain_names=True)
        opened = pool.submit(open_after_busy, gate := Gate(hasty))
        env.step(DeskgymAction(**bash(APPEND_RIGHT_ROWS + gate.command)))
        opened.result()
        assert env.step(DeskgymAction(**SUBMIT)).reward == 1


def test_leaving_after_busy_kills_the_call_and_is_counted(hasty):
    def counts():
        scraped = samples(hasty)
        return [total(scraped, name) for name in ("busy_replies_total", "abandoned_after_busy_total")]

    run, gate = unique(), Gate(hasty)
    with open_socket(hasty) as socket:
        ask(socket, "reset", {"task_id": TASK, "run": run, "plain_names": True})
        before = counts()
        for _ in range(2):
            assert ask(socket, "step", bash(gate.command))["data"]["code"] == "BUSY"
        marker = gate.wait()
    assert ended(hasty, run)["outcome"] == "abandoned"
    assert counts() == [before[0] + 2, before[1] + 1]
    eventually(lambda: not marker.exists() and total(samples(hasty), "running_calls") == 0)


def test_a_stall_of_the_server_is_charged_to_no_call(start_server):
    # The limits are 1 s of CPU time and 2 s in all.
    server = start_server("--speedup", 8)
    source = show("module-repair-L1", SEED)["reference"][0]["args"]["answer"]
    gates = [Gate(server), Gate(server)]
    spin = "while time.process_time() < 1.3: pass\n"
    with ThreadPoolExecutor(2) as pool:
        rewards = []
        for gate, more in zip(gates, ["", spin], strict=True):
            session = HttpSession(server, task_id="module-repair-L1", seed=SEED)
            rewards.append(pool.submit(session.step, submit(gate.script + more + source)))
        markers = [gate.wait() for gate in gates]
        server.process.send_signal(signal.SIGSTOP)
        try:
            for marker in markers:
                marker.unlink()
            time.sleep(3)
        finally:
            server.process.send_signal(signal.SIGCONT)
        # Nor does a stall let a call off its limit.
        assert [reward.result()["reward"] for reward in rewards] == [1, 0]
