"""The drills of the log in docs/reliability.md, at small sizes."""

import pytest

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


@pytest.mark.parametrize("drill", SIZES, ids=lambda drill: drill.__name__)
def test_a_drill_passes(drill):
    perform(drill, at_once=4, episodes=20, **SIZES[drill])
