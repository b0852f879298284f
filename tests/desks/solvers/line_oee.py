# ruff: noqa: F821 (the test prepends INSTRUCTION)
import csv
import re
from collections import Counter, defaultdict
from fractions import Fraction
from pathlib import Path


def rows(name):
    return csv.DictReader(Path(name).read_text().splitlines())


def seconds(clock):
    hours, minutes = map(int, clock.split(":"))
    return 3600 * hours + 60 * minutes


def percent(share):
    return f"{float(100 * share):.1f}"


start, end = map(seconds, re.search(r"from (\d+:\d+) to (\d+:\d+)", Path("notes.txt").read_text()).groups())
time_in, next_change = defaultdict(Counter), {}
for row in reversed(list(rows("states.csv"))):
    machine, time = row["machine"], seconds(row["time"])
    time_in[machine][row["state"]] += next_change.get(machine, end) - time
    next_change[machine] = time
assert set(next_change.values()) == {start}, "a machine's first state is unknown"


def oee(row):
    states, total = time_in[row["machine"]], int(row["total_parts"])
    availability = Fraction(states["RUN"], end - start - states["BREAK"])
    performance = Fraction(row["ideal_cycle_s"]) * total / states["RUN"]
    return availability * performance * Fraction(int(row["good_parts"]), total)


if asked := re.search(r"was machine (\w+) in state (\w+)", INSTRUCTION):
    print(percent(Fraction(time_in[asked[1]][asked[2]], end - start)))
elif asked := re.search(r"the OEE of machine (\w+)", INSTRUCTION):
    (row,) = (row for row in rows("production.csv") if row["machine"] == asked[1])
    print(percent(oee(row)))
else:
    assert "lowest OEE" in INSTRUCTION
    (lowest, machine), (second, _), *_ = sorted((oee(row), row["machine"]) for row in rows("production.csv"))
    assert lowest < second, "two machines tie"
    print(machine, percent(lowest))
