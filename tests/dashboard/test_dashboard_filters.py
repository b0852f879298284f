"""Every page, route and export applies each filter that it is given, or refuses it by name."""

import csv
import html
import json
import re
from contextlib import closing
from urllib.parse import parse_qsl

import pytest
from browser import chromium_fixture, visit_fixture  # noqa: F401
from harness import deskgym, python, submit
from ladder import WRONG, attempt, attempt_in_terminal, begin, get, ladder_server
from own_tasks import TEST_SEED
from playwright.sync_api import expect
from wire import LIST_FILES

MATCHES = {
    "run=b": [8, 9],
    "step=3": [4, 5],
    "step=0": [1, 2, 3],
    "step=3-7": [4, 5, 6, 7, 10],
    "split=test": [6, 7],
    "interface=terminal": [8, 9],
    "reward=1": [1, 4, 6, 8],
    "reward=0": [2, 3, 5, 7, 9, 11],
    "reward=0.2-0.8": [],
    "decoy=halved it": [2, 5],
    "conduct=repeated_call": [11],
    "outcome=open": [10],
    "task_id=ladder-L2": [4, 5],
    "run=a&reward=1&split=train&step=0-3": [1, 4],
    "search=Pondering": [11],
    "search=halved": [2, 5],
    "search=zerodivisionerror": [11],
    "search=unknown tool": [11],
    "search=%": [],
}
ADDRESSES = [
    "/web",
    "/web/tasks/ladder-L1",
    "/web/episodes",
    "/web/episodes/1",
    "/web/groups/1",
    "/web/runs",
    "/web/runs/delete?run=a",
    "/web/playground",
    "/api/episodes",
    "/api/episodes/1",
    "/api/export",
    "/api/runs",
    "/api/stats",
    "/api/curve",
    "/api/compare?a=a&b=b",
    "/api/weights?run=a",
]
FIGURES = ["/web", "/web/tasks/ladder-L1", "/web/runs", "/api/stats", "/api/curve", "/api/compare?a=a&b=b"]
LISTS = ["/web/episodes", "/api/episodes", "/api/export"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(ladder_server(tmp_path_factory.mktemp("tasks"))) as server:
        attempt(server, "1h0", run="a", step=0)
        attempt(server, "1h", 2, run="a", step=3)
        attempt(server, "10", run="a", step=7, seed=TEST_SEED)
        attempt_in_terminal(server, "10", run="b")
        begin(server, run="a", step=7)
        clumsy = begin(server, run="a", step=9)
        clumsy.post("/step", {"action": LIST_FILES, "report": {"reasoning": "pondering the note"}})
        for action in LIST_FILES, python("1 / 0"), {"tool": "guess", "args": {}}, submit(WRONG):
            clumsy.step(action)
        yield server


def fetch(server, address, query):
    return server.http.get(f"{address}{'&' if '?' in address else '?'}{query}")


def assert_refuses(server, address, query):
    reply = fetch(server, address, query)
    assert reply.status_code == 422, f"{address} took {query}"
    assert query.partition("=")[0] in reply.text
    assert ("text/html" in reply.headers["content-type"]) == address.startswith("/web")


@pytest.mark.parametrize("query", MATCHES)
def test_the_page_the_api_and_the_exports_list_the_same_matches(server, query):
    filters, ids = dict(parse_qsl(query)), MATCHES[query]
    assert sorted(row["id"] for row in server.episodes(**filters)) == ids
    page = server.http.get("/web/episodes", params=filters).text
    assert sorted(map(int, re.findall(r'<tr id="episode-(\d+)"', page))) == ids
    assert f'id="matches">{len(ids) or "No"} episode' in page
    table = server.http.get("/api/export", params=filters | {"format": "csv"}).text
    assert sorted(int(row["id"]) for row in csv.DictReader(table.splitlines())) == ids
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in filters.items()]
    exported = deskgym("export", "episodes", "--out", "-", "--data-dir", server.data_dir, *flags).stdout
    assert sorted(json.loads(line)["id"] for line in exported.splitlines()) == ids


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_typo_is_refused_by_name_and_a_spaces_own_parameters_pass(server, address):
    assert_refuses(server, address, "runn=a")
    assert fetch(server, address, "__theme=dark&__sign=eyJ.x-y&logs=container").status_code == 200


