"""A turn as raw text, with `<think>` and `<tool_call>` tags, for trainers that do not parse it for us."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from deskgym_env.turns import Message

THINK, END_THINK, CALL, END_CALL = "<think>", "</think>", "<tool_call>", "</tool_call>"
MARK = re.compile(f"{THINK}|{END_THINK}|{CALL}")
END_OF_BROKEN_CALL = re.compile(rf"{END_CALL}|(?={END_THINK})|\Z")


@dataclass
class TaggedText:
    reasoning: str = ""
    reply: str = ""
    # Each with its tags. One that was cut short lacks the last.
    calls: list[str] = field(default_factory=list)

    def as_message(self, calls: list[dict[str, Any]]) -> Message:
        return {
            "content": self.reply.strip(),
            "reasoning_content": self.reasoning.strip(),
            "tool_calls": calls,
        }


def split_text(text: str) -> TaggedText:
    """A call inside thinking is no call, and a tag inside a call's arguments is no tag."""
    parts, position, has_thought = TaggedText(), 0, False
    while mark := MARK.search(text, position):
        parts.reply += text[position : mark.start()]
        position = mark.end()
        if mark[0] == CALL:
            position = _end_of_call(text, position)
            parts.calls.append(text[mark.start() : position])
        elif mark[0] == THINK:
            thought, closing, _ = text[position:].partition(END_THINK)
            parts.reasoning += thought
            position += len(thought) + len(closing)
        elif not has_thought:
            # The chat template opened the tag.
            parts = TaggedText(reasoning=text[: mark.start()])
        has_thought |= mark[0] != CALL
    parts.reply += text[position:]
    return parts


def _end_of_call(text: str, start: int) -> int:
    with suppress(ValueError, RecursionError):
        rest = text[start:].lstrip()
        start = len(text) - len(rest) + json.JSONDecoder().raw_decode(rest)[1]
    end = END_OF_BROKEN_CALL.search(text, start)
    return end.end() if end else len(text)


def read_json_call(block: str) -> dict[str, Any]:
    """The call or, if it is broken, as much of it as lets the server say how."""
    text = block.removeprefix(CALL).removesuffix(END_CALL).strip()
    try:
        call = json.loads(text)
        return {"name": call.get("name"), "arguments": json.dumps(call.get("arguments"))}
    except (ValueError, AttributeError, RecursionError):
        return {"name": "", "arguments": text}
