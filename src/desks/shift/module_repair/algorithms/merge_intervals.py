GAP = 2


def merge_intervals(intervals: list[list[int]]) -> list[list[int]]:
    """Merge [start, end] intervals (start <= end, in any order) and return them sorted by start.

    Two intervals become one that spans both if the later start minus the other's end
    is at most GAP. Merging repeats until no such pair is left. No intervals give [].
    """
    merged: list[list[int]] = []
    for start, end in sorted(intervals):
        if merged and start - merged[-1][1] <= GAP:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return merged
