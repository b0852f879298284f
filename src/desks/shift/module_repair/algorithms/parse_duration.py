DAY_HOURS = 8


def parse_duration(text: str) -> int:
    """Return the minutes in a duration such as "2d15m", where a day has DAY_HOURS hours.

    The text is one or more parts, each made of digits and then d, h or m. Units may repeat
    and come in any order. Raise ValueError for any other text, empty text included.
    """
    minutes = {"d": DAY_HOURS * 60, "h": 60, "m": 1}
    total, digits = 0, ""
    for char in text:
        if char.isdigit():
            digits += char
        elif char in minutes and digits:
            total += int(digits) * minutes[char]
            digits = ""
        else:
            raise ValueError("unexpected character")
    if digits or not text:
        raise ValueError("incomplete duration")
    return total
