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
from wire import BUDGET, PROXIED, HeldCall

SOLVER = """import csv
rows = [row for row in csv.reader(open("states.csv")) if "M41" in row]
print(len(rows) > 0, 6 * 7)"""
COUNT = """open("count", "a").write("x")
print("ran", len(open("count").read()))"""
CHART = """mkdir -p out && python -c '
import matplotlib.pyplot as plt
plt.figure(figsize=({inches}, 2), dpi=100).gca().plot([1, 3, 2])
plt.savefig("out/chart.png")'"""
HOSTILE_SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="alert(1)">
<script>alert(2)</script></svg>"""
PHONE = {"width": 390, "height": 700}
LOST = "net::ERR_|status of 502"


def tab_to(page, selector):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reached {selector}")


def form_of(page, tool):
    return page.locator(f"form[data-tool={tool}]:not([hidden])")


def send(page, tool, **arguments):
    """Unlike `call_tool`, it does not wait for a reply."""
    for name, value in arguments.items():
        form_of(page, tool).locator(f"[name={name}]").fill(value)
    form_of(page, tool).get_by_role("button").click()


def lose_reply(page, path):
    """The next such request takes effect, and the page never hears of it."""
    page.route(f"**{path}", lambda route: (route.fetch(), route.abort()), times=1)


def expect_unanswered(page):
    expect(page.get_by_role("alert")).to_have_text("The server did not answer. Try again.")


def expect_calls_made(page, count):
    expect(page.locator("#progress")).to_have_text(f"Calls left: {BUDGET - count}")
    expect(page.locator(".turn")).to_have_count(count)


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
    tab_to(page, "nav a[href*=playground]")
    page.keyboard.press("Enter")
    page.wait_for_url("**/playground*")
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


def test_the_episode_outlasts_a_reload_back_and_a_look_at_another_task(server, visit):
    page = visit(f"{server.url}/web/playground")
    start_episode(page)
    call_tool(page, "python", code=COUNT)
    address = page.url
    page.reload()
    expect_calls_made(page, 1)
    page.goto(f"{server.url}/web/playground?task_id=line-oee-L2")
    expect(page.get_by_role("button", name="Start an episode")).to_be_enabled()
    expect(page.locator("#introduction")).to_be_visible()
    page.go_back()
    expect_calls_made(page, 1)
    page.locator("header").get_by_role("link", name="Runs").click()
    page.locator("header").get_by_role("link", name="Playground").click()
    expect(page).to_have_url(address)
    expect(page.locator("[name=task_id]")).to_have_value("line-oee-L1")
    expect(call_tool(page, "python", code=COUNT)).to_contain_text("ran 2")
    call_tool(page, "submit", answer=RIGHT)
    page.reload()
    expect(page.locator("#progress")).to_have_text("✓ Solved: reward 1")
    expect(page.locator(".turn")).to_have_count(3)


def test_a_tab_opened_from_the_playground_does_not_take_its_episode(server, visit):
    page = visit(f"{server.url}/web/playground")
    start_episode(page)
    page.reload()
    expect_calls_made(page, 0)
    with page.context.expect_page() as opened:
        page.evaluate("void open(location.href)")
    start_episode(opened.value, seed="2")
    call_tool(page, "submit", answer=RIGHT)
    expect(page.locator("#progress")).to_contain_text("✓ Solved")


def test_a_reload_during_a_call_gets_its_result(server, visit):
    page, held = visit(f"{server.url}/web/playground"), HeldCall(server)
    start_episode(page)
    send(page, "python", code=held.action["args"]["code"])
    held.wait_until_running()
    page.reload()
    held.release()
    expect(page.locator(".turn .environment")).to_contain_text(["released"])
    expect_calls_made(page, 1)


def test_an_episode_whose_session_has_gone_says_so_and_another_can_start(start_server, visit):
    server = start_server(DESKGYM_MAX_SESSIONS=1)
    page = visit(f"{server.url}/web/playground", expected="status of 404", extra_http_headers=PROXIED)
    start_episode(page)
    call_tool(page, "list_files")
    # The owner takes the stranger's place, and leaves it.
    with server.client() as owner:
        owner.reset(task_id="line-oee-L1")
    page.reload()
    expect(page.locator("#progress")).to_have_text("Expired")
    expect(page.locator(".turn")).to_have_count(1)
    page.get_by_role("button", name="Play this seed again").click()
    expect_calls_made(page, 0)


def test_a_call_sent_again_after_a_lost_reply_is_spent_once_and_a_solved_episode_is_solved(server, visit):
    page = visit(f"{server.url}/web/playground", expected=LOST)
    start_episode(page)
    lose_reply(page, "/step")
    send(page, "python", code=COUNT)
    expect_unanswered(page)
    expect(call_tool(page, "python")).to_contain_text("ran 1")
    expect_calls_made(page, 1)
    expect(call_tool(page, "python", code=COUNT)).to_contain_text("ran 2")
    lose_reply(page, "/step")
    send(page, "submit", answer=RIGHT)
    expect_unanswered(page)
    call_tool(page, "submit")
    expect(page.locator("#progress")).to_have_text("✓ Solved: reward 1")
    assert server.episodes(run="playground")[0]["calls"] == 3


def test_another_call_after_a_lost_reply_shows_that_reply_first(server, visit):
    page = visit(f"{server.url}/web/playground", expected=LOST)
    start_episode(page)
    lose_reply(page, "/step")
    send(page, "python", code=COUNT)
    expect_unanswered(page)
    send(page, "list_files")
    expect(page.locator(".turn .environment")).to_contain_text(["ran 1", "states.csv"])
    expect_calls_made(page, 2)


def test_an_answer_that_never_arrived_is_not_sent_once_the_player_has_changed_it(server, visit):
    page = visit(f"{server.url}/web/playground", expected=LOST)
    start_episode(page)
    page.route("**/step", lambda route: route.abort(), times=1)
    send(page, "submit", answer=WRONG)
    expect_unanswered(page)
    call_tool(page, "submit", answer=RIGHT)
    expect(page.locator("#progress")).to_have_text("✓ Solved: reward 1")


def test_after_a_reset_whose_reply_was_lost_no_call_goes_to_the_unseen_episode(server, visit):
    page = visit(f"{server.url}/web/playground", expected=LOST)
    start_episode(page)
    lose_reply(page, "/reset")
    page.get_by_label("Seed").fill("2")
    page.get_by_role("button", name="Start an episode").click()
    expect_unanswered(page)
    send(page, "submit", answer=RIGHT)
    expect(page.locator("#progress")).to_have_text("Expired")
    unseen = server.episodes(run="playground")[0]
    assert (unseen["seed"], unseen["outcome"]) == (2, None)


def test_a_double_click_or_a_held_key_spends_one_call(server, visit):
    page = visit(f"{server.url}/web/playground")
    start_episode(page)
    button = form_of(page, "list_files").get_by_role("button")
    button.hover()
    # The reply comes between the two clicks.
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect_calls_made(page, 1)
    button.focus()
    for _ in range(3):
        page.keyboard.down("Enter")
        expect_calls_made(page, 2)
    page.keyboard.up("Enter")
    call_tool(page, "end_episode")
    assert server.episodes(run="playground")[0]["calls"] == 2


def test_fields_are_emptied_by_a_call_and_by_a_new_episode_and_edit_brings_a_call_back(server, visit):
    page = visit(f"{server.url}/web/playground")
    start_episode(page)
    path, offset = (form_of(page, "read_file").locator(f"[name={name}]") for name in ("path", "offset"))
    call_tool(page, "read_file", path="states.csv", offset="2")
    expect(path).to_be_empty()
    expect(offset).to_be_empty()
    page.get_by_role("button", name="Edit as a new call").click()
    expect(path).to_be_focused()
    assert (path.input_value(), offset.input_value()) == ("states.csv", "2")
    start_episode(page, seed="2")
    expect(path).to_be_empty()


def test_a_chart_is_shown_under_the_call_that_saved_it(server, visit):
    page = visit(f"{server.url}/web/playground")
    start_episode(page, "sci_period-L1")
    chart = call_tool(page, "bash", command=CHART.format(inches=3)).get_by_role("img", name="out/chart.png")
    expect(chart).to_have_js_property("naturalWidth", 300)
    expect(call_tool(page, "bash", command="ls out").get_by_role("img")).to_have_count(0)
    redrawn = call_tool(page, "bash", command=CHART.format(inches=4)).get_by_role("img")
    expect(redrawn).to_have_js_property("naturalWidth", 400)
    page.reload()
    expect(redrawn).to_have_js_property("naturalWidth", 400)
    expect(page.locator(".turn img")).to_have_count(1)


def test_a_picture_runs_no_script_and_one_that_cannot_be_shown_says_why(server, visit):
    page = visit(f"{server.url}/web/playground", expected="status of 404")
    start_episode(page, "sci_period-L1")
    # `visit` fails the test if a dialog opens.
    image = call_tool(page, "write_file", path="<b>.svg", content=HOSTILE_SVG).get_by_role(
        "img", name="<b>.svg"
    )
    expect(image).to_have_js_property("naturalWidth", 40)
    assert image.get_attribute("src").startswith("data:")
    large = call_tool(page, "bash", command="head -c 6000000 /dev/zero > large.png")
    expect(large).to_contain_text("Not shown: large.png is larger than 5 MiB.")
    broken = call_tool(page, "write_file", path="page.png", content="<script>alert(3)</script>")
    expect(broken).to_contain_text("Not shown: page.png could not be read as a picture.")


def test_the_owner_gets_the_verdicts_reason_and_a_link_to_the_episode(server, visit):
    page = visit(f"{server.url}/web/playground")
    start_episode(page)
    call_tool(page, "submit", answer=WRONG)
    logged = server.episodes(run="playground")[0]
    expect(page.locator("#reason .prose")).to_have_text(logged["reason"])
    page.get_by_role("link", name="See it in the log").click()
    expect(page).to_have_url(f"{server.url}/web/episodes/{logged['id']}")


def test_a_stranger_gets_the_outcome_in_words_and_no_reason(server, visit):
    page = visit(f"{server.url}/web/playground", extra_http_headers=PROXIED)
    start_episode(page)
    with page.expect_response("**/web/playground/episode") as view:
        call_tool(page, "submit", answer=WRONG)
    expect(page.locator("#outcome")).to_have_text("The work was graded, and it is not right.")
    expect(page.locator("#ending a")).to_have_count(0)
    assert view.value.json()["ending"] == {"outcome": "wrong", "reward": 0, "reason": None, "id": None}
    page.get_by_role("button", name="Play another seed").click()
    expect_calls_made(page, 0)
    call_tool(page, "end_episode")
    expect(page.locator("#outcome")).to_have_text("You gave up before the task was solved.")


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1280, "height": 500}], ids=["phone", "short window"])
def test_each_reply_problem_and_ending_is_on_the_screen(server, visit, viewport):
    page = visit(f"{server.url}/web/playground", expected=LOST, viewport=viewport)
    start_episode(page, "sci_period-L1")
    expect(call_tool(page, "bash", command="seq 80; printf 'x%.0s' {1..300}")).to_be_in_viewport()
    expect(call_tool(page, "bash", command=CHART.format(inches=12)).get_by_role("img")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
    page.route("**/step", lambda route: route.abort(), times=1)
    send(page, "end_episode")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=0.99)
    call_tool(page, "end_episode")
    expect(page.locator("#ending")).to_be_in_viewport(ratio=0.99)


def test_the_next_episode_can_be_started_from_the_ending_by_keyboard(server, visit):
    page = visit(f"{server.url}/web/playground", viewport=PHONE)
    start_episode(page)
    call_tool(page, "end_episode")
    expect(page.locator("#progress")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_calls_made(page, 0)
    expect(page.locator("#conversation h3")).to_have_text(["Task line-oee-L1, seed 1"])
    tab_to(page, "[name=answer]")
    page.keyboard.type(RIGHT)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#progress")).to_contain_text("✓ Solved")
