"""Plays the evidence tasks with solvers that were written without sight of the generators.

They know only what an episode shows, so a failure suggests that a brief and its grader disagree.
SOLVER_SEEDS sets how many seeds of each task are played.
"""

import os

import pytest
from evidence_solvers import media, numeric_math, sec_idor, sec_path

SEEDS = range(int(os.environ.get("SOLVER_SEEDS", "10")))
SOLVERS = {
    "numeric-math": numeric_math,
    "media-m1": media,
    "media-m2": media,
    "sec-path-v2": sec_path,
    "sec-idor-membership": sec_idor,
}


def play(env, task_id, seed):
    start = env.reset(task_id=task_id, seed=seed).observation
    files = {}
    for path in start["files"]:
        opened = env.step({"action": "open", "path": path}).observation
        assert opened["ok"], (seed, opened)
        files[path] = opened["output"]
    result = env.step({"action": "submit", "answer": SOLVERS[task_id].solve(start["output"], files)})
    assert result.done, (seed, result)
    return result.reward


@pytest.mark.parametrize("task_id", SOLVERS)
def test_a_blind_solver_scores_one(server, task_id):
    with server.client("/evidence") as env:
        rewards = {seed: play(env, task_id, seed) for seed in SEEDS}
    assert {seed: reward for seed, reward in rewards.items() if reward != 1} == {}
