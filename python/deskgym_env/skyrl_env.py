"""An environment for SkyRL-gym, which passes only text: tools go in the prompt, and calls come as tags."""

import json
import time
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from skyrl_gym.envs.base_text_env import BaseTextEnv

from deskgym_env.client import logger
from deskgym_env.episode import AsyncEpisode
from deskgym_env.shared_loop import SharedLoop
from deskgym_env.tagged_text import read_json_call, split_text
from deskgym_env.task_rows import read_row
from deskgym_env.turns import Message

DEFAULT_RUN = time.strftime("skyrl-%Y%m%d-%H%M%S")
HOW_TO_CALL = """Write each call of a tool like this. A reply without a call ends the episode.
<tool_call>
{"name": "the tool's name", "arguments": {"a parameter": "its value"}}
</tool_call>"""
# More than a chat template puts around a message.
TEMPLATE_TOKENS = 32


class DeskgymTextEnv(BaseTextEnv):  # type: ignore[misc]
    """Plays the instance that a dataset row names.

    SkyRL gives `env_config` and `extras`, and the rest are the `kwargs` of `skyrl_gym.register`.

    Args:
        base_url: The server's address.
        is_too_long: Whether SkyRL would stop at a conversation of these texts, as `token_limit` says.
            It has no default, as SkyRL counts 0 for an episode that it stops itself.
        opens_thinking: Whether the chat template ends each prompt with `<think>`.
        run: Names the run in the server's log. The default is a row's `run`, else the process's start time.
        step: Gives the trainer's step, which SkyRL does not pass on.
        options: For `AsyncEpisode`, such as `headers`, `plain_names` and `patience_s`.
    """

    def __init__(
        self,
        env_config: object,
        extras: Mapping[str, Any],
        *,
        base_url: str,
        is_too_long: Callable[[list[str]], bool],
        opens_thinking: bool = False,
        run: str | None = None,
        step: Callable[[], int] | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.max_turns = extras.get("max_turns")
        self._is_too_long = is_too_long
        self._opening = "<think>" if opens_thinking else ""
        self._texts: list[str] = []
        labels = read_row(extras, run=run or extras.get("run") or DEFAULT_RUN, step=step() if step else None)
        self._episode, self._loop = AsyncEpisode(base_url, **labels, **options), SharedLoop()
        # SkyRL does not close an environment whose rollout fails.
        weakref.finalize(self, self._loop.submit, self._episode.close).atexit = False

    def init(self, prompt: list[Message]) -> tuple[list[Message], dict[str, Any]]:
        self._loop.submit(self._episode.start).result()
        messages = list(prompt)
        system = messages.pop(0)["content"] + "\n\n" if messages and messages[0]["role"] == "system" else ""
        lead = messages.pop()["content"] if messages and messages[-1]["role"] == "user" else ""
        tools = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in self._episode.tools)
        system += f"You have these tools:\n<tools>\n{tools}\n</tools>\n\n{HOW_TO_CALL}"
        task = lead + self._episode.messages[0]["content"]
        messages = [{"role": "system", "content": system}, *messages, {"role": "user", "content": task}]
        self._texts = [message["content"] for message in messages]
        if self._is_too_long(self._texts):
            self._loop.submit(self._episode.close).result()
            self._texts = []
            raise ValueError(f"The prompt of {self._episode.instance} is over generator.max_input_length")
        return messages, {}

    def step(self, action: str) -> dict[str, Any]:
        ended = {"observations": [], "reward": 0.0, "done": True, "metadata": {}}
        # SkyRL adds up the steps' rewards. A lost episode goes on to raise.
        if self._episode.reward is not None:
            return ended
        self.turns += 1
        parts = split_text(self._opening + action)
        turn = parts.as_message([read_json_call(block) for block in parts.calls])
        results = self._loop.submit(lambda: self._episode.step(turn)).result()
        text = "\n".join(f"<tool_response>\n{result['content']}\n</tool_response>" for result in results)
        self._texts += [action, text]
        if self._episode.done or self.turns == self.max_turns or self._is_too_long(self._texts):
            return ended | {"reward": self._finish()}
        return ended | {"observations": [{"role": "user", "content": text}], "done": False}

    def get_metrics(self) -> dict[str, Any]:
        return {"unpaid_length_stop": not self._episode.done}

    def close(self) -> None:
        # At its length limit SkyRL makes no last step, so only the server's log can get the reward.
        if self._texts and not self._episode.done and (reward := self._finish()):
            message = "%s earned %g, but SkyRL stopped it and counts 0. Lower the limit of `is_too_long`."
            logger.warning(message, self._episode.instance, reward)

    def _finish(self) -> float:
        try:
            return self._loop.submit(self._episode.finish).result()
        finally:
            self._loop.submit(self._episode.close).result()


def token_limit(tokenizer: Any, max_input_length: int) -> Callable[[list[str]], bool]:
    """An `is_too_long` that counts a little high, so that the episode is paid before SkyRL stops it."""
    return lambda texts: sum(len(tokenizer.encode(t)) + TEMPLATE_TOKENS for t in texts) > max_input_length
