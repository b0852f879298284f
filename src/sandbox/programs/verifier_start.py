"""Runs at the start of each Python that a task's own tests start, with PYTHONSAFEPATH set.

The tests can still import the agent's modules. Python, pytest and the other libraries never do.
"""

import os
import sys
import types
from importlib.machinery import ModuleSpec, PathFinder

LIBRARIES = (sys.prefix, sys.base_prefix, os.environ.get("SANDBOX_PACKAGES", sys.prefix), "<frozen ")
# These import on behalf of their caller, or of `python -m`.
GO_BETWEENS = ("importlib", "_frozen_importlib", "runpy", __name__)


class LastResort:
    """Finds a module in `folders` only when code that is no library asks for it by name."""

    def __init__(self, folders: list[str]) -> None:
        self.folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        frame: types.FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__", "").startswith(GO_BETWEENS):
            frame = frame.f_back
        if path is not None or (frame and frame.f_code.co_filename.startswith(LIBRARIES)):
            return None
        return PathFinder.find_spec(name, self.folders)


def keep_workspace_out() -> None:
    # A virtual environment's .pth files are read twice.
    if any(isinstance(finder, LastResort) for finder in sys.meta_path):
        return
    for name in ("sitecustomize", "usercustomize"):
        sys.modules[name] = types.ModuleType(name)
    asked = ":".join(os.environ.get(name, "") for name in ("PYTHONPATH", "SANDBOX_VERIFIER_PATH"))
    folders = [os.path.abspath(folder) for folder in asked.split(":") if folder]
    sys.path[:] = [folder for folder in sys.path if folder not in folders or folder.startswith(LIBRARIES)]
    is_script = sys.argv[0] not in ("", "-", "-c", "-m")
    folders.insert(0, os.path.dirname(os.path.realpath(sys.argv[0])) if is_script else os.getcwd())
    sys.path[:0] = [folder for folder in folders if f"{folder}/".startswith("/tests/")]
    sys.meta_path.append(LastResort(folders))
