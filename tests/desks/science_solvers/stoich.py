"""Balances the reactions, and finds each batch's limiting reactant and yield."""

import re
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
from scipy.linalg import null_space

masses = pd.read_csv("masses.csv", index_col="element").mass


def atoms(formula):
    formula = re.sub(r"\.(\d*)(.+)", r"(\2)\1", formula)
    while "(" in formula:
        formula = re.sub(r"\(([^()]*)\)(\d*)", lambda group: group[1] * int(group[2] or 1), formula)
    counts = Counter()
    for element, count in re.findall(r"([A-Z][a-z]?)(\d*)", formula):
        counts[element] += int(count or 1)
    return counts


def molar_mass(formula):
    return sum(masses[element] * count for element, count in atoms(formula).items())


def balance(line):
    """Coefficients by species, up to a common factor."""
    species = re.findall(r"[A-Z(]\S*", line)
    matrix = pd.DataFrame([atoms(formula) for formula in species]).fillna(0).T
    (coefficients,) = abs(null_space(matrix).T)
    return dict(zip(species, coefficients, strict=True))


def moles(row):
    grams = molar_mass(row.get("supplied_as", row.species))
    return row.amount * row.purity / {"g": grams, "mg": 1000 * grams, "mmol": 1000}[row.unit]


lines = Path("reaction.txt").read_text().splitlines()
first, last = balance(lines[0]), balance(lines[-1])
reactants = lines[0].split("->")[0].split()
carried = 1
if sys.argv[1] == "3":
    percent, middle = re.search(
        r"([\d.]+)% of its theoretical yield of (\S+),", Path("README.txt").read_text()
    ).groups()
    carried = float(percent) / 100 * first[middle] / last[middle]

table = pd.read_csv("batches.csv")
table["moles"] = table.apply(moles, axis=1)
rows = []
for batch, group in table.groupby("batch"):
    amounts = group.groupby("species").moles.sum()
    (product,) = amounts.index.difference(reactants)
    extent, limiting = min((amount / first[name], name) for name, amount in amounts.drop(product).items())
    theoretical = extent * carried * last[product]
    rows.append((batch, limiting, theoretical * molar_mass(product), 100 * amounts[product] / theoretical))
pd.DataFrame(rows, columns=["batch", "limiting", "theoretical_g", "yield_pct"]).to_csv(
    "yields.csv", index=False
)
