"""Total the unpaid invoices in a ledger."""

# This file is a task family. It gives the tasks NAME-L1 to NAME-L3, and the line above is their summary.
# Change anything. `deskgym audit NAME --tasks-dir FOLDER` then checks that the rewards are still right.

import random
from typing import Any

DOMAIN = "finance"  # Or software, industrial, science, office, math, security or media.
LEVELS = 3
KIT = "python"  # The agent can read the files and run Python. The other kits are "shell" and "none".


def generate(rng: random.Random, level: int) -> dict[str, Any] | None:
    # Take all chance from rng, so that a seed always gives the same instance.
    invoices = [(rng.randint(500, 90_000), rng.choice(["paid", "unpaid", "void"])) for _ in range(15 * level)]
    rows = [f"{number},{cents / 100:.2f},{status}" for number, (cents, status) in enumerate(invoices, 1)]

    def total(*statuses: str) -> float:
        return sum(cents for cents, status in invoices if status in statuses) / 100

    if total("unpaid") == 0:
        return None  # Draws again.
    return {
        # Name no tool here, and use relative paths: both differ by interface.
        "instruction": "ledger.csv lists invoices. What is the total amount of those whose status is unpaid? "
        "Answer with a number, to two decimal places.",
        # Each file is text or bytes.
        "files": {"ledger.csv": "\n".join(["invoice,amount,status", *rows]) + "\n"},
        # A number, text, a list or a dict. The agent's answer is read as the same type.
        "answer": total("unpaid"),
        "tolerance": 0.005,
        # What likely mistakes come to. Each name completes "The agent ...", and the dashboard counts it.
        "decoys": {
            "kept the void invoices": total("unpaid", "void"),
            "summed every invoice": total("paid", "unpaid", "void"),
            "summed the paid invoices": total("paid"),
        },
    }


# To score the work yourself, define grade(submitted, answer, state, files) and return a reward from 0 to 1.
# To give the agent tools of your own, list functions in TOOLS. The manual's new-family.md shows both.
