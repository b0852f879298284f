"""Makes a family of one of Reasoning Gym's generators.

Reasoning Gym is https://github.com/open-thought/reasoning-gym, under Apache-2.0.
"""

import random
from collections.abc import Mapping
from typing import Any

from reasoning_gym.factory import DATASETS, create_curriculum

MAX_LEVELS = 10
# Their scorers run the answer as code, in the process that reports the reward.
RUNS_THE_ANSWER = {
    "binary_matrix",
    "countdown",
    "intermediate_integration",
    "n_queens",
    "polynomial_multiplication",
    "puzzle24",
    "simple_integration",
    "spiral_matrix",
    "string_insertion",
}
PAYS_ANY_ANSWER = {"game_of_life_halting"}


class Generator:
    """One generator, with a level for each step of its curriculum."""

    def __init__(self, name: str) -> None:
        if name in RUNS_THE_ANSWER | PAYS_ANY_ANSWER:
            raise ValueError(f"the scorer of {name} can be made to pay a wrong answer")
        self.name = name
        attributes = create_curriculum(name).attributes.values()
        self.levels = min(MAX_LEVELS, max(len(attribute.levels) for attribute in attributes))

    def dataset(self, level: int, seed: int) -> Any:
        curriculum = create_curriculum(self.name)
        curriculum.set_global_level(level - 1)
        dataset_class, _ = DATASETS[self.name]
        # One item a seed, as item 1 of a seed is item 0 of the next.
        return dataset_class(curriculum.generate_configuration({"seed": seed, "size": 1}))

    def generate(self, rng: random.Random, level: int) -> dict[str, Any]:
        seed = rng.getrandbits(31)
        item = self.dataset(level, seed)[0]
        state = {"level": level, "seed": seed, "item": item}
        return {"instruction": item["question"], "answer": item["answer"], "state": state}

    def grade(
        self, submitted: object, answer: object, state: dict[str, Any], files: Mapping[str, object]
    ) -> float:
        dataset = self.dataset(state["level"], state["seed"])
        try:
            score = dataset.score_answer(str(submitted).strip(), state["item"])
        except (ValueError, TypeError, IndexError):
            # Some scorers raise on an answer that they cannot read.
            return 0.0
        # Many pay part of the reward for junk, or for a list of guesses that holds the answer.
        return float(submitted is not None and score == 1.0)
