"""The log outlasts a wiped disk, by way of snapshots in a bucket."""

import os
import shutil
import signal
import subprocess
import threading

import pytest
from harness import IS_ROOT, ORDINARY_UID, deskgym, eventually
from history import (
    MISTAKE,
    assert_totals_are_true,
    counted,
    everything,
    page,
    play,
    query,
    restart_wiped,
    right,
)
from wire import END_EPISODE, MIB, HttpSession

NO_BUCKET = "history will not last"
NOT_KEPT = "History is not being kept"


def snapshots(folder, kind):
    return sorted(folder.glob(f"{kind}-*.sqlite"))


def is_saved(server):
    return query(server, "SELECT (SELECT count(*) FROM unsaved), needs_whole_snapshot FROM log") == [(0, 0)]


def take_whole(server, folder):
    """A start without the bucket makes the next start with it take a whole snapshot."""
    before, arguments = snapshots(folder, "whole"), server.arguments
    for server.arguments in arguments[:3], arguments:
        server.stop()
        server.start()
    eventually(lambda: is_saved(server) and snapshots(folder, "whole") != before)


def bulky(server, mib):
    HttpSession(server).step({"tool": "submit", "args": {"answer": "x" * int(mib * MIB)}})


def test_a_stop_saves_episodes_ids_groups_figures_and_the_token(start_server, tmp_path):
    server = start_server(DESKGYM_BUCKET=tmp_path, SPACE_ID="me/deskgym")
    first = HttpSession(server, run="a")
    play(server, 5, run="a")
    first.step(right())
    play(server, 2, group="g")
    before = everything(server)
    for _ in range(2):
        restart_wiped(server)
        assert everything(server) == before
    play(server)
    assert (server.episodes()[0]["id"], counted(server)) == (9, 9)
    assert NO_BUCKET not in page(server)


def test_the_timer_saves_under_load_and_a_kill_loses_nothing_that_it_saved(start_server, tmp_path):
    server = start_server("--snapshot-dir", tmp_path, "--snapshot-s", 1)
    enough = threading.Event()
    player = threading.Thread(target=lambda: [play(server, 6) for _ in iter(enough.is_set, True)])
    player.start()
    try:
        eventually(lambda: len(snapshots(tmp_path, "changes")) >= 3)
    finally:
        enough.set()
        player.join()
    eventually(lambda: is_saved(server))
    before = everything(server)
    restart_wiped(server, signal.SIGKILL)
    assert everything(server) == before


def test_a_snapshot_holds_what_changed_and_much_change_does_not_wait_for_the_timer(start_server, tmp_path):
    server = start_server("--snapshot-dir", tmp_path, "--snapshot-s", 3600)
    for _ in range(12):
        bulky(server, 0.5)
    eventually(lambda: snapshots(tmp_path, "changes"))
    server.stop()
    before = set(tmp_path.iterdir())
    server.start()
    server.stop()
    assert set(tmp_path.iterdir()) == before
    server.start()
    play(server)
    server.stop()
    (new,) = set(tmp_path.iterdir()) - before
    assert new.stat().st_size < (server.data_dir / "episodes.sqlite").stat().st_size / 20


@pytest.mark.long
def test_many_changes_bring_a_whole_snapshot(start_server, tmp_path):
    server = start_server("--snapshot-dir", tmp_path)
    for _ in range(16):
        assert len(snapshots(tmp_path, "whole")) <= 1
        HttpSession(server).step(END_EPISODE)
        server.stop()
        server.start()
    eventually(lambda: len(snapshots(tmp_path, "whole")) == 2)


def test_a_file_is_deleted_once_two_whole_snapshots_hold_it(start_server, tmp_path):
    server = start_server("--snapshot-dir", tmp_path)
    (tmp_path / "upload-00000001-0.part").write_text("what a killed server left")
    (tmp_path / "notes-1-2-3.sqlite").write_text("somebody else's")
    play(server, 2)
    take_whole(server, tmp_path)
    (changes,) = snapshots(tmp_path, "changes")
    take_whole(server, tmp_path)
    eventually(lambda: not changes.exists() and len(list(tmp_path.iterdir())) == 3)
    assert len(snapshots(tmp_path, "whole")) == 2 and (tmp_path / "notes-1-2-3.sqlite").exists()
    before = everything(server)
    restart_wiped(server)
    assert everything(server) == before


@pytest.mark.parametrize(
    "tear",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data.replace(b"line-", b"LINE-")],
)
def test_a_torn_snapshot_is_set_aside_and_others_hold_its_episodes(start_server, tmp_path, tear):
    server = start_server("--snapshot-dir", tmp_path, "--snapshot-s", 1)
    for _ in range(2):
        play(server, 2)
        eventually(lambda: is_saved(server))
    take_whole(server, tmp_path)
    before = everything(server)

    def tear_two():
        for path in snapshots(tmp_path, "whole")[-1], snapshots(tmp_path, "changes")[0]:
            path.write_bytes(tear(path.read_bytes()))

    restart_wiped(server, meanwhile=tear_two)
    assert everything(server) == before and len(list(tmp_path.glob("*.torn"))) == 2
    eventually(lambda: len(snapshots(tmp_path, "whole")) == 2)


