"""Deleting a run takes it out of every figure for good, and touches no other."""

import json
import signal
from contextlib import closing
from urllib.parse import quote

import pytest
from harness import Server, deskgym, eventually, submit
from history import FILE_NAME, assert_totals_are_true, everything, play, query, restart_wiped, right
from ladder import get
from wire import LIST_FILES, PROXIED, HttpSession, stats, unique

ODD_NAMES = ["org/model", "50%", "a%2Fb", "a b+c?d#e&f", "é/../\N{SNOWMAN}", "ends/", "/begins", "-x", ".."]


@pytest.fixture(scope="module")
def server():
    with closing(Server()) as server:
        yield server


def names(server):
    return [run["name"] for run in get(server, "/api/runs")["runs"]]


def delete(server, run, **options):
    # A client would resolve a bare `..` before sending it.
    return server.http.delete(f"/api/runs/{quote(run, safe='').replace('.', '%2E')}", **options)


def all_figures(server):
    curves = [get(server, "/api/curve", axis=axis) for axis in ("step", "time")]
    return everything(server), curves, get(server, "/api/runs")


def test_every_figure_is_as_if_the_run_had_never_been(start_server):
    server = start_server()
    play(server, 6, run="kept")
    before = all_figures(server)
    play(server, 9, run="spoilt")
    for seed, answer in (1, right()), (1, submit(1)), (2, submit(1)):
        HttpSession(server, task_id="line-oee-Lauto", run="spoilt", seed=seed, step=0).step(answer)
    assert get(server, "/api/weights", run="spoilt", round=0) != get(server, "/api/weights", run="x")
    assert all_figures(server) != before
    assert delete(server, "spoilt").json() == {"run": "spoilt", "deleted_episodes": 12}
    assert all_figures(server) == before
    assert_totals_are_true(server)
    assert not any(
        task["recent_groups"] for task in get(server, "/api/weights", run="spoilt", round=0)["tasks"]
    )
    for path in "/api/episodes/7", "/web/episodes/7", "/web/groups/7", "/web/runs/delete?run=spoilt":
        assert server.http.get(path).status_code == 404
    assert delete(server, "spoilt").status_code == 404


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_run_of_any_name_can_be_deleted_by_the_api_and_the_command(server, name):
    play(server, run="a/b")
    play(server, run=name)
    assert delete(server, name).json() == {"run": name, "deleted_episodes": 1}
    play(server, 2, run=name)
    assert deskgym("runs", "--url", server.url, "delete", "--", name).stdout == "episodes deleted: 2\n"
    assert name not in names(server) and "a/b" in names(server)


def test_a_run_cannot_be_mistaken_for_all_runs(server):
    play(server, run=unique())
    reply = server.http.post(
        "/reset", json={"task_id": "line-oee-L1", "run": "*"}, headers={"X-Session-Id": "new"}
    )
    # Either the name is refused, or a filter finds that run alone.
    assert reply.status_code == 422 or {row["run"] for row in server.episodes(run="*")} == {"*"}


def test_neither_a_stranger_nor_another_site_deletes_anything(server):
    run = unique()
    server.http.post(
        "/reset", json={"run": run}, headers=PROXIED | {"X-Session-Id": "new"}
    ).raise_for_status()
    play(server, 2, run=run)
    assert delete(server, run, headers=PROXIED).status_code == 401
    assert server.http.post("/web/runs/delete", data={"run": run}, headers=PROXIED).status_code == 401
    assert server.http.get("/api/runs", headers=PROXIED).status_code == 401
    from_elsewhere = {"Origin": "https://example.org"}
    assert server.http.post("/web/runs/delete", data={"run": run}, headers=from_elsewhere).status_code == 403
    assert len(server.episodes(run=run)) == 3


@pytest.mark.parametrize("way", ["api", "form"])
def test_a_filter_is_refused_as_it_would_not_be_applied(server, way):
    run = unique()
    play(server, 2, run=run)
    if way == "api":
        reply = delete(server, run, params={"step": 0})
    else:
        reply = server.http.post("/web/runs/delete?step=0", data={"run": run})
    assert (reply.status_code, len(server.episodes(run=run))) == (422, 2)


def test_the_command_names_a_run_that_is_not_there(server):
    refused = deskgym("runs", "--url", server.url, "delete", "mistyped", check=False)
    assert refused.returncode == 1 and "mistyped" in refused.stderr


