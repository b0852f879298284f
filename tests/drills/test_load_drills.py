"""The drills of scheduling, at small sizes and with no check of speed."""

import pytest

from drills.cases import cases
from drills.crowds import resets, throughput
from drills.room import disk, memory
from drills.stage import perform
from drills.timers import timers
from drills.turns import loops, neighbours, resends, stall

SIZES = {
    resends: {"rollouts": 8, "nap_s": 1, "max_calls": 4, "deadline_s": 1},
    loops: {"a_core": 2, "memory_mib": 2048, "speedup": 40, "most_slowdown": 0, "idle_calls": 1},
    neighbours: {"crowd": 1, "speedup": 10},
    timers: {"seconds": 2, "a_core": 0, "least_percent": 70, "most_percent": 130},
    stall: {"gradings": 4, "stall_s": 3, "speedup": 8},
    memory: {"commands": 12, "large_commands": 2, "hold_s": 0},
    disk: {"commands": 4},
    throughput: {"calls": 16, "rounds": 1, "notebooks": 2, "crowd": 2, "least_percent": 0},
    resets: {"count": 8, "idle_s": 0, "most_slowdown": 0},
}
LONG = (loops, neighbours, timers, memory, throughput)


@pytest.mark.parametrize("drill", cases(SIZES, LONG))
def test_a_drill_passes(drill):
    perform(drill, **SIZES[drill])
