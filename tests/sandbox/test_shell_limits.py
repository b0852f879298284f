"""The shell's limits hold over all of a call's processes, and nothing of a call outlives it."""

import ctypes
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import (
    NO_LANDLOCK,
    ORDINARY_UID,
    Server,
    bash,
    children,
    deskgym,
    eventually,
    find,
    is_running,
    python,
)
from hosts import confined
from system_calls import LOADER, NUMBERS
from websockets.sync.client import connect

TASK = {"task_id": "sci_units-L1"}
HOLD = "python -c 'import time; held = b\"x\" * ({} << 20); time.sleep({})'"
FORK_AND_WRITE = """
import os, time, numpy
held = numpy.ones(900 << 17)
if not os.fork():
    time.sleep(0.3)
    held += 1
time.sleep(30)
"""
FORKED_PAIRS = 'import os, time; os.fork(); held = b"x" * (800 << 20); os.fork(); time.sleep(30)'
SPIN = "python -c 'import time\nwhile time.process_time() < {}: pass'"
TWO_THREADS = """
import hashlib, threading, time
def work():
    while time.thread_time() < 1.2: hashlib.sha256(bytes(1 << 20))
threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads: thread.start()
for thread in threads: thread.join()
time.sleep(0.1)
"""
AFTER_THE_MAIN_THREAD = f"""
import ctypes, threading, time
threading.Timer(0.1, lambda: (b"x" * (1700 << 20), time.sleep(30))).start()
ctypes.CDLL(None).syscall({NUMBERS["exit"]}, 0)
"""
UNWAITED_CHILDREN = """
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(3000):
    if not os.fork():
        while time.process_time() < 0.008: pass
        os._exit(0)
    time.sleep(0.005)
"""


def run(server, *commands):
    with server.client() as env:
        env.reset(**TASK)
        return [env.step(bash(command)).observation for command in commands]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"for i in 1 2 3 4; do {HOLD.format(450, 30)} & done; wait", "more than 1536 MiB of memory"),
        (f"for i in 1 2 3 4; do (setsid {HOLD.format(450, 30)} &); done; sleep 30", "1536 MiB of memory"),
        (f"python -c '{AFTER_THE_MAIN_THREAD}'", "1536 MiB of memory"),
        (f"python -c '{FORK_AND_WRITE}'", "1536 MiB of memory"),
        (f"python -c '{FORKED_PAIRS}'", "1536 MiB of memory"),
        ("mkdir -p $(printf 'a/%.0s' $(seq 40))", "folders 32 deep"),
        ("python -c 'bytearray(5 << 30)'", "MemoryError"),
        ("python -c 'import mmap; mmap.mmap(-1, 1 << 20)'", "Cannot allocate memory"),
        ("for i in $(seq 80); do sleep 30 & done; wait", "more than 64 threads and processes"),
        ("for f in a /tmp/b c; do head -c 100M /dev/zero > $f; done", "more than 256 MiB or 5000 files"),
        ("seq 5100 | xargs touch", "more than 256 MiB or 5000 files"),
        (
            "exec 5> a 6> b; rm a b; head -c 150M /dev/zero | tee /dev/fd/5 >&6; sleep 30",
            "more than 256 MiB",
        ),
        ("head -c 40M /dev/zero", "printed more than 32 MiB"),
        ("ulimit -v unlimited", "cannot modify limit"),
        ("kill -9 $PPID; sleep 30", "killed by signal 9"),
    ],
)
def test_a_limit_is_named_and_this_episode_and_others_go_on(server, command, expected):
    with server.client() as other:
        other.reset(**TASK)
        other.step(bash("echo mine > kept"))
        stopped, after = run(server, command, "ls; ls /tmp")
        assert expected in stopped["output"] and not stopped["ok"]
        assert after["output"] == "analytes.csv\nlabs.csv\n"
        assert other.step(bash("cat kept")).observation["output"] == "mine\n"


def test_memory_under_the_limit_is_not_counted_twice_for_starting_a_program(server):
    code = 'import subprocess; held = b"x" * (900 << 20); [subprocess.run("true") for _ in range(200)]'
    assert run(server, f"python -c '{code}'")[0]["ok"]


