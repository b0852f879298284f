"""A host's kernel is tried rather than trusted, and one that cannot serve code says so."""

import json
import subprocess

import pytest
from drills.hosts import pools
from drills.stage import perform
from harness import NO_LANDLOCK, bash, deskgym, shared_runtime, show, without_syscalls
from hosts import confined
from system_calls import numbers_of

# Loaded into the server, it plays a kernel that reports ABI 6 and lacks the scope for signals.
WITHOUT_SIGNAL_SCOPE = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    unsigned long *handled = (unsigned long *)a;
    if (number == 444 && handled && b == 24 && handled[2] & 2) { %s; }
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}
"""


@pytest.mark.parametrize(
    "answer",
    ["return errno = EINVAL, -1", "static unsigned long less[3]; less[0] = handled[0]; a = (long)less"],
    ids=["refuses it, as RHEL 9 does", "ignores it"],
)
def test_a_kernel_that_lacks_what_its_version_promises_is_used_at_the_abi_below(
    start_server, tmp_path, answer
):
    library, source = tmp_path / "kernel.so", WITHOUT_SIGNAL_SCOPE % answer
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source.encode(), check=True)
    server = start_server(LD_PRELOAD=library)
    assert "Landlock ABI 5, seccomp" in server.messages()
    assert confined(server, "timeout 0.1 sleep 30; echo $?") == ("124\n", 0)


def test_the_drill_of_pools_passes():
    perform(pools, runs=16)


def test_ready_fails_with_the_cause_where_tasks_with_code_would_be_refused(start_server):
    without_landlock = start_server(preexec_fn=NO_LANDLOCK)
    without_packages = start_server(has_shell=False, PIP_NO_INDEX="1", PIP_FIND_LINKS="")
    for server, cause in (
        (without_landlock, "does not enforce Landlock"),
        (without_packages, "deskgym setup"),
    ):
        reply = server.http.get("/ready")
        assert reply.status_code == 503 and cause in reply.json()["detail"]
        assert server.http.get("/health").is_success
    without_packages.lend_shell()
    assert without_packages.http.get("/ready").is_success


@pytest.mark.long
def test_doctor_runs_commands_and_names_those_that_fail(tmp_path):
    def doctor(**options):
        folders = ["--runtime-dir", shared_runtime(), "--data-dir", tmp_path]
        result = deskgym("doctor", "--json", "--landlock-abi", 1, *folders, check=False, **options)
        return result.returncode, {
            check["name"]: check["detail"] for check in json.loads(result.stdout)["checks"]
        }

    exit_code, details = doctor()
    assert (exit_code, details["tools"]) == (0, "git works; make works; cc works; node works")
    exit_code, details = doctor(preexec_fn=without_syscalls(numbers_of("pidfd_send_signal")))
    assert exit_code == 1 and "timeout fails" in details["commands"] and "kill fails" in details["commands"]
    assert "subprocess" not in details["commands"]


FIRST_CELL = """
import os, psutil, shutil
print(psutil.Process().memory_info(), psutil.virtual_memory(), psutil.Process().memory_full_info())
os.mkdir("/tmp/kept"); open("draft", "w").close(); os.replace(shutil.copy2("draft", "copy"), "/tmp/kept/copy")
try:
    psutil.Process(os.getppid()).memory_info()
except psutil.AccessDenied:
    pass
else:
    raise AssertionError("it measured the zygote")
try:
    os.kill(os.getpid(), 0)
except PermissionError:
    pass
else:
    raise AssertionError("it could kill itself, which would pass for the machine's doing")
"""


@pytest.mark.long
def test_a_right_notebook_that_prints_its_memory_and_moves_a_file_scores_1(start_server):
    task = "pandas-memory-optimization-colab"
    add_cell = (
        "python -c 'import nbformat as n, sys; book = n.read(sys.argv[1], 4);"
        " book.cells.insert(0, n.v4.new_code_cell(sys.stdin.read())); n.write(book, sys.argv[1])'"
        f" process_data.ipynb <<'END'{FIRST_CELL}END"
    )
    with start_server("--landlock-abi", 1).client() as env:
        env.reset(task_id=task, seed=1)
        for action in (show(task, 1)["reference"][0], bash(add_cell)):
            assert env.step(action).observation["ok"]
        assert env.step({"tool": "submit", "args": {}}).reward == 1


LIMITS_MEMORY = """
import os, psutil, subprocess, time
work, peak = subprocess.Popen("python /app/work.py; true", shell=True), 0
while work.poll() is None:
    try:
        below = psutil.Process(work.pid).children(recursive=True)
        peak = max(peak, sum(process.memory_info().rss for process in below))
    except psutil.Error:
        pass
    time.sleep(0.02)
print(int(os.path.exists("/app/work.py") and peak < 300 << 20))
"""


def test_a_harbor_test_that_limits_memory_through_psutil_sees_it(start_server, tmp_path):
    tasks = tmp_path / "tasks"
    files = {
        "task.toml": "",
        "instruction.md": "Write /app/work.py.",
        "tests/test.sh": "python /tests/limit.py > /logs/verifier/reward.txt",
        "tests/limit.py": LIMITS_MEMORY,
    }
    for name, text in files.items():
        (tasks / "lean" / name).parent.mkdir(parents=True, exist_ok=True)
        (tasks / "lean" / name).write_text(text)
    with start_server("--tasks-dir", tasks).client() as env:
        for mib, reward in ((50, 1), (600, 0)):
            env.reset(task_id="lean")
            env.step(bash(f"echo 'import time; held = b\"x\" * ({mib} << 20); time.sleep(1)' > work.py"))
            assert env.step({"tool": "submit", "args": {}}).reward == reward
