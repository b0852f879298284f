"""A log and a snapshot that commit cb40918 wrote open whole. `format_1/record.py` made them."""

import shutil

import pytest
from harness import deskgym
from released_log import FORMS, assert_holds, assert_reports, exported, reports, unpack
from wire import END_EPISODE, HttpSession


def test_the_fixtures_have_every_interface_and_outcome():
    rows = reports("snapshot")["/api/episodes"]["episodes"]
    assert {row["interface"] for row in rows} == {"tools", "terminal", "evidence", "manager"}
    outcomes = {"solved", "wrong", "gave_up", "out_of_calls", "abandoned", "error"}
    assert {row["outcome"] for row in rows} == outcomes
    assert {row["split"] for row in rows} == {"train", "test"} and any(row["pruned"] for row in rows)


@pytest.mark.parametrize("form", FORMS)
def test_the_log_is_exported_before_any_server_has_opened_it(tmp_path, form):
    unpack("episodes.sqlite*", tmp_path)
    options = ["--out", "-", "--format", form, "--since", "2020-01-01", "--data-dir", tmp_path]
    found = exported(deskgym("export", "episodes", *options).stdout, form)
    then = reports("log")[form]
    assert len(found) == len(then)
    # The next server abandons the one episode that is open.
    ended = [pair for pair in zip(found, then, strict=True) if pair[0]["outcome"]]
    assert len(ended) >= len(then) - 1
    for row, earlier in ended:
        assert_holds(row, earlier, form)


@pytest.mark.parametrize(
    ("log", "snapshot", "source"), [(True, False, "log"), (False, True, "snapshot"), (True, True, "log")]
)
def test_it_opens_whole_and_goes_on(start_server, tmp_path, log, snapshot, source):
    server = start_server()
    server.stop()
    shutil.rmtree(server.data_dir)
    if log:
        unpack("episodes.sqlite*", server.data_dir)
    if snapshot:
        unpack("snapshot-*", tmp_path)
    server.arguments += ["--snapshot-dir", tmp_path]
    server.start()
    assert_reports(server, source)

    HttpSession(server).step(END_EPISODE)
    newest, *earlier = server.episodes()
    assert newest["id"] == earlier[0]["id"] + 1 == len(earlier) + 1
    routes = [route for route in reports(source) if route not in FORMS]
    before = [server.http.get(route).json() for route in routes]
    server.stop()
    shutil.rmtree(server.data_dir)
    server.start()
    assert [server.http.get(route).json() for route in routes] == before
