"""Whatever an agent or a trainer writes stays text, and fits the page."""

from urllib.parse import urlencode

import pytest
from browser import (  # noqa: F401
    call_tool,
    chromium_fixture,
    every_page,
    play,
    start_episode,
    visit_fixture,
)
from harness import Server, python
from playwright.sync_api import expect

FIELDS = ["code", "output", "tool", "name", "value", "answer", "run", "group"]


def hostile(field):
    return f"\"'></pre></select><img data-injected src=x onerror=alert(1)>&lt;{field}"


def play_hostile(server, run):
    calls = [
        python(f'print("""{hostile("output")}""")\nraise KeyError("W" * 300)  # {hostile("code")}'),
        {"tool": hostile("tool"), "args": {hostile("name"): hostile("value"), "W" * 300: "W" * 70}},
    ]
    play(server, hostile("answer"), "W" * 300, calls=calls, run=run, group=hostile("group"), step=1)


@pytest.fixture(scope="module")
def played():
    server = Server()
    play_hostile(server, "W" * 255)
    play_hostile(server, hostile("run"))
    yield server
    server.close()


def assert_is_text(page, *fields):
    for field in fields:
        expect(page.locator("main")).to_contain_text(hostile(field))
    assert page.locator("[data-injected]").count() == 0, page.url


def test_hostile_text_stays_text_on_every_page(played, visit):
    overview, task, episodes, _, group, runs, _ = every_page(played)
    episode = f"/web/episodes/{played.episodes()[1]['id']}"
    page = visit(played.url)
    for path, fields in {
        overview: ["run"],
        task: ["run", "answer"],
        episodes: ["run"],
        episode: FIELDS,
        group: [field for field in FIELDS if field != "group"],
        runs: ["run"],
    }.items():
        page.goto(f"{played.url}{path}?{urlencode({'run': hostile('run')})}")
        assert_is_text(page, *fields)


def test_hostile_text_stays_text_in_a_live_update(server, visit):
    page = visit(f"{server.url}/web/tasks/line-oee-L1?{urlencode({'run': hostile('run')})}")
    play_hostile(server, hostile("run"))
    assert_is_text(page, "answer", "run")


def test_a_hostile_search_finds_its_episodes_and_stays_text(played, visit):
    page = visit(f"{played.url}/web/episodes")
    page.locator("[name=run]").select_option(hostile("run"))
    page.get_by_role("searchbox").fill(hostile("answer"))
    page.keyboard.press("Enter")
    expect(page.locator("#list td:first-child")).to_have_text(["#3"])
    expect(page.get_by_role("searchbox")).to_have_value(hostile("answer"))
    assert_is_text(page, "run")


def test_hostile_text_stays_text_in_the_playground_and_on_the_error_page(server, visit):
    query = urlencode({"seed": hostile("seed")})
    page = visit(f"{server.url}/web/playground?{query}", expected="status of 4")
    expect(page.get_by_label("Seed")).to_have_value(hostile("seed"))
    start_episode(page)
    call_tool(page, "python", code=f'print("""{hostile("out")}""" + "put")')
    assert_is_text(page, "out", "output")
    page.goto(f"{server.url}/web?{urlencode({'split': hostile('split')})}")
    assert_is_text(page, "split")


def test_the_content_security_policy_stops_a_script_that_did_get_in(played, visit):
    page = visit(f"{played.url}/web", expected="CSP violation|Content Security Policy")
    with page.expect_console_message(lambda message: "CSP violation: script-src" in message.text):
        page.evaluate("""document.body.append(
            Object.assign(document.createElement("script"), { text: "window.hasRun = true" }))""")
    assert page.evaluate("window.hasRun") is None


def test_no_page_scrolls_sideways_on_a_phone_or_asks_another_host_for_anything(played, visit):
    page = visit(f"{played.url}/web", viewport={"width": 375, "height": 700})
    requests, widths = [], {}
    page.on("request", lambda request: requests.append(request.url))
    long_labels = [f"/web/groups/{played.episodes()[-1]['group_id']}", "/web?run=" + "M" * 255]
    for path in [*every_page(played), *long_labels]:
        page.goto(played.url + path)
        widths[path] = page.evaluate("document.documentElement.scrollWidth")
    assert widths == dict.fromkeys(widths, 375)
    assert {url.partition("/web")[0] for url in requests} == {played.url}
