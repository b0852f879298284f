"""Flagged episodes keep their tracebacks, are counted and can be listed, and one whose reset failed shows."""

import csv
import html
import io
import json
import re
import sqlite3
from contextlib import closing

import pytest
from harness import ROOT, Server, deskgym, eventually
from history import FILE_NAME, figures, play, restart_wiped
from wire import END_EPISODE, PROXIED, TASK, HttpSession, transcript

LAST_LINE = "KeyError: '<b>total</b>'"
TRACEBACK = f'Traceback (most recent call last):\n  File "ledger.py", line 9, in grade\n{LAST_LINE}\n'
OLD_REASON = "flagged: the tests wrote no reward"
# Makes the server count every episode again.
FORGET_TOTALS = """
    DELETE FROM tallies; DELETE FROM series; DELETE FROM scopes; DELETE FROM curves; DELETE FROM instances;
    DELETE FROM transcripts; UPDATE transcripts_total SET bytes = 0;
    UPDATE groups SET episodes = 0, solved = 0, lowest_reward = NULL, highest_reward = NULL;
    INSERT OR IGNORE INTO uncounted SELECT id FROM episodes;
"""


def edit_log(server, script):
    with closing(sqlite3.connect(server.data_dir / FILE_NAME)) as log:
        log.executescript(script)


def rewrite_as_format_2(server):
    """Keeps the episodes and their steps."""
    today = (server.data_dir / FILE_NAME).rename(server.home / "today.sqlite")
    with closing(sqlite3.connect(server.data_dir / FILE_NAME)) as log:
        for migration in sorted((ROOT / "migrations").iterdir())[:2]:
            log.executescript(migration.read_text())
        columns = ", ".join(column[1] for column in log.execute("PRAGMA table_info(episodes)"))
        log.executescript(f"""
            PRAGMA user_version = 2; ATTACH {quoted(str(today))} AS today;
            INSERT INTO main.episodes SELECT {columns} FROM today.episodes;
            INSERT INTO main.steps SELECT * FROM today.steps;
        """)


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def flag_two_of_three(server):
    """Episode 1 is solved, 2 is wrong and flagged, and the reset of 3 failed."""
    play(server, 3, run="a")
    server.stop()
    edit_log(
        server,
        f"""
        UPDATE episodes SET flag = {quoted(TRACEBACK)} WHERE id > 1;
        UPDATE episodes SET outcome = 'error', reward = NULL, calls = 0 WHERE id = 3;
        DELETE FROM steps WHERE episode = 3;
        {FORGET_TOTALS}""",
    )
    server.start()


def flags(server, **filters):
    return {row["id"]: row["flag"] for row in server.episodes(**filters)}


def flagged(server):
    return sum(task["flagged"] for task in figures(server))


def page(server, path, **options):
    return server.http.get(path, **options).raise_for_status().text


def export(server, *arguments):
    return deskgym("export", "episodes", "--data-dir", server.data_dir, "--out", "-", *arguments).stdout


def exported_flags(server, *arguments):
    return {row["id"]: row["flag"] for row in map(json.loads, export(server, *arguments).splitlines())}


@pytest.fixture(scope="module")
def three():
    with closing(Server()) as server:
        flag_two_of_three(server)
        yield server


def test_the_api_and_the_exports_give_flags_and_filter_by_them(three):
    both = {3: TRACEBACK, 2: TRACEBACK}
    assert flags(three, flagged="true") == flags(three, flagged="true", task_id=TASK, run="a") == both
    assert flags(three, search="LEDGER.py") == exported_flags(three, "--flagged") == both
    assert flags(three, flagged="false") == exported_flags(three, "--flagged=false") == {1: None}
    assert three.http.get("/api/episodes?flagged=perhaps").status_code == 422
    rows = csv.DictReader(io.StringIO(page(three, "/api/export?format=csv&flagged=true"), newline=""))
    assert [row["flag"] for row in rows] == [TRACEBACK, TRACEBACK]
    (task,) = figures(three)
    assert (task["episodes"], task["errors"], task["flagged"]) == (2, 1, 2)


