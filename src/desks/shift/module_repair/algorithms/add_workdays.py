FIRST_REST = 5
SECOND_REST = 6


def add_workdays(day: int, count: int) -> int:
    """Return the count-th working day after `day`, or `day` itself if count is 0.

    Days are numbered from 0. A day is a rest day if its number modulo 7 is FIRST_REST or SECOND_REST,
    and otherwise a working day. Raise ValueError if count is negative.
    """
    if count < 0:
        raise ValueError("invalid count")
    while count > 0:
        day += 1
        if day % 7 not in (FIRST_REST, SECOND_REST):
            count -= 1
    return day
