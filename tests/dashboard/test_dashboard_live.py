"""An open page follows the log without disturbing its reader."""

import re
from urllib.parse import urlsplit

import pytest
from browser import RIGHT, WRONG, chromium_fixture, figure, play, visit_fixture  # noqa: F401
from harness import python, submit
from playwright.sync_api import expect
from wire import HttpSession, logged, unique

SELECT = """(first, last) => {
    last ??= first;
    getSelection().setBaseAndExtent(first, 0, last, last.childNodes.length);
    return getSelection().toString();
}"""


@pytest.fixture
def run():
    return unique()


def select(first, last=None):
    text = first.evaluate(SELECT, last and last.element_handle())
    assert text.strip()
    return text


def selection(page):
    return page.evaluate("getSelection().toString()")


def row_ids(page, section):
    return page.locator(f"{section} tbody tr").evaluate_all("rows => rows.map((row) => row.id)")


def newest_first(server, run):
    return [f"episode-{row['id']}" for row in server.episodes(run=run)]


def test_an_update_keeps_the_document_the_scroll_position_the_selection_and_the_focus(server, visit, run):
    play(server, RIGHT, run=run)
    page = visit(f"{server.url}/web?run={run}")
    link = page.locator("#task-line-oee-L1 a")
    link.focus()
    selected = select(page.locator("#task-line-oee-L2 a"))
    page.evaluate("window.isSameDocument = true; scrollTo(0, 500)")
    play(server, WRONG, WRONG, WRONG, run=run)
    expect(figure(page, "solve-rate")).to_have_text("25%")
    expect(link).to_be_focused()
    assert page.evaluate("[window.isSameDocument, scrollY]") == [True, 500]
    assert selection(page) == selected


def test_a_selected_feed_row_outstays_the_feed_until_it_is_let_go(server, visit, run):
    play(server, WRONG, run=run)
    page = visit(f"{server.url}/web?run={run}")
    selected = select(page.locator("#feed td.wide"))
    play(server, *[RIGHT] * 11, run=run)
    expect(figure(page, "episodes")).to_have_text("12")
    ids = newest_first(server, run)
    assert (selection(page), row_ids(page, "#feed")) == (selected, [*ids[:10], ids[-1]])
    page.evaluate("getSelection().empty()")
    play(server, RIGHT, run=run)
    expect(figure(page, "episodes")).to_have_text("13")
    assert row_ids(page, "#feed") == newest_first(server, run)[:10]


def test_new_rows_stay_out_of_a_selection_that_spans_several(server, visit, run):
    play(server, WRONG, WRONG, WRONG, run=run)
    page = visit(f"{server.url}/web?run={run}")
    rows = page.locator("#feed tbody tr")
    selected = select(rows.first, rows.last)
    play(server, *[RIGHT] * 5, run=run)
    expect(figure(page, "episodes")).to_have_text("8")
    assert (selection(page), row_ids(page, "#feed")) == (selected, newest_first(server, run))


@pytest.mark.parametrize("held", ["line-oee-L1", "line-oee-L3"])
def test_a_sorted_table_reorders_around_a_selection(server, visit, run, held):
    for level, count in [(1, 3), (2, 2), (3, 1)]:
        play(server, *[WRONG] * count, run=run, task_id=f"line-oee-L{level}")
    page = visit(f"{server.url}/web?run={run}&sort=episodes&desc=true")
    select(page.locator(f"#task-{held} a"))
    for level, count in [(2, 2), (3, 4)]:
        play(server, *[WRONG] * count, run=run, task_id=f"line-oee-L{level}")
    expect(figure(page, "episodes")).to_have_text("12")
    assert row_ids(page, "#tasks")[:3] == [f"task-line-oee-L{level}" for level in (3, 2, 1)]
    assert selection(page) == held


@pytest.mark.parametrize("is_focused", [True, False])
def test_a_run_that_is_chosen_but_not_yet_shown_stays_chosen(server, visit, run, is_focused):
    other = unique()
    play(server, RIGHT, run=other)
    play(server, RIGHT, run=run)
    page = visit(f"{server.url}/web?run={run}")
    choice = page.locator("select[name=run]")
    choice.select_option(other)
    if is_focused:
        choice.focus()
    play(server, RIGHT, run=unique())
    play(server, RIGHT, run=run)
    expect(figure(page, "episodes")).to_have_text("2")
    page.get_by_role("button", name="Show").click()
    expect(page).to_have_url(f"{server.url}/web?run={other}")


def test_untouched_choices_name_the_runs_that_are_compared_when_a_new_one_starts(server, visit):
    first, second, third = unique(), unique(), unique()
    for run in (first, second):
        play(server, RIGHT, run=run)
    page = visit(f"{server.url}/web/runs")
    play(server, RIGHT, run=third)
    expect(page.locator("th.label")).to_have_text([f"A: {second}", f"B: {third}"])
    assert [page.locator(f"select[name={name}]").input_value() for name in "ab"] == [second, third]


def test_two_runs_that_are_both_playing_do_not_swap_sides(server, visit):
    first, second = unique(), unique()
    for run in (first, second):
        play(server, RIGHT, run=run)
    page = visit(f"{server.url}/web/runs")
    play(server, WRONG, run=first)
    expect(page.locator("#task-line-oee-L1")).to_contain_text("50%")
    assert page.locator("th.label").all_inner_texts() == [f"A: {first}", f"B: {second}"]


def test_an_episode_in_flight_grows_until_it_ends(server, visit, run):
    session = HttpSession(server, run=run)
    page = visit(f"{server.url}/web/episodes/{logged(server, run)[0]['id']}")
    expect(page.locator("h1")).to_contain_text("in flight")
    session.step(python("print(6 * 7)"))
    expect(page.locator(".turn pre")).to_have_text(["print(6 * 7)", "42"])
    session.step(submit(RIGHT))
    expect(page.locator("h1")).to_contain_text("solved")
    expect(page.locator("#answer code")).to_have_text(RIGHT)
    expect(page.locator("#waiting")).to_have_count(0)
    expect(page.locator("#feed-status")).to_be_empty()


def test_a_page_is_marked_stale_while_the_server_is_down_and_recovers_by_itself(start_server, visit):
    server = start_server()
    play(server, RIGHT)
    page = visit(f"{server.url}/web", expected="net::ERR_|status of 503")
    status = page.locator("#feed-status")
    expect(status).to_have_text("Live")
    server.stop()
    expect(status).to_have_text(re.compile("^Stale since"))
    expect(figure(page, "episodes")).to_have_text("1")
    server.arguments = ["serve", "--port", str(urlsplit(server.url).port)]
    server.start()
    play(server, WRONG)
    expect(figure(page, "episodes")).to_have_text("2")
    expect(status).to_have_text("Live")
