"""A folder that the agent locks keeps an ordinary user's server out. That must neither lose nor hide work."""

import shutil
from contextlib import closing

import pytest
from harness import IS_ROOT, ORDINARY_UID, Server, bash, python

SHELL_TASK, SCRIPT_TASK = {"task_id": "sci_units-L1"}, {"task_id": "loan-desk-L1", "plain_names": True}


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
        # As a decimal number, this mode does not let the owner read.
        assert env.step(python("import os; os.mkdir('a', 755); open('a/work', 'w')")).observation["ok"]
        assert env.step(python("import os; print(os.listdir('a'))")).observation["output"] == "['work']\n"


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
