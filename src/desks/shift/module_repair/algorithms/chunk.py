MIN_TAIL = 2


def chunk(items: list[int], size: int) -> list[list[int]]:
    """Cut items, in order, into pieces of `size`. No items give [].

    A last piece that is shorter than `size` and also shorter than MIN_TAIL is joined onto the end
    of the piece before it, if there is one. Raise ValueError whenever size is below 1.
    """
    if size < 1:
        raise ValueError("size is too small")
    pieces = [items[start : start + size] for start in range(0, len(items), size)]
    if len(pieces) > 1 and len(pieces[-1]) < min(size, MIN_TAIL):
        tail = pieces.pop()
        pieces[-1] += tail
    return pieces
