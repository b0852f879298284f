FLOOR = 5


def median(values: list[int]) -> float:
    """Return the median of the values that are at least FLOOR, ignoring the others.

    The median of an even count is the exact mean of the middle two.
    Raise ValueError if no value qualifies.
    """
    kept = [value for value in values if value >= FLOOR]
    if not kept:
        raise ValueError("no value qualifies")
    kept.sort()
    middle = len(kept) // 2
    if len(kept) % 2 == 1:
        return kept[middle]
    return (kept[middle - 1] + kept[middle]) / 2