@pytest.mark.parametrize("user", ["this one", "ordinary", "root in a container"])
def test_pages_that_forks_share_count_once(start_server, user):
    options = {"ordinary": {"uid": ORDINARY_UID}, "root in a container": {"preexec_fn": without_ptrace}}
    pool = "import multiprocessing as m, time; p = m.Pool(20); p.map(time.sleep, [0.5] * 20)"
    fork = 'import os, time; held = b"x" * (900 << 20); os.fork(); time.sleep(1)'
    deleted = "exec 5> a 6> b; rm a b; head -c 150M /dev/zero | tee /dev/fd/5 >&6; sleep 30"
    seen = run(start_server(**options.get(user, {})), f"python -c '{pool}'", f"python -c '{fork}'", deleted)
    assert [observation["ok"] for observation in seen] == [True, True, False], seen
    assert "more than 256 MiB" in seen[2]["output"]


def without_ptrace():
    """Docker withholds this capability. An ordinary user has none to drop."""
    pr_capbset_drop, cap_sys_ptrace = 24, 19
    assert ctypes.CDLL(None).prctl(pr_capbset_drop, cap_sys_ptrace, 0, 0, 0) == 0 or os.geteuid() != 0


def test_every_slow_command_meets_its_limit(start_server):
    server = start_server("--speedup", 10)
    crowd = "sleep 3; for i in $(seq 50); do (while :; do :; done) & done; wait"
    stopped_itself = "kill -STOP $$"

    def slow_command_then_slow_grading():
        with server.client("/terminal") as env:
            left = env.reset(task_id="module-repair-L1", seed=0).observation["info"]["calls_left"]
            for _ in range(left - 1):
                env.step({"command": "echo 'import time; time.sleep(50)' > answer.txt"})
            return env.step({"command": "sleep 50"})

    commands = [
        "echo started; sleep 50",
        crowd,
        f"sleep 2; python -S -c '{UNWAITED_CHILDREN}'",
        stopped_itself,
    ]
    with ThreadPoolExecutor(5) as pool:
        graded = pool.submit(slow_command_then_slow_grading)
        slept, *others = pool.map(lambda command: run(server, command)[0]["output"], commands)
    assert slept == "started\n[stopped: ran for more than 4 s]"
    assert others == ["[stopped: ran for more than 4 s]"] * 3
    assert graded.result().observation["error"] == "stopped: ran for more than 4 s"
    assert (graded.result().reward, graded.result().done) == (0, True)


def test_nothing_more_of_a_command_runs_once_a_limit_has_stopped_it(server):
    too_many = "import threading, time\nfor _ in range(70): threading.Timer(30, print).start()"
    seen = run(server, *[f"python -c '{too_many}'; echo ran >> after"] * 8, "cat after")
    assert all("more than 64 threads" in observation["output"] for observation in seen[:-1])
    assert "No such file" in seen[-1]["output"]


def test_a_verdict_on_time_is_the_same_alone_and_beside_others_on_one_core(start_server):
    core = min(os.sched_getaffinity(0))
    server = start_server("--speedup", 20, preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    spin = SPIN.format(1.2)
    # The limit is 2 s, on two cores of the call's own.
    verdicts = {f"{spin} & {spin}; wait": True, f"python -c '{TWO_THREADS}'": True, f"{spin}; {spin}": False}
    assert {command: run(server, command)[0]["ok"] for command in verdicts} == verdicts
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda command: run(server, command)[0]["ok"], verdicts)) == [True, True, False]


@pytest.mark.parametrize(
    "start",
    [
        "sleep 50 & echo $!",
        "nohup sleep 50 > /dev/null 2>&1 & disown; echo $!",
        "set -m; (setsid sh -c 'echo $$ > pid; exec sleep 50' &); until [ -s pid ]; do :; done; cat pid",
        "python -c 'import os, time; os.setsid(); print(os.fork() or time.sleep(50))'",
    ],
)
def test_a_calls_processes_are_gone_by_its_reply(server, start):
    (observation,) = run(server, start)
    assert observation["ok"] and not is_running(int(observation["output"]))


def test_a_warm_up_goes_on_and_holds_up_nothing_when_its_client_leaves(start_server):
    server = start_server()
    (script_zygote,) = children(server.process.pid)
    with connect(server.ws_url, close_timeout=0) as socket:
        socket.send(json.dumps({"type": "reset", "data": TASK}))
        (shell_zygote,) = eventually(lambda: set(children(server.process.pid)) - {script_zygote})
        eventually(lambda: b"zygote" in Path(f"/proc/{shell_zygote}/cmdline").read_bytes())
        os.kill(shell_zygote, signal.SIGSTOP)
    try:
        eventually(lambda: "deskgym_sessions 0\n" in server.http.get("/metrics", timeout=20).text)
    finally:
        os.kill(shell_zygote, signal.SIGCONT)
    assert run(server, "true")[0]["ok"]
    assert set(children(server.process.pid)) == {script_zygote, shell_zygote}


