from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage, signal

HIGH_PASS = signal.butter(4, 1.5, "high", fs=100, output="sos")


def clean(trace):
    """Replaces spikes, then removes the swell causally so that no energy precedes an onset."""
    median = ndimage.median_filter(trace, (3, 1))
    jump = abs(trace - median)
    trace = np.where(jump > 15 * jump.mean(axis=0) + 5, median, trace)
    return signal.sosfilt(HIGH_PASS, trace - trace[0], axis=0)


def onset(energy, start, stop):
    """The change in variance, by Akaike's criterion, in the 2 s before the strongest energy."""
    peak = start + ndimage.uniform_filter1d(energy[start:stop], 40).argmax()
    start = max(start, peak - 200)
    total = energy[start : peak + 20].cumsum()
    before = np.arange(5, len(total) - 5)
    after = len(total) - before
    head = total[before - 1]
    criterion = before * np.log(head / before) + after * np.log((total[-1] - head) / after)
    return start + before[criterion.argmin()]


picks = []
for path in sorted(Path("traces").glob("*.csv")):
    z, n, e = clean(pd.read_csv(path)[["z", "n", "e"]].to_numpy()).T
    s = onset(n**2 + e**2, 300, len(z))
    p = onset(z**2, 200, s - 30)
    picks += [(path.name, "P", p), (path.name, "S", s)]
pd.DataFrame(picks, columns=["file_name", "phase", "pick_idx"]).to_csv("picks.csv", index=False)
print(*(pick[2] for pick in picks))
