"""The pages show what was played, and their addresses hold every filter."""

import csv
import re

import pytest
from browser import RIGHT, WRONG, chromium_fixture, figure, play, visit_fixture  # noqa: F401
from harness import Server, python, show
from playwright.sync_api import expect
from wire import LIST_FILES

IDLE_AS_RUNNING, ROWS_AS_MINUTES = "80.2", "50.0"
TEST_SEED = 1 << 52


def reference(task_id, seed=1):
    return show(task_id, seed)["reference"][-1]["args"]["answer"]


@pytest.fixture(scope="module")
def played():
    server = Server()
    # line-oee-L1: 6 of 16 solved, in four groups of which two are mixed.
    play(server, *[IDLE_AS_RUNNING] * 4, run="old", step=0, group="a")
    play(server, RIGHT, IDLE_AS_RUNNING, ROWS_AS_MINUTES, ROWS_AS_MINUTES, run="old", step=10, group="b")
    play(server, RIGHT, WRONG, WRONG, run="old", step=20, group="c")
    mistakes = [python("1 / 0")] * 3 + [{"tool": "guess", "args": {}}]
    play(server, WRONG, calls=mistakes, run="old", step=20, group="c")
    play(server, *[RIGHT] * 4, run="old", step=40, group="d")
    easy = reference("line-oee-L2")
    play(server, *[easy] * 12, calls=[LIST_FILES], task_id="line-oee-L2", run="old", step=40, group="e")
    play(server, *[WRONG] * 12, task_id="line-oee-L3", run="old", step=40, group="f")
    play(server, reference("line-oee-L1", TEST_SEED), *[WRONG] * 3, seed=TEST_SEED, run="old", step=40)
    play(server, *[RIGHT] * 8, *[WRONG] * 8, run="new")
    play(server, *[WRONG] * 12, task_id="line-oee-L2", run="new")
    yield server
    server.close()


@pytest.fixture
def compared(start_server):
    server = start_server()
    play(server, *[RIGHT] * 6, *[WRONG] * 10, run="old")
    play(server, *[RIGHT] * 8, *[WRONG] * 8, run="new")
    play(server, *[reference("line-oee-L2")] * 12, task_id="line-oee-L2", run="old")
    play(server, *[WRONG] * 12, task_id="line-oee-L2", run="new")
    for seed in range(12):
        play(server, reference("loan-desk-L1", seed), task_id="loan-desk-L1", seed=seed, run="old")
        play(server, WRONG, task_id="loan-desk-L1", seed=seed, run="new")
    return server


def cells(page, task_id):
    return page.locator(f"#task-{task_id} td")


def listed(page):
    return [int(text[1:]) for text in page.locator("#list td:first-child").all_inner_texts()]


def test_the_overview_counts_what_was_played(played, visit):
    page = visit(f"{played.url}/web?run=old")
    expect(figure(page, "episodes")).to_have_text("40")
    # Each task has had one instance, so the intervals are wide.
    expect(page.locator("#solve-rate .figure")).to_have_text("45% 10\u201385%")
    expect(page.locator("#mixed-groups")).to_contain_text("33% 2 of 6")
    for task_id, row in {
        "line-oee-L1": ["16", "38% 3\u201392%", "0.375", "", "50% of 4", "0.53", "1", "learnable"],
        "line-oee-L2": ["12", "100% 21\u2013100%", "1.000", "", "0% of 1", "0.29", "2", "too few groups"],
        "line-oee-L3": ["12", "0% 0\u201379%", "0.000", "", "0% of 1", "0.29", "1", "too few groups"],
        "loan-desk-L1": ["0", "\u2013", "\u2013", "", "\u2013", "0.53", "\u2013", "too few groups"],
    }.items():
        expect(cells(page, task_id)).to_have_text(row)
    grid = page.locator(".grid tr", has_text="line-oee").locator("td")
    expect(grid).to_have_text(["38% 6/16", "100% 12/12", "0% 0/12"])


def test_the_test_split_has_its_own_line_and_figures(played, visit):
    page = visit(f"{played.url}/web?run=old")
    expect(page.locator("#episodes")).to_contain_text("Test: 4, 25% solved")
    expect(page.locator("#line-test title")).to_have_text(["test, step 40: 25% of 4"])
    page.get_by_role("link", name="test", exact=True).click()
    expect(page).to_have_url(f"{played.url}/web?run=old&split=test")
    expect(figure(page, "solve-rate")).to_have_text("25%")


def test_the_curve_runs_over_steps_where_resets_carry_them(played, visit):
    page = visit(f"{played.url}/web/tasks/line-oee-L1?run=old")
    points = [f"train, step {step}: {rate}% of 4" for step, rate in [(0, 0), (10, 25), (20, 25), (40, 100)]]
    expect(page.locator("#line-train title")).to_have_text(points)
    page.get_by_role("link", name="time", exact=True).click()
    expect(page).to_have_url(re.compile(r"\?run=old&axis=time$"))
    expect(page.locator("#curve h2")).to_have_text("Solve rate over time")
    page.goto(f"{played.url}/web?run=new")
    expect(page.locator("#curve h2")).to_have_text("Solve rate over time")


