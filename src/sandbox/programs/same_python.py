"""Runs at the start of each Python of the shell, so that 3.13 and later start processes as 3.11 does."""

import os
import sys
import types
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

CONTEXTS = "multiprocessing.context"


class ForkByDefault(SourceFileLoader):
    """From 3.14 the default is a fork server, which needs a listening socket."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == CONTEXTS else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: types.ModuleType) -> None:
        super().exec_module(module)
        module._default_context._default_context = module._concrete_contexts["fork"]


if sys.version_info >= (3, 14):
    sys.meta_path.insert(0, ForkByDefault)

# With this, `subprocess` has the C library close descriptors, which takes /proc or the preload.
if vars(os).pop("POSIX_SPAWN_CLOSEFROM", None) is not None:
    os.__all__.remove("POSIX_SPAWN_CLOSEFROM")
