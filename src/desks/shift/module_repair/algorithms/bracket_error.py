MAX_DEPTH = 3


def bracket_error(text: str) -> int | None:
    """Return the index of the first bad bracket in text, which holds only ()[] and letters.

    An opener is bad if MAX_DEPTH brackets are already open. A closer is bad unless it matches the
    innermost open bracket. With no bad one, return len(text) if any is left open, else None.
    """
    awaited: list[str] = []
    for index, char in enumerate(text):
        if char in "([":
            if len(awaited) >= MAX_DEPTH:
                return index
            awaited.append(")" if char == "(" else "]")
        elif char in ")]" and (not awaited or awaited.pop() != char):
            return index
    return len(text) if awaited else None
