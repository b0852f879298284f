"""Limits come back as observations, faults never come back as scores, and nothing is left behind."""

import json
import os
import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import (
    BINARY,
    NO_LANDLOCK,
    ORDINARY_UID,
    as_user,
    deskgym,
    eventually,
    is_running,
    python,
    runtime_in,
    show,
    submit,
    without_syscalls,
)
from system_calls import numbers_of

WAITING_CHILDREN = 8
TASK = {"task_id": "exact-count-L1", "seed": 0, "plain_names": True}
NO_SECCOMP = without_syscalls(numbers_of("prctl"), errno=22, first_argument=22)  # prctl(PR_SET_SECCOMP)
RLIMIT_LOCKS = 10


def call(server, action, **reset):
    with server.client() as env:
        env.reset(**TASK | reset)
        return env.step(action)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("bytearray(800 << 20)", "MemoryError"),
        ("import mmap\nmmap.mmap(-1, 800 << 20)", "Cannot allocate memory"),
        ("open('big', 'wb', 0).write(bytes(2 << 20))\nopen('big', 'ab', 0).write(b'x')", "File too large"),
        ("for n in range(20):\n    open(str(n), 'wb').write(bytes(1 << 20))", "more than 16 MiB"),
        ("for n in range(1100):\n    open(str(n), 'w')", "1000 files"),
        ("files = [open('/dev/null') for _ in range(100)]", "Too many open files"),
        ("import os\nfor _ in range(640):\n    os.write(1, bytes(1 << 16))", "printed more than 32 MiB"),
        ("import resource\nresource.setrlimit(resource.RLIMIT_CPU, (1, 1))", "not allowed"),
        ("import resource\nresource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "not allowed to raise"),
        (
            "import threading, time\nthreading.stack_size(1 << 17)\n"
            "for _ in range(100):\n    threading.Thread(target=time.sleep, args=[9]).start()",
            "more than 64 threads",
        ),
    ],
)
def test_a_limit_is_named_and_the_episode_goes_on(server, code, expected):
    with server.client() as env:
        env.reset(**TASK)
        observation = env.step(python(code)).observation
        assert expected in observation["output"] and not observation["ok"]
        assert env.step(python("open('small', 'w').write('x')\nprint(1)")).observation["output"] == "1\n"


def test_spinning_and_sleeping_end_as_observations_and_as_scores_of_zero(start_server):
    server = start_server("--speedup", 8)
    spin, sleep = "print('started')\nwhile True: pass", "import time\nprint('started')\ntime.sleep(50)"
    attempts = [(python(spin), {}), (python(sleep), {})]
    attempts += [(submit(code), {"task_id": "module-repair-L1", "run": "stalls"}) for code in (spin, sleep)]
    with ThreadPoolExecutor(4) as pool:
        spun, slept, *graded = pool.map(lambda attempt: call(server, attempt[0], **attempt[1]), attempts)
    assert spun.observation["output"] == "started\n[stopped: used more than 1 s of CPU time]"
    assert slept.observation["output"] == "started\n[stopped: ran for more than 2 s]"
    assert [(result.reward, result.done) for result in graded] == [(0, True)] * 2
    assert [episode["outcome"] for episode in server.episodes(run="stalls")] == ["wrong"] * 2


