"""One episode with native tool calls. Every integration with a trainer is built on this."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any, Self

from deskgym_env.client import DeskgymEnv, logger
from deskgym_env.errors import EpisodeLostError
from deskgym_env.retries import describe, reset_patiently
from deskgym_env.task_rows import instance_id
from deskgym_env.turns import Message, TokenTotals, as_message, fit_beside, fit_to_send, report_of

RESET_PATIENCE_S = 600
OVER = "The episode is over."
# The server refuses an action of over 1 MiB as a mistake, but only if its message is small enough to look at.
MAX_SENT_CHARS = (1 << 20) + 1


class AsyncEpisode:
    """Gives a model its `messages` and `tools`, takes its turns, and gives the reward.

    `async with` starts the episode, and closes its connection. An episode that is left open is abandoned.

    Args:
        server: The server's address, or a `DeskgymEnv` to play on, which is then left open.
        task_id: The task, which may end in `-i<seed>`.
        seed: The instance. Without any, the server draws one.
        run, group, step: Labels for the server's statistics.
        plain_names: Use the tools' plain names, and not those drawn for the instance.
        native_tools: With False, the task's text lists the tools, and `tools` is empty.
        patience_s: How long to retry a refused reset, and to wait for a `BUSY` call. By default a reset
            is retried for 600 s, and a call is waited for until it has ended.
        client_options: For `DeskgymEnv`, such as `token`, `headers` and `message_timeout_s`.
    """

    def __init__(
        self,
        server: str | DeskgymEnv,
        task_id: str,
        seed: int | None = None,
        *,
        run: str | None = None,
        group: str | None = None,
        step: int | None = None,
        plain_names: bool = False,
        native_tools: bool = True,
        patience_s: float | None = None,
        **client_options: Any,
    ) -> None:
        self.instance = instance_id(task_id, seed)
        self.messages: list[Message] = []
        self.tools: list[dict[str, Any]] = []
        self.reward: float | None = None
        # Why the episode has no reward, if it was lost.
        self.lost: str | None = None
        self._owns_client = isinstance(server, str)
        if isinstance(server, str):
            server = DeskgymEnv(server, patience_s=patience_s, **client_options)
        self._client = server
        self._labels = {"run": run, "group": group, "step": step}
        self._options = {"plain_names": plain_names, "native_tools": native_tools}
        self._patience_s = RESET_PATIENCE_S if patience_s is None else patience_s
        self._tokens = TokenTotals()
        # It is fair, so calls that are awaited together take effect in the order that they were made.
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return await self.start()

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @property
    def done(self) -> bool:
        return self.reward is not None or self.lost is not None

    async def start(self) -> Self:
        if self.messages:
            raise RuntimeError("This episode has been started; make another")
        request = {"task_id": self.instance, **self._labels, **self._options}
        try:
            first = await reset_patiently(self._client, request, self._patience_s)
            if self._options["native_tools"] and first.tools is None:
                raise RuntimeError("The server is too old for native tools; upgrade it")
        except BaseException:
            await self.close()
            raise
        self.messages, self.tools = [{"role": "user", "content": first.output}], first.tools or []
        return self

    async def step(self, message: Any, usage: Any = None) -> list[Message]:
        """Takes the model's turn, and returns the tools' results. Both are added to `messages`.

        Args:
            message: The assistant's message, as a dict or an object of the `openai` package, or only its
                list of tool calls. One without calls ends the episode.
            usage: The endpoint's `usage` for the turn, which the server's log then counts.
        """
        turn = as_message(message, len(self.messages))
        results: list[Message] = []
        async with self._turn:
            totals = self._tokens.add(usage)
            report = report_of(turn) | totals
            for call in turn.get("tool_calls", []):
                name, arguments = call["function"].get("name"), call["function"].get("arguments")
                output = await self._send(name, arguments, report)
                results.append({"role": "tool", "tool_call_id": call["id"], "content": output})
                report = {"same_turn": True} | totals
            if not results:
                await self._send("end_episode", {}, report)
            turn, *results = fit_to_send([turn, *results])
            self.messages += [turn, *results]
        return results

    async def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> str:
        """One call and its result, for a trainer that keeps the messages itself."""
        async with self._turn:
            return await self._send(name, arguments, {})

    async def finish(self) -> float:
        """The reward. An episode that is still open is ended first, which grades its workspace."""
        async with self._turn:
            await self._send("end_episode", {}, self._tokens.add(None))
        if self.reward is None:
            raise EpisodeLostError(f"{self.instance} has no reward: {self.lost}")
        return self.reward

    async def close(self) -> None:
        if self._owns_client:
            await self._client.close()

    async def _send(self, name: Any, arguments: Any, report: dict[str, Any]) -> str:
        if not self.messages:
            raise RuntimeError("The episode has not been started; use `async with`, or await `start`")
        # The server pays 0 after the end, which must not replace what was earned.
        if self.done:
            return OVER
        # As text, whatever a model wrote reaches the server, where it can only cost a call.
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        action = {"name": name[:100] if isinstance(name, str) else None, "arguments": text[:MAX_SENT_CHARS]}
        try:
            result = await self._client.step_with_report(action, fit_beside(action, report))
        except BaseException as error:
            # A trainer would show an exception to the model and go on, so `finish` has to report it.
            self.lost = describe(error)
            if not isinstance(error, Exception):
                raise
            logger.error("Lost an episode of %s: %s", self.instance, self.lost)
            return OVER
        if not result.done:
            return result.observation.output
        self.reward = result.reward
        return f"{result.observation.output}\n{OVER}"
