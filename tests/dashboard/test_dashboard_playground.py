"""Playing by hand."""

import pytest
from browser import (  # noqa: F401
    RIGHT,
    WRONG,
    call_tool,
    chromium_fixture,
    figure,
    play,
    start_episode,
    visit_fixture,
)
from harness import show
from playwright.sync_api import expect

SOLVER = """import csv
rows = [row for row in csv.reader(open("states.csv")) if "M41" in row]
print(len(rows) > 0, 6 * 7)"""


def tab_to(page, selector):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reached {selector}")


def test_an_episode_solved_by_hand_is_logged_outside_the_default_figures(start_server, visit):
    server = start_server()
    play(server, WRONG)
    page = visit(f"{server.url}/web/playground")
    start_episode(page)
    expect(page).to_have_url(f"{server.url}/web/playground?task_id=line-oee-L1&seed=1")
    expect(call_tool(page, "list_files")).to_contain_text("states.csv")
    expect(call_tool(page, "read_file", path="missing.txt", offset="2")).to_contain_text("Failed")
    expect(call_tool(page, "python", code=SOLVER)).to_contain_text("True 42")
    expect(page.locator("#progress")).to_have_text("Calls left: 5")
    call_tool(page, "submit", answer=RIGHT)
    expect(page.locator("#progress")).to_have_text("✓ Solved: reward 1")
    expect(page.locator("[name=answer]:visible")).to_be_disabled()
    for query, rate in [("", "0%"), ("?run=playground", "100%")]:
        page.goto(f"{server.url}/web{query}")
        expect(figure(page, "episodes")).to_have_text("1")
        expect(figure(page, "solve-rate")).to_have_text(rate)
        expect(page.locator("#feed tbody tr")).to_have_count(1)


def test_a_science_task_is_played_with_the_shell_and_the_file_tools(server, visit):
    task_id = "sci_period-L1"
    output = show(task_id, 1)["reference"][0]["args"]
    page = visit(f"{server.url}/web/playground")
    start_episode(page, task_id)
    expect(call_tool(page, "bash", command="cd /app\nhead -1 *.csv")).to_contain_text("time_d,flux")
    expect(call_tool(page, "write_file", path="draft", content="about " + output["content"])).to_contain_text(
        "Wrote"
    )
    expect(call_tool(page, "str_replace", path="draft", old_str="about ", new_str="")).to_contain_text(
        "Replaced"
    )
    call_tool(page, "bash", command=f"mv draft {output['path']}")
    expect(call_tool(page, "read_file", path=output["path"]).locator("pre")).to_have_text(output["content"])
    expect(page.locator("#progress")).to_have_text("Calls left: 27")
    call_tool(page, "submit")
    expect(page.locator("#progress")).to_have_text("✓ Solved: reward 1")


def test_only_the_tools_of_the_task_in_play_are_shown(server, visit):
    page = visit(f"{server.url}/web/playground")
    offered = page.locator("form[data-tasks]:visible button")
    start_episode(page, "sci_period-L1")
    assert offered.all_inner_texts() == ["bash", "read_file", "write_file", "str_replace", "submit"]
    start_episode(page)
    assert offered.all_inner_texts() == ["list_files", "read_file", "python", "submit"]


def test_two_visitors_do_not_share_a_session(server, visit):
    one, other = (visit(f"{server.url}/web/playground") for _ in range(2))
    start_episode(one)
    start_episode(other, seed="2")
    call_tool(other, "end_episode")
    expect(other.locator("#progress")).to_contain_text("Not solved")
    call_tool(one, "submit", answer=RIGHT)
    expect(one.locator("#progress")).to_contain_text("✓ Solved")


def test_an_episode_can_be_played_from_the_keyboard_alone(server, visit):
    page = visit(f"{server.url}/web")
    tab_to(page, "nav a[href$=playground]")
    page.keyboard.press("Enter")
    page.wait_for_url("**/playground")
    tab_to(page, "[name=task_id]")
    page.keyboard.type("line-oee-L1")
    tab_to(page, "[name=seed]")
    page.keyboard.type("1\n")
    expect(page.locator("#progress")).to_have_text("Calls left: 8")
    tab_to(page, "[name=answer]")
    page.keyboard.type(RIGHT)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#progress")).to_contain_text("✓ Solved")
    expect(page.locator("#progress")).to_be_focused()


def test_a_bad_seed_is_explained_and_a_huge_one_is_kept_exactly(server, visit):
    page = visit(f"{server.url}/web/playground?seed=soon", expected="status of 422")
    page.get_by_role("button", name="Start an episode").click()
    expect(page.get_by_role("alert")).to_contain_text("seed")
    seed = 2**53 + 1
    start_episode(page, seed=str(seed))
    expect(page.get_by_role("alert")).to_be_hidden()
    assert server.episodes(run="playground")[0]["seed"] == seed


def test_a_proxys_error_page_is_explained_and_the_episode_goes_on(server, visit):
    page = visit(f"{server.url}/web/playground", expected="status of 502")
    start_episode(page)
    page.route("**/step", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"), times=1)
    page.get_by_role("button", name="list_files").click()
    expect(page.get_by_role("alert")).to_have_text("The server did not answer. Try again.")
    expect(call_tool(page, "list_files")).to_contain_text("states.csv")
