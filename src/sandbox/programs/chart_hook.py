"""Runs at the start of each Python of the shell, so that a PNG which matplotlib saves says what it plots."""

import sys
import types
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

BACKEND = "matplotlib.backends.backend_agg"


class RecordingBackend(SourceFileLoader):
    """Waits for the import, as most programs draw nothing."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == BACKEND else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: types.ModuleType) -> None:
        super().exec_module(module)
        from chart_record import with_record

        module.FigureCanvasAgg.print_png = with_record(module.FigureCanvasAgg.print_png)


sys.meta_path.insert(0, RecordingBackend)
