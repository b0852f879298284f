WIDTH = 12


def wrap_words(words: list[str]) -> list[str]:
    """Lay non-empty words out, in order, on lines of at most WIDTH characters, one space apart.

    Each line takes as many words as fit. A longer word gets a line of its own, unbroken.
    No line is empty, so no words give [].
    """
    lines = []
    line = ""
    for word in words:
        if line and len(line) + 1 + len(word) > WIDTH:
            lines.append(line)
            line = ""
        line = f"{line} {word}" if line else word
    if line:
        lines.append(line)
    return lines
