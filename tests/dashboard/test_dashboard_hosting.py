"""A first visit, behind a proxy, inside a frame, and with a token."""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browser import (  # noqa: F401
    RIGHT,
    call_tool,
    chromium_fixture,
    figure,
    play,
    sign_in,
    start_episode,
    visit_fixture,
)
from harness import Server, deskgym, task_ids
from playwright.sync_api import expect
from wire import PROXIED, unique

TOKEN = "open-sesame"


@pytest.fixture(scope="module")
def locked():
    server = Server(DESKGYM_TOKEN=TOKEN)
    server.http.headers["X-Deskgym-Token"] = TOKEN
    play(server, RIGHT, RIGHT, run="private")
    yield server
    server.close()


@pytest.fixture
def framed(tmp_path, visit):
    """Opens an address inside a frame on another site, as a Space is shown."""
    host = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=host.serve_forever, args=[0.01]).start()

    def open_framed(url, **options):
        html = f'<link rel="icon" href="data:,"><iframe src="{url}" width="1200" height="680"></iframe>'
        (tmp_path / "index.html").write_text(html)
        return visit(f"http://localhost:{host.server_port}", **options).frame_locator("iframe")

    yield open_framed
    host.shutdown()
    host.server_close()


def solve_in_playground(page):
    page.locator("header").get_by_role("link", name="Playground").click()
    start_episode(page)
    call_tool(page, "submit", answer=RIGHT)
    expect(page.locator("#progress")).to_contain_text("✓ Solved")


@pytest.mark.long
def test_the_empty_overviews_snippet_runs_and_fills_the_page(start_server, visit):
    server = start_server()
    page = visit(server.url)
    expect(page).to_have_url(f"{server.url}/web")
    expect(page.locator(".families a:not([title])")).to_have_text(task_ids())
    expect(page.locator(".families a")).to_have_count(len(task_ids(levels="all")))
    snippet = page.locator("#welcome pre").first.inner_text()
    assert f'base_url="{server.url}"' in snippet
    subprocess.run([sys.executable, "-c", snippet], check=True, timeout=90)
    expect(figure(page, "episodes")).to_have_text("1")
    expect(page.locator("#welcome")).to_have_count(0)
    expect(page.locator("#feed tbody tr")).to_have_count(1)


def test_behind_a_proxy_the_snippets_hold_the_public_address(server, visit):
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "desk.example"}
    # A script would be refused, as this browser's origin is not the one that the headers name.
    page = visit(f"{server.url}/web?run={unique()}", extra_http_headers=headers, java_script_enabled=False)
    addresses = ['base_url="https://desk.example"', "--url https://desk.example"]
    expect(page.locator("#welcome pre")).to_contain_text(addresses)


def test_the_pages_update_and_play_inside_another_sites_frame(server, framed):
    run = unique()
    frame = framed(f"{server.url}/web?run={run}")
    expect(frame.locator("#welcome")).to_be_visible()
    play(server, RIGHT, run=run)
    expect(figure(frame, "solve-rate")).to_have_text("100%")
    solve_in_playground(frame)


def test_a_frame_that_cannot_keep_the_cookie_says_so(locked, framed):
    frame = framed(f"{locked.url}/web/sign-in")
    sign_in(frame, TOKEN)
    expect(frame.get_by_role("alert")).to_contain_text("did not keep the cookie")


def test_signing_in_opens_the_page_that_was_asked_for(locked, visit):
    page = visit(f"{locked.url}/web", expected="status of 401")
    expect(figure(page, "solve-rate")).to_have_text("100%")
    expect(page.locator("#feed")).to_contain_text("Sign in to see episodes")
    page.goto(f"{locked.url}/web/episodes?run=private")
    sign_in(page, "a guess")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    sign_in(page, TOKEN)
    expect(page).to_have_url(f"{locked.url}/web/episodes?run=private")
    expect(page.locator("#list tbody tr")).to_have_count(2)
    solve_in_playground(page)
    assert TOKEN not in page.content() + str(page.context.cookies()) + locked.messages()


def test_the_token_in_the_path_follows_every_link_and_lets_one_play(locked, visit):
    prefix = f"/t/{TOKEN}/"
    page = visit(locked.url + prefix)
    for link in ["#task-line-oee-L1 a", ".group p a", "#attempts h2 a", "nav a:text('Episodes')"]:
        page.locator(link).first.click()
        page.wait_for_load_state()
        paths = "links => links.map((link) => new URL(link.getAttribute('href'), location).pathname)"
        targets = page.locator("a").evaluate_all(paths)
        assert targets and all(target.startswith(prefix) for target in targets), page.url
    play(locked, RIGHT, run="private", step=77)
    expect(page.locator("#list td[data-name=step]").first).to_have_text("77")
    solve_in_playground(page)
    assert not page.context.cookies()
    assert TOKEN not in locked.messages()


def test_a_stranger_sees_the_rates_plays_and_signs_in_with_the_drawn_token(start_server, visit):
    server = start_server()
    play(server, RIGHT, "1", run="private")
    page = visit(server.url, extra_http_headers=PROXIED)
    expect(figure(page, "solve-rate")).to_have_text("50%")
    solve_in_playground(page)
    page.locator("header").get_by_role("link", name="Runs").click()
    expect(page.locator("#none")).to_contain_text("Sign in")
    page.goto(f"{server.url}/web/tasks/line-oee-L1")
    assert "private" not in page.content()

    page.locator("#reasons").get_by_role("link", name="Sign in").click()
    sign_in(page, deskgym("token", "--data-dir", server.data_dir).stdout.strip())
    expect(page).to_have_url(f"{server.url}/web/tasks/line-oee-L1")
    expect(page.locator("#reasons li")).to_have_count(1)
    expect(page.locator("#run-filter")).to_contain_text("private")
