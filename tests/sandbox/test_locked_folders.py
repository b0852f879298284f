"""What the agent locks keeps an ordinary user's server out. That must neither lose nor hide work."""

import shutil
from contextlib import closing

import pytest
from harness import IS_ROOT, ORDINARY_UID, Server, bash, python, show

SHELL_TASK, SCRIPT_TASK = {"task_id": "sci_units-L1"}, {"task_id": "loan-desk-L1", "plain_names": True}
# As a decimal number, this mode does not let the owner enter. The server measures while they are being made.
MANY_FOLDERS = "import os, time; [(os.makedirs(f'many/{n}', 644), time.sleep(0.003)) for n in range(500)]"


@pytest.fixture(scope="module")
def server():
    with closing(Server(uid=ORDINARY_UID)) as started:
        yield started


@pytest.mark.parametrize(
    "command",
    [
        "chmod 644 a",
        "chmod 0 a/b a /app",
        "chmod 644 a; sleep 1",
        "mkdir -m 300 /tmp/c /tmp/c/d",
        "umask 777; mkdir c",
        "mkdir -p x src/{1..300}/e; tar cf t.tar --mode=644 src; tar xf t.tar -C x; sleep 0.5",
        f'python -c "{MANY_FOLDERS}"',
    ],
)
def test_the_shells_work_stays(server, command):
    with server.client() as env:
        env.reset(**SHELL_TASK)
        assert env.step(bash(f"mkdir -p a/b; echo kept > a/b/work; {command}")).observation["ok"]
        assert env.step(bash("cat a/b/work")).observation["output"] == "kept\n"


def test_a_scripts_work_stays(server):
    with server.client() as env:
        env.reset(**SCRIPT_TASK)
        assert env.step(python("import os; os.mkdir('a', 755); open('a/work', 'w')")).observation["ok"]
        assert env.step(python(MANY_FOLDERS)).observation["ok"]
        assert env.step(python("import os; print(os.listdir('a'))")).observation["output"] == "['work']\n"


def test_an_output_file_that_a_umask_made_unreadable_is_graded(server):
    *steps, last = show(SHELL_TASK["task_id"], 1)["reference"]
    with server.client() as env:
        env.reset(**SHELL_TASK, seed=1)
        for step in steps:
            env.step(step)
        again = 'umask 644; for f in *; do mv "$f" /tmp/old; cat /tmp/old > "$f"; done; stat -c %a *'
        # The server may unlock a file before the call has ended.
        assert {mode[-2:] for mode in env.step(bash(again)).observation["output"].split()} == {"22"}
        assert env.step(last).reward == 1


def test_what_is_locked_away_counts_towards_the_limit(server):
    with server.client() as env:
        env.reset(**SHELL_TASK)
        observation = env.step(bash("mkdir -m 300 a; cd a; touch {1..5100}")).observation
        assert "5000 files" in observation["output"] and not observation["ok"]


def test_no_folder_is_unlocked_through_a_link(server):
    outside = server.tmp_dir / "outside"
    outside.mkdir(0)
    if IS_ROOT:
        shutil.chown(outside, ORDINARY_UID)
    with server.client() as env:
        env.reset(**SHELL_TASK)
        command = f"mkdir a; ln -s {outside} a/link; ln -s {outside.parent} a/above; chmod 0 a"
        assert env.step(bash(command)).observation["ok"]
    assert outside.stat().st_mode & 0o777 == 0
    outside.rmdir()
