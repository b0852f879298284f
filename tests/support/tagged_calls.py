"""A scripted model's calls, as the text that Qwen's template has for them."""

import json

from harness import show

TASK, WORKSPACE_TASK = "exact-count-L1", "sci_units-L1"


def call(tool, **arguments):
    return f"<tool_call>\n{json.dumps({'name': tool, 'arguments': arguments})}\n</tool_call>"


def right_answer(seed=0):
    return call("submit", **show(TASK, seed)["reference"][-1]["args"])


def work_without_submitting():
    steps = show(WORKSPACE_TASK, 0)["reference"]
    return "".join(call(step["tool"], **step["args"]) for step in steps if step["tool"] != "submit")
