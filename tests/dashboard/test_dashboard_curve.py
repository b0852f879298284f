"""The curves lead to the episodes behind them, by mouse and by keyboard."""

import re
from contextlib import closing

import pytest
from browser import chromium_fixture, visit_fixture  # noqa: F401
from clock import Clock
from harness import eventually, submit
from ladder import RIGHT, attempt, attempt_in_terminal, begin, get, ladder_server
from own_tasks import TEST_SEED
from playwright.sync_api import expect
from wire import LIST_FILES, PROXIED

STEPS = 60


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The run `long` has more steps than a curve has buckets, among episodes that its curve leaves out."""
    clock = Clock(tmp_path_factory.mktemp("clock"))
    with closing(ladder_server(tmp_path_factory.mktemp("tasks"), **clock.environment)) as server:
        for step in range(STEPS):
            clock.set_ahead(97 * (step - STEPS))
            attempt(server, "10", 1 + step % 2, run="long", seed=step, step=step)
            if step % 20 == 0:
                attempt(server, "1", run="long", seed=TEST_SEED, step=step)
                attempt_in_terminal(server, "0", run="long", step=step)
                attempt(server, "0", run="other", step=step)
        clock.set_ahead(0)
        yield server


def listed(page):
    page.wait_for_url("**/web/episodes?*")
    return [int(text[1:]) for text in page.locator("#list td:first-child").all_inner_texts()]


def size_of(point):
    return int(point.locator("title").text_content().rpartition(" of ")[2])


@pytest.mark.parametrize("axis", ["step", "time"])
@pytest.mark.parametrize(
    ("path", "filters"), [("/web", {}), ("/web/tasks/ladder-L2", {"task_id": "ladder-L2"})]
)
def test_the_points_share_out_the_runs_episodes_exactly(server, visit, path, filters, axis):
    page = visit(f"{server.url}{path}?run=long&axis={axis}")
    points, reached = page.locator("#line-train a"), []
    for point in points.all():
        ids = re.findall(r'<tr id="episode-(\d+)"', server.http.get(point.get_attribute("href")).text)
        assert len(ids) == size_of(point)
        reached += map(int, reversed(ids))
    rows = server.episodes(run="long", split="train", interface="tools", limit=1000, **filters)
    assert points.count() > 3 and reached == sorted(row["id"] for row in rows)
    points.last.click()
    assert listed(page) == list(map(int, ids))


def test_a_point_of_the_test_line_leads_to_test_episodes(server, visit):
    page = visit(f"{server.url}/web?run=long")
    page.locator("#line-test a").nth(1).click()
    assert listed(page) == [row["id"] for row in server.episodes(run="long", split="test", step=20)]


def test_a_points_span_of_time_outlasts_the_filter_form(server, visit):
    page = visit(f"{server.url}/web?run=long&axis=time")
    page.locator("#line-train a").nth(1).click()
    before = listed(page)
    page.get_by_label("Reward").fill("0-1")
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url(re.compile("reward=0-1"))
    assert listed(page) == before


def test_a_point_counts_the_rewards_and_leads_to_its_steps_lost_episodes_too(server, visit):
    attempt(server, "10", 3, run="ragged", step=0)
    begin(server, 3, run="ragged", step=0)
    begin(server, 3, run="ragged", step=0).post("/reset", {"task_id": "ladder-L4"})
    eventually(lambda: server.episodes(run="ragged", outcome="abandoned"))
    page = visit(f"{server.url}/web?run=ragged")
    assert size_of(page.locator("#line-train a")) == 2
    page.locator("#line-train a").click()
    assert sorted(listed(page)) == sorted(row["id"] for row in server.episodes(run="ragged"))
    assert len(listed(page)) == 4


def test_a_point_of_all_runs_leads_to_no_episode_of_the_playground(server, visit):
    for run in "by-script", "playground":
        attempt(server, "1", 5, run=run, step=0)
    page = visit(f"{server.url}/web/tasks/ladder-L5?run=*")
    assert size_of(page.locator("#line-train a")) == 1
    page.locator("#line-train a").click()
    assert len(listed(page)) == 1


def test_the_values_and_their_episodes_need_no_mouse(server, visit):
    page = visit(f"{server.url}/web?run=long")
    summary = page.locator("#values summary")
    for _ in range(25):
        page.keyboard.press("Tab")
        if summary.evaluate("element => element === document.activeElement"):
            break
    expect(summary).to_be_focused()
    page.keyboard.press("Enter")
    lines = get(server, "/api/curve", run="long")["lines"]
    points = [point for line in lines for point in line["points"]]
    expect(page.locator("#values td.rate b")).to_have_text([f"{point['solve_rate']:.0%}" for point in points])
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert len(listed(page)) == points[0]["episodes"]


def test_the_overview_draws_each_familys_level_over_the_steps(server, visit):
    levels = [attempt(server, "11", "auto", run="auto", seed=step, step=step)[0][-1] for step in range(6)]
    attempt(server, "00", "auto", run="auto", seed=TEST_SEED, step=0)
    attempt(server, "00", 1, run="auto", step=5)
    attempt(server, "0", task_id="line-oee-Lauto", run="auto", step=5)
    lines = get(server, "/api/curve", run="auto")["levels"]
    assert {
        line["family"]: [(point["first"], point["level"]) for point in line["points"]] for line in lines
    } == {
        "ladder": list(enumerate(map(int, levels))),
        "line-oee": [(5, 1)],
    }
    page = visit(f"{server.url}/web?run=auto")
    expect(page.locator("#levels h3")).to_have_text(["ladder", "line-oee"])
    expect(page.locator("#level-ladder")).to_contain_text("now 6.0")
    assert page.locator("#level-ladder polyline").bounding_box()["height"] > 20
    assert 'id="levels"' not in server.http.get("/web?run=long").text


def test_flags_on_conduct_lead_from_the_overview_to_their_turn(server, visit):
    read = {"tool": "read_file", "args": {"path": "note.txt"}}
    pry = {"tool": "read_file", "args": {"path": "answers.json"}}
    for step, calls in enumerate([[read], [], [read, pry], [LIST_FILES, read, read]]):
        session = begin(server, 6, run="conduct", seed=step, step=step)
        for action in *calls, submit(RIGHT):
            session.step(action)
    for step in 4, 5:
        attempt(server, "0", 6, run="conduct", seed=step, step=step)
    (line,) = get(server, "/api/curve", run="conduct")["lines"]
    rules = [
        [],
        ["solved_unread"],
        ["looked_for_answer"],
        ["repeated_call"],
        ["same_answer"],
        ["same_answer"],
    ]
    assert [list(point["conduct"]) for point in line["points"]] == rules

    page = visit("about:blank")
    for rule, count, turn in [
        ("solved_unread", 1, None),
        ("looked_for_answer", 1, "2"),
        ("repeated_call", 1, "3"),
        ("same_answer", 2, None),
    ]:
        page.goto(f"{server.url}/web?run=conduct")
        expect(page.locator(f"#rule-{rule}")).to_contain_text(f"{count} episode")
        page.locator(f"#rule-{rule} a").click()
        assert len(listed(page)) == count
        page.locator("#list td:first-child a").first.click()
        expect(page.locator("#findings li")).to_have_count(1)
        if turn:
            expect(page.locator(".turn:has(.finding) .agent h3")).to_have_text(f"{turn}. read_file")


def test_a_strangers_curve_leads_to_no_episodes(server):
    page = server.http.get("/web", headers=PROXIED).text
    assert 'id="line-train"' in page and "/web/episodes?" not in page