@pytest.mark.parametrize("path", ["/web", f"/web/tasks/{TASK}"])
def test_the_dashboard_links_the_count_to_the_episodes(three, path):
    link, words = re.search(r'id="flagged">.*?href="(.*?)">(.*?)<', page(three, path)).groups()
    assert words == "2 flagged episodes"
    assert re.findall(r'id="episode-(\d+)"', page(three, html.unescape(link))) == ["3", "2"]
    assert 'id="flagged"' not in page(three, "/web/tasks/loan-desk-L1")


def test_only_the_owner_sees_a_traceback_and_it_stays_text(three):
    shown = page(three, "/web/episodes/2")
    assert TRACEBACK in html.unescape(shown) and LAST_LINE not in shown
    assert 'id="flag"' not in page(three, "/web/episodes/1")
    for path in ["/web", f"/web/tasks/{TASK}", "/api/stats"]:
        assert "KeyError" not in page(three, path, headers=PROXIED)
    for path in ["/web/episodes/2", "/api/episodes/2", "/api/episodes?flagged=true", "/api/export"]:
        assert three.http.get(path, headers=PROXIED).status_code == 401


def test_an_episode_whose_reset_failed_is_shown_and_exported_but_not_replayed(three):
    record = transcript(three, three.episodes()[0])
    assert (record["reset_observation"], record["steps"]) == (None, [])
    shown = page(three, "/web/episodes/3")
    assert TRACEBACK in html.unescape(shown) and 'id="briefing"' not in shown and 'id="replay"' not in shown
    assert 'id="episode-3"' in page(three, f"/web/groups/{record['group_id']}")
    assert json.loads(export(three).splitlines()[0]) == record
    assert [json.loads(line)["id"] for line in export(three, "--format", "chat").splitlines()] == [2, 1]
    for source in ["--url", three.url], ["--data-dir", three.data_dir]:
        refused = deskgym("replay", 3, *source, check=False)
        assert refused.returncode == 1 and "episode 3 has no first observation" in refused.stderr


def test_a_pruned_episode_stays_flagged_with_its_last_line(start_server, tmp_path):
    server = start_server("--max-transcripts-mib", 1)
    flag_two_of_three(server)
    for _ in range(2):
        session = HttpSession(server)
        session.step({"tool": "no_such_tool", "args": {"padding": "x" * 600_000}})
        session.step(END_EPISODE)
    eventually(lambda: server.episodes(outcome="error")[0]["pruned"])
    assert flags(server, flagged="true") == {3: LAST_LINE, 2: LAST_LINE} and flagged(server) == 2
    server.stop()
    server.arguments += ["--snapshot-dir", tmp_path]
    server.start()
    restart_wiped(server)
    assert flags(server, flagged="true") == {3: LAST_LINE, 2: LAST_LINE} and flagged(server) == 2


@pytest.mark.parametrize("state", ["counted", "uncounted", "damaged"])
def test_a_harbor_verdict_of_an_older_log_is_flagged(start_server, state):
    server = start_server()
    play(server, 3, run="a")
    server.stop()
    rewrite_as_format_2(server)
    edit_log(server, f"UPDATE episodes SET reason = '{OLD_REASON}' WHERE id = 2")
    if state == "uncounted":
        edit_log(server, "INSERT INTO uncounted SELECT id FROM episodes")
    assert exported_flags(server, "--flagged", "--since", "1h") == {2: OLD_REASON}
    if state == "damaged":
        with open(server.data_dir / FILE_NAME, "r+b") as file:
            file.write(b"?" * 100)
    server.start()
    assert flags(server) == {3: None, 2: OLD_REASON, 1: None}
    assert flagged(server) == 1
    assert [task["flagged"] for task in server.http.get("/api/stats?run=a").json()["tasks"]] == [1]
