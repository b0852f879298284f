import json
import sys

import numpy as np
import pandas as pd

rows = pd.read_csv("runs.csv").query("qc == 'PASS'").copy()
rows["seconds"] = rows.time * rows.time_unit.map({"s": 1, "min": 60, "h": 3600})
if "absorbance" in rows:
    standards = pd.read_csv("standards.csv")
    a, b = np.polyfit(standards.conc, standards.absorbance, 1)
    rows["conc"] = (rows.absorbance - b) / a

runs = [run for _, run in rows.groupby("run")]
LINEARISED = [np.positive, np.log, np.reciprocal]
r_squared = [np.mean([run.seconds.corr(form(run.conc)) ** 2 for run in runs]) for form in LINEARISED]
order = int(np.argmax(r_squared))
k = [abs(np.polyfit(run.seconds, LINEARISED[order](run.conc), 1)[0]) for run in runs]

if sys.argv[1] == "1":
    answer = {"order": order, "k": k[0]}
else:
    slope, intercept = np.polyfit([1 / (run.temp_c.iloc[0] + 273.15) for run in runs], np.log(k), 1)
    answer = {"order": order, "ea_kj_mol": -slope * 8.314 / 1000, "k_298": np.exp(intercept + slope / 298.15)}
with open("kinetics.json", "w") as file:
    json.dump(answer, file)
print(json.dumps(answer), np.round(r_squared, 4))
