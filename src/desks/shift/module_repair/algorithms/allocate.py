MINIMUM = 2


def allocate(seats: int, weights: list[int]) -> list[int]:
    """Return each party's seats, given one positive weight a party (at least one party).

    Every party first gets MINIMUM seats; raise ValueError if there are too few for that. The other seats
    are shared in proportion to weight, rounding down. Those still left go one each to the
    parties with the largest fractional remainders, the earlier party winning a tie.
    """
    spare = seats - MINIMUM * len(weights)
    if spare < 0:
        raise ValueError("too few seats")
    total = sum(weights)
    shares = [MINIMUM + spare * weight // total for weight in weights]
    order = sorted(range(len(weights)), key=lambda i: -(spare * weights[i] % total))
    for i in order[: seats - sum(shares)]:
        shares[i] += 1
    return shares