def test_waiting_for_a_core_is_not_charged(start_server):
    core = min(os.sched_getaffinity(0))
    server = start_server("--speedup", 8, preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    code = "import time\nstart = time.clock_gettime(time.CLOCK_BOOTTIME)\n"
    code += "while time.process_time() < 0.6: pass\n"
    code += "print(time.clock_gettime(time.CLOCK_BOOTTIME) - start > 2)"
    with ThreadPoolExecutor(9) as pool:
        results = list(pool.map(lambda _: call(server, python(code)).observation, range(9)))
    assert all(result["ok"] for result in results)
    assert "True\n" in [result["output"] for result in results], "no call was held up past the wall limit"


RUNS_ONLY_AT_TIMER_TICKS = """
import time
COARSE_CLOCK = 6
tick, end = time.clock_getres(COARSE_CLOCK), time.monotonic() + 3
while time.monotonic() < end and time.process_time() < 1.75:
    last = time.clock_gettime(COARSE_CLOCK)
    while time.clock_gettime(COARSE_CLOCK) == last: pass
    time.sleep(tick * 0.6)
print('done')
"""


def test_cpu_time_is_what_was_used_and_not_the_ticks_at_which_it_ran(start_server):
    server = start_server("--speedup", 4)
    assert call(server, python(RUNS_ONLY_AT_TIMER_TICKS)).observation["output"] == "done\n"


def test_a_flood_on_both_streams_keeps_its_ends_and_marks_the_cut(server):
    code = "import sys\nprint('first')\nprint('x' * 10**7)\nprint('x' * 10**7, file=sys.stderr)\n"
    observation = call(server, python(code + "print('last')")).observation
    output = observation["output"]
    assert observation["ok"] and len(output) == 1500
    assert output.startswith("first\nxxx") and "[... cut ...]" in output and output.endswith("xxx\nlast\n")


@pytest.mark.parametrize(
    "source",
    [
        "import os\nos.write(3, bytes(1))\nwhile True: pass",
        "import os\nos.closerange(0, 64)\nos._exit(0)",
        "import ctypes\nctypes.string_at(0)",
        "import os\nos.kill(os.getpid(), 9)",
        "import os\nfor fd in range(4, 9):\n    try: os.write(fd, b'1' * 10**7)\n    except OSError: pass",
        "open('reward.txt', 'w').write('1.0')\nprint('RESULT 1')",
        "\0",
    ],
)
def test_a_submission_cannot_turn_its_failure_into_a_reward_or_an_error(server, source):
    result = call(server, submit(source), task_id="module-repair-L1")
    assert (result.reward, result.done) == (0, True)


def test_a_deep_and_locked_tree_is_removed(start_server):
    server = start_server(uid=ORDINARY_UID)
    code = "import os\nos.mkdir('locked', 0o300)\nos.chdir('locked')\n"
    code += "for _ in range(3000):\n    os.mkdir('deeper', 0o300)\n    os.chdir('deeper')"
    assert "which were deleted" in call(server, python(code)).observation["output"]
    eventually(lambda: not server.workspaces())


def test_a_dead_zygote_takes_its_children_along_and_is_replaced(start_server):
    server = start_server()
    call(server, python("pass"))
    zygote, *children = eventually(lambda: len(pids := server.descendants()) > 2 and pids)
    os.kill(zygote, signal.SIGKILL)
    assert call(server, python("print(1)")).observation["output"] == "1\n"
    eventually(lambda: not any(map(is_running, children)))


def test_as_many_children_wait_after_a_crowd_of_calls_as_before_it(start_server):
    server = start_server()
    eventually(lambda: len(server.descendants()) == 1 + WAITING_CHILDREN)
    with ThreadPoolExecutor(24) as crowd:
        naps = crowd.map(lambda _: call(server, python("import time\ntime.sleep(0.3)")), range(24))
        assert all(nap.observation["ok"] for nap in naps)
    eventually(lambda: len(server.descendants()) == 1 + WAITING_CHILDREN)


def test_a_zygote_that_runs_out_of_descriptors_is_replaced(start_server):
    server = start_server(uid=ORDINARY_UID)
    call(server, python("pass"))
    limit = ["prlimit", "--nofile=12", f"--pid={server.descendants()[0]}"]
    subprocess.run(limit, check=True, **as_user(ORDINARY_UID))
    for _ in range(12):
        assert call(server, python("print(1)")).observation["output"] == "1\n"
    eventually(lambda: "the zygote ended with exit status: 1" in server.messages())


def test_a_missing_interpreter_is_an_error_and_never_a_score(start_server):
    server = start_server()
    (server.home / "runtime/venv/bin/python").unlink()
    os.kill(server.descendants()[0], signal.SIGKILL)
    eventually(lambda: not server.descendants())
    with server.client() as env:
        for action in (python("print(1)"), show("module-repair-L1", 0)["reference"][0]):
            env.reset(**TASK | {"task_id": "module-repair-L1"})
            for attempt in (action, {"tool": "end_episode"}):
                with pytest.raises(RuntimeError, match="cannot start"):
                    env.step(attempt)
    assert [(row["outcome"], row["reward"]) for row in server.episodes()] == [("error", None)] * 2
    (stats,) = server.http.get("/api/stats").json()["tasks"]
    assert (stats["episodes"], stats["errors"]) == (0, 2)


def test_strict_mode_refuses_code_without_landlock_and_serves_the_rest(start_server):
    server = start_server(preexec_fn=NO_LANDLOCK)
    with pytest.raises(RuntimeError, match="does not enforce Landlock"):
        call(server, python("print(1)"))
    assert server.http.get("/health").status_code == 200
    assert "does not enforce Landlock" in server.http.get("/web").text


def test_best_effort_applies_what_the_kernel_has_and_says_so(start_server):
    server = start_server(preexec_fn=NO_LANDLOCK, DESKGYM_ISOLATION="best-effort", DESKGYM_SECRET="hush")
    assert call(server, show("module-repair-L1", 0)["reference"][0], task_id="module-repair-L1").reward == 1
    assert server.episodes()[0]["isolation"].startswith("no Landlock, seccomp")
    for code in ("import socket; socket.socket()", f"open('/proc/{server.process.pid}/environ').read()"):
        assert "PermissionError" in call(server, python(code)).observation["output"]


def test_without_seccomp_strict_refuses_and_best_effort_leaves_no_orphan(start_server):
    with pytest.raises(RuntimeError, match="does not enforce seccomp"):
        call(start_server(preexec_fn=NO_SECCOMP), python("print(1)"))
    server = start_server("--isolation", "best-effort", preexec_fn=NO_SECCOMP)
    code = "import os, time\nif pid := os.fork():\n    print(pid)\nelse:\n    time.sleep(50)"
    sleeper = int(call(server, python(code)).observation["output"])
    eventually(lambda: not is_running(sleeper))
    assert "no seccomp" in server.messages()


def test_the_binary_refuses_to_start_under_the_sandboxs_mark(server):
    mark = call(server, python(f"import resource\nprint(resource.getrlimit({RLIMIT_LOCKS})[1])"))
    limit = int(mark.observation["output"])
    marked = subprocess.run(
        [BINARY, "show", "exact-count-L1", "--answer"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(RLIMIT_LOCKS, (limit, limit)),
    )
    assert (marked.returncode, marked.stdout) == (1, "") and "inside its own sandbox" in marked.stderr


def test_data_that_agent_code_could_read_stops_the_sandbox(server):
    runtime = server.home / "runtime"
    result = deskgym("doctor", "--runtime-dir", runtime, "--data-dir", runtime / "venv/lib", check=False)
    assert result.returncode == 1 and "agent code could read" in result.stdout


def test_setup_makes_a_runtime_that_doctor_then_passes(server):
    folders = {"DESKGYM_RUNTIME_DIR": runtime_in(server.home / "second"), "DESKGYM_DATA_DIR": server.data_dir}
    assert "making the runtime" in deskgym("setup", **folders).stderr
    assert "making the runtime" not in deskgym("setup", **folders).stderr
    report = json.loads(deskgym("doctor", "--json", **folders).stdout)
    assert report["ok"] and report["isolation"]["seccomp"] and report["isolation"]["landlock_abi"] >= 1
    assert report["python"] == str(server.home / "second/venv/bin/python")
    sick = deskgym("doctor", "--landlock-abi", 0, check=False, **folders)
    assert sick.returncode == 1 and "does not enforce Landlock" in sick.stdout


def test_setup_names_an_interpreter_that_it_cannot_use(tmp_path):
    result = deskgym("setup", "--runtime-dir", tmp_path, "--python", "/bin/false", check=False)
    assert result.returncode == 1 and "cannot use /bin/false" in result.stderr
