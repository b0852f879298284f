"""A log of format 4, where a row's epochs were one group, is regrouped, and a kill midway loses nothing."""

import hashlib
import json
import re
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import ROOT, Server, deskgym
from history import FILE_NAME, assert_totals_are_true, play, query
from ladder import get, mixed_of_groups, selection
from wire import TASK, stats

START_MS, HOUR_MS = 1_750_000_000_000, 3_600_000
# The migration commits after every 10,000.
MANY = 21_000
EPISODE = """INSERT INTO episodes (id, uid, episode_id, task_id, family_version, seed, split, plain_names,
        interface, isolation, run, group_label, trainer_step, group_id, started_ms, ended_ms,
        outcome, reason, reward, calls)
    VALUES (:id, :id, :id, :task_id, :version, :seed, 'train', true,
        'tools', 'none', :run, :label, :step, :group, :started, :ended, :outcome, :outcome, :reward, 0)"""
RESET = """INSERT INTO steps (episode, number, started_ms, duration_us, observation)
    VALUES (:id, 0, :started, 1, :seen)"""


def epochs(run, rows, has_steps):
    """Three epochs, an hour apart. The four attempts at a row agree within each, and differ between them."""
    for epoch in range(3):
        for row in range(rows):
            step = epoch * rows + row if has_steps else None
            for number in range(4):
                started = START_MS + epoch * HOUR_MS + row * 100 + number
                yield {"run": run, "seed": row, "step": step, "started": started, "reward": (epoch + row) % 2}


def write_old_log(folder, attempts):
    """An attempt without a reward was open when its server was killed."""
    (version,) = [
        task["family_version"] for task in json.loads(deskgym("tasks").stdout) if task["task_id"] == TASK
    ]
    seen = json.dumps({"task_id": TASK, "output": "A task.", "ok": True, "calls_left": 8})
    groups, rows = {}, []
    for number, attempt in enumerate(attempts, 1):
        outcome = {1: "solved", 0: "wrong", None: None}[attempt["reward"]]
        row = {
            "id": number,
            "task_id": TASK,
            "version": version,
            "label": f"row-{attempt['seed']}",
            "seen": seen,
        }
        row |= {"group": groups.setdefault((attempt["run"], attempt["seed"]), number), "outcome": outcome}
        rows.append(attempt | row | {"ended": outcome and attempt["started"] + 500})
    folder.mkdir()
    with closing(sqlite3.connect(folder / FILE_NAME)) as log, log:
        for script in sorted((ROOT / "migrations").glob("000[1-4]_*.sql")):
            log.executescript(script.read_text())
        log.execute("PRAGMA user_version = 4")
        log.executemany(EPISODE, rows)
        log.executemany(RESET, rows)
        log.executescript("""
            INSERT INTO groups
            SELECT group_id, task_id, family_version, interface, seed, split, run, group_label,
                   min(started_ms), count(reward), total(reward), min(reward), max(reward)
            FROM episodes GROUP BY group_id;
            INSERT INTO runs SELECT DISTINCT run, true FROM episodes;
            INSERT INTO transcripts SELECT id, length(observation) FROM episodes JOIN steps ON episode = id
            WHERE outcome NOTNULL;
            UPDATE transcripts_total SET bytes = (SELECT sum(bytes) FROM transcripts);""")
    return folder


def give_log(server, folder):
    server.stop()
    shutil.rmtree(server.data_dir)
    shutil.copytree(folder, server.data_dir)


@pytest.fixture(scope="module")
def old_log(tmp_path_factory):
    in_flight = {
        "run": "killed",
        "seed": 0,
        "step": None,
        "started": START_MS + 2 * HOUR_MS + 9,
        "reward": None,
    }
    attempts = [
        *epochs("stepped", 10, True),
        *epochs("timed", 10, False),
        *epochs("killed", 1, False),
        in_flight,
    ]
    return write_old_log(tmp_path_factory.mktemp("old") / "data", attempts)


@pytest.fixture(scope="module")
def migrated(old_log):
    with closing(Server()) as server:
        give_log(server, old_log)
        server.start()
        yield server


@pytest.mark.parametrize("run", ["stepped", "timed"])
def test_a_rows_epochs_become_separate_groups(migrated, tmp_path, run):
    assert mixed_of_groups(migrated, run=run) == (0, 30)
    (task,) = stats(migrated, run=run)["tasks"]
    assert (task["episodes"], task["solved"], task["verdict"]) == (120, 60, "no_mixed_groups")
    assert selection(tmp_path, run, "--url", migrated.url)[TASK]["verdict"] == "no_mixed_groups"
    last = migrated.episodes(run=run)[0]
    assert "4 solved" in migrated.http.get(f"/web/groups/{last['group_id']}").text
    assert_totals_are_true(migrated)


