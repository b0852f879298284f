LIMIT = 3
WINDOW = 10


def rate_limit(times: list[int]) -> list[bool]:
    """Return whether each request is allowed, given their times in seconds in non-decreasing order.

    Requests are decided in order. One is allowed if fewer than LIMIT requests allowed so far
    are less than WINDOW seconds old. Refused requests do not count.
    """
    recent: list[int] = []
    decisions = []
    for now in times:
        recent = [time for time in recent if now - time < WINDOW]
        allowed = len(recent) < LIMIT
        if allowed:
            recent.append(now)
        decisions.append(allowed)
    return decisions
