"""The dashboard shows why a model's episodes ended, its raw replies, and the sampling weights."""

from browser import RIGHT, WRONG, chromium_fixture, figure, play, visit_fixture  # noqa: F401
from endpoint import completion, endpoint_fixture, screen_fixture  # noqa: F401
from playwright.sync_api import expect
from wire import TASK, unique

MARKUP = "</code></pre><img src=x onerror=alert(1)>"


def test_causes_lead_to_the_raw_reply_which_stays_text(server, endpoint, screen, visit):
    prose = completion(f"Sure! {MARKUP}", reasoning=MARKUP)
    endpoint.in_order(completion("{", "length"), prose, prose, ' {"tool": "guess"}', prose)
    episodes = screen(TASK, group_size=4, concurrency=1)
    mean = int(sum(episode["completion_tokens"] for episode in episodes) / 4 + 0.5)
    for path in ["/web", f"/web/tasks/{TASK}"]:
        page = visit(f"{server.url}{path}?run={screen.run}")
        expect(page.locator("#model-causes li")).to_have_text(
            ["malformed reply: 75% 3", "out of tokens: 25% 1"]
        )
        expect(page.locator("#model-causes")).to_contain_text(f"{mean} completion tokens on average")
    page.get_by_role("link", name="malformed reply", exact=True).click()
    expect(page.locator("#list td.wide")).to_have_text(["malformed reply"] * 3)
    expect(page.locator("[name=cause]")).to_have_value("malformed_reply")
    page.locator("#list td:first-child a").first.click()
    expect(page.locator("#cause dd")).to_have_text("malformed reply")
    expect(page.locator("#tokens dd")).to_contain_text(f"{episodes[-1]['completion_tokens']} completion")
    expect(page.locator(".raw code")).to_have_text(['{"tool": "guess"}', f"Sure! {MARKUP}"])
    expect(page.locator(".raw code").last).to_be_visible()
    expect(page.locator(".reasoning code")).to_have_text(MARKUP)
    expect(page.locator(".cutoff")).to_contain_text("the reply is not bare JSON")


def test_a_runs_pages_show_the_weights_that_the_api_gives(server, visit):
    run = unique()
    play(server, RIGHT, WRONG, run=run)
    play(server, WRONG, WRONG, run=run, task_id="line-oee-L2")
    page = visit(f"{server.url}/web?run={run}&sort=weight&desc=true")
    shown = page.locator("table.tasks tbody td:nth-of-type(6)")
    listed = server.http.get("/api/weights", params={"run": run}).json()["tasks"]
    expect(shown).to_have_text(sorted((f"{task['weight']:.2f}" for task in listed), reverse=True))
    expect(page.locator("#model-causes")).to_have_count(0)
    page.locator("table.tasks tbody th a").first.click()
    expect(figure(page, "weight")).to_have_text("0.76")
    expect(page.locator("#weight")).to_contain_text("1 of the latest 1 group mixed")
    page.goto(f"{server.url}/web?run=*")
    expect(page.locator("table.tasks th.mixed + th")).to_have_text("Median calls")
