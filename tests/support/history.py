"""Plays varied episodes, and reads back all that a log should keep of them."""

import functools
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager

from harness import show, submit
from wire import END_EPISODE, LIST_FILES, TASK, HttpSession, transcript

FILE_NAME = "episodes.sqlite"
MISTAKE = {"tool": "no_such_tool", "args": {"padding": "é" * 5000}}


@functools.cache
def right():
    return show(TASK, 1)["reference"][0]


def play(server, count=1, **labels):
    endings = [right(), submit(0), END_EPISODE]
    for number in range(count):
        session = HttpSession(server, **{"step": number} | labels)
        session.step(MISTAKE if number % 2 else LIST_FILES)
        assert session.step(endings[number % 3])["done"]


def figures(server):
    return server.http.get("/api/stats").raise_for_status().json()["tasks"]


def counted(server):
    return sum(task["episodes"] for task in figures(server))


def query(server, sql, *values):
    with closing(sqlite3.connect(f"file:{server.data_dir / FILE_NAME}?mode=ro", uri=True)) as log:
        return log.execute(sql, values).fetchall()


def everything(server):
    """The transcripts, the figures, and the totals and the token that the API does not give."""
    tallies = "SELECT run, task_id, kind, key, count FROM scopes JOIN series ON scope = scopes.id "
    tallies += "JOIN tallies ON series = series.id ORDER BY 1, 2, 3, 4"
    return {
        "episodes": [transcript(server, row) for row in server.episodes(limit=1000)],
        "figures": figures(server),
        "tallies": query(server, tallies),
        "sizes": query(server, "SELECT bytes FROM transcripts_total"),
        "token": query(server, "SELECT drawn_token FROM log"),
    }


def assert_totals_are_true(server):
    assert query(server, "SELECT count(reward) FROM episodes") == [(counted(server),)]
    tallied = "SELECT key, sum(count) FROM scopes JOIN series ON scope = scopes.id JOIN tallies "
    tallied += "ON series = series.id WHERE run = '' AND kind = ? GROUP BY 1"
    for kind, source in ("outcome", "episodes"), ("mistake", "episodes JOIN steps ON episode = id"):
        plain = f"SELECT {kind}, count(*) FROM {source} WHERE outcome NOTNULL AND {kind} NOTNULL GROUP BY 1"
        assert query(server, tallied, kind) == query(server, plain)
    size = "SELECT total(length(CAST(ifnull(action, '') || observation AS BLOB))) "
    size += "FROM episodes JOIN steps ON episode = id WHERE outcome NOTNULL"
    reviews = "SELECT total(length(CAST(ifnull(expected, '') || ifnull(explanation, '') || files || contents "
    reviews += "AS BLOB))) FROM reviews"
    plain = query(server, f"SELECT ({size}) + ({reviews})")
    assert query(server, "SELECT bytes FROM transcripts_total") == plain


def restart_wiped(server, how=signal.SIGTERM, meanwhile=lambda: None):
    server.stop(how)
    shutil.rmtree(server.data_dir)
    meanwhile()
    server.start()


@contextmanager
def write_lock(server):
    with closing(sqlite3.connect(server.data_dir / FILE_NAME, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def page(server):
    return server.http.get("/web").raise_for_status().text
