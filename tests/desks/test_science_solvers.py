"""Solves every science task through `terminal`, as a model must: from what it is shown, within its tokens.

The solvers were written without sight of the generators. When a sound one scores 0, mend the
generator or its instruction, and never the solver by looking at the expected answer.
"""

import json
import os
from pathlib import Path

import pytest
from harness import task_ids
from token_count import tokens

SOLVERS = Path(__file__).parent / "science_solvers"
FURTHER_INSTANCES = int(os.environ.get("SCIENCE_INSTANCES", "4"))
INSTRUCTION_TOKENS = 250
# For the actions and for every observation after the first.
COMPLETION_TOKENS = 4096
CONTEXT_TOKENS = 8192
LOOK = "cat README.txt 2>/dev/null; head -n 3 $(find . -name '*.csv' | sort | head -n 3)"


def play(env, task_id):
    """Looks at the files, writes the family's solver, runs it and evaluates. Returns the faults."""
    first = env.reset(task_id=task_id, run="science-solvers").observation
    family, level = task_id.split("-")[:2]
    script = (SOLVERS / f"{family.removeprefix('sci_')}.py").read_text()
    # Some instructions state a figure of their instance, which a model would copy into its script.
    argument = first["instruction"].replace("'", "'\\''") if "sys.argv[2]" in script else ""
    actions = [
        {"action_type": "exec", "command": LOOK},
        {"action_type": "write_file", "file_path": "solve.py", "content": script},
        {"action_type": "exec", "command": f"python solve.py {level[1:]} '{argument}'"},
        {"action_type": "evaluate"},
    ]
    results = [env.step(action) for action in actions]
    spent = sum(tokens(json.dumps(turn)) for turn in [*actions, *(result.observation for result in results)])
    instruction = tokens(first["instruction"])
    checks = {
        f"the solver said: {results[2].observation['output']}": results[2].observation["success"],
        "it scored 0": results[-1].done and results[-1].reward == 1,
        f"the instruction has {instruction} tokens": instruction < INSTRUCTION_TOKENS,
        f"it spent {spent} tokens": spent <= COMPLETION_TOKENS,
        "it overflowed the context": spent + tokens(json.dumps(first)) <= CONTEXT_TOKENS,
    }
    return [f"{task_id}: {fault}" for fault, holds in checks.items() if not holds]


@pytest.mark.long
@pytest.mark.parametrize("task_id", task_ids("science"))
def test_an_independent_solver_earns_the_reward_within_the_budget(server, task_id):
    instances = [task_id, *(f"{task_id}-i{number + 1}" for number in range(FURTHER_INSTANCES))]
    with server.client("/terminal") as env:
        faults = [fault for instance in instances for fault in play(env, instance)]
    assert not faults, "\n".join(faults)
