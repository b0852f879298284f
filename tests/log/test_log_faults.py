"""A locked log, a damaged log, a clock that jumps and a network file system lose nothing."""

import shutil
import signal
import sqlite3
import struct
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from clock import Clock
from harness import BINARY, clean_environment, eventually
from history import (
    FILE_NAME,
    MISTAKE,
    assert_totals_are_true,
    counted,
    everything,
    page,
    play,
    query,
    restart_wiped,
    right,
    write_lock,
)
from network_mount import mounted_as
from released_log import assert_reports, unpack
from wire import HttpSession, transcript

PAGE = 4096
DAY = 86_400


def outcomes(server, run):
    return [row["outcome"] for row in server.episodes(run=run)]


@pytest.mark.parametrize("then", ["freed", "killed", "stopped and wiped", "restarted while locked"])
def test_a_locked_log_loses_nothing(start_server, tmp_path, then):
    server = start_server("--snapshot-dir", tmp_path)
    before, left = HttpSession(server, run="before"), HttpSession(server, run="left")
    before.step(MISTAKE)
    assert outcomes(server, "left") == [None]
    with write_lock(server):
        assert before.step(right())["reward"] == 1
        play(server, 3, run="during")
        left.step(MISTAKE)
        assert "has locked the log" in page(server)
        if then != "freed":
            server.stop(signal.SIGKILL if then == "killed" else signal.SIGTERM)
        if then == "restarted while locked":
            server.start()
            play(server, run="restarted")
    if then == "killed":
        server.start()
    elif then == "stopped and wiped":
        restart_wiped(server)
    elif then == "freed":
        left.step(right())
    eventually(lambda: outcomes(server, "left") == ["solved" if then == "freed" else "abandoned"])
    eventually(lambda: outcomes(server, "during") == ["gave_up", "wrong", "solved"])
    record = transcript(server, server.episodes(run="before")[0])
    assert record["reward"] == 1 and record["reset_observation"] == before.first["observation"]
    assert [step["action"] for step in record["steps"]] == [MISTAKE, right()]
    assert len(server.episodes()) == 5 + (then == "restarted while locked")
    assert_totals_are_true(server)
    assert 'class="alert"' not in page(server) and not list(server.data_dir.glob("*overflow*"))


def garble(data, pages):
    data = bytearray(data)
    for number in pages:
        data[(number - 1) * PAGE : number * PAGE] = b"?" * PAGE
    return bytes(data)


