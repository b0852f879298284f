"""Verdicts, trends and comparisons are true, and the same wherever they are given."""

import random
from contextlib import closing

import pytest
from browser import chromium_fixture, visit_fixture  # noqa: F401
from ladder import attempt, begin, get, ladder_server, selection
from playwright.sync_api import expect
from wire import stats, unique

ONE_IN_16 = "1" + "0" * 15
# The groups of each run's one task, oldest first, and its verdict.
HISTORIES = {
    "half-solved-never-mixed": (["11", "00"] * 10, "no_mixed_groups"),
    "mastered": (["10"] * 20 + ["11"] * 20, "too_easy"),
    "coming-within-reach": (["00"] * 20 + ["10"] * 16, "learnable"),
    "one-in-16-in-pairs": ((["10"] + ["00"] * 7) * 2, "too_hard"),
    "one-in-16-in-sixteens": ([ONE_IN_16] * 4, "learnable"),
    "never-solved": (["0000"] * 4, "too_hard"),
    "played-singly": (["1", "0"] * 5, "too_few_groups"),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(ladder_server(tmp_path_factory.mktemp("tasks"))) as server:
        yield server


def trend(server, **filters):
    return get(server, "/api/curve", **filters)["lines"][0]["trend"]


@pytest.mark.parametrize("run", HISTORIES)
def test_the_pages_the_api_and_select_give_one_verdict(server, visit, tmp_path, run):
    groups, verdict = HISTORIES[run]
    for step, results in enumerate(groups):
        attempt(server, results, run=run, seed=step, step=step)
    assert [task["verdict"] for task in stats(server, run=run)["tasks"]] == [verdict]
    chosen = selection(tmp_path, run, "--url", server.url)["ladder-L1"]
    assert (chosen["verdict"], chosen["selected"]) == (verdict, verdict == "learnable")

    weights = {task["task_id"]: task["weight"] for task in get(server, "/api/weights", run=run)["tasks"]}
    if verdict != "too_few_groups":
        assert chosen["group_size"] == len(groups[-1])
        assert (weights["ladder-L1"] > weights["ladder-L2"]) == (verdict == "learnable")

    page = visit(f"{server.url}/web?run={run}")
    expect(page.locator("#task-ladder-L1 .verdict")).to_have_text(verdict.replace("_", " "))
    expect(page.locator("#task-ladder-L1 .weight")).to_have_text(f"{weights['ladder-L1']:.2f}")
    page.locator("#task-ladder-L1 a").click()
    expect(page.locator("h1 .badge")).to_have_text(verdict.replace("_", " "))


def test_an_interval_narrows_with_instances_and_not_with_attempts(server):
    def width(run):
        points = get(server, "/api/compare", a=run, b=run)["tasks"][0]["a"]
        assert points["solve_rate"] == 0.5
        return points["high"] - points["low"]

    few, many = unique(), unique()
    for number in range(40):
        attempt(server, "10"[number % 2], run=few, seed=number % 4)
        attempt(server, "10"[number % 2], run=many, seed=number)
    assert width(few) > 0.6 and width(many) < 0.35


@pytest.mark.long
def test_a_harder_mix_is_no_fall(server, visit):
    run = unique()
    # Each task rises, while the easy one gives way to the hard one.
    plan = [(1, "1110")] * 8 + [(2, "0000")] * 5 + [(1, "1111")] * 8 + [(2, "0000")] * 5 + [(2, "1000")] * 16
    for step, (level, results) in enumerate(plan):
        attempt(server, results, level, run=run, seed=step, step=step)
    (line,) = get(server, "/api/curve", run=run)["lines"]
    assert line["points"][0]["solve_rate"] > line["points"][-1]["solve_rate"] + 0.3
    assert line["trend"]["late"] - line["trend"]["early"] == pytest.approx(0.25)
    tile = visit(f"{server.url}/web?run={run}").locator("#solve-rate").inner_text()
    assert "within tasks" in tile and "Falling" not in tile


def test_a_real_fall_is_one_whatever_order_its_steps_arrive_in(server):
    run = unique()
    for step in random.Random(0).sample(range(24), 24):
        attempt(server, "11" if step < 12 else "00", run=run, seed=step, step=step)
    assert trend(server, run=run) == {"early": 1, "late": 0, "direction": "falling"}


@pytest.mark.long
def test_two_flat_runs_of_different_length_are_no_fall(server, visit):
    short, long = unique(), unique()
    for step in range(30):
        if step < 10:
            attempt(server, "11", 3, run=short, seed=step, step=step)
        attempt(server, "00", 3, run=long, seed=step, step=step)
    assert [trend(server, run=run)["direction"] for run in (short, long)] == ["unclear"] * 2
    assert trend(server, task_id="ladder-L3") is None
    tile = visit(f"{server.url}/web/tasks/ladder-L3?run=*").locator("#solve-rate")
    expect(tile).to_contain_text("A trend needs one run")


@pytest.mark.long
def test_one_policy_on_other_instances_is_within_noise(server, visit):
    a, b = unique(), unique()
    # Taken as 48 episodes a side, 33% against 67% would be far beyond noise.
    for number in range(6):
        attempt(server, "10"[number >= 2] * 8, run=a, seed=number)
        attempt(server, "10"[number >= 4] * 8, run=b, seed=100 + number)
    (row,) = get(server, "/api/compare", a=a, b=b)["tasks"]
    assert row["change"]["difference"] == pytest.approx(1 / 3)
    assert (row["change"]["beyond_noise"], row["change"]["shared_instances"]) == (False, 0)
    cells = visit(f"{server.url}/web/runs?a={a}&b={b}").locator("#task-ladder-L1 td")
    expect(cells).to_contain_text(["+33 points", "no"])


@pytest.mark.long
def test_a_change_on_shared_instances_is_found_through_their_spread(server, visit):
    a, b = unique(), unique()
    for seed in range(24):
        attempt(server, ["0000", "1110"][seed % 2], run=a, seed=seed)
        attempt(server, ["1000", "1111"][seed % 2], run=b, seed=seed)
    change = get(server, "/api/compare", a=a, b=b)["tasks"][0]["change"]
    assert (change["difference"], change["shared_instances"], change["beyond_noise"]) == (0.25, 24, True)
    page = visit(f"{server.url}/web/runs?a={b}&b={a}")
    expect(page.locator("#task-ladder-L1 td")).to_contain_text(["-25 points", "B is lower"])


@pytest.mark.long
def test_two_checkpoints_of_one_run_are_compared_by_their_steps(server, visit):
    run = unique()
    for step, results in (0, "00"), (10, "11"), (20, "00"):
        for seed in range(10):
            attempt(server, results, run=run, seed=seed, step=step)

    def change(step_a, step_b):
        (row,) = get(server, "/api/compare", a=run, b=run, step_a=step_a, step_b=step_b)["tasks"]
        return row["b"]["episodes"], row["change"]["difference"], row["change"]["beyond_noise"]

    assert [change(0, 10), change(10, 20), change(0, "15-99")] == [
        (20, 1, True),
        (20, -1, True),
        (20, 0, False),
    ]
    page = visit(f"{server.url}/web/runs?a={run}&b={run}&step_a=10")
    page.locator("[name=step_b]").fill("20")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#task-ladder-L1")).to_contain_text("-100 points")


def test_runs_that_leave_the_level_to_the_server_are_compared_by_level_and_never_averaged(server, visit):
    stuck, climbing = unique(), unique()
    for step in range(12):
        attempt(server, "00", "auto", run=stuck, seed=step, step=step)
        attempt(server, "11", "auto", run=climbing, seed=step, step=step)
    page = visit(f"{server.url}/web/runs?a={stuck}&b={climbing}")
    expect(page.locator("#level-ladder td")).to_have_text(["1.0", "6.0"])
    assert get(server, "/api/curve", run=climbing)["levels"] and not get(server, "/api/curve")["levels"]


def test_the_first_screen_says_that_the_latest_episodes_are_suspect(server, visit):
    run = unique()
    for step in range(6):
        attempt(server, "h" * 8, run=run, seed=0, step=step)
    page = visit(f"{server.url}/web?run={run}")
    expect(page.locator("#latest")).to_have_text("Latest point: 0% of 8")
    expect(page.locator("#alarms")).to_have_count(0)
    attempt(server, "1" * 24, run=run, seed=0, step=6)
    expect(page.locator("#alarms")).to_contain_text("100% solved without reading an input")
    expect(page.locator("#alarms")).to_be_in_viewport()


def test_a_batch_that_is_still_being_played_moves_no_weight(server):
    run = unique()
    for seed in range(4):
        attempt(server, "1010", run=run, seed=seed)
    before = get(server, "/api/weights", run=run)
    for seed in range(4, 24):
        begin(server, run=run, seed=seed)
        attempt(server, "00", run=run, seed=seed)
    assert get(server, "/api/weights", run=run) == before


@pytest.mark.parametrize("path", ["/api/stats", "/api/weights", "/api/curve", "/web"])
def test_a_filter_without_a_value_is_refused(server, path):
    reply = server.http.get(f"{path}?run")
    assert reply.status_code == 422 and "run: it needs a value" in reply.text
