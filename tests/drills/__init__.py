"""Faults played against the real server. `scripts/drill` runs them at full size, and pytest at a small one.

Each drill is a coroutine whose arguments are its sizes. It asserts what must hold and returns its figures.
"""
