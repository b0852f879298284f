FREE_UNITS = 10
CHEAP_UNITS = 20
LOW_PRICE = 3
HIGH_PRICE = 7


def usage_cost(daily_units: list[int]) -> int:
    """Return the cost in cents of the units of all days together, 0 for no days.

    The first FREE_UNITS units are free, the next CHEAP_UNITS cost LOW_PRICE cents each, and the rest
    cost HIGH_PRICE cents each. Raise ValueError if any day is negative.
    """
    if any(units < 0 for units in daily_units):
        raise ValueError("invalid usage")
    billable = max(sum(daily_units) - FREE_UNITS, 0)
    cheap = min(billable, CHEAP_UNITS)
    return cheap * LOW_PRICE + (billable - cheap) * HIGH_PRICE
