"""Any run can be chosen, compared and deleted, and a large group shows the attempt that matters."""

from contextlib import closing

import pytest
from browser import chromium_fixture, figure, visit_fixture  # noqa: F401
from ladder import attempt, ladder_server
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 800}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(ladder_server(tmp_path_factory.mktemp("tasks"))) as server:
        attempt(server, "110", run="oldest")
        for number in range(59):
            attempt(server, "0", run=f"sweep-{number}")
        attempt(server, "0" * 20 + "1" + "0" * 11, 2, run="wide", group="row-9", step=12)
        yield server


def test_the_oldest_of_over_60_runs_can_be_chosen_and_found(server, visit):
    page = visit(f"{server.url}/web")
    page.locator("[name=run]").select_option("oldest")
    page.get_by_role("button", name="Show").click()
    expect(figure(page, "episodes")).to_have_text("3")
    page.goto(f"{server.url}/web/episodes")
    page.locator("[name=run]").select_option("oldest")
    page.goto(f"{server.url}/web/runs")
    page.locator("#choice [name=b]").select_option("oldest")
    page.get_by_role("searchbox").fill("OLD")
    page.keyboard.press("Enter")
    expect(page.locator("#all-runs tbody th")).to_have_text(["oldest"])
    page.get_by_role("link", name="Take oldest as A").click()
    expect(page.locator("#comparison thead")).to_contain_text("A: oldest")


@pytest.mark.parametrize(("side", "run", "episodes"), [(0, "oldest", "3"), (1, "sweep-3", "1")])
def test_a_comparisons_task_links_keep_their_run(server, visit, side, run, episodes):
    page = visit(f"{server.url}/web/runs?a=oldest&b=sweep-3")
    page.locator("#task-ladder-L1 .rate a").nth(side).click()
    expect(page.locator("[name=run]")).to_have_value(run)
    expect(figure(page, "episodes")).to_have_text(episodes)


def test_the_one_solved_attempt_of_32_is_shown_with_its_reward_label_and_step(server, visit):
    page = visit(f"{server.url}/web/tasks/ladder-L2?run=wide")
    expect(page.locator(".group")).to_contain_text("1 of 32 solved")
    expect(page.locator(".attempt:has(.solved)")).to_contain_text("reward 1")
    page.locator(".group").get_by_role("link", name="Group").click()
    expect(page.locator("#key")).to_contain_text("run wide, label row-9, step 12")
    solved = page.locator("#attempts > section:has(.badge.solved)")
    expect(solved).to_contain_text("Reward 1")
    expect(solved).to_be_in_viewport()
    page.get_by_role("link", name="List them all").click()
    expect(page.locator("#matches")).to_have_text("32 episodes match.")


@pytest.mark.parametrize(("run", "options"), [("org/model 50% <b>&", {}), ("on-a-phone", PHONE)])
def test_deleting_a_run_asks_first_and_every_figure_follows(server, visit, run, options):
    attempt(server, "1111", 3, run=run)
    overview = visit(f"{server.url}/web?run=*")
    expect(figure(overview, "episodes")).to_have_text("98")
    page = visit(f"{server.url}/web/runs", **options)
    page.get_by_role("link", name=f"Delete {run}").click()
    expect(page.locator("h1")).to_contain_text(run)
    with page.expect_download() as download:
        page.get_by_role("link", name="download them").click()
    assert len(download.value.path().read_text().splitlines()) == 4
    page.get_by_role("link", name="Keep it").click()
    assert len(server.episodes(run=run)) == 4

    page.get_by_role("link", name=f"Delete {run}").press("Enter")
    page.get_by_role("button", name="Delete the run").press("Enter")
    expect(page.locator("#deleted")).to_contain_text("4 episodes")
    expect(page.locator("#all-runs")).not_to_contain_text(run)
    expect(figure(overview, "episodes")).to_have_text("94")
    expect(overview.locator("#task-ladder-L3 .episodes")).to_have_text("0")
