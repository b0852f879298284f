"""A model's turn: as it is given, as later requests repeat it, and as the server's log is told of it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

Message = dict[str, Any]

# Even as JSON escapes, a reply and its reasoning leave room in a message for an action of ordinary size.
MAX_REPORTED_CHARS = 32_000


def as_message(given: Any, number: int) -> Message:
    """An assistant's message, with its calls as OpenAI writes them. `number` goes into any missing id."""
    if isinstance(given, str):
        given = {"content": given}
    elif isinstance(given, Sequence):
        given = {"tool_calls": given}
    # Endpoints refuse some of the empty fields that their own replies have.
    message = {field: value for field, value in _as_dict(given).items() if value}
    calls = []
    for index, call in enumerate(map(_as_dict, message.get("tool_calls", []))):
        # A parser may give `{name, arguments}` alone.
        call = call if "function" in call else {"id": call.get("id"), "function": call}
        call_id = call.get("id") or f"call{number:03}{index:02}"
        calls.append(call | {"id": call_id, "type": "function", "function": _as_dict(call["function"])})
    return {"role": "assistant", "content": ""} | message | ({"tool_calls": calls} if calls else {})


def _as_dict(value: Any) -> dict[str, Any]:
    return dict(value if isinstance(value, Mapping) else value.model_dump(exclude_none=True))


def fit_to_send(message: Message) -> Message:
    """Endpoints refuse a request that has a broken call in an earlier turn, which would lose the episode."""
    for call in message.get("tool_calls", []):
        if not _is_object(call["function"].get("arguments")):
            call["function"]["arguments"] = "{}"
    return message


def _is_object(arguments: Any) -> bool:
    try:
        return isinstance(json.loads(arguments) if isinstance(arguments, str) else arguments, dict)
    except (ValueError, RecursionError):
        return False


def report_of(message: Message) -> dict[str, Any]:
    reply, reasoning = message["content"], message.get("reasoning_content") or message.get("reasoning")
    if isinstance(reply, str) and not reasoning and "</think>" in reply:
        reasoning, reply = (part.strip() for part in reply.split("</think>", 1))
        reasoning = reasoning.removeprefix("<think>").strip()
    texts = {"reply": reply, "reasoning": reasoning or None}
    return {field: text[:MAX_REPORTED_CHARS] for field, text in texts.items() if isinstance(text, str)}


class TokenTotals:
    """An episode's tokens as the server's log counts them, from each turn's usage."""

    def __init__(self) -> None:
        self._totals: dict[str, int] = {}

    def add(self, usage: Any) -> dict[str, int]:
        """The totals so far, of which there are none until a turn has had its usage."""
        counts = _as_dict(usage or {})
        prompt, completion = counts.get("prompt_tokens"), counts.get("completion_tokens")
        if prompt is not None and completion is not None:
            observed = max(prompt - self._totals.get("context_tokens", prompt), 0)
            self._totals = {
                "completion_tokens": self._totals.get("completion_tokens", 0) + observed + completion,
                "context_tokens": prompt + completion,
            }
        return self._totals
