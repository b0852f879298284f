SEPARATOR = ";"
ESCAPE = "^"


def split_fields(line: str) -> list[str]:
    """Split line at each SEPARATOR, keeping empty fields, so an empty line is one empty field.

    The escape character ESCAPE is dropped and makes the next character, whatever it is, plain text.
    Raise ValueError if the line ends with an escape that has nothing to act on.
    """
    fields = [""]
    escaped = False
    for char in line:
        if char == ESCAPE and not escaped:
            escaped = True
        elif char == SEPARATOR and not escaped:
            fields.append("")
        else:
            fields[-1] += char
            escaped = False
    if escaped:
        raise ValueError("dangling escape")
    return fields
