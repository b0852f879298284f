"""The pages work on a phone and by keyboard, however long the names are."""

from contextlib import closing

import pytest
from browser import chromium_fixture, every_page, visit_fixture  # noqa: F401
from harness import Server
from ladder import SOURCE, attempt, ladder_folder
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 800}}
FAMILY = "quarterly_reconciliation_of_intercompany_ledgers"
RUN = "Qwen3_Coder_30B_A3B_Instruct_grpo_lr1e6_kl0_bs512_seed0_2026_03_01_overnight"
OVERPRINTED = """cells => cells.filter(cell => {
    const text = document.createRange();
    text.selectNodeContents(cell);
    return text.getBoundingClientRect().right > cell.getBoundingClientRect().right + 1;
}).map(cell => cell.textContent)"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = ladder_folder(tmp_path_factory.mktemp("tasks"), **{FAMILY: SOURCE})
    with closing(Server("--tasks-dir", folder)) as server:
        for run in f"{RUN}_1", RUN:
            attempt(server, "10", task_id="ladder-L1", run=run)
            for step in range(3):
                attempt(server, "1h", task_id=f"{FAMILY}-Lauto", run=run, seed=step, step=step, group=RUN)
        yield server


def test_no_page_is_wider_than_a_phone(server, visit):
    page, widths = visit(f"{server.url}/web", **PHONE), {}
    for path in [*every_page(server), f"/web/runs/delete?run={RUN}", "/web?run=*"]:
        page.goto(server.url + path)
        widths[path] = page.evaluate("document.documentElement.scrollWidth")
    assert {path: width for path, width in widths.items() if width > 390} == {}


@pytest.mark.parametrize("task_id", ["ladder-L1", f"{FAMILY}-L1"])
def test_on_a_phone_a_tasks_name_stays_beside_each_of_its_figures(server, visit, task_id):
    row = visit(f"{server.url}/web", **PHONE).locator(f"#task-{task_id}")
    for column in ".rate", ".mixed", ".verdict":
        row.locator(column).evaluate("cell => cell.scrollIntoView({inline: 'end'})")
        name, cell = row.locator("th").bounding_box(), row.locator(column).bounding_box()
        assert 0 <= name["x"] < name["x"] + name["width"] <= cell["x"] + 1
        assert cell["x"] + cell["width"] <= 390


@pytest.mark.parametrize("options", [PHONE, {}], ids=["phone", "desktop"])
def test_a_long_name_overprints_no_cell(server, visit, options):
    page = visit(f"{server.url}/web", **options)
    expect(page.locator(".grid th", has_text=FAMILY)).to_have_count(1)
    assert (
        page.locator(".grid :is(th, td), #tasks th, #levels .multiples > div").evaluate_all(OVERPRINTED) == []
    )


@pytest.mark.parametrize(
    ("path", "skip", "target"),
    [("/web", "Skip to the tasks", "#tasks"), ("/web/episodes", "Skip to the list", "#list")],
)
def test_the_main_table_is_a_few_keys_away(server, visit, path, skip, target):
    page = visit(server.url + path)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    for _ in range(8):
        page.keyboard.press("Tab")
        if page.locator(":focus").inner_text() == skip:
            break
    assert page.locator(":focus").bounding_box()["width"] > 50
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator(f"{target} :focus")).to_have_count(1)


@pytest.mark.parametrize("path", ["/web/nothing", "/web/tasks/nothing", "/web/episodes/1/x", "/web/groups/x"])
def test_an_unknown_address_is_a_page_that_leads_back(server, visit, path):
    assert server.http.get(path).status_code == 404
    page = visit(server.url + path, expected="404")
    page.get_by_role("link", name="Back to the overview").click()
    expect(page.locator("h1")).to_have_text("Overview")
