"""A page shows the busiest recent run, says what it leaves out, and leads to it."""

import re
from contextlib import closing

import pytest
from browser import chromium_fixture, figure, visit_fixture  # noqa: F401
from clock import Clock
from harness import Server
from ladder import SOURCE, attempt, attempt_in_terminal, get, ladder_folder, ladder_server
from own_tasks import TEST_SEED
from playwright.sync_api import expect
from wire import PROXIED, stats

DAY = 86_400


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    clock = Clock(tmp_path_factory.mktemp("clock"))
    clock.set_ahead(-7 * DAY)
    with closing(ladder_server(tmp_path_factory.mktemp("tasks"), **clock.environment)) as server:
        attempt(server, "10" * 15, run="last-week")
        clock.set_ahead(0)
        attempt_in_terminal(server, "110" * 3, run="overnight")
        attempt(server, "1", run="overnight")
        attempt_in_terminal(server, "10", run="shell-only")
        attempt(server, "100", run="held-out-only", seed=TEST_SEED)
        attempt(server, "1000", run="smoke")
        yield server


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """`ladder` was edited and `gone` removed, after the run `before` and midway through `across`."""
    folder = ladder_folder(tmp_path_factory.mktemp("tasks"), gone=SOURCE)
    with closing(Server("--tasks-dir", folder)) as server:
        attempt(server, "1110", run="before")
        attempt(server, "10", run="before", task_id="gone-L1")
        attempt(server, "00000", run="across", step=0)
        server.stop()
        (folder / "gone.py").unlink()
        ladder_folder(folder, ladder=SOURCE.replace("Give it.", "Give it now."))
        server.start()
        attempt(server, "111", run="across", step=0)
        yield server


def follow(page, words):
    page.locator("#left-out").get_by_role("link", name=words).click()


def test_the_default_view_is_the_busiest_recent_run_and_leads_to_the_rest(server, visit):
    page = visit(f"{server.url}/web")
    expect(figure(page, "episodes")).to_have_text("9")
    expect(page.locator("#left-out")).to_have_text(
        "This is overnight, the busiest recent run. "
        "Left out: 39 episodes outside this run; 1 episode through tools."
    )
    follow(page, "through tools")
    expect(figure(page, "episodes")).to_have_text("1")
    expect(page.locator("[name=run]")).to_have_value("overnight")
    page.go_back()
    follow(page, "outside this run")
    expect(figure(page, "episodes")).to_have_text("35")
    expect(page.locator("#left-out")).to_contain_text("11 episodes through terminal")


def test_the_default_views_links_keep_to_its_run(server, visit):
    page = visit(f"{server.url}/web")
    page.locator("#values summary").click()
    address = page.get_by_role("link", name="As JSON").get_attribute("href")
    curve = server.http.get(address).json()
    assert (curve["run"], curve["interface"]) == ("overnight", "terminal")
    assert sum(point["episodes"] for point in curve["lines"][0]["points"]) == 9
    page.locator("#task-ladder-L1 a").click()
    expect(figure(page, "mean-reward")).to_have_text("0.667")


def test_a_strangers_default_view_names_no_run(server):
    for path in ["/web", "/web/tasks/ladder-L1", "/web/runs", "/api/stats", "/api/curve"]:
        text = server.http.get(path, headers=PROXIED).raise_for_status().text
        assert not re.search("overnight|last-week|smoke|shell-only", text), path
    for path in ["/web?run=smoke", "/api/curve?run=smoke", "/api/compare?a=smoke&b=overnight"]:
        assert server.http.get(path, headers=PROXIED).status_code in (401, 403), path


def test_choosing_a_run_of_another_interface_or_split_shows_that_run(server, visit):
    page = visit(f"{server.url}/web?run=overnight")
    page.locator("#interfaces").get_by_role("link", name="tools").click()
    for run, episodes in ("shell-only", "2"), ("held-out-only", "3"):
        page.locator("[name=run]").select_option(run)
        page.get_by_role("button", name="Show").click()
        expect(figure(page, "episodes")).to_have_text(episodes)


