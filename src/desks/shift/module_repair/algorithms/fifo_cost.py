LOT_FEE = 5


def fifo_cost(lots: list[list[int]], wanted: int) -> int:
    """Return the cost of taking `wanted` (>= 0) units from [units, unit_price] lots, first lot first.

    Every lot has at least one unit. Each lot from which any unit is taken adds a fee of LOT_FEE.
    Raise ValueError if the lots hold too few units.
    """
    cost = 0
    for units, price in lots:
        taken = min(units, wanted)
        if taken > 0:
            cost += taken * price + LOT_FEE
        wanted -= taken
    if wanted > 0:
        raise ValueError("not enough stock")
    return cost
