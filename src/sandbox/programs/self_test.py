"""Runs as agent code would, and prints which ways out are closed."""

import json
import os
import socket
from collections.abc import Callable


def is_refused(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except PermissionError:
        return True
    return False


def read(path: str) -> str:
    with open(path) as file:
        return file.read()


# The control: a workspace that this user cannot reach by its path would make the refusal meaningless.
canary = read(os.path.abspath("canary-path"))
findings = {
    "files_confined": is_refused(lambda: read(canary)),
    "calls_filtered": is_refused(socket.socket) and is_refused(lambda: os.kill(os.getpid(), 0)),
}
print(json.dumps(findings))
