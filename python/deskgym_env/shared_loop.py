"""One event loop for the sessions of blocking callers.

`EnvClient.sync()` costs each session a thread and three more files, and a batch has hundreds.
"""

import asyncio
import functools
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


@functools.cache
def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="deskgym-sessions", daemon=True).start()
    return loop


class SharedLoop:
    """Keeps the loop that it was made with, as a session belongs to one."""

    def __init__(self) -> None:
        self._loop = _start_loop()

    def submit(self, start: Callable[[], Awaitable[T]]) -> Future[T]:
        """Work begins in the order that it is submitted."""

        async def run() -> T:
            return await start()

        return asyncio.run_coroutine_threadsafe(run(), self._loop)


# A fork has the loop, but not the thread that runs it.
os.register_at_fork(after_in_child=_start_loop.cache_clear)