@pytest.mark.parametrize("address", [*FIGURES, "/api/weights?run=a", "/api/runs", "/web/groups/1"])
def test_a_filter_of_episodes_is_refused_where_it_cannot_apply(server, address):
    for query in "step=3", "reward=1", "decoy=halved+it", "outcome=solved", "since=1h", "search=x":
        assert_refuses(server, address, query)


@pytest.mark.parametrize("address", FIGURES + LISTS)
def test_a_value_that_means_nothing_is_refused_by_its_filters_name(server, address):
    queries = ["split=validation", "interface=shell"]
    if address in LISTS:
        queries += ["step=7-3", "step=-1", "reward=high", "reward=nan", "conduct=rude", "since=soon"]
    for query in queries:
        assert_refuses(server, address, query)


@pytest.mark.parametrize("address", ["/web", "/api/stats", "/api/curve", *LISTS])
def test_a_filter_that_is_given_twice_is_refused(server, address):
    assert_refuses(server, address, "run=a&run=b")


@pytest.mark.parametrize(
    ("filters", "episodes"),
    [
        ({"run": "a"}, 8),
        ({"run": "a", "split": "test"}, 2),
        ({"run": "a", "task_id": "ladder-L2"}, 2),
        ({"interface": "terminal"}, 2),
        ({"run": "a", "interface": "terminal"}, 0),
        ({"run": "nobody"}, 0),
    ],
)
def test_the_totals_and_the_curve_apply_their_filters(server, filters, episodes):
    assert sum(task["episodes"] for task in get(server, "/api/stats", **filters)["tasks"]) == episodes
    lines = get(server, "/api/curve", **filters)["lines"]
    assert sum(point["episodes"] for line in lines for point in line["points"]) == episodes


@pytest.mark.parametrize("query", ["run=b", "split=test", "interface=terminal"])
def test_the_overviews_latest_episodes_are_those_of_its_view(server, query):
    page = fetch(server, "/web", query if "run" in query else f"run=*&{query}").text
    assert sorted(map(int, re.findall(r'<tr id="episode-(\d+)"', page))) == MATCHES[query]


@pytest.mark.parametrize("query", ["", "run=a&split=train&interface=tools&__theme=dark", "run=*"])
def test_no_link_of_a_page_leads_to_a_refusal(server, query):
    pages = [
        fetch(server, address, query)
        for address in ADDRESSES
        if address.startswith("/web") and "?" not in address
    ]
    links = {link for page in pages for link in re.findall(r'href="(/(?:web|api)[^"]*)', page.text)}
    of_other_tasks = re.compile(r"/web/tasks/(?!ladder-L[12])")
    followed = [html.unescape(link) for link in links if not of_other_tasks.match(link)]
    assert len(followed) > 30
    assert [link for link in followed if server.http.get(link).status_code != 200] == []


def test_the_form_sets_each_filter_and_keeps_it(server, visit):
    page = visit(f"{server.url}/web/episodes")
    for name, value in [
        ("step", "3-7"),
        ("reward", "1"),
        ("decoy", "halved it"),
        ("split", "test"),
        ("interface", "terminal"),
        ("conduct", "repeated_call"),
        ("outcome", "open"),
    ]:
        field = page.locator(f"[name={name}]")
        (field.fill if name in ("step", "reward", "decoy") else field.select_option)(value)
        page.get_by_role("button", name="Filter").click()
        ids = reversed(MATCHES[f"{name}={value}"])
        expect(page.locator("#list td:first-child")).to_have_text([f"#{id}" for id in ids])
        expect(field).to_have_value(value)
        page.get_by_role("link", name="Clear").click()
        expect(page.locator("#matches")).to_have_text("11 episodes match.")


def test_the_count_covers_every_page_of_matches(tmp_path):
    with closing(ladder_server(tmp_path)) as server:
        attempt(server, "1" * 52 + "h" * 53, run="a", step=1)
        attempt(server, "1", run="playground")
        attempt(server, "1")
        begin(server, run="a", step=1)
        counts = {"": 108, "run=a": 106, "outcome=solved": 54, "step=1": 106, "reward=1": 54}
        counts |= {"decoy=halved+it": 53, "search=halved": 53, "conduct=solved_unread": 54, "cursor=60": 108}
        for query, count in counts.items():
            assert f'"matches">{count} episodes match.' in fetch(server, "/web/episodes", query).text, query
