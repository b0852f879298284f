"""The copy button. `test_dashboard_space.py` has it in a frame and over plain http."""

from browser import RIGHT, chromium_fixture, play, visit_fixture  # noqa: F401
from playwright.sync_api import expect
from wire import unique

TEXT = "two\n  lines"
BUTTON = f'<pre id="copied">{TEXT}</pre><button type="button" data-copy="copied"><b>Copy it</b></button>'
ALERTS = '<div id="alerts">'


def add_button_to_refreshes(page):
    def add(route):
        reply = route.fetch()
        route.fulfill(response=reply, body=reply.text().replace(ALERTS, ALERTS + BUTTON))

    page.route("**/web?run=*", add)


def test_a_button_that_a_refresh_brought_copies_and_says_so(server, visit):
    run = unique()
    play(server, RIGHT, run=run)
    page = visit(f"{server.url}/web?run={run}", permissions=["clipboard-read", "clipboard-write"])
    add_button_to_refreshes(page)
    play(server, RIGHT, run=run)
    page.get_by_role("button", name="Copy it").click()
    expect(page.locator("#copy-status")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == TEXT
    page.unroute_all(behavior="ignoreErrors")


def test_a_browser_that_will_not_copy_leaves_the_text_selected(server, visit):
    page = visit(f"{server.url}/web/playground")
    page.evaluate("html => document.querySelector('main').insertAdjacentHTML('afterbegin', html)", BUTTON)
    page.evaluate(
        "navigator.clipboard.writeText = () => Promise.reject(); void (document.execCommand = () => false)"
    )
    page.get_by_role("button", name="Copy it").press("Enter")
    expect(page.locator("#copy-status")).to_contain_text("press Ctrl+C")
    assert page.evaluate("getSelection().toString()") == TEXT
