"""Headless Chromium for the dashboard's tests, and episodes for it to show."""

import os
import re
import shutil
from urllib.parse import urlsplit

import pytest
from harness import submit
from playwright.sync_api import expect, sync_playwright
from wire import HttpSession

EXECUTABLES = ["chromium", "chromium-browser", "google-chrome"]
# It opens a window for a third of the work, but lacks the whole browser's rules on third-party cookies.
HEADLESS_SHELL = "chromium-headless-shell"
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation",
    (event) => console.error(`CSP violation: ${event.violatedDirective} ${event.blockedURI}`))"""
UNTIL_LOADED = """() => document.readyState === "complete"
    || new Promise((resolve) => addEventListener("load", () => resolve()))"""
# The limit only keeps a failure from hanging.
PATIENCE_MS = 15_000
# Answers to the instance that `wire.RESET` names.
RIGHT, WRONG = "56.3", "9999"

expect.set_options(timeout=PATIENCE_MS)


# Playwright's event loop must not outlive the file, as the stock OpenEnv client runs its own.
@pytest.fixture(name="chromium", scope="module")
def chromium_fixture():
    found = filter(None, map(shutil.which, [HEADLESS_SHELL, *EXECUTABLES]))
    executable = os.environ.get("CHROMIUM") or next(found, None)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture(name="visit")
def visit_fixture(chromium):
    """Opens an address as a new visitor, with `new_context`'s options.

    The test fails on a page error, a dialog, a request that leaves loopback, or a console error or CSP
    violation that does not match the pattern `expected`.
    """
    contexts, problems = [], []

    def visit(url, expected=None, **options):
        def on_console(message):
            if message.type == "error" and not (expected and re.search(expected, message.text)):
                problems.append(f"{message.text} at {message.location['url']}")

        def on_request(request):
            if urlsplit(request.url).hostname not in ("127.0.0.1", "localhost", None):
                problems.append(f"a request to {request.url}")

        context = chromium.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("console", on_console)
        context.on("request", on_request)
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on(
            "dialog", lambda dialog: (problems.append(f"a dialog: {dialog.message}"), dialog.dismiss())
        )
        page = context.new_page()
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not problems, problems


def play(server, *answers, calls=(), **reset):
    """One episode for each answer, which is submitted after `calls`."""
    for answer in answers:
        session = HttpSession(server, **reset)
        for action in (*calls, submit(answer)):
            session.step(action)


def every_page(server, **filters):
    """A path for each kind of page, with the latest episode that matches and its group."""
    episode = server.episodes(**filters)[0]
    return [
        "/web",
        f"/web/tasks/{episode['task_id']}",
        "/web/episodes",
        f"/web/episodes/{episode['id']}",
        f"/web/groups/{episode['group_id']}",
        "/web/runs",
        "/web/playground",
    ]


def figure(page, tile):
    return page.locator(f"#tiles #{tile} .figure b")


def start_episode(page, task_id="line-oee-L1", seed="1"):
    """In the playground."""
    page.locator("#start").evaluate(UNTIL_LOADED)
    page.locator("[name=task_id]").select_option(task_id)
    page.get_by_label("Seed").fill(seed)
    page.get_by_role("button", name="Start an episode").click()
    expect(page.locator("#conversation h3")).to_have_text([f"Task {task_id}, seed {seed}"])


def call_tool(page, tool, **arguments):
    """In the playground. Returns the reply."""
    turns = page.locator(".turn").count()
    form = page.locator(f"form[data-tool={tool}]:not([hidden])")
    for name, value in arguments.items():
        form.locator(f"[name={name}]").fill(value)
    form.get_by_role("button").click()
    reply = page.locator(".turn").nth(turns).locator(".environment")
    expect(reply).to_be_visible()
    return reply


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()
