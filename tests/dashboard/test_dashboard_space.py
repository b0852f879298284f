"""Signing in, downloading, copying and playing in a Space's frame, in Chromium and in Firefox."""

import json
from urllib.parse import urlsplit

import pytest
from browser import RIGHT, play
from harness import Server, eventually
from playwright.sync_api import sync_playwright
from space import SPACE, Space, make_certificate
from tabs import chromium_tabs, find, firefox_tabs

TOKEN = "open-sesame"
TEXT = "deskgym replay 7 \\\n  --url 'https://desk.example'"
COPY_BUTTON = f"""<pre id="copied">{TEXT}</pre>
<button type="button" id="copy" data-copy="copied">Copy</button><textarea id="pasted"></textarea>"""


@pytest.fixture(scope="module")
def locked():
    server = Server(DESKGYM_TOKEN=TOKEN)
    # A server on loopback trusts no other name over plain http unless it is listed, with its port.
    port = urlsplit(server.url).port
    server.stop()
    server.arguments = ["serve", "--port", str(port)]
    server.environment["DESKGYM_ALLOWED_ORIGINS"] = f"http://{SPACE}:{port}"
    server.start()
    server.http.headers["X-Deskgym-Token"] = TOKEN
    play(server, RIGHT, RIGHT, run="private")
    play(server, RIGHT, run="other")
    yield server
    server.close()


@pytest.fixture
def space(locked, tmp_path):
    with Space(locked, make_certificate(tmp_path)) as space:
        yield space


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.long)])
def open_tab(request, playwright, tmp_path_factory):
    if request.param == "chromium":
        browser = chromium_tabs(playwright)
    else:
        browser = firefox_tabs(tmp_path_factory.mktemp("firefox"))
    with browser as open_tab:
        yield open_tab


@pytest.fixture
def tab(open_tab):
    with open_tab() as tab:
        yield tab


def sign_in(tab):
    tab.click("[name=token]")
    tab.type(TOKEN)
    tab.click("form.narrow button")
    tab.wait_for_text("header", "Sign out")


def replies(space, address):
    """The status of each request whose address starts so, and whether it had a cookie."""
    return [(status, has_cookie) for path, status, has_cookie in space.requests if path.startswith(address)]


def copy_and_paste(tab):
    tab.wait_for(f"!{find('main')}.insertAdjacentHTML('beforeend', {json.dumps(COPY_BUTTON)})")
    tab.click("#copy")
    tab.wait_for_text("#copy-status", "Copied")
    tab.click("#pasted")
    tab.paste()
    assert tab.wait_for(f"{find('#pasted')}.value") == TEXT


def call_and_come_back(tab, space):
    tab.goto(f"{space.hub_url}/web/playground?task_id=line-oee-L1&seed=1")
    sign_in(tab)
    tab.click("#start button")
    tab.click("form[data-tool=list_files]:not([hidden]) button")
    tab.wait_for_text(".turn", "states.csv")
    tab.click("header a[href='/web/runs']")
    tab.wait_for("location.pathname === '/web/runs'")
    tab.evaluate("setTimeout(() => history.back())")
    tab.wait_for_text(".turn", "states.csv")


def solve(tab):
    tab.click("form[data-tool=submit]:not([hidden]) [name=answer]")
    tab.type(RIGHT)
    tab.click("form[data-tool=submit]:not([hidden]) button")
    tab.wait_for_text("#progress", "✓ Solved: reward 1")


@pytest.mark.long
def test_a_frame_without_storage_still_keeps_its_episode_through_back(space, playwright):
    with chromium_tabs(playwright, frames_have_storage=False) as open_tab, open_tab() as tab:
        call_and_come_back(tab, space)
        assert (
            tab.evaluate("Promise.resolve().then(() => sessionStorage).catch((error) => error.name)")
            == "SecurityError"
        )
        solve(tab)


def test_sign_in_download_and_sign_out(tab, space, locked):
    tab.goto(f"{space.hub_url}/web/episodes?run=private")
    sign_in(tab)
    link = "a[download][href*='format=jsonl']"
    address = tab.evaluate(f"{find(link)}.getAttribute('href')")
    tab.click(link)
    name, content = tab.downloaded()
    assert name.endswith(".jsonl") and len(content.splitlines()) == 2
    assert content == locked.http.get(address).content
    assert not any(TOKEN in path for path, _, _ in space.requests)

    tab.click("#sign-out button")
    tab.wait_for_text("header", "Sign in")
    tab.click("header a[href='/web/episodes']")
    tab.wait_for_text("h1", "Sign in")
    assert (401, False) in replies(space, "/web/episodes")[1:]


def test_a_link_to_json_opens_in_the_frame_and_in_a_tab_that_has_no_cookie(tab, space, locked):
    episode = locked.episodes(run="private")[0]
    tab.goto(f"{space.hub_url}/web/episodes/{episode['id']}")
    sign_in(tab)
    address = f"/api/episodes/{episode['id']}"
    tab.click(f"a[href='{address}']")
    tab.wait_for_text("body", f'"episode_id":"{episode["episode_id"]}"')

    tab.goto(f"{space.hub_url}/web/episodes/{episode['id']}")
    tab.click(f"a[href='{address}']", with_control=True)
    eventually(lambda: len(replies(space, address)) > 1)
    assert replies(space, address) == [(200, True), (200, False)]


def test_a_download_after_the_sign_in_has_ended_says_so(tab, space):
    # A search is not refreshed, so only the download can find out.
    tab.goto(f"{space.hub_url}/web/episodes?search={RIGHT}")
    sign_in(tab)
    assert tab.evaluate("fetch('/web/sign-out', {method: 'POST'}).then((reply) => reply.ok)")
    tab.click("a[download]")
    tab.wait_for_text("#feed-status", "Your sign-in has ended")
    tab.click("#feed-status a")
    sign_in(tab)
    assert tab.evaluate("location.pathname + location.search") == f"/web/episodes?search={RIGHT}"


def test_the_playground_keeps_its_episode_through_back_and_a_reload_of_the_hub(tab, space):
    call_and_come_back(tab, space)
    tab.reload()
    tab.wait_for_text(".turn", "states.csv")
    solve(tab)


def test_a_copy_button_works_in_the_frame(tab, space):
    tab.goto(f"{space.hub_url}/web/sign-in")
    copy_and_paste(tab)


def test_a_copy_button_works_over_plain_http(tab, locked):
    tab.goto(f"http://{SPACE}:{urlsplit(locked.url).port}/web/sign-in")
    assert tab.evaluate("navigator.clipboard === undefined")
    copy_and_paste(tab)
