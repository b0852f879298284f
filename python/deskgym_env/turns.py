"""A model's turn: as it is given, as later requests repeat it, and as the server's log is told of it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

Message = dict[str, Any]

MAX_REPORTED_CHARS = 32_000
MAX_TOKENS = 1 << 22
# The server's limit on a message, less its envelope.
MAX_STEP_BYTES = (1 << 20) - 100


def as_message(given: Any, number: int) -> Message:
    """An assistant's message, with its calls as OpenAI writes them. `number` goes into any missing id."""
    if isinstance(given, str):
        given = {"content": given}
    elif isinstance(given, Sequence):
        given = {"tool_calls": given}
    # Endpoints refuse some of the empty fields that their own replies have.
    message = {field: value for field, value in _as_dict(given).items() if value}
    calls: dict[str, dict[str, Any]] = {}
    for index, call in enumerate(_as_dict(call or {}) for call in message.get("tool_calls", [])):
        if "function" not in call:
            # A parser may give the name and the arguments alone.
            call = {"id": call.get("id"), "function": {key: call.get(key) for key in ("name", "arguments")}}
        call_id = call.get("id")
        if not call_id or not isinstance(call_id, str) or call_id in calls:
            call_id = f"call{number:03}{index:02}"
        function = _as_dict(call["function"] or {})
        calls[call_id] = call | {"id": call_id, "type": "function", "function": function}
    return (
        {"role": "assistant", "content": ""} | message | ({"tool_calls": [*calls.values()]} if calls else {})
    )


def _as_dict(value: Any) -> dict[str, Any]:
    return dict(value if isinstance(value, Mapping) else value.model_dump(exclude_none=True))


def fit_to_send(messages: list[Message]) -> list[Message]:
    """Without what would make the next request fail, as a model must not be able to lose its episode."""
    for call in messages[0].get("tool_calls", []):
        function = call["function"]
        if not function.get("name") or not isinstance(function["name"], str):
            function["name"] = "unnamed"
        if not _is_object(function.get("arguments")):
            function["arguments"] = "{}"
    # A lone surrogate cannot be encoded, and becomes a question mark.
    sendable: list[Message] = json.loads(json.dumps(messages, ensure_ascii=False).encode(errors="replace"))
    return sendable


def _is_object(arguments: Any) -> bool:
    try:
        read = json.loads(arguments) if isinstance(arguments, str) else arguments
        return json.dumps(read, allow_nan=False).startswith("{")
    except (ValueError, RecursionError):
        return False


def report_of(message: Message) -> dict[str, Any]:
    reply, reasoning = message["content"], message.get("reasoning_content") or message.get("reasoning")
    if isinstance(reply, list):
        reply = "".join(
            part["text"] for part in reply if isinstance(part, dict) and part.get("type") == "text"
        )
    if isinstance(reply, str) and not reasoning and "</think>" in reply:
        reasoning, reply = (part.strip() for part in reply.split("</think>", 1))
        reasoning = reasoning.removeprefix("<think>").strip()
    texts = {"reply": reply, "reasoning": reasoning or None}
    return {field: text[:MAX_REPORTED_CHARS] for field, text in texts.items() if isinstance(text, str)}


def fit_beside(action: dict[str, Any], report: dict[str, Any]) -> dict[str, Any]:
    """A report must not make its step too large, which would cost the model a call."""
    if not report or len(json.dumps([action, report])) <= MAX_STEP_BYTES:
        return report
    return {field: value for field, value in report.items() if not isinstance(value, str)}


class TokenTotals:
    """An episode's tokens as the server's log counts them, from each turn's usage."""

    def __init__(self) -> None:
        self._totals: dict[str, int] = {}

    def add(self, usage: Any) -> dict[str, int]:
        """The totals so far, of which there are none until a turn has had its usage."""
        counts = _as_dict(usage or {})
        prompt, completion = counts.get("prompt_tokens", -1), counts.get("completion_tokens", -1)
        # The server would refuse a step whose report had other numbers.
        if all(type(count) is int and 0 <= count < MAX_TOKENS for count in (prompt, completion)):
            observed = max(prompt - self._totals.get("context_tokens", prompt), 0)
            self._totals = {
                "completion_tokens": self._totals.get("completion_tokens", 0) + observed + completion,
                "context_tokens": prompt + completion,
            }
        return self._totals