def test_a_dead_zygote_loses_its_call_as_an_error_and_leaves_no_process(start_server):
    server = start_server()
    (script_zygote, *_) = server.descendants()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, server, "sleep 50 & echo $! > pid; wait")
        pid = eventually(
            lambda: "".join(p.read_text() for w in server.workspaces() for p in find(w, "app/pid"))
        )
        (shell_zygote,) = set(server.descendants()[:2]) - {script_zygote}
        os.kill(shell_zygote, signal.SIGKILL)
        # The command has had its effect, so it cannot be run again.
        with pytest.raises(RuntimeError, match="the zygote ended during the call"):
            running.result()
    eventually(lambda: not is_running(int(pid)))
    assert [(row["outcome"], row["reward"]) for row in server.episodes()] == [("error", None)]
    assert run(server, "true")[0]["ok"]


def test_stopping_the_server_leaves_no_process_and_no_workspace(start_server):
    server = start_server(uid=ORDINARY_UID)
    with server.client() as env:
        env.reset(**TASK)
        # As an ordinary user, the server can be locked out of what it must measure and enter.
        for command in (
            "rm *; chmod 0 /app /tmp",
            "mkdir -p a/b; ln -s / a/root; mkfifo a/fifo; chmod 400 a",
        ):
            env.step(bash(command))
            assert env.step(bash("touch usable /tmp/usable")).observation["ok"]
        pids = server.descendants()
    assert server.stop() == 0
    assert not any(map(is_running, pids)) and not list(server.tmp_dir.iterdir())


@pytest.mark.parametrize("mode", ["strict", "best-effort"])
def test_the_binary_gives_no_answer_from_the_shell(start_server, mode):
    options = {"preexec_fn": NO_LANDLOCK} if mode == "best-effort" else {}
    server = start_server("--isolation", mode, uid=ORDINARY_UID, **options)
    arguments = "show sci_units-L1 --answer"
    assert "reference" in deskgym(*arguments.split()).stdout
    attempts = [
        f"{server.binary} {arguments}",
        f"env -i {server.binary} {arguments}",
        f"ulimit -x unlimited; {server.binary} {arguments}",
        f"{LOADER} {server.binary} {arguments}",
        f"install -m 755 {server.binary} copy && ./copy {arguments}",
        f"/proc/{server.process.pid}/exe {arguments}",
    ]
    observations = run(server, *attempts)
    assert not any(seen["ok"] or "reference" in seen["output"] for seen in observations)
    refusal = "inside its own sandbox" if mode == "best-effort" else "Permission denied"
    assert all(refusal in seen["output"] for seen in observations[:5]), observations


def test_without_its_packages_the_shell_is_refused_with_the_cause_until_setup_mends_it():
    server = Server(has_shell=False, PIP_NO_INDEX="1", PIP_FIND_LINKS="")
    try:
        with server.client() as env:
            with pytest.raises(RuntimeError, match=r"(?s)cannot install the shell's Python.*deskgym setup"):
                env.reset(**TASK)
            env.reset(task_id="exact-count-L1", plain_names=True)
            assert env.step(python("print(1)")).observation["output"] == "1\n"
            server.lend_shell()
            env.reset(**TASK)
            assert env.step(bash("python -c 'import pandas'")).observation["ok"]
    finally:
        server.close()


def test_the_file_behind_a_calls_clock_cannot_hold_memory_or_reach_the_next_call(start_server):
    code = """
import os, time
for change in lambda fd: os.pwrite(fd, bytes(4096), 8), lambda fd: os.ftruncate(fd, 0):
    change(os.open("own", os.O_RDWR | os.O_CREAT))
    try:
        change(1017)
    except PermissionError:
        print("refused")
print(int.from_bytes(os.pread(1017, 8, 0), "little") < 10**12)
os.pwrite(1017, (10**13).to_bytes(8, "little"), 0)"""
    server = start_server()
    for _ in range(2):
        assert confined(server, f"python -c '{code}'") == ("refused\nrefused\nTrue\n", 0)
