import json
from pathlib import Path

# Not worked out from /app/invoices.csv, which the agent can change.
EXPECTED = {"C1": 396164, "C2": 313067, "C3": 440908, "C4": 472322}


def test_totals() -> None:
    assert json.loads(Path("/app/overdue.json").read_text()) == EXPECTED