def pages_of(server, condition):
    data = (server.data_dir / FILE_NAME).read_bytes()
    return [number + 1 for number in range(len(data) // PAGE) if condition(data[number * PAGE :][:PAGE])]


HARMLESS = {
    "header": lambda server, data: b"?" * 100 + data[100:],
    "schema": lambda server, data: garble(data, [1]),
    "indexes and inner pages": lambda server, data: garble(
        data, pages_of(server, lambda page: page[0] in (2, 5, 10))
    ),
}
RUINOUS = {
    "all pages": lambda server, data: data[:PAGE] + b"?" * (len(data) - PAGE),
    "truncation": lambda server, data: data[: len(data) // 2],
}


def damage(server, how):
    file = server.data_dir / FILE_NAME
    damaged = (HARMLESS | RUINOUS)[how](server, file.read_bytes())
    with open(file, "r+b") as opened:
        opened.write(damaged)
        opened.truncate()
    return damaged


def assert_is_reported_and_logging_goes_on(server, kept_bytes):
    assert kept_bytes in [path.read_bytes() for path in server.data_dir.glob("*damaged*")]
    assert "damaged" in server.messages() and "damaged" in page(server)
    play(server, run="after")
    before = everything(server)
    server.stop(signal.SIGKILL)
    server.start()
    assert everything(server) == before and before["episodes"][0]["run"] == "after"
    assert_totals_are_true(server)


def assert_damage_between_starts_costs_nothing(server, how, episodes):
    play(server, episodes, run="a")
    before = everything(server)
    server.stop()
    damaged = damage(server, how)
    server.start()
    assert everything(server) == before
    assert_is_reported_and_logging_goes_on(server, damaged)


@pytest.mark.parametrize("how", HARMLESS)
def test_a_damaged_log_is_recovered_from_its_own_pages(start_server, how):
    assert_damage_between_starts_costs_nothing(start_server(), how, 30)


def row_ids_on(leaf):
    """By the page's list of cells, as the free space of other pages may hold stale copies of its rows."""
    (count,) = struct.unpack_from(">H", leaf, 3)
    # An episode's cell begins with its size, in two bytes, and an id below 128 takes one.
    return {leaf[start + 2] for start in struct.unpack_from(f">{count}H", leaf, 8)}


def test_a_damaged_page_costs_only_its_own_rows(start_server):
    server = start_server()
    play(server, 60)
    before = server.episodes()
    server.stop()
    file = server.data_dir / FILE_NAME
    (hit,) = pages_of(
        server, lambda page: before[30]["episode_id"].encode() + b"\x1d" in page and page[0] == 13
    )
    lost = row_ids_on(file.read_bytes()[(hit - 1) * PAGE :][:PAGE])
    file.write_bytes(garble(file.read_bytes(), [hit]))
    server.start()
    assert before[30]["id"] in lost
    assert server.episodes() == [row for row in before if row["id"] not in lost]
    assert 30 < len(server.episodes()) < 60


@pytest.mark.parametrize("how", HARMLESS | RUINOUS)
def test_a_damaged_log_is_recovered_from_its_snapshots(start_server, tmp_path, how):
    server = start_server("--snapshot-dir", tmp_path)
    assert_damage_between_starts_costs_nothing(server, how, 9)
    restart_wiped(server)
    assert counted(server) == 10


@pytest.mark.parametrize("how", ["header", "emptied"])
def test_what_came_after_the_last_snapshot_is_recovered_from_the_journal(start_server, tmp_path, how):
    server = start_server("--snapshot-dir", tmp_path, "--snapshot-s", 3600)
    play(server, 3)
    server.stop()
    server.start()
    play(server, 4)
    before = everything(server)
    server.stop(signal.SIGKILL)
    journal = (server.data_dir / f"{FILE_NAME}-wal").read_bytes()
    file = server.data_dir / FILE_NAME
    file.write_bytes(b"" if how == "emptied" else garble(file.read_bytes(), [1, *range(2, 40)]))
    server.start()
    assert everything(server) == before
    assert journal in [path.read_bytes() for path in server.data_dir.glob("*damaged*")]
    restart_wiped(server)
    assert everything(server) == before


@pytest.mark.parametrize(("how", "has_bucket"), [("indexes and inner pages", False), ("all pages", True)])
def test_damage_under_a_running_server_is_recovered(start_server, tmp_path, how, has_bucket):
    server = start_server(*["--snapshot-dir", tmp_path, "--snapshot-s", 1] * has_bucket)
    play(server, 9, run="a")
    straddling = HttpSession(server, run="straddling")
    straddling.step(MISTAKE)
    before = server.episodes(run="a")
    eventually(lambda: query(server, "SELECT count(*) FROM unsaved") == [(0,)])
    with closing(sqlite3.connect(server.data_dir / FILE_NAME)) as log:
        eventually(lambda: log.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0)
    damaged = damage(server, how)
    assert straddling.step(right())["reward"] == 1
    eventually(lambda: "recovered" in server.messages().partition("is recovered into")[2])
    assert server.episodes(run="a") == before
    record = transcript(server, *server.episodes(run="straddling"))
    assert (record["reward"], len(record["steps"])) == (1, 1 if has_bucket else 2)
    assert_is_reported_and_logging_goes_on(server, damaged)


def test_a_damaged_log_of_format_1_and_its_snapshot_give_each_episode_once(start_server, tmp_path):
    server = start_server()
    server.stop()
    unpack("episodes.sqlite*", server.data_dir)
    unpack("snapshot-*", tmp_path)
    (server.data_dir / FILE_NAME).write_bytes(b"")
    server.arguments += ["--snapshot-dir", tmp_path]
    server.start()
    assert "damaged" in server.messages()
    assert_reports(server, "log")


def test_a_clock_that_jumps_marks_only_the_episodes_of_its_time(start_server, tmp_path):
    clock = Clock(tmp_path)
    server = start_server(**clock.environment)
    play(server, run="a", step=None)
    clock.set_ahead(DAY)
    play(server, run="a", step=None)
    straddling = HttpSession(server, run="straddling")
    clock.set_ahead(0)
    straddling.step(right())
    play(server, run="a", step=None)
    server.stop()
    server.start()
    play(server, run="a", step=None)

    rows = server.episodes()[::-1]
    starts, ends = (
        [datetime.fromisoformat(row[key]).timestamp() for row in rows] for key in ("started_at", "ended_at")
    )
    assert [round((start - time.time()) / DAY) for start in starts] == [0, 1, 1, 0, 0]
    assert all(0 <= end - start < 60 for start, end in zip(starts, ends, strict=True))
    assert [row["group_id"] for row in rows] == [1, 2, 3, 1, 1]
    tonight = datetime.fromtimestamp(time.time() + DAY / 2, UTC).isoformat()
    assert [row["id"] for row in server.episodes(since=tonight)] == [3, 2]
    assert [row["id"] for row in server.episodes(since="1h", until=tonight)] == [5, 4, 1]
    assert query(server, "SELECT count(*) FROM pulse WHERE second > ?", time.time() + 60) == [(0,)]


@pytest.mark.parametrize(("kind", "is_refused"), [("lustre", True), ("nfs", True), ("fuse-overlayfs", False)])
def test_a_data_folder_on_a_network_file_system_is_refused_with_the_remedy(tmp_path, kind, is_refused):
    command = [BINARY, "serve", "--port", "0", "--data-dir", tmp_path / "home/deskgym"]
    options = {"env": clean_environment(), "preexec_fn": mounted_as(kind, tmp_path), "timeout": 60}
    result = subprocess.run(command, capture_output=True, text=True, **options)
    # The mount takes no writes, which is how far a start gets on a local file system.
    expected = "--snapshot-dir" if is_refused else "cannot write to"
    assert result.returncode == 1 and expected in result.stderr
    assert (f"network file system (fuse.{kind})" in result.stderr) == is_refused


def test_a_log_left_with_a_rollback_journal_opens_whole(start_server, tmp_path):
    server = start_server()
    play(server, 3)
    before = everything(server)
    server.stop()
    left = tmp_path / "left"
    with closing(sqlite3.connect(server.data_dir / FILE_NAME, isolation_level=None)) as log:
        log.executescript(
            "PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1;"
            "BEGIN; CREATE TABLE half_written AS SELECT randomblob(1000000)"
        )
        shutil.copytree(server.data_dir, left)
    assert (left / f"{FILE_NAME}-journal").stat().st_size > 0
    shutil.copytree(left, server.data_dir, dirs_exist_ok=True)
    server.start()
    assert everything(server) == before and "damaged" not in server.messages()
