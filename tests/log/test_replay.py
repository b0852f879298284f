"""`deskgym replay` plays a logged episode again and compares."""

import html
import json
import re
import shlex
import sqlite3
import stat
from contextlib import closing

import pytest
from harness import Server, bash, deskgym, python, show, submit
from own_tasks import write_tasks
from wire import BUDGET, END_EPISODE, LIST_FILES, TASK, HttpSession, logged, unique

TOKEN = "Correct-horse-71"
SHELL_TASK = "sci_units-L1"


def record(server, actions, **reset):
    """Plays an episode, and returns its id."""
    session = HttpSession(server, run=(run := unique()), **reset)
    for action in actions:
        session.post("/step", {"action": action})
    return logged(server, run)[0]["id"]


def replay(server, *arguments, **settings):
    settings |= {"DESKGYM_RUNTIME_DIR": server.home / "runtime"}
    return deskgym("replay", *arguments, check=False, **settings)


def edit_log(server, sql, *values):
    with closing(sqlite3.connect(server.data_dir / "episodes.sqlite")) as log, log:
        log.execute(sql, values)


@pytest.fixture(scope="module")
def guarded():
    """Its episode 1 is a wrong answer, and its `http` carries the token."""
    server = Server(DESKGYM_TOKEN=TOKEN)
    server.http.headers["X-Deskgym-Token"] = TOKEN
    record(server, [submit("1")])
    yield server
    server.close()


@pytest.fixture(params=["folder", "url"])
def source(request, guarded):
    folder = ["--data-dir", guarded.data_dir]
    return folder if request.param == "folder" else ["--url", guarded.url, "--token", TOKEN]


