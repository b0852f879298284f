BASE = 12


def to_base(number: int) -> str:
    """Write an integer in base BASE, with the digits 0-9 and then lowercase letters from a.

    Use no leading zeros, except that zero is "0". A negative number starts with "-".
    """
    symbols = "0123456789abcdefghij"
    digits = ""
    rest = abs(number)
    while rest > 0:
        rest, digit = divmod(rest, BASE)
        digits = symbols[digit] + digits
    sign = "-" if number < 0 else ""
    return sign + (digits or "0")
