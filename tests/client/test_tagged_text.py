"""Which parts of a model's raw text are its thinking, its reply and its calls."""

import json

import pytest
from tagged_calls import call

from deskgym_env.tagged_text import read_json_call, split_text


def tagged(code):
    return call("python", code=code)


DRAFT, CALL = tagged("draft"), tagged("final")


@pytest.mark.parametrize(
    ("text", "reasoning", "reply", "calls"),
    [
        (f"<think>{DRAFT}</think>So.{CALL}{CALL}", DRAFT, "So.", [CALL, CALL]),
        (f"Opened by the template: {DRAFT}</think>{CALL}", f"Opened by the template: {DRAFT}", "", [CALL]),
        (f"I need a <tool_call>.</think>{CALL}", "I need a <tool_call>.", "", [CALL]),
        (f"<think>Never closed: {DRAFT}", f"Never closed: {DRAFT}", "", []),
        (f"<think>Hm.</think>{CALL}</think>", "Hm.", "", [CALL]),
        ('<tool_call>{"name": "pyt', "", "", ['<tool_call>{"name": "pyt']),
    ],
)
def test_thinking_holds_no_call(text, reasoning, reply, calls):
    parts = split_text(text)
    assert (parts.reasoning, parts.reply, parts.calls) == (reasoning, reply, calls)


@pytest.mark.parametrize("code", ["<think>", "</think>", "<tool_call>", "</tool_call>"])
def test_a_tag_in_a_calls_arguments_is_only_text(code):
    calls = map(read_json_call, split_text(tagged(code) + CALL).calls)
    assert [json.loads(read["arguments"])["code"] for read in calls] == [code, "final"]
