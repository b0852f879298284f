"""The OpenEnv client. `AutoEnv` looks here for the client, action and observation classes."""

import asyncio
import logging
import os
import time
from collections.abc import Mapping
from typing import Any

from openenv.core.client_types import StepResult
from openenv.core.env_client import EnvClient
from openenv.core.sync_client import SyncEnvClient

from deskgym_env.errors import ServerError
from deskgym_env.models import DeskgymAction, DeskgymObservation, DeskgymState

__all__ = ["DeskgymAction", "DeskgymEnv", "DeskgymObservation", "DeskgymState"]

TOKEN_HEADER = "X-Deskgym-Token"
# The server holds a step for most of a minute before it says BUSY, so there is no need to back off.
PAUSE_AFTER_BUSY_S = 0.1

logger = logging.getLogger("deskgym_env")


def with_token(headers: Mapping[str, str] | None, token: str | None) -> dict[str, str]:
    all_headers = dict(headers or {})
    # `new_session` hands a child its parent's token among the headers.
    if token := token or all_headers.get(TOKEN_HEADER) or os.environ.get("DESKGYM_TOKEN"):
        all_headers[TOKEN_HEADER] = token
    return all_headers


def tools_url(base_url: str) -> str:
    """Where the `tools` interface is, whichever one the server has at its root."""
    base_url = base_url.rstrip("/")
    is_there = base_url.split("://")[-1].endswith("/tools")
    return base_url if is_there else f"{base_url}/tools"


class DeskgymEnv(EnvClient[DeskgymAction, DeskgymObservation, DeskgymState]):
    """One session on a Deskgym server. A step waits out `BUSY`, and any other refusal raises `ServerError`.

    Args:
        base_url: The server's address.
        token: The server's token. The default is `DESKGYM_TOKEN`.
        headers: Further headers, such as a private Space's `Authorization`.
        patience_s: How long a step waits out `BUSY`. By default it waits until the call has ended.
        options: Those of OpenEnv's `EnvClient`, such as `message_timeout_s` and `provider`.
    """

    def __init__(
        self,
        base_url: str | None = None,
        *,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
        patience_s: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(base_url, headers=with_token(headers, token), **options)
        self._patience_s = patience_s

    def sync(self) -> SyncEnvClient[DeskgymAction, DeskgymObservation, DeskgymState]:
        """The same session, with blocking methods."""
        return super().sync()

    async def step_with_report(
        self, action: Mapping[str, Any], report: Mapping[str, Any] | None = None
    ) -> StepResult[DeskgymObservation]:
        """A step in any form that the server reads, with the model's reply and tokens for its log."""
        message = {"type": "step", "data": action} | ({"report": report} if report else {})
        return self._parse_result((await self._send_and_receive(message))["data"])

    def _set_base_url(self, base_url: str) -> None:
        super()._set_base_url(tools_url(base_url))

    async def _send_and_receive(self, message: dict[str, Any]) -> dict[str, Any]:
        started = time.monotonic()
        while True:
            try:
                return await super()._send_and_receive(message)
            except ServerError as error:
                # After BUSY the call goes on, and the same step gets its result.
                if message["type"] != "step" or error.code != "BUSY":
                    raise
                waited = time.monotonic() - started
                if self._patience_s is not None and waited >= self._patience_s:
                    error.add_note(f"Waited for {self._patience_s:g} s; `patience_s` sets how long.")
                    raise
                logger.warning("The server is BUSY; the call has had no result for %.0f s", waited)
            await asyncio.sleep(PAUSE_AFTER_BUSY_S)

    async def _receive(self) -> dict[str, Any]:
        reply = await super()._receive()
        if reply.get("type") == "error":
            raise ServerError(reply["data"]["message"], reply["data"]["code"])
        return reply

    def _step_payload(self, action: DeskgymAction) -> dict[str, Any]:
        return {"tool": action.tool, "args": action.args}

    def _parse_result(self, payload: dict[str, Any]) -> StepResult[DeskgymObservation]:
        reward, done = payload["reward"], payload["done"]
        observation = DeskgymObservation(**payload["observation"], reward=reward, done=done)
        return StepResult(observation, reward, done)

    def _parse_state(self, payload: dict[str, Any]) -> DeskgymState:
        return DeskgymState(**payload)
