"""Checks what a family's `generate` returned, and turns it into JSON."""

import decimal
import json
import math
import numbers
import pickle
from typing import Any

KEYS = ("instruction", "files", "answer", "tolerance", "decoys", "state", "reference")
MAX_STATE_BYTES = 1 << 20
# A tool sets this key of the state to end the episode.
EPISODE_OVER = "episode_over"


class Misuse(Exception):
    """The family has broken a rule. The text says all, so no traceback goes with it."""


def packed_state(state: object) -> dict[str, object]:
    """Pickled, as JSON would turn a tuple into a list and a number that is a key into text."""
    try:
        pickled = pickle.dumps(state)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise Misuse(f"the state is not plain data: {error}") from None
    if len(pickled) > MAX_STATE_BYTES:
        raise Misuse(f"the state takes {len(pickled)} bytes, and the limit is {MAX_STATE_BYTES}")
    return {"pickle": pickled.hex(), "is_over": isinstance(state, dict) and bool(state.get(EPISODE_OVER))}


def unpacked_state(packed: dict[str, Any]) -> Any:
    return pickle.loads(bytes.fromhex(packed["pickle"]))


def packed_instance(instance: object, has_grade: bool) -> dict[str, object]:
    if not isinstance(instance, dict):
        raise Misuse(f"generate must return a dict or None, and returned {type(instance).__name__}")
    for key in instance:
        if key not in KEYS:
            raise Misuse(f"generate returned the unknown key {key!r}; the keys are {', '.join(KEYS)}")
    instruction = instance.get("instruction")
    if not isinstance(instruction, str) or not instruction.strip():
        raise Misuse('generate must return "instruction", as text')
    answer = as_json(instance.get("answer"), "the answer")
    if answer is None and not has_grade:
        raise Misuse('generate must return "answer", as the family has no grade function')
    tolerance = as_json(instance.get("tolerance"), "the tolerance")
    if tolerance is not None and (type(tolerance) not in (int, float) or not 0 <= tolerance < math.inf):
        raise Misuse('"tolerance" must be a number, 0 or more')

    reference = instance.get("reference") or []
    if reference and not is_list_of_calls(reference):
        raise Misuse('"reference" must be a list of calls, each as ("tool", {"argument": value})')
    solution = solution_of(reference, answer)
    decoys = []
    for method, decoy in dict_at(instance, "decoys").items():
        if is_list_of_calls(decoy) or (decoy == [] and reference and not isinstance(answer, list)):
            decoys.append(
                {"method": method, "plan": solution_of(decoy, solution["answer"]), "is_calls": True}
            )
        else:
            wrong = as_json(decoy, f"the decoy {method!r}")
            decoys.append({"method": method, "plan": solution | {"answer": wrong}, "is_calls": False})
    return {
        "instruction": instruction,
        "files": {name: packed_file(name, contents) for name, contents in dict_at(instance, "files").items()},
        "answer": answer,
        "tolerance": tolerance,
        "reference": solution,
        "decoys": decoys,
        "state": packed_state({} if instance.get("state") is None else instance["state"]),
    }


def dict_at(instance: dict[str, Any], key: str) -> dict[str, Any]:
    named = instance.get(key) or {}
    if not isinstance(named, dict) or not all(isinstance(name, str) for name in named):
        raise Misuse(f'"{key}" must be a dict whose keys are text')
    return named


def packed_file(name: str, contents: object) -> dict[str, str]:
    if isinstance(contents, str):
        return {"text": contents}
    if isinstance(contents, bytes | bytearray):
        return {"hex": contents.hex()}
    raise Misuse(f"the file {name!r} must be text or bytes, and is {type(contents).__name__}")


def is_list_of_calls(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and all(call_of(item) for item in value)


def call_of(item: object) -> dict[str, Any] | None:
    match item:
        case (str(tool), dict(arguments)) | {"tool": str(tool), "args": dict(arguments)}:
            return {"tool": tool, "args": arguments}
        case {"tool": str(tool), **others} if not others:
            return {"tool": tool, "args": {}}
    return None


def solution_of(items: Any, answer: object) -> dict[str, Any]:
    """The calls before the submission, and the answer that it hands in."""
    calls = as_json([call_of(item) for item in items], "a call")
    if calls and calls[-1]["tool"] == "submit":
        answer = calls.pop()["args"].get("answer", answer)
    return {"calls": calls, "answer": answer}


def as_json(value: object, what: str) -> Any:
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=plain))
    except (TypeError, ValueError) as error:
        raise Misuse(f"{what} must be a finite number, text, a list or a dict: {error}") from None


def plain(value: Any) -> object:
    """NumPy's values and the standard library's other numbers, as the types that JSON has."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, numbers.Real | decimal.Decimal):
        return float(value) if isinstance(value, decimal.Decimal) or value % 1 else math.floor(value)
    raise TypeError(f"it holds a {type(value).__name__}")
