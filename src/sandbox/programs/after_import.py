"""Changes a module once a program imports it. Importing it ahead would slow every start of Python."""

import sys
import types
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

changes: dict[str, Callable[[types.ModuleType], None]] = {}


class ChangingLoader(SourceFileLoader):
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in changes else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: types.ModuleType) -> None:
        super().exec_module(module)
        changes[self.name](module)


sys.meta_path.insert(0, ChangingLoader)
