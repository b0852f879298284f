# ruff: noqa: F821 (the test prepends INSTRUCTION)
import re
from collections import Counter
from math import lcm
from pathlib import Path

numbers = [int(number) for number in re.findall(r"\d+", INSTRUCTION.partition("Answer with")[0])]

if "divisible" in INSTRUCTION:
    first, last, a, b, excluded = numbers

    def multiples(step):
        return last // step - (first - 1) // step

    def allowed(step):
        return multiples(step) - multiples(lcm(step, excluded))

    print(allowed(a) + allowed(b) - allowed(lcm(a, b)))
elif "grid.txt" in INSTRUCTION:
    (modulus,) = numbers
    grid = Path("grid.txt").read_text().split()
    paths = Counter({0: 1})
    for row in grid:
        for column, cell in enumerate(row):
            paths[column] = 0 if cell == "#" else paths[column] + paths[column - 1]
    print(paths[len(grid[-1]) - 1] % modulus)
else:
    length, digit_sum, banned, modulus = numbers
    digits = set(range(10)) - {banned}
    by_sum = Counter(digits - {0})
    for _ in range(length - 1):
        by_sum = Counter({total: sum(by_sum[total - d] for d in digits) for total in range(digit_sum + 1)})
    print(by_sum[digit_sum] % modulus)
