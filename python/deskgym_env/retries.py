"""Waits out what is temporary, and nothing else."""

import asyncio
import random
import ssl
import time
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from websockets.exceptions import ConnectionClosed, InvalidMessage, InvalidStatus

from deskgym_env.client import DeskgymEnv, logger
from deskgym_env.errors import ServerError
from deskgym_env.models import DeskgymObservation

FIRST_PAUSE_S = 0.1
LONGEST_PAUSE_S = 5.0

# Not the global generator, which the trainer has seeded.
_jitter = random.Random()


async def reset_patiently(
    client: DeskgymEnv, request: Mapping[str, Any], patience_s: float
) -> DeskgymObservation:
    """Retries for up to `patience_s`, then raises the last failure.

    Only a reset can be retried, as an episode dies with its connection. The client waits out a step's `BUSY`.
    """
    deadline, pause = time.monotonic() + patience_s, FIRST_PAUSE_S
    while True:
        try:
            observation: DeskgymObservation = (await client.reset(**request)).observation
            return observation
        except Exception as error:
            if not _may_reset_again(error):
                raise
            if (left := deadline - time.monotonic()) <= 0:
                error.add_note(f"Retried for {patience_s:g} s; `patience_s` sets how long.")
                raise
            logger.warning("Retrying for up to %.0f s more: %s", left, describe(error))
        # Jitter keeps the processes of one run from coming back together.
        await asyncio.sleep(min(pause * _jitter.uniform(0.5, 1), left))
        pause = min(2 * pause, LONGEST_PAUSE_S)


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
