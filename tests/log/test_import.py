"""`deskgym import` adds another log's episodes, none of them twice, and only reads its files."""

import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from harness import ORDINARY_UID, Server, deskgym
from history import FILE_NAME, assert_totals_are_true, figures, play
from released_log import assert_holds, reports, unpack
from wire import END_EPISODE, LIST_FILES, HttpSession, transcript, unique

PLAYED = 5


def transcripts(server, **filters):
    """Oldest first, without the ids, which are each log's own."""
    found = [transcript(server, row) for row in server.episodes(limit=1000, **filters)[::-1]]
    return [without_ids(episode) for episode in found]


def without_ids(episode):
    return {name: value for name, value in episode.items() if name not in ("id", "group_id")}


def contents(folder):
    """SQLite's readers write to the index of a WAL, and may leave an empty WAL."""
    found = {path.name: path.read_bytes() for path in folder.glob("*.sqlite*")}
    return {name: data for name, data in found.items() if data and not name.endswith("-shm")}


def counts(added, known):
    return f"episodes added: {added}; already in the log: {known}\n"


@pytest.fixture(scope="module")
def source():
    """A server that has stopped, with what it reported."""
    with closing(Server()) as server:
        play(server, PLAYED, run="moved")
        server.reported = transcripts(server), figures(server)
        server.stop()
        yield server


@pytest.fixture(scope="module")
def target():
    with closing(Server()) as server:
        yield server


def test_into_a_new_folder_twice(source, start_server, tmp_path):
    before, folder, scratch = contents(source.data_dir), tmp_path / "new/data", tmp_path / "scratch"
    scratch.mkdir()
    file = source.data_dir / FILE_NAME
    said = deskgym("import", source.data_dir, file, "--data-dir", folder, TMPDIR=scratch).stdout
    assert said == f"{file}: {counts(PLAYED, 0)}{file}: {counts(0, PLAYED)}"
    assert contents(source.data_dir) == before and not list(scratch.iterdir())
    server = start_server(DESKGYM_DATA_DIR=folder)
    assert (transcripts(server), figures(server)) == source.reported
    tokens = {deskgym("token", "--data-dir", each).stdout for each in (folder, source.data_dir)}
    assert len(tokens) == 2


@pytest.mark.parametrize("way", ["stopped", "running", "url"])
def test_into_a_log_with_episodes_of_its_own(source, start_server, way):
    server = start_server(DESKGYM_TOKEN="the-token")
    server.http.headers["X-Deskgym-Token"] = "the-token"
    play(server, 2, run="own")
    own = server.episodes()
    where = ["--url", server.url] if way == "url" else ["--data-dir", server.data_dir]
    if way == "stopped":
        server.stop()
    else:
        refused = deskgym("import", source.data_dir, *where, check=False)
        assert refused.returncode == 1 and "token" in refused.stderr
    for expected in counts(PLAYED, 0), counts(0, PLAYED):
        assert deskgym("import", source.data_dir, *where, DESKGYM_TOKEN="the-token").stdout.endswith(expected)
    if way == "stopped":
        server.start()
        server.http.headers["X-Deskgym-Token"] = "the-token"
    assert server.episodes(run="own") == own
    assert transcripts(server, run="moved") == source.reported[0]
    assert_totals_are_true(server)


def test_a_log_is_not_doubled_by_itself(target):
    run = unique()
    play(target, 2, run=run)
    still_open = HttpSession(target, run=run)
    before = transcripts(target)
    assert "episodes added: 0;" in deskgym("import", target.data_dir, "--data-dir", target.data_dir).stdout
    assert transcripts(target) == before
    still_open.step(END_EPISODE)
    assert target.episodes(run=run)[0]["outcome"] == "gave_up"


