# ruff: noqa: F821 (the test prepends INSTRUCTION)
import csv
import math
import re
from fractions import Fraction
from pathlib import Path


def nearest(cents):
    assert cents.denominator != 2, "the rules do not say how half a cent rounds"
    return round(cents)


if "quote.txt" in INSTRUCTION:
    quote = Path("quote.txt").read_text()
    terms = [re.search(rf"{label}: ([\d.]+)", quote)[1] for label in ("Principal", "APR", "Term")]
else:
    loan_id = re.search(r"loan (LN\d+)", INSTRUCTION)[1]
    rows = csv.DictReader(Path("loans.csv").read_text().splitlines())
    (loan,) = (row for row in rows if row["loan_id"] == loan_id and row["status"] == "active")
    terms = loan["principal_usd"], loan["apr_percent"], loan["term_years"]

balance, rate, months = 100 * Fraction(terms[0]), Fraction(terms[1]) / 1200, 12 * int(terms[2])
annuity = balance * rate / (1 - (1 + rate) ** -months)
if "quote.txt" in INSTRUCTION:
    payment = nearest(annuity)
else:
    assert "rounded up to the next cent" in Path("rules.txt").read_text()
    payment = math.ceil(annuity)

if asked := re.search(r"just after payment number (\d+)", INSTRUCTION):
    for _ in range(int(asked[1])):
        balance += nearest(balance * rate) - payment
    cents = balance
elif asked := re.search(r"an extra (\d+) USD each month", INSTRUCTION):
    cents = 0
    while balance > 0:
        interest = nearest(balance * rate)
        cents += interest
        balance += interest - payment - 100 * int(asked[1])
else:
    assert "What is the monthly payment?" in INSTRUCTION
    cents = payment

print(f"{cents // 100}.{int(cents % 100):02}")
