"""Makes a family of one of Reasoning Gym's generators.

Reasoning Gym is https://github.com/open-thought/reasoning-gym, under Apache-2.0.
"""

import random
import re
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
# Some scorers pass over these words, or find that NaN differs from no number.
HEDGES = {"nan", "nanj", "nani", "inf", "not", "or"}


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
        instruction = f"{item['question'].strip()}\n\nSubmit the answer alone, without words around it."
        state = {"level": level, "seed": seed, "item": item}
        return {"instruction": instruction, "answer": item["answer"], "state": state}

    def grade(
        self, submitted: object, answer: object, state: dict[str, Any], files: Mapping[str, object]
    ) -> float:
        dataset, item = self.dataset(state["level"], state["seed"]), state["item"]

        def is_paid(text: str) -> bool:
            try:
                # Many pay part of the reward for junk, or for a list of guesses that holds the answer.
                return bool(dataset.score_answer(text, item) == 1.0)
            except (ValueError, TypeError, IndexError):
                # Some raise on an answer that they cannot read.
                return False

        text = str(submitted).strip()
        if submitted is None or hedges_in(text) - hedges_in(str(answer)) or not is_paid(text):
            return 0.0
        # Some read only part of an answer, and would pay for "5 days or 6 days".
        is_lax = is_paid(f"{answer} or 987654321 {answer}")
        return float(not is_lax or numbers_in(text) == numbers_in(str(answer)))


def hedges_in(text: str) -> set[str]:
    return HEDGES.intersection(re.findall("[a-z]+", text.lower()))


def numbers_in(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
