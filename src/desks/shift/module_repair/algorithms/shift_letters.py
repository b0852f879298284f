FIRST_SHIFT = 3
STEP = 1


def shift_letters(text: str) -> str:
    """Move each letter of ASCII text forward in the alphabet, wrapping from z to a and keeping its case.

    The first letter moves by FIRST_SHIFT, and each later letter by STEP more than the letter before it.
    Other characters stay as they are and do not change the shift.
    """
    result = ""
    shift = FIRST_SHIFT
    for char in text:
        if char.isalpha():
            base = ord("A") if char.isupper() else ord("a")
            char = chr(base + (ord(char) - base + shift) % 26)
            shift += STEP
        result += char
    return result
