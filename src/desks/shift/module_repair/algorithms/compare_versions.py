DEPTH = 3


def compare_versions(left: str, right: str) -> int:
    """Return -1, 0 or 1 as version left is older than, the same as or newer than right.

    A version is one or more whole numbers joined by dots, compared numerically from the left.
    Only the first DEPTH numbers count, and missing numbers count as 0.
    """
    keys = []
    for version in (left, right):
        parts = [int(part) for part in version.split(".")]
        parts += [0] * (DEPTH - len(parts))
        keys.append(parts[:DEPTH])
    return (keys[0] > keys[1]) - (keys[0] < keys[1])
