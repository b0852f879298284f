from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline

rows = pd.read_csv("lightcurve.csv").query("quality == 0")
time, flux = rows.time_d.to_numpy(), rows.flux.to_numpy()
noise = rows.flux_err.median()

# Rotation: a spline much stiffer than a transit, refitted without the outliers.
knots = np.quantile(time, np.linspace(0, 1, 55))
basis = BSpline.design_matrix(time, np.pad(knots, 3, "edge"), 3).toarray()
kept = np.ones(len(time), bool)
for clip in (8, 4, 3, 2.5, 2.5):
    design = basis[kept]
    residual = flux - basis @ np.linalg.lstsq(design.T @ design, design.T @ flux[kept])[0]
    kept = abs(residual) < clip * noise
unflared = residual < 3 * noise
time, residual = time[unflared], residual[unflared] - residual[unflared].mean()


def significance(period):
    """Box least squares: the deepest 2.5 hours of the folded curve, in half-hour bins."""
    count = round(period * 48)
    bins = (time / period % 1 * count).astype(int)
    total, points = (
        np.convolve(np.pad(np.bincount(bins, weights, count), (0, 4), "wrap"), np.ones(5), "valid")
        for weights in (residual, None)
    )
    return (-total / np.sqrt(np.maximum(points, 1))).max() / noise


best = max(np.geomspace(1.5, 8, 2500), key=significance)
Path("period.txt").write_text(f"{best:.5f}\n")
print(best, significance(best))
