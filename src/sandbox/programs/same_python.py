"""Runs at the start of each Python of the shell, so that 3.13 and later start processes as 3.11 does."""

import os
import sys
import types

import after_import


def fork_by_default(contexts: types.ModuleType) -> None:
    """From 3.14 the default is a fork server, which needs a listening socket."""
    contexts._default_context._default_context = contexts._concrete_contexts["fork"]


if sys.version_info >= (3, 14):
    after_import.changes["multiprocessing.context"] = fork_by_default

# With this, `subprocess` has the C library close descriptors, which takes /proc or the preload.
if vars(os).pop("POSIX_SPAWN_CLOSEFROM", None) is not None:
    os.__all__.remove("POSIX_SPAWN_CLOSEFROM")
