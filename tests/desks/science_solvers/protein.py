"""Compares treated with control samples for each target protein."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

level = int(sys.argv[1])
samples = pd.read_csv("samples.csv", index_col="sample")
values = pd.read_csv("expression.csv", index_col="protein_id")
if level >= 2:
    samples = samples[samples.qc != "fail"]
    values = np.log2(values[samples.index].replace(0, np.nan))
if level == 3:
    values = (values - values.median()).groupby("protein_id").mean()

rows = []
for protein in Path("targets.txt").read_text().split():
    treated, control = (
        values.loc[protein, samples.index[samples.group == group]].dropna()
        for group in ("treated", "control")
    )
    change = treated.mean() - control.mean()
    rows.append((protein, change, 2**change, stats.ttest_ind(treated, control, equal_var=False).pvalue))
pd.DataFrame(rows, columns=["protein_id", "log2_fc", "fold_change", "p_value"]).to_csv(
    "fold_changes.csv", index=False
)
