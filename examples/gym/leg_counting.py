"""Count the legs of a list of animals, from Reasoning Gym."""

from _gym import Generator

GENERATOR = Generator("leg_counting")

DOMAIN = "math"
KIT = "none"
LEVELS = GENERATOR.levels
generate = GENERATOR.generate
grade = GENERATOR.grade