def test_an_open_episode_goes_too_and_its_agent_still_gets_a_reward(server):
    run = unique()
    play(server, run=run)
    session = HttpSession(server, run=run)
    assert "in flight" in server.http.get("/web/runs/delete", params={"run": run}).text
    assert delete(server, run).json()["deleted_episodes"] == 2
    session.step(LIST_FILES)
    assert session.step(right())["reward"] == 1
    assert server.episodes(run=run) == stats(server, run=run)["tasks"] == []
    for table in "steps", "reviews", "transcripts":
        assert (
            query(server, f"SELECT episode FROM {table} WHERE episode NOT IN (SELECT id FROM episodes)") == []
        )
    play(server, run=run)
    assert [task["episodes"] for task in stats(server, run=run)["tasks"]] == [1]
    assert_totals_are_true(server)


@pytest.mark.parametrize("how", ["running", "running with a token", "stopped"])
def test_the_command_lists_and_deletes_in_a_data_folder(start_server, how):
    token = {"DESKGYM_TOKEN": "open-sesame"} if "token" in how else {}
    server = start_server(**token)
    server.http.headers["Authorization"] = "Bearer open-sesame" if token else ""
    play(server, 2, run="kept")
    play(server, 3, run="spoilt")
    assert names(server) == ["spoilt", "kept"]
    if how == "stopped":
        server.stop()

    def runs(*arguments, check=True):
        return deskgym("runs", "--data-dir", server.data_dir, *arguments, check=check, **token)

    assert [line.split()[:2] for line in runs().stdout.splitlines()[1:]] == [["spoilt", "3"], ["kept", "2"]]
    assert json.loads(runs("delete", "spoilt", "--json").stdout)["deleted_episodes"] == 3
    assert [run["name"] for run in json.loads(runs("--json").stdout)] == ["kept"]
    assert runs("delete", "spoilt", check=False).returncode == 1
    if how == "stopped":
        server.start()
    assert [task["episodes"] for task in stats(server)["tasks"]] == [2]


def test_the_command_makes_no_log_where_there_is_none(tmp_path):
    refused = deskgym("runs", "--data-dir", tmp_path / "typo", "delete", "a", check=False)
    assert refused.returncode == 1 and not (tmp_path / "typo").exists()


@pytest.mark.parametrize(
    "then", ["wiped", "killed and wiped", "deleted while stopped", "damaged", "truncated"]
)
def test_a_deleted_run_does_not_come_back(start_server, tmp_path, then):
    server = start_server("--snapshot-dir", tmp_path, "--snapshot-s", 1)
    play(server, 3, run="kept")
    play(server, 3, run="spoilt")
    server.stop()
    if then == "deleted while stopped":
        deskgym("runs", "--data-dir", server.data_dir, "delete", "spoilt")
    server.start()
    if then != "deleted while stopped":
        delete(server, "spoilt").raise_for_status()
    # Its episodes must not be taken for the deleted ones.
    play(server, 2, run="later")
    before = everything(server)

    if then in ("damaged", "truncated"):
        server.stop()
        file = server.data_dir / FILE_NAME
        data = file.read_bytes()
        file.write_bytes(b"?" * 100 + data[100:] if then == "damaged" else data[: len(data) // 2])
        server.start()
    elif then == "killed and wiped":
        unsaved = "SELECT (SELECT count(*) FROM unsaved) + needs_whole_snapshot FROM log"
        eventually(lambda: query(server, unsaved) == [(0,)])
        restart_wiped(server, signal.SIGKILL)
    else:
        restart_wiped(server)
    assert names(server) == ["later", "kept"] and everything(server) == before
    restart_wiped(server)
    assert everything(server) == before


def test_a_damaged_log_without_snapshots_does_not_give_a_deleted_run_back(start_server):
    server = start_server()
    play(server, 3, run="kept")
    # Enough to leave whole pages free.
    play(server, 60, run="spoilt")
    delete(server, "spoilt").raise_for_status()
    before = everything(server)
    server.stop()
    with open(server.data_dir / FILE_NAME, "r+b") as file:
        file.write(b"?" * 4096)
    server.start()
    assert "damaged" in server.messages() and everything(server) == before


def test_a_deleted_episodes_address_never_leads_to_another(start_server):
    server = start_server()
    play(server, 2, run="spoilt")
    delete(server, "spoilt").raise_for_status()
    server.stop()
    server.start()
    play(server, run="later")
    assert server.episodes()[0]["id"] == 3
