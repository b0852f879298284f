"""Signing out, a sign-in that has ended, a page whose subject has gone, and the token in Swagger UI."""

import re

import pytest
from browser import RIGHT, call_tool, chromium_fixture, figure, play, sign_in, start_episode, visit_fixture  # noqa: F401
from harness import Server, deskgym
from playwright.sync_api import expect
from wire import PROXIED

TOKEN = "open-sesame"
ENDED = "Your sign-in has ended. Sign in again"


@pytest.fixture(scope="module")
def locked():
    server = Server(DESKGYM_TOKEN=TOKEN)
    server.http.headers["X-Deskgym-Token"] = TOKEN
    play(server, RIGHT, run="private")
    yield server
    server.close()


def sign_out_button(page):
    return page.get_by_role("button", name="Sign out")


def signed_in(visit, server, path, **options):
    page = visit(f"{server.url}/web/sign-in?next={path}", expected="status of 401", **options)
    sign_in(page, TOKEN)
    page.wait_for_url(server.url + path)
    return page


def test_signing_out_drops_the_cookie_and_needs_no_script(locked, visit):
    page = signed_in(visit, locked, "/web/episodes", java_script_enabled=False)
    sign_out_button(page).click()
    expect(page).to_have_url(f"{locked.url}/web")
    expect(sign_out_button(page)).to_have_count(0)
    assert not page.context.cookies()
    assert page.goto(f"{locked.url}/web/episodes").status == 401


def test_signing_out_leaves_the_token_in_the_path_behind_and_the_cookie_too(locked, visit):
    page = visit(f"{locked.url}/t/{TOKEN}/web/sign-in")
    assert page.context.cookies()
    page.goto(f"{locked.url}/t/{TOKEN}/web/episodes")
    sign_out_button(page).click()
    expect(page).to_have_url(f"{locked.url}/web")
    assert not page.context.cookies() and TOKEN not in page.content()


def test_sign_out_is_offered_only_where_it_changes_something(server, locked, visit):
    link = f"{server.url}/t/{deskgym('token', '--data-dir', server.data_dir).stdout.strip()}/web/sign-in"
    expect(sign_out_button(visit(link, extra_http_headers=PROXIED))).to_be_visible()
    local, stranger = visit(link), visit(locked.url)
    by_header = visit(locked.url, extra_http_headers={"X-Deskgym-Token": TOKEN})
    for page in (local, stranger, by_header):
        expect(page.locator("#feed-status")).to_have_text("Live")
        expect(sign_out_button(page)).to_have_count(0)


@pytest.mark.parametrize("path", ["/web/episodes", "/web"], ids=["the owner's page", "anyone's page"])
def test_an_ended_sign_in_says_so_and_its_link_leads_back(locked, visit, path):
    page = signed_in(visit, locked, path)
    status = page.locator("#feed-status")
    expect(status).to_have_text("Live")
    page.context.clear_cookies()
    play(locked, RIGHT)
    expect(status).to_have_text(ENDED)
    expect(sign_out_button(page)).to_be_hidden()
    status.get_by_role("link").click()
    sign_in(page, TOKEN)
    expect(page).to_have_url(locked.url + path)
    expect(status).to_have_text("Live")


def test_the_playground_goes_on_after_signing_in_again(locked, visit):
    page = signed_in(visit, locked, "/web/playground")
    start_episode(page)
    call_tool(page, "list_files")
    page.context.clear_cookies()
    page.locator("[name=answer]:visible").fill(RIGHT)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#feed-status")).to_have_text(ENDED)
    page.get_by_role("link", name="Sign in again").click()
    sign_in(page, TOKEN)
    expect(page.locator(".turn")).to_have_count(1)
    call_tool(page, "submit")
    expect(page.locator("#progress")).to_contain_text("✓ Solved")


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/web/episodes/999999", "What this page shows has been deleted."),
        ("/web?split=neither", "The server no longer shows this page (422). Reload to see why."),
        # Like a proxy's 404 while the server restarts, this is not one of the pages.
        ("/nothing", re.compile("^Stale since")),
    ],
)
def test_a_refused_refresh_is_no_outage_unless_a_proxy_refused_it(server, visit, path, words):
    play(server, RIGHT)
    page = visit(f"{server.url}/web", expected="status of 4")
    shown = figure(page, "episodes").inner_text()
    page.route("**/web", lambda route: route.fulfill(response=route.fetch(url=server.url + path)))
    play(server, RIGHT, run="playground")
    expect(page.locator("#feed-status")).to_have_text(words)
    expect(figure(page, "episodes")).to_have_text(shown)
    page.unroute_all(behavior="ignoreErrors")


def try_out(page, path):
    """Sends Swagger UI's example as it stands, and returns the reply."""
    operation = page.locator(f".opblock:has([data-path='{path}'])")
    if not operation.get_by_role("button", name="Execute").is_visible():
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
    with page.expect_response(f"**{path}") as reply:
        operation.get_by_role("button", name="Execute").click()
    return reply.value


def test_the_api_page_takes_the_token_and_its_examples_play_an_episode(locked, visit):
    page = visit(f"{locked.url}/docs", expected="status of 401")
    assert try_out(page, "/reset").status == 401
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(TOKEN)
    page.keyboard.press("Enter")
    page.locator(".modal-ux").get_by_role("button", name="Close").last.click()
    assert try_out(page, "/reset").status == 200
    assert try_out(page, "/step").json()["observation"]["ok"]
