from pathlib import Path

import numpy as np
import pandas as pd

MINUTES = np.arange(3000) / 3000
BPM = np.fft.rfftfreq(60000, 1 / 3000)


def spectrum(series):
    return abs(np.fft.rfft(series * np.hanning(3000), 60000))


def peak(amplitude, low, high):
    index = np.where((low <= BPM) & (high >= BPM), amplitude, 0).argmax()
    return BPM[index], amplitude[index]


rows = []
for path in sorted(Path("recordings").glob("*.csv")):
    iq = pd.read_csv(path)[["i", "q"]].to_numpy()
    # The chest's displacement is the angle about the centre of the circle that I and Q trace.
    centre = np.linalg.lstsq(np.c_[2 * iq, np.ones(3000)], (iq**2).sum(axis=1))[0][:2]
    phase = np.unwrap(np.angle((iq - centre) @ [1, 1j]))
    phase -= np.polyval(np.polyfit(MINUTES, phase, 3), MINUTES)
    amplitude = spectrum(phase)
    breathing, _ = peak(amplitude, 5.5, 30.5)

    # Fit and remove the harmonics of breathing.
    angles = 2 * np.pi * np.outer(MINUTES, np.arange(breathing, 181, breathing))
    harmonics = np.c_[np.sin(angles), np.cos(angles)]
    amplitude = spectrum(phase - harmonics @ np.linalg.lstsq(harmonics, phase)[0])

    # The strongest line left is the heartbeat, unless it is a harmonic of a weaker line.
    strongest, height = peak(amplitude, 44, 181)
    heart = strongest
    for divisor in (2, 3):
        rate, lower = peak(amplitude, strongest / divisor - 0.4, strongest / divisor + 0.4)
        if rate >= 44 and lower > 0.25 * height:
            heart = rate
    rows.append((path.stem, round(heart, 2), round(breathing, 2)))

table = pd.DataFrame(rows, columns=["recording_id", "heart_rate_bpm", "breathing_rate_bpm"])
table.to_csv("vitals.csv", index=False)
print(table.to_string(header=False, index=False))
