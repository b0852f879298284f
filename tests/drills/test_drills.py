"""The drills of docs/reliability.md, at small sizes."""

import inspect

import pytest

from drills.cases import cases
from drills.leaks import leaks
from drills.load import load, overload
from drills.losses import full_log, full_workspaces, kills, zygotes
from drills.stage import perform
from drills.strangers import flood, sharing

SIZES = {
    load: {"episodes": 60, "at_once": 16, "hostile": 5, "slow_episodes": 0},
    overload: {"clients": 48, "sessions": 4, "sleepers": 1, "nap_s": 2, "deadline_s": 1},
    kills: {"times": 3, "at_once": 8, "most_rewards": 40},
    zygotes: {"times": 1, "at_once": 8, "episodes_between": 24},
    full_log: {"episodes": 80, "at_once": 8},
    full_workspaces: {"episodes": 30, "at_once": 4},
    leaks: {"rest_s": 1, "episodes": 800, "baseline": 400, "at_once": 8, "transcripts_mib": 1, "slow": 0},
    flood: {"sessions": 64, "intruders": 8},
    sharing: {"clients": 4, "episodes": 3},
}
LONG = (overload, full_log, full_workspaces, leaks)


@pytest.mark.parametrize("drill", cases(SIZES, LONG))
def test_a_drill_passes(drill):
    few_tasks = {"tasks_a_desk": 1} if "tasks_a_desk" in inspect.signature(drill).parameters else {}
    perform(drill, **few_tasks, **SIZES[drill])
