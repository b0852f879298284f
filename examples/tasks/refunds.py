"""Refund a customer's orders as the shop's policy says, with the shop's own tools."""

import random
from collections.abc import Mapping
from typing import Any

DOMAIN = "finance"
LEVELS = 2
KIT = "none"

State = dict[str, Any]


def list_orders(state: State, customer: str) -> list[str]:
    """List the ids of a customer's orders.

    Args:
        customer: The customer's id, such as C-12.
    """
    return [order_id for order_id, order in state["orders"].items() if order["customer"] == customer]


def lookup(state: State, order_id: str) -> dict[str, Any]:
    """Show one order."""
    if order_id not in state["orders"]:
        # The agent is shown the text of a ValueError, and the call changes nothing.
        raise ValueError(f"There is no order {order_id}.")
    return dict(state["orders"][order_id])


def refund(state: State, order_id: str, cents: int) -> str:
    """Pay money back on an order. This cannot be undone.

    Args:
        order_id: The order's id.
        cents: How much, in cents.
    """
    paid, refunded = lookup(state, order_id)["paid_cents"], state["refunds"].get(order_id, 0)
    if not 0 < cents <= paid - refunded:
        raise ValueError(f"A refund on {order_id} must be from 1 to {paid - refunded} cents.")
    state["refunds"][order_id] = refunded + cents
    return f"Refunded {cents} cents."


TOOLS = [list_orders, lookup, refund]


def generate(rng: random.Random, level: int) -> dict[str, Any] | None:
    customer, other = (f"C-{number}" for number in rng.sample(range(10, 100), 2))
    window_days, fee_cents = rng.choice([14, 30, 45]), rng.choice([250, 400, 695])
    orders: dict[str, Any] = {
        f"A-{number}": {
            "customer": rng.choice([customer, customer, other]),
            "paid_cents": rng.randint(1_000, 20_000),
            "days_ago": rng.randint(1, 2 * window_days),
            "condition": rng.choice(["damaged", "unwanted"]),
        }
        for number in rng.sample(range(1000, 10_000), 5 * level)
    }

    def owed(days: int, fee: int) -> dict[str, int]:
        return {
            order_id: order["paid_cents"] - (0 if order["condition"] == "damaged" else fee)
            for order_id, order in orders.items()
            if order["customer"] == customer and order["days_ago"] <= days
        }

    def calls(refunds: dict[str, int]) -> list[tuple[str, dict[str, object]]]:
        return [("refund", {"order_id": order_id, "cents": cents}) for order_id, cents in refunds.items()]

    right = owed(window_days, fee_cents)
    if not right:
        return None
    return {
        "instruction": f"Customer {customer} has sent back all their orders. Refund each one that was placed "
        f"at most {window_days} days ago: in full if it is damaged, and less a fee of {fee_cents} cents "
        "if it is unwanted. Refund nothing else, and then submit. No answer is needed.",
        # The agent sees the state only through the tools.
        "state": {"orders": orders, "refunds": {}, "owed": right},
        "reference": calls(right),
        "decoys": {
            "refunded the old orders too": calls(owed(2 * window_days, fee_cents)),
            "waived the fee": calls(owed(window_days, 0)),
        },
    }


def grade(submitted: object, answer: object, state: State, files: Mapping[str, str | bytes]) -> float:
    return float(state["refunds"] == state["owed"])
