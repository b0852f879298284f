RADIUS = 2
MARGIN = 3


def find_peaks(values: list[int]) -> list[int]:
    """Return the indices of the peaks, in increasing order.

    A peak exceeds every other value whose index differs from its own by at most RADIUS, each by
    at least MARGIN. Values near an end have fewer neighbours, and a lone value is a peak.
    """
    peaks = []
    for index, value in enumerate(values):
        before = values[max(index - RADIUS, 0) : index]
        after = values[index + 1 : index + RADIUS + 1]
        if all(value - other >= MARGIN for other in before + after):
            peaks.append(index)
    return peaks
