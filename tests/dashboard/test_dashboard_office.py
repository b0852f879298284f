"""A job in the office desk's company, played by hand and then read."""

from browser import call_tool, chromium_fixture, start_episode, visit_fixture  # noqa: F401
from harness import show
from playwright.sync_api import expect
from wire import PROXIED

TASK = "office-refunds-L1"
SCRIPT = "<script>alert(1)</script>"


def test_the_forms_come_from_the_schemas_and_the_page_shows_what_changed(start_server, visit):
    server = start_server()
    page = visit(f"{server.url}/web/playground")
    start_episode(page, TASK)
    offered = page.locator("form[data-tasks]:not([hidden])")
    listed = server.http.get("/api/tools", params={"task_id": TASK}).json()["tools"]
    expect(offered.locator("button")).to_have_text([tool["name"] for tool in listed])
    method = page.locator("form[data-tool=refund]:not([hidden]) [name=method]")
    assert method.evaluate("field => [...field.list.options].map(it => it.value)") == ["card", "voucher"]

    worked = show(TASK, 1)["worked"]
    for call in worked:
        words = {"message": SCRIPT} if call["tool"] == "reply" else {}
        call_tool(page, call["tool"], **{name: str(value) for name, value in call["args"].items()}, **words)
    (episode,) = server.episodes(run="playground")
    assert episode["reward"] == 1

    page.goto(f"{server.url}/web/episodes/{episode['id']}")
    refund, reply = (call["args"] for call in worked[-3:-1])
    assert page.locator("#changes code").inner_text().splitlines() == [
        f"~ tickets {reply['ticket']}: status open → closed",
        f"+ refunds R-901: order {refund['order']}, amount {refund['amount']:.2f}, method {refund['method']}",
        f"+ replies RE-902: ticket {reply['ticket']}, outcome refunded, text {SCRIPT}",
    ]
    expect(page.locator("#files")).to_have_count(0)
    assert server.http.get(f"/api/episodes/{episode['id']}/files/0", headers=PROXIED).status_code == 401
