WEIGHT = 3
MODULUS = 10


def check_value(digits: str) -> int:
    """Return the check value of a non-empty string of digits.

    Counting from the right, multiply the 1st, 3rd, 5th, ... digits by WEIGHT and the others by 1.
    The result is the smallest number >= 0 that brings their sum to a multiple of MODULUS.
    """
    total = 0
    for position, digit in enumerate(reversed(digits)):
        total += int(digit) * (WEIGHT if position % 2 == 0 else 1)
    return (MODULUS - total % MODULUS) % MODULUS
