"""Solves media-m1 and media-m2. The first is the second with one fps and no speeds."""

import itertools
import json
from collections import Counter
from fractions import Fraction


def duration_of(edit, asset, delivery):
    rate = Fraction(asset["fps"]) * Fraction(edit.get("speed", 1))
    return round((edit["out"] - edit["in"]) * Fraction(delivery["fps"]) / rate)


def source_of(edit):
    return edit["asset"], edit["in"], edit["out"]


def reasons_against(edit, asset, delivery, sources):
    if asset is None:
        return ["missing_asset"]
    duration = duration_of(edit, asset, delivery)
    in_range = 0 <= edit["in"] < edit["out"] <= asset["frames"]
    applies = {
        "bad_range": not in_range,
        "duplicate": source_of(edit) in sources,
        "low_resolution": asset["width"] < delivery["min_width"] or asset["height"] < delivery["min_height"],
        "past_end": in_range and edit["start"] + duration > delivery["total_frames"],
        "too_short": in_range and duration < delivery["min_frames"],
        "unlicensed": not asset["licensed"],
    }
    return sorted(reason for reason in applies if applies[reason])


def ranges(frames):
    """Joins ascending frames into half-open ranges."""
    groups = itertools.groupby(enumerate(frames), lambda pair: pair[1] - pair[0])
    runs = [[frame for _, frame in group] for _, group in groups]
    return [[run[0], run[-1] + 1] for run in runs]


def solve(brief, files):
    assets = {asset["id"]: asset for asset in json.loads(files["assets.json"])}
    delivery = json.loads(files["delivery.json"])
    durations, rejected, sources, cover = {}, {}, set(), Counter()
    for edit in json.loads(files["edits.json"]):
        asset = assets.get(edit["asset"])
        if reasons := reasons_against(edit, asset, delivery, sources):
            rejected[edit["id"]] = reasons
            continue
        durations[edit["id"]] = duration = duration_of(edit, asset, delivery)
        sources.add(source_of(edit))
        cover.update(range(edit["start"], edit["start"] + duration))
    return {
        "accepted": list(durations),
        "rejected": rejected,
        "durations": durations,
        "gaps": ranges(frame for frame in range(delivery["total_frames"]) if frame not in cover),
        "overlaps": ranges(frame for frame in sorted(cover) if cover[frame] > 1),
        "covered_frames": len(cover),
    }
