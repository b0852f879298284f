# ruff: noqa: F821 (the test prepends INSTRUCTION)
import csv
import math
import re
from pathlib import Path
from statistics import correlation, linear_regression

protocol = Path("protocol.txt").read_text()
rows = list(csv.DictReader(Path("run.csv").read_text().splitlines()))
if wanted := re.search(r"whose `qc` is (\w+)", protocol):
    rows = [row for row in rows if row["qc"] == wanted[1]]

if "time in seconds" in protocol:
    minutes = [float(row["time_s"]) / 60 for row in rows]
else:
    minutes = [float(row["time_min"]) for row in rows]
concentrations = [float(row["conc_mol_per_L"]) for row in rows]
y_by_order = [concentrations, [math.log(c) for c in concentrations], [1 / c for c in concentrations]]

if "The reaction is first order" in protocol:
    order = 1
else:
    order = max(range(3), key=lambda order: correlation(minutes, y_by_order[order]) ** 2)
slope, intercept = linear_regression(minutes, y_by_order[order])
half_life = [intercept / (2 * -slope), math.log(2) / -slope, intercept / slope][order]

if "rate constant k, per minute" in INSTRUCTION:
    print(f"{-slope:.5f}")
elif "what is the half-life" in INSTRUCTION:
    print(f"{half_life:.2f}")
else:
    assert "order and its first half-life" in INSTRUCTION
    print(order, f"{half_life:.2f}")
