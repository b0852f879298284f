CAP = 50


def rank_scores(scores: list[int]) -> list[int]:
    """Return the rank of each score, in the order given. Any score above CAP counts as CAP.

    The highest score has rank 1. Equal scores share a rank, and the ranks that they
    would have filled are skipped, as in 1, 2, 2, 4. No scores give [].
    """
    capped = [min(score, CAP) for score in scores]
    ordered = sorted(capped, reverse=True)
    return [ordered.index(score) + 1 for score in capped]
