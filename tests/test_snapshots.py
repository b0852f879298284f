"""The log outlasts a wiped disk, by way of snapshots in a bucket."""

import shutil
import signal
import sqlite3
import threading

import pytest
from harness import eventually

NO_BUCKET = "history will not last"


def play(server, count=1):
    for _ in range(count):
        server.http.post("/reset", json={"task_id": "exact-count-L1"}).raise_for_status()
        server.http.post("/step", json={"action": {"tool": "end_episode"}}).raise_for_status()


def restart_wiped(server, how=signal.SIGTERM, meanwhile=lambda: None):
    server.stop(how)
    shutil.rmtree(server.data_dir)
    meanwhile()
    server.start()


def counted(server):
    return sum(task["episodes"] for task in server.http.get("/api/stats").json()["tasks"])


def snapshots(folder):
    return sorted(folder.glob("snapshot-*.sqlite"))


def test_a_snapshot_at_shutdown_brings_back_episodes_transcripts_and_figures(start_server, tmp_path):
    server = start_server(DESKGYM_BUCKET=tmp_path, SPACE_ID="me/deskgym")
    play(server, 3)
    before = server.episodes(), server.http.get("/api/episodes/2").json()
    restart_wiped(server)
    assert (server.episodes(), server.http.get("/api/episodes/2").json()) == before
    play(server)
    assert (server.episodes()[0]["id"], counted(server)) == (4, 4)
    assert NO_BUCKET not in server.http.get("/web").text


def test_the_timer_takes_consistent_ones_under_load_and_keeps_three(start_server, tmp_path):
    server = start_server("--snapshot-dir", tmp_path, "--snapshot-s", 1)
    enough = threading.Event()
    player = threading.Thread(target=lambda: [play(server) for _ in iter(enough.is_set, True)])
    player.start()
    try:
        eventually(lambda: list(tmp_path.glob("snapshot-00000004-*")) and len(snapshots(tmp_path)) == 3)
    finally:
        enough.set()
        player.join()
    restart_wiped(server, signal.SIGKILL)
    with sqlite3.connect(f"file:{snapshots(tmp_path)[-1]}?immutable=1", uri=True) as snapshot:
        (ended,) = snapshot.execute("SELECT count(*) FROM episodes WHERE outcome = 'gave_up'").fetchone()
    assert counted(server) == ended > 0


@pytest.mark.parametrize(
    "tear",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data.replace(b"exact", b"EXACT")],
)
def test_a_torn_snapshot_is_set_aside_for_the_last_sound_one(start_server, tmp_path, tear):
    server = start_server("--snapshot-dir", tmp_path)
    play(server, 2)
    restart_wiped(server)
    play(server)

    def tear_the_newest():
        newest = snapshots(tmp_path)[-1]
        newest.write_bytes(tear(newest.read_bytes()))
        (tmp_path / "snapshot.part").write_bytes(b"what a killed server left")

    restart_wiped(server, meanwhile=tear_the_newest)
    assert counted(server) == 2 and len(list(tmp_path.glob("*.torn"))) == 1
    play(server, 3)
    restart_wiped(server)
    assert counted(server) == 5


def test_a_log_that_exists_is_kept_and_does_not_push_out_a_longer_history(start_server, tmp_path):
    old = start_server("--snapshot-dir", tmp_path)
    play(old, 9)
    old.stop()
    (longer,) = snapshots(tmp_path)
    new = start_server()
    new.arguments += ["--snapshot-dir", tmp_path]
    for _ in range(5):
        play(new)
        new.stop()
        new.start()
    assert counted(new) == 5 and longer in snapshots(tmp_path)


def test_a_failing_bucket_is_shown_and_tried_again_while_episodes_go_on(start_server, tmp_path):
    server = start_server("--snapshot-dir", tmp_path, "--snapshot-s", 1)
    (tmp_path / "snapshot.part").mkdir()
    play(server)
    eventually(lambda: "History is not being kept" in server.http.get("/web").text)
    (tmp_path / "snapshot.part").rmdir()
    eventually(lambda: snapshots(tmp_path) and "History is not" not in server.http.get("/web").text)


def test_only_a_space_without_a_bucket_is_warned(server, start_server, tmp_path):
    # A blank variable means the default.
    space = start_server(SPACE_ID="me/deskgym", DESKGYM_BUCKET=tmp_path / "none", DESKGYM_UNSEEDED="")
    assert NO_BUCKET in space.http.get("/web").text and NO_BUCKET not in server.http.get("/web").text
