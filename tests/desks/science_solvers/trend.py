"""Tests a lake's temperature for a trend, and attributes it to a category of drivers."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

level = int(sys.argv[1])
table = pd.read_csv("water_temperature.csv", na_values=[-999]).dropna()
if level == 3:
    table = table[table.month.between(6, 8)].groupby("year").filter(lambda year: year.month.nunique() == 3)
# Rounding keeps equal means tied.
temperature = table.groupby("year").temp_c.mean().round(9)
y, n = temperature.to_numpy(), len(temperature)

s = int(sum(np.sign(y[i + 1 :] - y[i]).sum() for i in range(n)))
ties = temperature.value_counts()
variance = (n * (n - 1) * (2 * n + 5) - (ties * (ties - 1) * (2 * ties + 5)).sum()) / 18
result = {
    "slope_c_per_year": stats.theilslopes(y, temperature.index).slope,
    "mk_s": s,
    "p_value": 2 * stats.norm.sf(max(abs(s) - 1, 0) / np.sqrt(variance)),
}


def r_squared(indices):
    design = np.column_stack([np.ones(n), indices])
    return 1 - np.var(y - design @ np.linalg.lstsq(design, y, rcond=None)[0]) / np.var(y)


if level >= 2:
    drivers = pd.read_csv("drivers.csv", index_col="year").loc[temperature.index]
    categories = pd.read_csv("categories.csv", index_col="variable").category
    indices = ((drivers - drivers.mean()) / drivers.std()).T.groupby(categories).mean().T
    losses = pd.Series({name: r_squared(indices) - r_squared(indices.drop(columns=name)) for name in indices})
    result |= {"dominant": losses.idxmax(), "contribution_pct": 100 * losses.max() / losses.sum()}
Path("trend.json").write_text(json.dumps(result))
