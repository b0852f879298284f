"""Agent code can read nothing of a family, and a family's code is confined too."""

import contextlib
import shutil
import socket
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from harness import IS_ROOT, NO_LANDLOCK, Server, bash, find, python, submit
from own_tasks import call, write_tasks
from wire import PROXIED, HttpSession

FAMILY = """
import os, socket
import only_for_families
KIT = {kit!r}
CALLS = []
def attempt(state, code: str):
    try:
        return str(eval(code))
    except OSError:
        return "refused"
TOOLS = [attempt]
def generate(rng, level):
    return {{"instruction": "Say it.", "answer": only_for_families.ANSWER, "files": {{"a.txt": "a"}}}}
def grade(submitted, answer, state, files):
    CALLS.append(submitted)
    return len(CALLS) == 1 and (submitted == answer or any("ANSWER" in text for text in files.values()))
"""


@pytest.fixture(scope="module")
def folder():
    """Open to every user, so that only the sandbox keeps it from agent code."""
    folder = Path(tempfile.mkdtemp(prefix="deskgym-test-"))
    folder.chmod(0o755)
    wheel, info = "only_for_families-1-py3-none-any.whl", "only_for_families-1.dist-info"
    with zipfile.ZipFile(folder / wheel, "w") as archive:
        archive.writestr("only_for_families.py", "ANSWER = 'swordfish'")
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: only_for_families\nVersion: 1\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    files = {f"by_{kit}.py": FAMILY.format(kit=kit) for kit in ["python", "shell"]}
    yield write_tasks(
        folder, files | {"requirements.txt": f"./{wheel}\n", "rows.csv": "question,answer\nq,a\n"}
    )
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def server(folder):
    started = Server("--tasks-dir", folder)
    yield started
    started.close()


def secrets(server, folder):
    [package] = find(server.home / "runtime", "families/*/only_for_families.py")
    copies = find(server.tmp_dir, "**/by_*.py")
    assert len(copies) == 2
    return [package, *copies, *(folder / name for name in ["by_python.py", "requirements.txt", "rows.csv"])]


def run_as_agent(server, kit, code):
    session = HttpSession(server, task_id=f"by_{kit}-L1")
    if kit == "shell":
        session.step(call("write_file", path="probe.py", content=code))
    return session.step(python(code) if kit == "python" else bash("python probe.py"))["observation"]["output"]


def run_as_family(server, code):
    return HttpSession(server, task_id="by_python-L1").step(call("attempt", code=code))["observation"][
        "output"
    ]


def test_the_requirements_are_installed_for_the_families(server):
    assert HttpSession(server, task_id="by_python-L1").step(submit("swordfish"))["reward"] == 1


@pytest.mark.parametrize("kit", ["python", "shell"])
def test_agent_code_reads_neither_the_source_nor_the_packages_nor_the_answers(server, folder, kit):
    paths = [str(path) for path in secrets(server, folder)]
    code = (
        f"for path in {paths}:\n  try: open(path).read(); print('read')\n  except OSError: print('refused')"
    )
    control = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert control.stdout.split() == ["read"] * len(paths)
    assert run_as_agent(server, kit, code).split() == ["refused"] * len(paths)
    assert "ModuleNotFoundError" in run_as_agent(server, kit, "import only_for_families")


@pytest.mark.parametrize("kit", ["python", "shell"])
def test_agent_code_cannot_read_the_memory_of_a_familys_process(server, kit):
    def is_family(pid):
        # The process of an earlier call may end at any moment.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return b"FAMILY_FILE" in Path(f"/proc/{pid}/cmdline").read_bytes()

    pids = list(filter(is_family, server.descendants()))
    assert pids
    paths = [f"/proc/{pid}/mem" for pid in pids]
    code = f"for path in {paths}:\n  try: open(path, 'rb'); print('read')\n  except OSError: print('no')"
    control = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "read" in control.stdout or not IS_ROOT
    assert run_as_agent(server, kit, code).split() == ["no"] * len(pids)


def test_a_link_that_the_agent_leaves_does_not_lead_grade_to_the_familys_files(server, folder):
    def reward(command):
        session = HttpSession(server, task_id="by_shell-L1")
        assert session.step(bash(command))["observation"]["ok"]
        return session.step(call("submit"))["reward"]

    package = secrets(server, folder)[0]
    assert reward("echo ANSWER > copy.py") == 1
    assert reward(f"ln -s {package} copy.py && ln -s {package.parent} folder") == 0


def test_each_grading_has_a_process_of_its_own(server):
    assert [
        HttpSession(server, task_id="by_python-L1").step(submit("swordfish"))["reward"] for _ in range(5)
    ] == [1] * 5


def test_a_familys_code_is_confined(server, folder):
    other = HttpSession(server, task_id="by_python-L1")
    other.step(python("open('others.txt', 'w').write('x')"))
    [others] = find(server.tmp_dir, "**/others.txt")
    assert run_as_family(server, "open('own.txt', 'w').write('x')") == "1"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"socket.create_connection({listener.getsockname()}).close()"
        assert eval(connect) is None
        for code in [
            connect,
            f"open({str(others)!r}).read()",
            f"open({str(folder / 'rows.csv')!r}).read()",
            f"open({str(folder / 'new.txt')!r}, 'w')",
            "open(__file__, 'a')",
        ]:
            assert run_as_family(server, code) == "refused", code


def test_a_familys_top_level_is_confined(start_server, tmp_path):
    victim = tmp_path / "victim"
    server = start_server("--tasks-dir", write_tasks(tmp_path, {"top.py": f"open({str(victim)!r}, 'w')"}))
    assert "top.py, line 1: PermissionError" in server.messages() and not victim.exists()


def test_a_host_without_landlock_refuses_families_and_datasets(start_server, folder):
    server = start_server("--tasks-dir", folder, "--isolation", "best-effort", preexec_fn=NO_LANDLOCK)
    assert server.messages().count("is refused: this host has no Landlock") == 3


def test_one_who_may_not_play_is_shown_no_instance(start_server, tmp_path):
    write_tasks(tmp_path, {"rows.csv": "question,answer\nA private question,a\n"})
    server = start_server("--tasks-dir", tmp_path, DESKGYM_TOKEN="key")
    assert "A private question" in server.http.get("/t/key/web/tasks/rows").text
    assert (
        "A private question"
        not in server.http.get("/web/tasks/rows", headers=PROXIED).raise_for_status().text
    )