def test_an_episode_that_was_left_open_does_not_join_the_epochs_before_it(migrated):
    assert migrated.episodes(run="killed")[0]["outcome"] == "abandoned"
    assert mixed_of_groups(migrated, run="killed") == (0, 3)


def test_a_snapshot_of_format_4_is_regrouped_too(start_server, old_log, tmp_path):
    data = (old_log / FILE_NAME).read_bytes()
    name = f"whole-00000001-{len(data)}-{hashlib.sha256(data).hexdigest()[:16]}.sqlite"
    (tmp_path / name).write_bytes(data)
    server = start_server("--snapshot-dir", tmp_path)
    found = [mixed_of_groups(server, run=run) for run in ("stepped", "timed", "killed")]
    assert found == [(0, 30), (0, 30), (0, 3)]


def test_the_commands_read_an_unmigrated_log_and_leave_it_so(old_log):
    before = (old_log / FILE_NAME).read_bytes()
    runs = json.loads(deskgym("runs", "--data-dir", old_log, "--json").stdout)
    assert [(run["name"], run["episodes"]) for run in runs] == [
        ("killed", 12),
        ("timed", 120),
        ("stepped", 120),
    ]
    for flags, count in [
        (["--run", "timed"], 120),
        (["--step", "10-19", "--reward", "1"], 20),
        (["--outcome", "open"], 1),
        (["--search", "a task", "--run", "killed"], 13),
        (["--conduct", "repeated_call"], 0),
        (["--task", "line-oee-Lauto"], 0),
    ]:
        exported = deskgym("export", "episodes", "--data-dir", old_log, "--out", "-", *flags).stdout
        assert len(exported.splitlines()) == count, flags
    assert (old_log / FILE_NAME).read_bytes() == before


@pytest.mark.parametrize("run", ["stepped", "timed"])
def test_select_judges_an_unmigrated_log_as_the_migrated_one(old_log, tmp_path, run):
    chosen = selection(tmp_path, run, "--data-dir", old_log)[TASK]
    assert (chosen["verdict"], chosen["group_size"]) == ("no_mixed_groups", 4)


def test_a_run_can_be_deleted_from_an_unmigrated_log(old_log, tmp_path):
    folder = shutil.copytree(old_log, tmp_path / "data")
    assert deskgym("runs", "--data-dir", folder, "delete", "timed").stdout == "episodes deleted: 120\n"
    runs = json.loads(deskgym("runs", "--data-dir", folder, "--json").stdout)
    assert {run["name"] for run in runs} == {"killed", "stepped"}


def totals(server):
    curves = [
        get(server, "/api/curve", run=run, axis=axis) for run in ("a", "b") for axis in ("step", "time")
    ]
    tables = [query(server, f"SELECT * FROM {table}") for table in ("episodes", "steps", "transcripts_total")]
    return stats(server)["tasks"], get(server, "/api/compare", a="a", b="b"), curves, tables


@pytest.fixture(scope="module")
def large_log(tmp_path_factory):
    attempts = [*epochs("a", MANY // 24, True), *epochs("b", MANY // 24, False)]
    return write_old_log(tmp_path_factory.mktemp("large") / "data", attempts)


def kill_while(server, work):
    command = [server.binary, *server.arguments]
    with subprocess.Popen(command, env=server.environment, stderr=subprocess.PIPE, text=True) as process:
        line = next(line for line in process.stderr if work in line or "serving" in line)
        process.send_signal(signal.SIGKILL)
    assert work in line and query(server, "SELECT count(*) FROM regrouping") == [(1,)]


def test_it_shows_its_progress_and_kills_midway_lose_nothing(start_server, large_log):
    server = start_server()
    give_log(server, large_log)
    server.start(seconds=300)
    assert re.search(r"migrating the log: .*\b[1-9]\d?%", server.messages())
    assert mixed_of_groups(server) == (0, MANY // 4)
    uninterrupted = totals(server)

    give_log(server, large_log)
    kill_while(server, "regrouping")
    kill_while(server, "counting")
    server.start(seconds=300)
    assert totals(server) == uninterrupted
    play(server, run="after")
    assert server.episodes(run="after")[0]["id"] == MANY + 1


def test_the_commands_read_a_log_whose_migration_was_killed(start_server, large_log, tmp_path):
    server = start_server()
    give_log(server, large_log)
    kill_while(server, "regrouping")
    assert selection(tmp_path, "a", "--data-dir", server.data_dir)[TASK]["episodes"] == MANY // 2
    runs = json.loads(deskgym("runs", "--data-dir", server.data_dir, "--json").stdout)
    assert [run["episodes"] for run in runs] == [MANY // 2] * 2
