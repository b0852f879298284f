"""Calls the functions of utils.py on the arguments in inputs.json, and prints the outcomes as JSON.

The submission shares this process, so nothing here knows an expected result or reaches a verdict.
"""

import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

MAX_ERROR_CHARS = 200


def plain_copy(value: object) -> object:
    """Copy JSON-like data, so that a later call cannot change it. Raise on anything else."""
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list | tuple):
        return [plain_copy(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: plain_copy(item) for key, item in value.items()}
    raise TypeError("not plain data")


def described(error: BaseException) -> str:
    """The exception and its line in utils.py. Its text is the submission's own code, which may raise too."""
    try:
        place, step = "", error.__traceback__
        while step:
            if step.tb_frame.f_code.co_filename == "utils.py":
                place = f" (line {step.tb_lineno})"
            step = step.tb_next
        text = f"{type(error).__name__}: {error}"[:MAX_ERROR_CHARS]
        return text.encode("ascii", "replace").decode() + place
    except BaseException:
        return "an exception"


def outcome(function: Callable[..., object], arguments: list[object]) -> object:
    try:
        result = function(*arguments)
    except ValueError:
        return "raised_value_error"
    except BaseException as error:
        return {"raised_another_error": described(error)}
    try:
        return {"returned": plain_copy(result)}
    except BaseException:
        return "not_plain_data"


def report(source: str, inputs: dict[str, list[list[object]]]) -> object:
    module = sys.modules["utils"] = ModuleType("utils")
    module.__file__ = "utils.py"
    try:
        exec(compile(source, "utils.py", "exec"), vars(module))
    except BaseException as error:
        return {"load_failed": described(error)}
    outcomes = {
        name: [outcome(getattr(module, name), arguments) for arguments in calls]
        for name, calls in inputs.items()
        if hasattr(module, name)
    }
    return {"outcomes": outcomes}


def main() -> None:
    source = Path("utils.py").read_text(encoding="utf-8")
    inputs = json.loads(Path("inputs.json").read_bytes())
    with os.fdopen(os.dup(1), "w", encoding="ascii") as channel:
        # Whatever the submission prints must stay out of the report.
        null = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null, 1)
        os.dup2(null, 2)
        channel.write(json.dumps(report(source, inputs)))
    # Do not wait for the submission's threads or exit handlers.
    os._exit(0)


main()
