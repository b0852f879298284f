"""Solves every shift task from what an agent sees, which shows that its instruction settles the answer.

The solvers were written without sight of the generators. When one scores 0, suspect the
instruction first, and never mend a solver by looking at the expected answer.
"""

import json
import os
import re
from pathlib import Path

import pytest
from harness import task_ids
from solvers import module_repair

SOLVERS = Path(__file__).parent / "solvers"
SEEDS = range(int(os.environ.get("SOLVER_SEEDS", "10")))


class Episode:
    """Calls the tools by the names that the reset observation's examples give them."""

    def __init__(self, env, task_id, seed):
        self.env = env
        briefing = env.reset(task_id=task_id, seed=seed, run="solvers").observation["output"]
        task, _, tools = briefing.partition("\n\nTools, each with an example call:\n")
        self.instruction = task.partition("\n\nFiles: ")[0]
        lines = tools.partition("\n\n")[0].splitlines()
        self.examples = dict(zip(lines[::2], map(json.loads, lines[1::2]), strict=True))

    def call(self, purpose, *values):
        (example,) = (call for description, call in self.examples.items() if description.startswith(purpose))
        arguments = dict(zip(example["args"], values, strict=True))
        return self.env.step({"tool": example["tool"], "args": arguments})

    def read(self, path, line=1):
        result = self.call("Read", path, line)
        text = result.observation["output"]
        assert result.observation["ok"] and not result.done, text
        more = re.search(r"^\[\d+ more lines?; continue with \w+=(\d+)\]\Z", text, re.M)
        return text[: more.start()] + self.read(path, int(more[1])) if more else text

    def run(self, code):
        result = self.call("Run a Python script", code)
        assert result.observation["ok"] and not result.done, result.observation["output"]
        return result.observation["output"].strip()

    def submit(self, answer):
        return self.call("Submit", answer)


def solve(family, episode):
    if family == "module-repair":
        return module_repair.solve(episode)
    script = (SOLVERS / f"{family.replace('-', '_')}.py").read_text()
    return episode.run(f"INSTRUCTION = {episode.instruction!r}\n{script}")


@pytest.mark.parametrize("task_id", task_ids("shift"))
def test_an_independent_solver_earns_the_reward(server, task_id):
    family = task_id.rpartition("-L")[0]
    faults = {}
    with server.client() as env:
        for seed in SEEDS:
            episode = Episode(env, task_id, seed)
            try:
                answer = solve(family, episode)
            except AssertionError as error:
                faults[seed] = f"no answer: {error}"
                continue
            result = episode.submit(answer)
            if not (result.done and result.reward == 1):
                faults[seed] = f"{answer!r} earned {result.reward}: {result.observation['output']}"
    assert not faults, "\n".join(f"seed {seed}: {fault}" for seed, fault in faults.items())