def test_pruned_episodes_come_back_with_their_mistakes(start_server, tmp_path):
    server = start_server("--snapshot-dir", tmp_path, "--max-transcripts-mib", 1)
    play(server, 4)
    for _ in range(3):
        bulky(server, 0.4)
    eventually(lambda: sum(row["pruned"] for row in server.episodes()) == 5)
    before = everything(server)
    restart_wiped(server)
    assert everything(server) == before


def test_a_log_that_exists_and_a_bucket_of_another_both_keep_their_episodes(start_server, tmp_path):
    old, new = start_server("--snapshot-dir", tmp_path), start_server()
    play(old, 5, run="old")
    old.stop()
    play(new, 3, run="new")
    own = new.episodes()
    new.arguments += ["--snapshot-dir", tmp_path]
    for _ in range(3):
        take_whole(new, tmp_path)
    assert counted(new) == 8 and new.episodes(run="new") == own
    restart_wiped(new)
    assert counted(new) == 8
    assert_totals_are_true(new)


@pytest.mark.parametrize("first_to_stop", ["old", "new"])
def test_servers_that_overlap_on_one_bucket_lose_nothing(start_server, tmp_path, first_to_stop):
    old = start_server("--snapshot-dir", tmp_path, "--snapshot-s", 1)
    play(old, 2, run="both")
    # It is open in the whole snapshot that the next server takes of what it has restored.
    straddling = HttpSession(old, run="straddling")
    straddling.step(MISTAKE)
    for path in snapshots(tmp_path, "whole"):
        path.unlink()
    eventually(lambda: is_saved(old) and snapshots(tmp_path, "whole"))
    new = start_server("--snapshot-dir", tmp_path, "--snapshot-s", 1)
    assert [row["outcome"] for row in new.episodes(run="straddling")] == ["abandoned"]
    assert query(new, "SELECT drawn_token FROM log") == query(old, "SELECT drawn_token FROM log")
    straddling.step(right())
    play(old, 6, run="both")
    play(new, 3, run="both")

    leaving, staying = (old, new) if first_to_stop == "old" else (new, old)
    leaving.stop()
    eventually(lambda: counted(staying) == 12)
    for _ in range(2):
        assert len(staying.episodes()) == counted(staying) == 12
        assert [row["outcome"] for row in staying.episodes(run="straddling")] == ["solved"]
        groups = {(row["step"], row["group_id"]) for row in staying.episodes(run="both")}
        assert sorted(step for step, _ in groups) == list(range(6))
        assert_totals_are_true(staying)
        take_whole(staying, tmp_path)
        restart_wiped(staying)


def test_a_bucket_that_hangs_holds_up_no_stop(start_server, tmp_path):
    server = start_server("--snapshot-dir", tmp_path)
    # Whoever opens a pipe waits for its other end.
    os.mkfifo(tmp_path / "changes-00000009-1-0000000000000000.sqlite")
    server.stop()
    server.start()
    play(server, 2)
    assert server.stop() == 0 and len(snapshots(tmp_path, "changes")) == 2

    shutil.rmtree(server.data_dir)
    server.process = subprocess.Popen([server.binary, *server.arguments], env=server.environment)
    eventually((server.data_dir / "episodes.sqlite").exists)
    assert server.stop() == 0
    (tmp_path / "changes-00000009-1-0000000000000000.sqlite").unlink()
    server.start()
    eventually(lambda: counted(server) == 2)


def test_a_failing_bucket_is_shown_and_tried_again_while_episodes_go_on(start_server, tmp_path):
    folder = tmp_path / "bucket"
    server = start_server("--snapshot-dir", folder, "--snapshot-s", 1)
    eventually(lambda: is_saved(server))
    shutil.rmtree(folder)
    folder.touch()
    play(server, 2)
    eventually(lambda: NOT_KEPT in page(server))
    folder.unlink()
    eventually(
        lambda: is_saved(server) and snapshots(folder, "whole") and 'class="alert"' not in page(server)
    )
    restart_wiped(server, signal.SIGKILL)
    assert counted(server) == 2


def test_an_unwritable_default_bucket_is_a_warning_and_a_named_folder_an_error(start_server):
    server = start_server(uid=ORDINARY_UID)
    bucket = server.home / "bucket"
    bucket.mkdir(0o555)
    server.stop()
    server.environment |= {"DESKGYM_BUCKET": str(bucket), "DESKGYM_SNAPSHOT_S": "1"}
    server.start()
    play(server, 2)
    remedy = f"Let uid {ORDINARY_UID if IS_ROOT else os.geteuid()} write there"
    eventually(lambda: remedy in page(server))
    assert server.messages().count(remedy) == 1
    bucket.chmod(0o777)
    eventually(lambda: is_saved(server) and NOT_KEPT not in page(server))
    restart_wiped(server)
    assert counted(server) == 2

    options = [
        "--port",
        0,
        "--data-dir",
        server.home / "other",
        "--snapshot-dir",
        server.home / "server.log/x",
    ]
    result = deskgym("serve", *options, check=False)
    assert result.returncode == 1 and "cannot keep snapshots" in result.stderr


def test_only_a_space_without_a_bucket_is_warned(server, start_server, tmp_path):
    # A blank variable means the default.
    space = start_server(SPACE_ID="me/deskgym", DESKGYM_BUCKET=tmp_path / "none", DESKGYM_UNSEEDED="")
    assert NO_BUCKET in page(space) and NO_BUCKET not in page(server)
