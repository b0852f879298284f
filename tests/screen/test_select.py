"""`deskgym select` ranks a run's tasks, balances the domains and says why."""

import json

import pytest
from harness import Server, deskgym, task_ids
from wire import END_EPISODE, HttpSession

MIXED, NEVER, ALWAYS = [1, 0, 1, 0], [0] * 4, [1] * 4
# The rewards at each instance.
PLAYED = {
    "line-oee-L1": [MIXED] * 4,
    "line-oee-L2": [MIXED] * 2,
    "line-oee-L3": [MIXED],
    "loan-desk-L1": [MIXED, NEVER],
    "loan-desk-L2": [NEVER] * 3,
    "loan-desk-L3": [ALWAYS] * 3,
    "exact-count-L1": [ALWAYS, NEVER] * 2,
    "exact-count-L2": [[1, 0]],
    "task-manager-easy": [MIXED] * 2,
}
SELECTED = ["line-oee-L1", "loan-desk-L1", "line-oee-L2", "line-oee-L3"]


def play(server, run, task_id, seed, rewards):
    for chance in set(rewards):
        options = ["--url", server.url, "--run", run, "--chance", chance, "--pause-ms", 0, "--steps", 1]
        options += ["--group-size", rewards.count(chance)]
        deskgym("screen", "--policy", "scripted", f"{task_id}-i{seed}", *options)


@pytest.fixture(scope="module")
def played():
    server = Server()
    for task_id, instances in PLAYED.items():
        for seed, rewards in enumerate(instances):
            play(server, "a&b", task_id, seed, rewards)
    play(server, "other", "loan-desk-L2", 0, MIXED)
    play(server, "a&b", "loan-desk-L2", 2**52, MIXED)
    HttpSession(server, task_id="loan-desk-L3", run="a&b")
    yield server
    server.close()


@pytest.fixture
def select(played, tmp_path):
    def select(*arguments, run="a&b", check=True):
        options = ["--run", run, "--data-dir", played.data_dir, "--out", tmp_path / "tasks.txt"]
        return deskgym("select", *options, *arguments, check=check)

    return select


def choices(result):
    return {choice["task_id"]: choice for choice in json.loads(result.stdout)}


def written(folder):
    return [line for line in (folder / "tasks.txt").read_text().splitlines() if not line.startswith("#")]


def test_it_writes_the_best_with_the_domains_taking_turns_and_explains_every_task(select, tmp_path):
    result = select("--json")
    assert written(tmp_path) == SELECTED
    assert [task_id for task_id, choice in choices(result).items() if choice["selected"]] == SELECTED
    expected = dict.fromkeys(task_ids(), "not played in its current version")
    expected |= dict.fromkeys(task_ids("manager"), "the manager desk is taken only if named")
    expected |= {f"line-oee-L{level}": f"number {level} in industrial" for level in (1, 2, 3)}
    expected |= {
        "loan-desk-L1": "number 1 in finance",
        "loan-desk-L2": "too hard",
        "loan-desk-L3": "too easy",
    }
    expected |= {"exact-count-L1": "no mixed groups"}
    expected |= {"exact-count-L2": "too few groups"}
    assert {task_id: choice["why"] for task_id, choice in choices(result).items()} == expected
    assert "domains without a task: math, media, office, science, security, software" in result.stderr


def test_one_solve_rate_ranks_by_its_evidence_and_by_its_instances(select):
    by_id = choices(select("--json"))
    halves = [by_id[task_id] for task_id in ["line-oee-L1", "line-oee-L2", "line-oee-L3", "exact-count-L1"]]
    assert [(it["solved"], it["episodes"], it["instances"]) for it in halves] == [
        (8, 16, 4),
        (4, 8, 2),
        (2, 4, 1),
        (8, 16, 4),
    ]
    chances = [choice["mixed_chance"] for choice in halves]
    assert chances == sorted(chances, reverse=True) and 0.7 < chances[0] < 0.875 and chances[-1] < 0.25


def test_the_table_says_in_or_out(select):
    rows = {line.split()[0]: line.split(maxsplit=5)[1:] for line in select().stdout.splitlines()}
    assert rows["line-oee-L1"][:3] == ["industrial", "8/16", "4"]
    assert (rows["line-oee-L1"][-1], rows["loan-desk-L2"][-1]) == (
        "in: number 1 in industrial",
        "out: too hard",
    )


@pytest.mark.parametrize(
    ("limit", "kept", "why"),
    [("--per-domain=2", 3, "industrial has its 2 tasks"), ("--count=2", 2, "the list has its 2 tasks")],
)
def test_a_limit_cuts_the_fullest_domain_first(select, tmp_path, limit, kept, why):
    assert choices(select("--json", limit))["line-oee-L3"]["why"] == why
    assert written(tmp_path) == SELECTED[:kept]


@pytest.mark.parametrize("name", ["manager", "Task-Manager-Easy"])
def test_naming_tasks_or_desks_limits_the_choice_and_admits_the_manager(select, tmp_path, name):
    select(name, "loan-desk-L1")
    assert written(tmp_path) == ["task-manager-easy", "loan-desk-L1"]


def test_the_test_split_counts_only_when_asked_for(select, tmp_path):
    select("--split", "test")
    assert written(tmp_path) == ["loan-desk-L2"]


def test_a_server_gives_what_its_data_folder_gives(played, select):
    assert select("--json", "--url", played.url).stdout == select("--json").stdout


def test_partial_rewards_that_differ_are_signal_and_interfaces_stay_apart(played, select):
    for titles in ["", "a", "ab", ""]:
        first = played.http.post(
            "/manager/reset",
            json={"task_id": "task-manager-easy", "run": "two"},
            headers={"X-Session-Id": "new"},
        )
        actions = [{"command": "add", "title": title} for title in titles] + [{"command": "end_episode"}]
        for action in actions:
            played.http.post(
                "/step", json={"action": action}, headers={"X-Session-Id": first.headers["X-Session-Id"]}
            )
    HttpSession(played, run="two").step(END_EPISODE)
    assert "tools and manager; choose one with --interface" in select(run="two", check=False).stderr
    choice = choices(select("manager", "--json", "--interface", "manager", run="two"))["task-manager-easy"]
    assert (choice["solved"], choice["selected"]) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "run", "named"),
    [
        ([], "nobody", "has no episode"),
        ([], "", "1 to 255"),
        (["--min-chance", "99%"], "a&b", "no task qualifies"),
        (["--count", "51"], "a&b", "--count"),
        (["line"], "a&b", "no task, family or desk"),
    ],
)
def test_a_failure_leaves_the_earlier_file(select, tmp_path, arguments, run, named):
    (tmp_path / "tasks.txt").write_text("earlier\n")
    result = select(*arguments, run=run, check=False)
    assert result.returncode != 0 and named in result.stderr and written(tmp_path) == ["earlier"]


def test_it_does_not_overwrite_the_log(played):
    options = ["--data-dir", played.data_dir, "--out", played.data_dir / "episodes.sqlite"]
    assert "the log itself" in deskgym("select", "--run", "a&b", *options, check=False).stderr
    assert played.episodes(run="other")
