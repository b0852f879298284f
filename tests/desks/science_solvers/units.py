"""Converts each laboratory value from whichever unit puts it in range."""

import numpy as np
import pandas as pd

labs = pd.read_csv("labs.csv", dtype=str).drop_duplicates("patient_id", keep="last").set_index("patient_id")
for analyte, units in pd.read_csv("analytes.csv").groupby("analyte"):
    low, high = units.low.iloc[0], units.high.iloc[0]
    reported = labs[analyte].str.replace(",", ".").astype(float)
    standard = pd.Series(np.nan, index=labs.index)
    for factor in [1, *units.factor]:
        converted = reported / factor
        standard = standard.fillna(converted.where(converted.between(low, high)))
    labs[analyte] = standard
labs.dropna().to_csv("harmonized.csv", float_format="%.6f")
