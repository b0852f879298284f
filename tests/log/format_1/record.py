"""Made the files beside it, with the binary of commit cb40918. They are never made again with another.

PYTHONPATH=tests/support DESKGYM_TEST_BINARY=... python tests/log/format_1/record.py
"""

import gzip
import json
import os
import signal
from contextlib import closing, suppress
from pathlib import Path

from harness import Server, eventually, is_running, python, runtime_in, show, submit
from openenv.core.mcp_client import MCPToolClient
from private_root import checked, enter_private_mounts, libc
from released_log import FIXTURES, FORMS, exported
from wire import BUDGET, END_EPISODE, LIST_FILES, RESET, TASK, HttpSession

# The error's reason names it, so it is a folder that says nothing of the machine.
RUNTIME = Path("/srv/runtime")
RUNS = ["grpo", "screen é", "playground", "others"]


def play(server, interface, reset, *actions):
    with server.client(f"/{interface}") as env:
        env.reset(**reset)
        for action in actions:
            with suppress(RuntimeError):
                env.step(action)


def play_everything(server):
    right = show(TASK, 1)["reference"][0]
    bulky = {"tool": "no_such_tool", "args": {"padding": "x" * 600_000}}
    play(server, "tools", RESET | {"run": "others"}, bulky, bulky, right)
    eventually(lambda: server.episodes()[0]["pruned"])

    for step, attempts in enumerate([[[right], [submit(0)]], [[END_EPISODE], [LIST_FILES] * BUDGET]]):
        for actions in attempts:
            play(server, "tools", RESET | {"run": "grpo", "group": f"g{step}", "step": step}, *actions)
    for _ in range(2):
        play(
            server, "tools", RESET | {"episode_id": "same"}, python("print('é')"), {}, python("1 / 0"), right
        )
    for seed in 2**52, 2**64 - 1:
        play(server, "tools", RESET | {"run": "grpo", "seed": seed}, show(TASK, seed)["reference"][0])
    play(server, "tools", RESET | {"run": "playground"}, right)
    play(server, "tools", RESET | {"run": "others"}, LIST_FILES)

    tokens = {"completion_tokens": 40, "context_tokens": 900}
    for action, report in [
        (right, {"reply": "Here it is.", "reasoning": "Availability first."}),
        (END_EPISODE, {"reply": "{", "cutoff": "malformed_reply", "detail": "no JSON object"}),
        (END_EPISODE, {"cutoff": "out_of_tokens"}),
    ]:
        session = HttpSession(server, run="screen é")
        session.post("/step", {"action": action, "report": tokens | report}).raise_for_status()

    others = {"run": "others", "seed": 1}
    answer = {"action_type": "write_file", "file_path": "answer.txt", "content": str(right["args"]["answer"])}
    play(server, "terminal", others | RESET, {"command": "ls"}, answer, {"action_type": "evaluate"})
    play(server, "terminal", others | RESET, {"command": "exit 3"}, {"action_type": "close"})
    calc, wrong = {"action": "calc", "expression": "6 * 7"}, {"action": "submit", "answer": {"a": 1}}
    play(server, "evidence", others | {"task_id": "media-m1"}, calc, wrong)
    add, complete = (
        {"command": "add", "title": "Plan", "priority": "high"},
        {"command": "complete", "title": "Plan"},
    )
    manager = next(
        task for task in server.http.post("/manager/deskgym/tasks", json={"split": "train"}).json()["tasks"]
    )
    play(server, "manager", manager | others, add, complete, {"command": "end_episode"})
    with MCPToolClient(base_url=server.url).sync() as env:
        env.reset(task_id=TASK, **others)
        env.call_tool("list_files")
        env.call_tool("submit", answer=right["args"]["answer"])

    # Without its interpreter, the server ends an episode as an error.
    RUNTIME.rename(RUNTIME.with_name("gone"))
    interpreters = server.descendants()
    for pid in interpreters:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    eventually(lambda: not any(map(is_running, interpreters)))
    play(server, "tools", RESET | {"run": "others"}, python("print(1)"))
    RUNTIME.with_name("gone").rename(RUNTIME)


def report(server):
    """What the API says, by route."""
    routes = ["/api/episodes", "/api/stats", *(f"/api/episodes/{row['id']}" for row in server.episodes())]
    routes += [f"/api/{route}?run={run}" for route in ("stats", "weights") for run in RUNS]
    replies = {route: server.http.get(route).raise_for_status().json() for route in routes}
    return replies | {
        form: exported(server.http.get(f"/api/export?format={form}").text, form) for form in FORMS
    }


def keep(name, data):
    (FIXTURES / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


enter_private_mounts()
checked(libc.mount(b"tmpfs", bytes(RUNTIME.parent), b"tmpfs", 0, b"mode=755"))
options = ["--snapshot-dir", "bucket", "--max-transcripts-mib", 1, "--runtime-dir", runtime_in(RUNTIME)]
with closing(Server(*options)) as server:
    play_everything(server)
    server.stop()
    (snapshot,) = (server.home / "bucket").iterdir()
    keep(snapshot.name, snapshot.read_bytes())
    server.start()
    reports = {"snapshot": report(server)}

    # The log goes on after the snapshot, and is left as a killed server leaves it.
    HttpSession(server, run="grpo", step=2).step(LIST_FILES)
    HttpSession(server, run="grpo", step=2).step(submit(0))
    server.stop(signal.SIGKILL)
    for name in "episodes.sqlite", "episodes.sqlite-wal":
        keep(name, (server.data_dir / name).read_bytes())
    server.start()
    reports["log"] = report(server)
    keep("reports.json", json.dumps(reports, indent=1).encode())
