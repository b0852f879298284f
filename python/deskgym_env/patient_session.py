"""A blocking session that waits out what is temporary, and nothing else."""

import asyncio
import functools
import logging
import os
import random
import ssl
import threading
import time
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from http import HTTPStatus
from typing import Any, TypeVar

from openenv.core.client_types import StepResult
from websockets.exceptions import ConnectionClosed, InvalidMessage, InvalidStatus

from deskgym_env.client import DeskgymEnv
from deskgym_env.errors import ServerError
from deskgym_env.models import DeskgymAction, DeskgymObservation

FIRST_PAUSE_S = 0.1
LONGEST_PAUSE_S = 5.0

Result = StepResult[DeskgymObservation]
T = TypeVar("T")

logger = logging.getLogger("deskgym_env")
# Not the global generator, which the trainer has seeded.
_jitter = random.Random()


class PatientSession:
    """Retries a reset for up to `patience_s`, then raises its last failure."""

    def __init__(self, client: DeskgymEnv, patience_s: float) -> None:
        self._client = client
        self._patience_s = patience_s
        self._loop = _shared_loop()
        # Trainers never close their environments, and the loop would keep a dropped one's socket open.
        weakref.finalize(self, _submit, self._loop, client.close).atexit = False

    def reset(self, **request: Any) -> Result:
        deadline, pause = time.monotonic() + self._patience_s, FIRST_PAUSE_S
        while True:
            try:
                return self._wait_for(lambda: self._client.reset(**request))
            except Exception as error:
                if not _may_reset_again(error):
                    raise
                if (left := deadline - time.monotonic()) <= 0:
                    error.add_note(f"Retried for {self._patience_s:g} s; `patience_s` sets how long.")
                    raise
                logger.warning("Retrying for up to %.0f s more: %s", left, describe(error))
            # Jitter keeps the processes of one run from coming back together.
            time.sleep(min(pause * _jitter.uniform(0.5, 1), left))
            pause = min(2 * pause, LONGEST_PAUSE_S)

    def step(self, action: DeskgymAction) -> Result:
        # The client waits out BUSY. An episode dies with its connection, so nothing else can be retried.
        return self._wait_for(lambda: self._client.step(action))

    def close(self) -> None:
        _submit(self._loop, self._client.close).result()

    def _wait_for(self, send: Callable[[], Awaitable[Result]]) -> Result:
        return _submit(self._loop, send).result()


def describe(error: BaseException) -> str:
    cause = _unwrap(error)
    return f"{type(cause).__name__}: {cause}".removesuffix(": ")


def _unwrap(error: BaseException) -> BaseException:
    """OpenEnv wraps every failure to connect, in a message whose URL may hold the token."""
    return (error.__cause__ or error) if type(error) is ConnectionError else error


def _may_reset_again(error: BaseException) -> bool:
    match _unwrap(error):
        case ServerError(code=code):
            return code in ("BUSY", "CAPACITY_REACHED")
        case InvalidStatus(response=response):
            # A proxy answers so while the server behind it restarts.
            return response.status_code >= 500 or response.status_code == HTTPStatus.TOO_MANY_REQUESTS
        case ssl.SSLCertVerificationError():
            return False
        case cause:
            return isinstance(cause, OSError | ConnectionClosed | InvalidMessage)


@functools.cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """`EnvClient.sync()` costs each session a thread and three more files, and a batch has hundreds."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="deskgym-sessions", daemon=True).start()
    return loop


# A fork has the loop, but not the thread that runs it.
os.register_at_fork(after_in_child=_shared_loop.cache_clear)


def _submit(loop: asyncio.AbstractEventLoop, start: Callable[[], Awaitable[T]]) -> Future[T]:
    async def run() -> T:
        return await start()

    return asyncio.run_coroutine_threadsafe(run(), loop)
