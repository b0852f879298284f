"""A scripted OpenAI-compatible endpoint on loopback, and `deskgym screen` against it."""

import json
import subprocess
from dataclasses import dataclass, field
from functools import cached_property

import pytest
from harness import BINARY, clean_environment
from loopback import Handler, Loopback
from wire import transcript, unique

# A token for each character, and settings that would falsify the counts if they were obeyed.
TOKENIZER = {
    "version": "1.0",
    "truncation": {"direction": "Right", "max_length": 9, "strategy": "LongestFirst", "stride": 0},
    "padding": None,
    "added_tokens": [],
    "normalizer": None,
    "pre_tokenizer": None,
    "post_processor": None,
    "decoder": None,
    "model": {"type": "BPE", "vocab": {"?": 0}, "merges": [], "unk_token": "?"},
}
FRAME = 5


@dataclass
class Raw:
    """An answer other than a plain reply. A status of 0 drops the connection."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", tokens=None, **message):
    choice = {"message": {"role": "assistant", "content": content} | message, "finish_reason": finish_reason}
    return Raw(200, {"choices": [choice]} | ({"usage": {"completion_tokens": tokens}} if tokens else {}))


def tool_call(name, arguments, call_id="call_1"):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


def calling(*calls, content=None, **message):
    """A turn with native calls, each a name and its arguments."""
    written = [tool_call(*call, f"call_{number}") for number, call in enumerate(calls)]
    return completion(content, "tool_calls", tool_calls=written, **message)


def with_usage(request, answer, window=None, tokens=20):
    """Counts a token for three characters, and no more than `window` of them."""
    prompt = len(json.dumps([request.body["messages"], request.body.get("tools")])) // 3
    usage = {"prompt_tokens": min(prompt, window or prompt), "completion_tokens": tokens}
    return Raw(200, answer.body | {"usage": usage})


class ChatRequest(Handler):
    @cached_property
    def body(self):
        return json.loads(self.content or "{}")

    @property
    def turn(self):
        return sum(message["role"] == "assistant" for message in self.body["messages"])


class Endpoint(Loopback):
    """`script` turns a request into an action, a reply's text or a `Raw`."""

    def __init__(self):
        super().__init__(ChatRequest)
        self.requests, self.script = [], None

    def reply_to(self, request):
        self.requests.append(request)
        answer = self.script(request)
        if not isinstance(answer, Raw):
            answer = completion(answer if isinstance(answer, str) else json.dumps(answer))
        content = answer.body.encode() if isinstance(answer.body, str) else answer.body
        return (answer.status, content, *answer.headers.items()) if answer.status else None

    def by_turn(self, *answers):
        self.script = lambda request: answers[request.turn]

    def in_order(self, *answers):
        remaining = iter(answers)
        self.script = lambda _: next(remaining)


class Screening:
    """One run of a model, which is one episode unless the arguments say otherwise."""

    def __init__(self, server, endpoint, folder):
        self.server, self.endpoint, self.run = server, endpoint, unique()
        self.tokenizer = folder / "tokenizer.json"
        self.tokenizer.write_text(json.dumps(TOKENIZER))

    def start(self, *arguments, environment=None, **flags):
        defaults = {"model": "org/tiny", "base_url": f"{self.endpoint.url}/v1", "tokenizer": self.tokenizer}
        defaults |= {"url": self.server.url, "run": self.run, "groups": 1, "group_size": 1}
        given = {name: value for name, value in (defaults | flags).items() if value is not None}
        command = [
            BINARY,
            "screen",
            *(f"--{name.replace('_', '-')}={value}" for name, value in given.items()),
        ]
        # Neither the user's keys nor the real Hub have any part in these tests.
        settings = {
            "OPENAI_API_KEY": "",
            "OPENAI_BASE_URL": "",
            "HF_TOKEN": "",
            "HF_HOME": self.tokenizer.parent / "hub",
            "HF_TOKEN_PATH": "",
            "HF_ENDPOINT": self.endpoint.url,
        }
        return subprocess.Popen(
            [*command, *arguments],
            env=clean_environment(**settings | (environment or {})),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def __call__(self, *arguments, status=0, **flags):
        process = self.start(*arguments, **flags)
        self.stdout, self.stderr = process.communicate(timeout=120)
        assert process.returncode == status, self.stdout + self.stderr
        return self.episodes()

    def episodes(self):
        """With their steps, oldest first."""
        return [transcript(self.server, row) for row in reversed(self.server.episodes(run=self.run))]


@pytest.fixture(name="endpoint")
def endpoint_fixture():
    with Endpoint() as endpoint:
        yield endpoint


@pytest.fixture(name="screen")
def screen_fixture(server, endpoint, tmp_path):
    return Screening(server, endpoint, tmp_path)
