"""Total the penalties for late shipments, from a log and a carrier's terms."""

import datetime
import random
from typing import Any, NamedTuple

DOMAIN = "office"
LEVELS = 3

INSTRUCTION = """\
shipments.csv lists shipments, and terms.txt gives each carrier's terms. What do the carriers owe in \
penalties, in all? Answer with a number of dollars, to two decimal places."""


class Terms(NamedTuple):
    grace_days: int
    cents_a_day: int


class Shipment(NamedTuple):
    carrier: str
    promised: datetime.date
    days_late: int
    is_cancelled: bool


def generate(rng: random.Random, level: int) -> dict[str, Any]:
    carriers = rng.sample(["Arrow", "Birch", "Comet", "Delta", "Ember", "Finch"], level + 1)
    terms = {carrier: Terms(rng.randint(1, 3), rng.randint(150, 2500)) for carrier in carriers}
    shipments = [draw_shipment(rng, carriers) for _ in range(25 * level)]
    delivered = [shipment for shipment in shipments if not shipment.is_cancelled]
    return {
        "instruction": INSTRUCTION,
        "files": {"shipments.csv": shipments_file(shipments), "terms.txt": terms_file(terms)},
        "answer": penalties(delivered, terms),
        "tolerance": 0.005,
        "decoys": {
            "kept the cancelled shipments": penalties(shipments, terms),
            "ignored the days of grace": penalties(
                delivered, {name: Terms(0, rate) for name, (_, rate) in terms.items()}
            ),
            "used one carrier's terms for all": penalties(
                delivered, dict.fromkeys(terms, terms[carriers[0]])
            ),
        },
    }


def draw_shipment(rng: random.Random, carriers: list[str]) -> Shipment:
    promised = datetime.date(2026, 1, 1) + datetime.timedelta(rng.randrange(365))
    return Shipment(rng.choice(carriers), promised, rng.randint(-3, 12), rng.random() < 0.2)


def penalties(shipments: list[Shipment], terms: dict[str, Terms]) -> float:
    cents = 0
    for shipment in shipments:
        grace_days, cents_a_day = terms[shipment.carrier]
        cents += max(0, shipment.days_late - grace_days) * cents_a_day
    return cents / 100


def shipments_file(shipments: list[Shipment]) -> str:
    lines = ["id,carrier,promised,arrived,status"]
    for number, (carrier, promised, days_late, is_cancelled) in enumerate(shipments, 1001):
        arrived = promised + datetime.timedelta(days_late)
        status = "cancelled" if is_cancelled else "delivered"
        lines.append(f"S{number},{carrier},{promised},{arrived},{status}")
    return "\n".join(lines) + "\n"


def terms_file(terms: dict[str, Terms]) -> str:
    lines = ["A cancelled shipment has no penalty. Days are calendar days."]
    for carrier, (grace_days, cents_a_day) in terms.items():
        lines.append(
            f"{carrier} pays ${cents_a_day / 100:.2f} for each day late after the first {grace_days}."
        )
    return "\n".join(lines) + "\n"
