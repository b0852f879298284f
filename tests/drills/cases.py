"""Drills as pytest's parameters."""

import pytest


def cases(drills, long):
    """Those in `long` take over ten seconds even at a small size, and are left to `scripts/audit`."""
    return [
        pytest.param(drill, id=drill.__name__, marks=pytest.mark.long if drill in long else [])
        for drill in drills
    ]