@pytest.mark.parametrize("path", ["/web", "/web/tasks/ladder-L1"])
@pytest.mark.parametrize(
    ("query", "switch", "choice", "episodes"),
    [
        ("run=shell-only&interface=tools", "#interfaces", "terminal", "2"),
        ("run=held-out-only&split=train", "#splits", "test", "3"),
    ],
)
def test_an_empty_view_has_a_switch_to_what_the_run_played(
    server, visit, path, query, switch, choice, episodes
):
    page = visit(f"{server.url}{path}?{query}")
    expect(page.locator("#none")).to_contain_text("another interface, split or version")
    page.locator(switch).get_by_role("link", name=choice).click()
    expect(figure(page, "episodes")).to_have_text(episodes)


@pytest.mark.parametrize(
    ("other", "episodes", "words"), [("shell-only", 2, "terminal"), ("held-out-only", 3, "test")]
)
def test_runs_with_nothing_in_common_are_compared_with_a_warning(server, visit, other, episodes, words):
    (row,) = get(server, "/api/compare", a="smoke", b=other)["tasks"]
    assert (row["a"]["episodes"], row["b"]["episodes"]) == (4, episodes)
    page = visit(f"{server.url}/web/runs?a=smoke&b={other}")
    expect(page.locator("#mismatch")).to_contain_text(words)
    page.locator("#choice").get_by_role("link", name=words).click()
    expect(page.locator("#mismatch")).to_contain_text("Run A has no episode")
    page.get_by_role("link", name="Compare what they have").click()
    page.locator("#task-ladder-L1 .rate a").last.click()
    expect(figure(page, "episodes")).to_have_text(str(episodes))


def test_runs_are_compared_in_the_interface_that_they_share(server):
    compared = get(server, "/api/compare", a="smoke", b="overnight")
    assert [compared[side]["interface"] for side in "ab"] == ["tools", "tools"]
    assert compared["tasks"][0]["b"]["episodes"] == 1


def test_figures_of_earlier_versions_are_one_click_away(upgraded, visit):
    page = visit(f"{upgraded.url}/web?run=across")
    expect(figure(page, "solve-rate")).to_have_text("100%")
    follow(page, "5 episodes of earlier versions")
    expect(figure(page, "solve-rate")).to_have_text("0%")
    page.locator("#task-ladder-L1 a").click()
    expect(page.locator("#tiles #episodes")).to_contain_text("no longer served")
    expect(figure(page, "episodes")).to_have_text("5")
    follow(page, "3 episodes of the versions served now")
    expect(figure(page, "episodes")).to_have_text("3")
    follow(page, "5 episodes of version")
    expect(figure(page, "episodes")).to_have_text("5")


def test_a_removed_task_keeps_its_figures_and_its_episodes(upgraded, visit):
    page = visit(f"{upgraded.url}/web?run=before")
    follow(page, "6 episodes of earlier versions")
    expect(page.locator("#tasks tbody .episodes")).to_have_count(2)
    page.locator("#task-gone-L1 a").click()
    expect(page.locator("#summary")).to_contain_text("no longer has this task")
    expect(figure(page, "solve-rate")).to_have_text("50%")
    page.get_by_role("link", name="Its episodes", exact=True).click()
    expect(page.locator("#matches")).to_have_text("2 episodes match.")
    page.locator("#list td:first-child a").first.click()
    page.locator("#facts").get_by_role("link", name="gone-L1").click()
    expect(figure(page, "episodes")).to_have_text("2")


def test_no_figure_mixes_two_versions(upgraded):
    def counts(**filters):
        return sorted(
            (task["episodes"], task["mixed_groups"]) for task in stats(upgraded, **filters)["tasks"]
        )

    assert counts(run="across") == [(3, 0), (5, 0)]
    assert counts(run="across", family_version="current") == [(3, 0)]
    assert counts(run="across", family_version="earlier") == [(5, 0)]
    row = get(upgraded, "/api/compare", a="before", b="across", task_id="ladder-L1")["tasks"][0]
    assert (row["a"]["episodes"], row["b"]["episodes"], row["change"]["difference"]) == (4, 5, -0.75)


@pytest.mark.parametrize(("version", "episodes"), [("current", 3), ("earlier", 5)])
def test_a_point_of_the_overview_leads_only_to_episodes_of_its_version(upgraded, visit, version, episodes):
    page = visit(f"{upgraded.url}/web?run=across&family_version={version}")
    expect(page.locator("#line-train title")).to_contain_text([f"of {episodes}"])
    page.locator("#line-train a").click()
    page.wait_for_url("**/web/episodes?*")
    assert page.locator("#matches").inner_text() == f"{episodes} episodes match."
