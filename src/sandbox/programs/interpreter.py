"""Runs code in a forked interpreter as a new one would run it, from `__main__` to the last flush."""

import atexit
import builtins
import gc
import io
import itertools
import os
import sys
import types
from collections.abc import Callable

BUFFERED_FILES = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}
LIBRARIES = (sys.prefix, sys.base_prefix)

Hook = Callable[[type[BaseException], BaseException, types.TracebackType | None], object]


def adopt_aliases(details: bytes) -> list[str]:
    """Gives the preloaded library its table, and returns the folders that the call may write."""
    aliases, _, *folders = map(os.fsdecode, details.split(b"\0")[:-1])
    os.environ["SANDBOX_ALIASES"] = aliases
    return folders


def new_main(**names: object) -> dict[str, object]:
    sys.modules.pop("__main__", None)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main).update(names, __builtins__=builtins)
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    return vars(main)


def exit_code_of(error: BaseException, default_hook: Hook = sys.__excepthook__) -> int:
    """Reports an exception that reached the caller, whose own frame is left out."""
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return (error.code or 0) & 0xFF
        print(error.code, file=sys.stderr)
        return 1
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
    hook = default_hook if error.__traceback__ and sys.excepthook is sys.__excepthook__ else sys.excepthook
    hook(type(error), error, error.__traceback__)
    return 1


def flush(*files: object) -> None:
    for file in files:
        try:  # noqa: SIM105 (`suppress` would copy several pages in every call)
            file.flush()  # type: ignore[attr-defined]
        except Exception:
            pass


def finalize() -> None:
    """What the interpreter does at exit, less freeing the modules that the zygote loaded."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    release_main()


def release_main() -> None:
    # The collector may close a file's descriptor before its buffer, so flush first.
    flush(*[item for item in gc.get_objects() if type(item) in BUFFERED_FILES])
    if "__main__" in sys.modules and next(reversed(sys.modules)) != "__main__":
        release_own_modules()
    sys.modules.pop("__main__", None)
    gc.collect()
    flush(sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)


def release_own_modules() -> None:
    """They were loaded after `__main__`, and may hold an archive that is yet to be closed."""
    for name in [*itertools.takewhile("__main__".__ne__, reversed(sys.modules))]:
        path = getattr(sys.modules[name], "__dict__", {}).get("__file__", sys.prefix)
        if not str(path).startswith(LIBRARIES):
            del sys.modules[name]
