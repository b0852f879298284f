import json
import re
import sys

import numpy as np
import pandas as pd
from matplotlib.path import Path

instruction = sys.argv[2]
events = pd.read_csv("quakes.csv")
if kind := re.search(r"of type (.+?) with mag >= (\d+\.?\d*)", instruction):
    events = events[(events.type == kind[1]) & (events.mag >= float(kind[2]))]
with open("plates.json") as file:
    ring = np.array(json.load(file)[re.search(r"inside the (.+?) plate", instruction)[1]])

# Make the ring continuous across the antimeridian, and bring the events into its range.
ring[:, 0] = np.unwrap(ring[:, 0], period=360)
west = ring[:, 0].min()
points = np.c_[(events.lon - west) % 360 + west, events.lat]
inside = Path(ring).contains_points(points)

lon, lat = np.radians(points[inside]).T[:, :, None]
ring_lon, ring_lat = np.radians(ring).T
haversine = np.sin((lat - ring_lat) / 2) ** 2
haversine += np.cos(lat) * np.cos(ring_lat) * np.sin((lon - ring_lon) / 2) ** 2
nearest = 2 * 6371 * np.arcsin(np.sqrt(haversine.min(axis=1)))
answer = {"id": events.id[inside].iloc[nearest.argmax()], "distance_km": nearest.max()}
with open("answer.json", "w") as file:
    json.dump(answer, file)
print(answer)