def test_the_task_page_says_why_episodes_fail(played, visit):
    page = visit(f"{played.url}/web?run=old")
    page.locator("#task-line-oee-L1 a").click()
    expect(page.locator("h1")).to_have_text("line-oee-L1 learnable")
    for card, lines in {
        "decoys": ["counted idle time as running: 50% 5", "counted rows instead of minutes: 20% 2"],
        "outcomes": ["wrong: 63% 10", "solved: 38% 6"],
        "reasons": ["differs from the expected answer: 100% 10"],
        "mistakes": ["ZeroDivisionError: 75% 3", "unknown tool: 25% 1"],
    }.items():
        expect(page.locator(f"#{card} li")).to_have_text(lines)
    expect(page.locator("#sample .prose")).to_have_text(show("line-oee-L1", 0)["instruction"])
    expect(page.locator("#sample summary code")).to_have_text(["notes.txt", "states.csv"])


def test_the_task_page_lists_only_the_groups_of_the_split_that_it_shows(played, visit):
    page = visit(f"{played.url}/web/tasks/line-oee-L1?run=old")
    expect(page.locator("#mixed-groups")).to_contain_text("2 of 4")
    assert page.locator(".group").count() == 4


def test_a_group_shows_its_attempts_side_by_side(played, visit):
    page = visit(f"{played.url}/web/tasks/line-oee-L1?run=old")
    group = page.locator(".group", has_text="counted rows")
    expect(group).to_contain_text("1 of 4 solved mixed rewards")
    group.get_by_role("link", name="Group").click()
    attempts = page.locator("#attempts > section")
    answers = [RIGHT, IDLE_AS_RUNNING, ROWS_AS_MINUTES, ROWS_AS_MINUTES]
    expect(attempts.locator(".argument code")).to_have_text(answers)
    expect(attempts.locator(".badge")).to_have_text(["✓ solved"] + ["✗ wrong"] * 3)
    assert len({attempt.bounding_box()["y"] for attempt in attempts.all()}) == 1


def test_comparing_runs_marks_a_difference_on_many_instances_and_not_one_on_a_single(compared, visit):
    page = visit(f"{compared.url}/web/runs")
    expect(cells(page, "line-oee-L1")).to_contain_text(["+13 points", "no", "38%", "16", "50%", "16"])
    expect(cells(page, "line-oee-L2")).to_contain_text(["-100 points", "no"])
    expect(cells(page, "loan-desk-L1")).to_contain_text(["-100 points", "B is lower"])
    page.locator("[name=a]").select_option("new")
    page.locator("[name=b]").select_option("old")
    page.get_by_role("button", name="Compare").click()
    expect(page).to_have_url(f"{compared.url}/web/runs?a=new&b=old")
    expect(page.locator("#comparison tr[id^=task] .badge")).to_have_text(["▲ B is higher"])


def test_comparing_runs_stays_in_the_chosen_split(played, visit):
    page = visit(f"{played.url}/web/runs?a=old&b=new&split=test")
    page.get_by_role("button", name="Compare").click()
    page.wait_for_load_state()
    assert "The test split" in page.locator("#comparison").inner_text()


def test_sorting_lives_in_the_address_and_outlasts_a_change_of_run(played, visit):
    page = visit(f"{played.url}/web?run=old")
    for query, levels in [("sort=rate", "312"), ("sort=rate&desc=true", "213")]:
        page.get_by_role("link", name="Solve rate").click()
        expect(page).to_have_url(f"{played.url}/web?run=old&{query}#tasks")
        names = page.locator("#tasks tbody th")
        expect(names.first).to_have_text(f"line-oee-L{levels[0]}")
        assert names.all_inner_texts()[:3] == [f"line-oee-L{level}" for level in levels]
    page.locator("[name=run]").select_option("new")
    page.get_by_role("button", name="Show").click()
    expect(figure(page, "episodes")).to_have_text("28")
    assert page.locator("th.rate").get_attribute("aria-sort") == "descending"


def test_filters_live_in_the_address_and_apply_to_the_download(played, visit):
    page = visit(f"{played.url}/web/episodes")
    choices = {"run": "new", "task_id": "line-oee-L1", "outcome": "solved"}
    for name, value in choices.items():
        page.locator(f"[name={name}]").select_option(value)
    page.get_by_role("button", name="Filter").click()
    expect(page).to_have_url(f"{played.url}/web/episodes?run=new&task_id=line-oee-L1&outcome=solved")
    page = visit(page.url)
    assert {name: page.locator(f"[name={name}]").input_value() for name in choices} == choices
    expect(page.locator("#list .badge")).to_have_text(["✓ solved"] * 8)
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    assert sorted(int(row["id"]) for row in rows) == sorted(listed(page))


def test_search_and_time_live_in_the_address(played, visit):
    page = visit(f"{played.url}/web/episodes")
    page.get_by_role("searchbox").fill("ZeroDivisionError")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{played.url}/web/episodes?search=ZeroDivisionError")
    expect(page.locator("#list td:first-child")).to_have_text(["#12"])
    page.get_by_label("Before").fill("2001-02-03T04:05")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("#list p").last).to_have_text("No episodes match.")
    expect(page.get_by_label("Before")).to_have_value("2001-02-03T04:05")
    page.go_back()
    expect(page.locator("#list td:first-child")).to_have_text(["#12"])


def test_paging_keeps_the_filter_and_shows_each_episode_once(played, visit):
    page = visit(f"{played.url}/web/episodes?since=2001-02-03T04%3A05")
    first = listed(page)
    page.get_by_role("link", name="Older").click()
    page.wait_for_url(re.compile(r"\?since=2001.*&cursor=\d+$"))
    assert first + listed(page) == list(range(72, 0, -1))
    expect(page.get_by_role("link", name="Older")).to_have_count(0)
    page.get_by_role("link", name="Newest").click()
    expect(page.locator("#list tbody tr")).to_have_count(50)
