"""Behind deploy/nginx.conf, two replicas and their hub serve a browser and a trainer as one server would."""

import json
import signal
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from browser import RIGHT, WRONG, call_tool, chromium_fixture, figure, sign_in, start_episode, visit_fixture  # noqa: F401
from drills.fleet import AUTO, TOKEN, fleet, until_sent
from harness import deskgym, submit
from nginx import nginx_before
from playwright.sync_api import expect
from wire import END_EPISODE, MIB, RESET, HttpSession, ask, open_socket

RUN = "split"
PREFIXES = ["", f"/t/{TOKEN}"]
PADDING = {"tool": "no_such_tool", "args": {"padding": "x" * (MIB // 2)}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """It has one mixed group of four, split between the replicas."""
    with ExitStack() as stack:
        hub, replicas = stack.enter_context(fleet(2))
        url = stack.enter_context(nginx_before(replicas, hub, tmp_path_factory.mktemp("nginx")))
        http = stack.enter_context(httpx.Client(base_url=url, headers={"X-Deskgym-Token": TOKEN}, timeout=90))
        site = SimpleNamespace(url=url, http=http, hub=hub, replicas=replicas)
        for answer in RIGHT, WRONG, RIGHT, WRONG:
            with open_socket(site, f"/t/{TOKEN}/ws") as socket:
                ask(socket, "reset", RESET | {"task_id": AUTO, "run": RUN, "step": 1})
                assert ask(socket, "step", submit(answer))["data"]["done"]
        assert [len(replica.episodes()) for replica in replicas] == [2, 2]
        until_sent(*replicas)
        HttpSession(hub, run="other").step(END_EPISODE)
        yield site


@pytest.mark.parametrize("prefix", [*PREFIXES, "/tools", f"/t/{TOKEN}/terminal"])
def test_the_logs_routes_are_the_hubs(site, prefix):
    newest = site.hub.episodes(run=RUN)[0]["id"]
    routes = [f"{name}?run={RUN}" for name in ("episodes", "export", "stats", "curve")]
    for route in *routes, "runs", f"episodes/{newest}", f"compare?a={RUN}&b=other":
        servers = site, site.hub, site.replicas[0]
        found, hubs, replicas = (each.http.get(f"{prefix}/api/{route}") for each in servers)
        assert found.raise_for_status().text == hubs.text != replicas.text, route


def test_the_split_group_counts_as_one_in_the_figures_and_the_weights(site):
    (task,) = site.http.get("/api/stats", params={"run": RUN}).json()["tasks"]
    assert (task["episodes"], task["groups"], task["mixed_groups"]) == (4, 1, 1)
    weights = site.http.get("/api/weights", params={"run": RUN, "levels": "auto"}).json()["tasks"]
    assert [row["task_id"] for row in weights if row["recent_mixed_groups"]] == [AUTO]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_the_dashboard_is_the_hubs_and_its_playground_and_downloads_work(site, visit, prefix):
    page = visit(site.url + prefix, expected="status of 401")
    expect(page).to_have_url(f"{site.url}{prefix}/web")
    if not prefix:
        page.goto(f"{site.url}/web/sign-in")
        sign_in(page, TOKEN)
        page.wait_for_url(f"{site.url}/web")
    page.goto(f"{site.url}{prefix}/web?run={RUN}")
    expect(figure(page, "episodes")).to_have_text("4")
    expect(page.locator("#feed-status")).to_have_text("Live")
    expect(page.locator("#replica")).to_have_count(0)

    address = f"{prefix}/api/export?run={RUN}"
    ticket = page.request.post(f"{site.url}{prefix}/web/tickets", data={"address": address}).json()["address"]
    assert len(httpx.get(site.url + ticket).raise_for_status().text.splitlines()) == 4

    page.goto(f"{site.url}{prefix}/web/playground")
    start_episode(page)
    expect(call_tool(page, "python", code="print(6 * 7)")).to_contain_text("42")
    page.reload()
    expect(page.locator(".turn")).to_have_count(1)
    call_tool(page, "submit", answer=RIGHT)
    played = site.hub.episodes(run="playground")[0]
    assert (played["outcome"], played["calls"]) == ("solved", 2)
    expect(page.locator(f'a[href="{prefix}/web/episodes/{played["id"]}"]')).to_be_visible()


def test_a_large_log_is_imported_and_its_run_deleted(site, start_server):
    source = start_server()
    session = HttpSession(source, run="imported")
    for action in PADDING, PADDING, PADDING, END_EPISODE:
        session.step(action)
    source.stop()
    deskgym("import", source.data_dir, "--url", site.url, DESKGYM_TOKEN=TOKEN)
    (episode,) = site.http.get("/api/export?run=imported").text.splitlines()
    assert [step["action"] for step in json.loads(episode)["steps"]] == [PADDING] * 3 + [END_EPISODE]
    site.http.delete("/api/runs/imported").raise_for_status()
    assert site.hub.episodes(run="imported") == []


@pytest.mark.parametrize("prefix", ["", "/tools"])
def test_a_trainers_http_session_does_not_need_the_hub(site, prefix):
    site.hub.stop(signal.SIGKILL)
    try:
        assert site.http.get("/web").status_code == 502
        reset = site.http.post(f"{prefix}/reset", json=RESET, headers={"X-Session-Id": "new"})
        session = {"X-Session-Id": reset.raise_for_status().headers["X-Session-Id"]}
        step = site.http.post(f"{prefix}/step", json={"action": submit(RIGHT)}, headers=session)
        assert step.json()["reward"] == 1
        assert site.http.get(f"{prefix}/api/tools", params={"task_id": RESET["task_id"]}).is_success
    finally:
        site.hub.start()
