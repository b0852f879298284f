# ruff: noqa: F821 (the test prepends INSTRUCTION)
import csv
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

employee, month = re.search(r"employee (\w+) .* month (\d+-\d+)", INSTRUCTION).groups()
claims = [
    row | {"amount": Decimal(row["amount"])}
    for row in csv.DictReader(Path("expenses.csv").read_text().splitlines())
    if row["employee"] == employee and row["date"].startswith(month)
]

for rule in re.findall(r"^\d+\. (.*)", Path("policy.md").read_text(), re.M):
    if "are duplicates" in rule:
        firsts = {}
        for claim in claims:
            firsts.setdefault((claim["date"], claim["category"], claim["amount"], claim["currency"]), claim)
        claims = list(firsts.values())
    elif rule.startswith("Convert each amount"):
        rates = dict(re.findall(r"1 (\w+) = ([\d.]+) USD", Path("rates.txt").read_text()), USD="1")
        for claim in claims:
            claim["amount"] *= Decimal(rates[claim["currency"]])
    elif found := re.search(r"in category (\w+) pays nothing", rule):
        claims = [claim for claim in claims if claim["category"] != found[1]]
    elif found := re.search(r'more than ([\d.]+) USD whose receipt is "no"', rule):
        limit = Decimal(found[1])
        claims = [claim for claim in claims if claim["receipt"] != "no" or claim["amount"] <= limit]
    elif found := re.search(r"(Each meal pays|meals on one date together pay) at most ([\d.]+)", rule):
        paid = Counter()
        for position, claim in enumerate(claims):
            if claim["category"] == "meal":
                group = claim["date"] if "together" in rule else position
                claim["amount"] = min(claim["amount"], Decimal(found[2]) - paid[group])
                paid[group] += claim["amount"]
    else:
        assert rule.startswith("Everything else is paid in full"), rule

print(f"{sum(claim['amount'] for claim in claims):.2f}")
