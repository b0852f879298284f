"""`deskgym screen --policy scripted` plays a running server."""

import json
import socket
from collections import Counter

import pytest
from harness import deskgym, task_ids
from wire import TASK, unique

TOKEN = "Correct-horse-71"


def screen(url, options="", *arguments, **settings):
    command = ["screen", "--policy", "scripted", "--url", url, "--pause-ms", 0]
    return deskgym(*command, *options.split(), *arguments, **settings)


def played(server, options):
    """The episodes of one screening, under a run label of their own."""
    screen(server.url, options, "--run", run := unique())
    return server.episodes(run=run, limit=1000)


def test_each_step_is_one_group_of_one_instance_under_the_run_scripted(start_server):
    server, tasks = start_server(), [TASK, "loan-desk-L2"]
    table = screen(server.url, "--steps 3 --group-size 4", *tasks).stdout
    rows = server.episodes()
    assert {(row["run"], row["split"]) for row in rows} == {("scripted", "train")}
    groups = Counter((row["task_id"], row["step"], row["seed"], row["group_id"]) for row in rows)
    assert sorted(group[:2] for group in groups) == sorted((task, n) for task in tasks for n in range(3))
    assert set(groups.values()) == {4} and len({row["seed"] for row in rows}) == 6
    solved = Counter(row["task_id"] for row in rows if row["outcome"] == "solved")
    assert [line.split() for line in table.splitlines()[1:]] == [[t, "12", str(solved[t])] for t in tasks]


@pytest.mark.long
@pytest.mark.parametrize(("chance", "outcome"), [("0", "wrong"), ("1", "solved")])
def test_a_certain_chance_decides_every_task(server, chance, outcome):
    rows = played(server, f"--chance {chance} --steps 1 --group-size 1 --seed 3")
    expected = dict.fromkeys(task_ids(), outcome)
    if outcome == "wrong":
        # This desk has no submission to be wrong.
        expected |= dict.fromkeys(task_ids("manager"), "gave_up")
    assert sorted((row["task_id"], row["outcome"]) for row in rows) == sorted(expected.items())


def test_wrong_answers_are_the_tasks_named_decoys(server):
    rows = played(server, f"{TASK} --chance 0 --steps 5 --seed 1")
    assert all(row["decoy"] for row in rows) and len({row["decoy"] for row in rows}) > 1


def test_a_stated_chance_is_about_the_solve_rate(server):
    result = screen(server.url, f"{TASK} --chance 25% --steps 20 --group-size 10 --seed 1 --json")
    [row] = json.loads(result.stdout)
    assert (row["task_id"], row["episodes"]) == (TASK, 200) and 30 <= row["solved"] <= 70


def test_the_chance_moves_to_the_final_one(server):
    rows = played(server, f"{TASK} --chance 0 --final-chance 1 --steps 2")
    assert Counter((row["step"], row["reward"]) for row in rows) == {(0, 0): 4, (1, 1): 4}


def test_a_seed_repeats_the_instances_and_the_answers_at_any_concurrency(server):
    def answers(options):
        rows = played(server, f"{TASK} --steps 4 {options}")
        return sorted((row["step"], row["seed"], row["answer"]) for row in rows)

    assert answers("--seed 5") == answers("--seed 5 --concurrency 1") != answers("--seed 6")
    assert answers("") != answers("")


def test_the_test_split_plays_held_out_instances(server):
    rows = played(server, f"{TASK} --split test --steps 4 --group-size 1")
    assert [row["split"] for row in rows] == ["test"] * 4


@pytest.mark.parametrize("seed", [7, 2**64 - 1])
def test_a_suffix_fixes_the_instance_and_steps_stay_apart(server, seed):
    rows = played(server, f"{TASK}-i{seed} --steps 2")
    assert {row["seed"] for row in rows} == {seed} and len({row["group_id"] for row in rows}) == 2


@pytest.mark.parametrize("setting", ["--ignore-seed", "--max-sessions=2"])
def test_a_restricted_server_is_played_in_full(start_server, setting):
    rows = played(start_server(setting), f"{TASK} --chance 1 --steps 4 --group-size 3")
    assert [row["outcome"] for row in rows] == ["solved"] * 12 and len({row["seed"] for row in rows}) == 4


def test_the_token_comes_from_a_flag_the_environment_or_the_address(start_server):
    server, options = start_server(DESKGYM_TOKEN=TOKEN), f"{TASK} --steps 1 --group-size 1"
    refused = screen(server.url, options, check=False)
    assert refused.returncode == 1 and "token" in refused.stderr
    screen(server.url, options, "--token", TOKEN)
    screen(server.url, options, DESKGYM_TOKEN=TOKEN)
    screen(f"{server.url}/t/{TOKEN}", options)
    server.http.headers["X-Deskgym-Token"] = TOKEN
    assert len(server.episodes()) == 3


@pytest.mark.parametrize("level", ["info", "trace"])
def test_no_server_gives_a_remedy_and_keeps_the_token_out_of_it(level):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/t/{TOKEN}"
        result = screen(url, TASK, check=False, DESKGYM_LOG=level)
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot reach the server" in result.stderr and TOKEN not in result.stderr


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--chance 50", "percentage"),
        ("--chance nan", "--chance"),
        ("--steps 0", "--steps"),
        ("line-oee-L99", "line-oee-L99"),
        ("--run " + "r" * 256, "255"),
    ],
    ids=lambda text: text[:16],
)
def test_a_bad_argument_is_named(server, options, named):
    result = screen(server.url, options, check=False)
    assert result.returncode != 0 and named in result.stderr