@pytest.mark.parametrize(("first", "second"), [("log", "snapshot"), ("snapshot", "log")])
def test_a_log_and_a_snapshot_of_format_1(start_server, tmp_path, first, second):
    unpack("*.sqlite*", old := tmp_path / "old")
    files, before = {"log": old / FILE_NAME, "snapshot": next(old.glob("snapshot-*"))}, contents(old)
    server = start_server()

    def assert_has(source):
        then = reports(source)["/api/episodes"]["episodes"]
        assert_holds(server.episodes(), [without_ids(row) for row in then], source)
        assert_holds(figures(server), reports(source)["/api/stats"]["tasks"], source)

    deskgym("import", files[first], "--data-dir", server.data_dir)
    assert_has(first)
    deskgym("import", files[second], "--data-dir", server.data_dir)
    assert_has("log")
    assert contents(old) == before


def test_a_folder_of_snapshots(start_server, tmp_path):
    unpack("snapshot-*", tmp_path)
    server = start_server()
    deskgym("import", tmp_path, "--data-dir", server.data_dir)
    assert len(server.episodes()) == len(reports("snapshot")["/api/episodes"]["episodes"])


def test_a_live_log_gives_what_is_in_its_wal_and_later_the_end_of_an_open_episode(start_server, target):
    live, run = start_server(), unique()
    play(live, 2, run=run)
    still_open = HttpSession(live, run=run)
    still_open.step(LIST_FILES)
    assert len(live.episodes()) == 3 and contents(live.data_dir)[f"{FILE_NAME}-wal"]
    deskgym("import", live.data_dir, "--url", target.url)
    assert [row["outcome"] for row in target.episodes(run=run)] == ["abandoned", "wrong", "solved"]

    still_open.step(END_EPISODE)
    played = transcripts(live)
    live.stop(signal.SIGKILL)
    before = contents(live.data_dir)
    assert deskgym("import", live.data_dir, "--url", target.url).stdout.endswith(counts(1, 2))
    assert transcripts(target, run=run) == played
    assert contents(live.data_dir) == before
    assert_totals_are_true(target)


def test_a_log_in_a_folder_that_cannot_be_written(source, start_server):
    server = start_server(uid=ORDINARY_UID)
    (folder := server.home / "backup").mkdir()
    Path(shutil.copy(source.data_dir / FILE_NAME, folder)).chmod(0o444)
    folder.chmod(0o555)
    command = [server.binary, "import", folder, "--url", server.url]
    result = subprocess.run(command, capture_output=True, text=True, env=server.environment, **server.options)
    folder.chmod(0o755)
    assert result.stdout.endswith(counts(PLAYED, 0)), result.stderr


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def newer(path, log):
    shutil.copy(log, path)
    run_sql(path, "PRAGMA user_version = 999")


BAD_FILES = {
    "missing": (lambda path, log: None, "there is no file"),
    "a folder without a log": (lambda path, log: path.mkdir(), "there is no file"),
    "empty": (lambda path, log: path.touch(), "no Deskgym log"),
    "text": (lambda path, log: path.write_text('{"task_id": "line-oee-L1"}\n' * 100), "not a database"),
    "another program's": (lambda path, log: run_sql(path, "CREATE TABLE notes (text)"), "no Deskgym log"),
    "another program's, with episodes": (
        lambda path, log: run_sql(path, "CREATE TABLE episodes (title); PRAGMA user_version = 1"),
        "no Deskgym log",
    ),
    "cut short": (lambda path, log: path.write_bytes(log.read_bytes()[:20_000]), "malformed"),
    "newer": (newer, "a newer Deskgym wrote it"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_with_its_fault_and_changes_nothing(source, target, tmp_path, kind):
    make, fault = BAD_FILES[kind]
    make(path := tmp_path / "bad.sqlite", source.data_dir / FILE_NAME)
    (scratch := tmp_path / "scratch").mkdir()
    before = target.episodes()
    result = deskgym("import", path, "--data-dir", target.data_dir, check=False, TMPDIR=scratch)
    assert (result.returncode, result.stdout) == (1, "")
    assert str(path) in result.stderr and fault in result.stderr, result.stderr[:400]
    assert target.episodes() == before and not list(scratch.iterdir())
