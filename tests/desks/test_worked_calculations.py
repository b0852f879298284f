"""The audit takes a calculator's worked solution on trust, so this follows each of its steps."""

import re
from decimal import Decimal

import pytest
from harness import show

TASKS = ["numeric-math", *(f"numeric-math-L{level}" for level in range(2, 11))]
SEEDS = [*range(8), *range(2**52, 2**52 + 8)]
# Halves, squares, counts of tiles, decimal places and percentages.
GENERAL_NUMBERS = {"1", "2", "3", "6", "100"}


def numbers(text):
    """The whole numbers of a text, and the digits of each numeral in curly brackets."""
    return set(re.findall(r"\d+", text)) | set("".join(re.findall(r"\{(\d+)\}", text)))


@pytest.mark.long
@pytest.mark.parametrize("task_id", TASKS)
def test_calculations_use_only_what_was_seen_and_end_in_the_answer(server, task_id):
    with server.client() as env:
        for seed in SEEDS:
            *steps, submission = show(task_id, seed)["worked"]
            output = env.reset(task_id=task_id, seed=seed).observation["output"]
            seen = GENERAL_NUMBERS | numbers(output)
            for step in steps:
                assert numbers(step["args"].get("expression", "")) <= seen, (seed, step)
                observation = env.step(step).observation
                assert observation["ok"], (seed, step)
                output = observation["output"]
                seen |= numbers(output)
            assert Decimal(output.split()[-1]) == Decimal(str(submission["args"]["answer"]["value"])), seed
            assert env.step(submission).reward == 1
