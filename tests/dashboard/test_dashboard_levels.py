"""The overview stays readable with ten levels."""

from browser import chromium_fixture, visit_fixture  # noqa: F401
from harness import task_ids
from playwright.sync_api import expect
from wire import END_EPISODE, HttpSession


def test_a_grid_grows_to_the_levels_that_were_played_and_fits_a_phone(start_server, visit):
    server = start_server()
    for task_id in "line-oee-L10", "sci_flood-L1":
        HttpSession(server, task_id=task_id).step(END_EPISODE)
    page = visit(server.url)
    expect(page.locator("#grid-shift thead th")).to_have_text([f"L{level}" for level in range(1, 11)])
    expect(page.locator("#grid-science thead th")).to_have_count(3)
    expect(page.locator("#tasks tbody tr")).to_have_count(len(task_ids()) + 1)
    for width in 1280, 390:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("#grid-shift tbody td").first.bounding_box()["width"] >= 50
        assert page.locator("#grid-shift").bounding_box()["width"] >= 0.8 * width
