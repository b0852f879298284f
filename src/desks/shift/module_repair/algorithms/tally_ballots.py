TOP_POINTS = 5
DROP = 2


def tally_ballots(ballots: list[list[str]]) -> dict[str, int]:
    """Return the total points of every name that is on any ballot, even if its total is 0.

    A ballot lists distinct names, perhaps none, best first. The first name gets TOP_POINTS points,
    and each later name DROP fewer than the one before it, but never less than 0.
    """
    totals: dict[str, int] = {}
    for ballot in ballots:
        for place, name in enumerate(ballot):
            points = max(TOP_POINTS - place * DROP, 0)
            totals[name] = totals.get(name, 0) + points
    return totals
