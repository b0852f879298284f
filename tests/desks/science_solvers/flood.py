"""Counts each station's local days at or above flood stage."""

import re
import sys

import pandas as pd

level = int(sys.argv[1])
first, last = re.search(r"from (\S+) to (\S+) inclusive", sys.argv[2]).groups()
readings, stations = (
    pd.read_csv(name, dtype={"station_id": str}) for name in ("readings.csv", "stations.csv")
)
rows = readings.drop_duplicates(["station_id", "time"], keep="last").merge(stations, on="station_id")
rows["time"] = pd.to_datetime(rows.time)
if level >= 2:
    rows = rows[(rows.qc != "bad") & (rows.flood_stage_ft != -9999)].copy()
    rows.loc[rows.unit == "m", "stage"] /= 0.3048
if level == 3:
    rows["time"] += pd.to_timedelta(rows.utc_offset_h, unit="h")
rows["day"] = rows.time.dt.strftime("%Y-%m-%d")
floods = rows[rows.day.between(first, last) & (rows.stage >= rows.flood_stage_ft)]
floods.groupby("station_id").day.nunique().rename("flood_days").to_csv("flood_results.csv")