@pytest.mark.parametrize("seed", [1, 2**64 - 1])
def test_a_solved_episode_replays_the_same(guarded, source, seed):
    scripts = [
        python("open('kept', 'w').write('7')"),
        python("print(open('kept').read(), set('abcdef')); 1/0"),
    ]
    episode = record(guarded, [*scripts, *show(TASK, seed)["reference"]], seed=seed)
    result = replay(guarded, episode, *source, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    steps = json.loads(result.stdout)
    seen = [(step["tool"], step["replayed"]["reward"]) for step in steps]
    assert seen == [("reset", 0), ("python", 0), ("python", 0), ("submit", 1)]
    assert "ZeroDivisionError" in str(steps[2]["replayed"])


@pytest.mark.parametrize(
    ("actions", "reset", "rows"),
    [
        ([], {}, 1),
        ([LIST_FILES, END_EPISODE], {"plain_names": False}, 3),
        ([LIST_FILES] * BUDGET, {}, BUDGET + 1),
        ([{"tool": 7}, submit(10**30)], {}, 3),
        ([submit("def broken(:")], {"task_id": "module-repair-L1"}, 2),
        ([LIST_FILES], {"seed": None}, 2),
        ([python("print(open('missing.csv'))")], {}, 2),
    ],
    ids=["open", "drawn names", "out of calls", "unreadable call", "graded code", "unseeded", "missing file"],
)
def test_every_kind_of_episode_replays_the_same(guarded, actions, reset, rows):
    result = replay(guarded, record(guarded, actions, **reset), "--url", guarded.url, "--token", TOKEN)
    assert result.returncode == 0, result.stdout + result.stderr
    assert [line.split()[-1] for line in result.stdout.splitlines()[1:]] == ["same"] * rows


def test_the_command_on_the_episode_page_works_as_printed(server, guarded):
    for host in (server, guarded):
        page = host.http.get(f"/web/episodes/{record(host, [submit('1')])}").text
        printed = html.unescape(re.search(r"<code>deskgym replay (.*?)</code>", page)[1])
        result = replay(host, *shlex.split(printed.replace("YOUR_TOKEN", TOKEN)))
        assert result.returncode == 0 and "submit" in result.stdout, result.stderr


@pytest.mark.parametrize(
    ("url", "token"),
    [
        ("http://{}/", TOKEN),
        ("{}", TOKEN),
        ("http://{}", TOKEN + "\n"),
        (f"http://{{}}/t/{TOKEN}", ""),
        ("http://{}/web/episodes/1?run=a", TOKEN),
        ("http://{}/web/episodes/1#top", TOKEN),
    ],
)
def test_the_address_and_the_token_may_be_pasted_as_they_come(guarded, url, token):
    result = replay(guarded, 1, "--url", url.format(guarded.url.removeprefix("http://")), DESKGYM_TOKEN=token)
    assert result.returncode == 0 and "submit" in result.stdout, result.stderr


def test_a_different_output_exits_1_and_shows_both_sides(guarded, source):
    episode = record(guarded, [python("import os; print('\\x1b[2J\\x9b', os.urandom(16).hex())"), LIST_FILES])
    result = replay(guarded, episode, *source)
    assert result.returncode == 1
    assert [line.split()[-1] for line in result.stdout.splitlines()[1:4]] == ["same", "DIFFERS", "same"]
    assert "step 1 logged" in result.stdout and "step 1 replayed" in result.stdout
    assert not {"\x1b", "\x9b"} & set(result.stdout)


def test_a_different_reward_exits_1(guarded, source):
    episode = record(guarded, [submit("1")])
    edit_log(guarded, "UPDATE steps SET reward = 1 WHERE episode = ? AND number = 1", episode)
    result = replay(guarded, episode, *source, "--json")
    assert (result.returncode, [step["is_same"] for step in json.loads(result.stdout)]) == (1, [True, False])


def test_another_family_version_is_refused_by_name(guarded, source):
    episode = record(guarded, [submit("1")])
    edit_log(guarded, "UPDATE episodes SET family_version = 99 WHERE id = ?", episode)
    result = replay(guarded, episode, *source)
    assert (result.returncode, result.stdout) == (1, "") and "version 99 of line-oee" in result.stderr


def test_an_unknown_id_is_an_error(guarded, source):
    result = replay(guarded, 10**9, *source)
    assert (result.returncode, result.stdout) == (1, "") and "no episode" in result.stderr.lower()


def test_a_wrong_token_is_explained_and_not_echoed(guarded):
    result = replay(guarded, 1, "--url", f"{guarded.url}/t/{TOKEN}0")
    assert result.returncode == 1 and "token" in result.stderr and TOKEN not in result.stderr


def test_a_stopped_servers_folder_replays_and_gains_no_episode(start_server):
    server = start_server()
    episode = record(server, [submit("1")])
    server.stop()
    assert replay(server, episode, DESKGYM_DATA_DIR=server.data_dir).returncode == 0
    server.start()
    assert [row["id"] for row in server.episodes()] == [episode]


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.mark.parametrize("last", [[], [END_EPISODE]], ids=["open", "ended"])
def test_out_gets_the_workspace_without_what_leads_out_of_it(guarded, tmp_path, last):
    (outside := tmp_path / "outside.txt").write_text("private")
    work = (
        "mkdir made && echo 7 > made/run && chmod 755 made/run; chmod u+s made/run; "
        f"ln -s made/run near; ln -s {outside} far; mkfifo pipe; test -L far -a -p pipe"
    )
    episode = record(guarded, [bash(work), *last], task_id=SHELL_TASK)
    out = tmp_path / "new/out"
    result = replay(guarded, episode, "--data-dir", guarded.data_dir, "--out", out, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "exit code" not in json.loads(result.stdout)[1]["replayed"]["observation"]["output"]
    given = show(SHELL_TASK, 1)["files"]
    assert files_in(out) == {*given, "made/run", "near"}
    assert (out / "near").resolve() == out / "made/run" and (out / "near").read_text() == "7\n"
    assert stat.S_IMODE((out / "made/run").stat().st_mode) == 0o755
    assert f"files written to {out}: {len(given) + 1} (" in result.stderr


def test_out_gets_the_instances_files_where_no_code_ran_and_is_never_overwritten(guarded, source, tmp_path):
    assert replay(guarded, 1, *source, "--out", tmp_path).returncode == 0
    assert files_in(tmp_path) == set(show(TASK, 1)["files"])
    assert ",RUN\n" in (tmp_path / "states.csv").read_text()
    (tmp_path / "notes.txt").write_text("mine")
    again = replay(guarded, 1, *source, "--out", tmp_path)
    assert (again.returncode, again.stdout) == (1, "") and "not empty" in again.stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_listing_differs_by_its_files_and_not_by_their_times(guarded, source):
    aged = "touch -d @$((RANDOM * RANDOM)) aged; ls -l; ls -lah . /tmp; ls --full-time; stat aged ."
    named = "touch $RANDOM$RANDOM; ls -l"
    episode = record(guarded, [bash(aged), bash(named)], task_id=SHELL_TASK)
    steps = json.loads(replay(guarded, episode, *source, "--json").stdout)
    assert [step["is_same"] for step in steps] == [True, True, False], steps[1]
    assert steps[1]["logged"] != steps[1]["replayed"]


def test_an_own_task_asks_for_its_folder(start_server, tmp_path):
    folder = write_tasks(tmp_path, {"sums.csv": "question,answer,split\n2 + 2?,4,train\n"})
    server = start_server("--tasks-dir", folder)
    command = [record(server, [submit("4")], task_id="sums"), "--data-dir", server.data_dir]
    refused = replay(server, *command)
    assert (refused.returncode, refused.stdout) == (1, "") and "give --tasks-dir" in refused.stderr
    assert replay(server, *command, "--tasks-dir", folder).returncode == 0
