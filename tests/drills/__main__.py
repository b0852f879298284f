"""Runs one drill and prints its figures. docs/reliability.md describes them."""

import argparse
import inspect
import json

from drills.crowds import resets, throughput
from drills.hosts import pools
from drills.leaks import leaks
from drills.load import load, overload
from drills.losses import full_log, full_workspaces, kills, zygotes
from drills.records import clock_jumps, damaged_log, large_stop, locked_log, rolling_restarts
from drills.replicas import hub_and_replicas
from drills.room import disk, memory
from drills.stage import perform
from drills.strangers import flood, sharing
from drills.timers import timers
from drills.turns import loops, neighbours, resends, stall

parser = argparse.ArgumentParser("scripts/drill", description=__doc__)
commands = parser.add_subparsers(required=True)
for drill in (
    load,
    overload,
    resends,
    loops,
    neighbours,
    timers,
    stall,
    memory,
    disk,
    throughput,
    resets,
    kills,
    zygotes,
    full_log,
    full_workspaces,
    locked_log,
    damaged_log,
    rolling_restarts,
    clock_jumps,
    large_stop,
    hub_and_replicas,
    leaks,
    flood,
    sharing,
    pools,
):
    command = commands.add_parser(drill.__name__.replace("_", "-"), help=drill.__doc__)
    command.set_defaults(drill=drill)
    for name, size in inspect.signature(drill).parameters.items():
        flag = "--" + name.replace("_", "-")
        command.add_argument(flag, type=int, default=size.default, metavar="N", help="default: %(default)s")
print(json.dumps(perform(**vars(parser.parse_args())), indent=2))
