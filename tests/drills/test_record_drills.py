"""The drills of the log in docs/reliability.md, at small sizes."""

import pytest

from drills.cases import cases
from drills.records import clock_jumps, damaged_log, large_stop, locked_log, rolling_restarts
from drills.replicas import hub_and_replicas
from drills.stage import perform

SIZES = {
    locked_log: {"times": 2, "seconds": 1},
    damaged_log: {"times": 2},
    rolling_restarts: {"times": 2},
    clock_jumps: {"times": 4},
    large_stop: {"mib": 16, "times": 2},
    hub_and_replicas: {"times": 1},
}
LONG = (large_stop,)


@pytest.mark.parametrize("drill", cases(SIZES, LONG))
def test_a_drill_passes(drill):
    perform(drill, at_once=4, episodes=20, **SIZES[drill])
