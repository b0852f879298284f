"""Past a size the oldest transcripts go, the statistics stay, and every reader says so."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest
from harness import Server, deskgym, eventually, show, submit
from wire import LIST_FILES, MIB, TASK, HttpSession, stats, transcript

BULKY = {"tool": "no_such_tool", "args": {"padding": "é" * 150_000}}
# Three of them fit in a mebibyte.
PLAYED, KEPT = 6, 3


def play(server):
    right = show(TASK, 1)["reference"][0]
    for number in range(PLAYED):
        session = HttpSession(server, run="bulky")
        session.step(BULKY)
        session.step(right if number % 2 else submit("0"))


def rows(server):
    return server.episodes(run="bulky")[::-1]


@pytest.fixture(scope="module")
def pruned():
    """A server that was started with a lower limit than its log had."""
    with closing(Server()) as server:
        play(server)
        server.before = stats(server), rows(server)
        server.stop()
        server.environment["DESKGYM_MAX_TRANSCRIPTS_MIB"] = "1"
        server.start()
        eventually(lambda: rows(server)[0]["pruned"])
        yield server


def test_the_oldest_transcripts_go_and_the_rows_and_statistics_stay(pruned):
    figures, earlier = pruned.before
    assert not any(row["pruned"] for row in earlier)
    assert stats(pruned) == figures
    assert rows(pruned) == [row | {"pruned": number < PLAYED - KEPT} for number, row in enumerate(earlier)]
    oldest, *_, newest = (transcript(pruned, row) for row in earlier)
    assert (oldest["pruned"], oldest["reset_observation"], oldest["steps"]) == (True, None, [])
    assert (newest["pruned"], newest["steps"][0]["action"]) == (False, BULKY)


def test_a_stranger_cannot_crowd_out_the_owners_half(start_server):
    server = start_server("--max-transcripts-mib", 1)

    def play_one(run):
        session = HttpSession(server, run=run)
        session.step(BULKY)
        session.step(submit("0"))

    play_one("owners")
    server.http.headers["X-Forwarded-For"] = "192.0.2.1"
    for _ in range(PLAYED):
        play_one("bulky")
    del server.http.headers["X-Forwarded-For"]
    eventually(lambda: [row["pruned"] for row in rows(server)] == [True] * 4 + [False] * 2)
    assert not server.episodes(run="owners")[0]["pruned"]


def test_the_pages_say_so(pruned):
    oldest, *_, newest = rows(pruned)
    old, new = (pruned.http.get(f"/web/episodes/{row['id']}").text for row in (oldest, newest))
    assert "was pruned" in old and "deskgym replay" not in old
    assert "was pruned" not in new and "deskgym replay" in new
    group = pruned.http.get(f"/web/groups/{oldest['group_id']}").text
    assert group.count("was pruned") == PLAYED - KEPT and "states.csv" in group


def test_the_messages_and_the_overview_say_so_also_after_a_restart(pruned, server):
    notice = "The oldest transcripts are pruned past 1 MiB"
    assert pruned.messages().count(notice) == 1
    pruned.stop()
    pruned.start()
    assert f"{notice}, {PLAYED - KEPT} so far" in pruned.http.get("/web").text
    assert "are pruned" not in server.http.get("/web").text + server.messages()


def test_a_replay_says_so(pruned):
    for source in (["--url", pruned.url], ["--data-dir", pruned.data_dir]):
        runtime = ["--runtime-dir", pruned.home / "runtime"]
        result = deskgym("replay", rows(pruned)[0]["id"], *source, *runtime, check=False)
        assert result.returncode == 1 and "was pruned" in result.stderr


def test_exports_say_so(pruned):
    def export(form):
        result = deskgym("export", "episodes", "--out", "-", "--format", form, "--data-dir", pruned.data_dir)
        return result.stdout.splitlines(), result.stderr

    flags = [False] * KEPT + [True] * (PLAYED - KEPT)
    lines, said = export("jsonl")
    assert [json.loads(line)["pruned"] for line in lines] == flags
    assert f"without steps, as their transcripts were pruned: {PLAYED - KEPT}" in said
    lines, said = export("chat")
    assert len(lines) == KEPT and f"left out, as their transcripts were pruned: {PLAYED - KEPT}" in said
    assert [json.loads(row["pruned"]) for row in csv.DictReader(export("csv")[0])] == flags


def test_an_open_episode_is_spared_mistakes_are_counted_and_the_room_is_used_again(start_server):
    server = start_server("--max-transcripts-mib", 1)
    still_open = HttpSession(server, run="open")
    still_open.step(LIST_FILES)
    sizes = []
    with closing(sqlite3.connect(server.data_dir / "episodes.sqlite")) as log:
        for _ in range(3):
            play(server)
            eventually(lambda: sum(not row["pruned"] for row in rows(server)) == KEPT)
            sizes += log.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        mistakes = log.execute("SELECT DISTINCT count FROM tallies WHERE key = 'unknown tool'").fetchall()
    assert mistakes == [(3 * PLAYED,)]
    assert sizes[-1][0] < 3.5 * MIB
    spared = transcript(server, server.episodes(run="open")[0])
    assert (spared["pruned"], spared["steps"][0]["action"]) == (False, LIST_FILES)
