"""Runs a notebook's cells in this process. Jupyter's own kernel would need sockets."""

import contextlib
import io
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

INLINE_BACKEND = "module://matplotlib_inline.backend_inline"

Json = dict[str, Any]
# Of the cell that is running.
outputs: list[Json] = []


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str) -> None:
        self.name = name

    def write(self, text: str) -> int:
        if not text:
            return 0
        if not outputs or outputs[-1].get("name") != self.name:
            outputs.append({"output_type": "stream", "name": self.name, "text": []})
        outputs[-1]["text"].append(text)
        return len(text)


class Results(DisplayHook):  # type: ignore[misc]
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, data: Json, metadata: Json | None = None) -> None:
        result = {"output_type": "execute_result", "execution_count": self.prompt_count}
        outputs.append(result | {"data": data, "metadata": metadata or {}})


class Displays(DisplayPublisher):  # type: ignore[misc]
    def publish(self, data: Json, metadata: Json | None = None, *_: object, **__: object) -> None:
        outputs.append({"output_type": "display_data", "data": data, "metadata": metadata or {}})

    def clear_output(self, wait: bool = False) -> None:
        outputs.clear()


class Kernel(InteractiveShell):  # type: ignore[misc]
    def enable_gui(self, gui: str | None = None) -> None:
        """`%matplotlib inline` asks for this."""

    def system(self, command: str) -> None:
        """`!command`. IPython's own needs a terminal."""
        try:
            ran = subprocess.run(
                ["bash", "-c", self.var_expand(command, depth=1)],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
        except OSError as error:
            print(f"The command was not run: {error}", file=sys.stderr)
        else:
            print(ran.stdout, end="")
            self.user_ns["_exit_code"] = ran.returncode

    def _showtraceback(self, kind: type[BaseException], error: BaseException, lines: list[str]) -> None:
        outputs.append(
            {"output_type": "error", "ename": kind.__name__, "evalue": str(error), "traceback": lines}
        )

    def run(self, cell: Json) -> str | None:
        """Fills in the cell's outputs, and returns the traceback of what it raised."""
        cell["execution_count"] = self.execution_count
        with contextlib.redirect_stdout(Stream("stdout")), contextlib.redirect_stderr(Stream("stderr")):
            result = self.run_cell("".join(cell["source"]), store_history=True)
        cell["outputs"] = outputs.copy()
        outputs.clear()
        error = result.error_before_exec or result.error_in_exec
        if error is None:
            return None
        shown = [output["traceback"] for output in cell["outputs"] if output["output_type"] == "error"]
        return "\n".join(shown[-1]) if shown else f"{type(error).__name__}: {error}"


def start() -> Kernel:
    os.environ["MPLBACKEND"] = INLINE_BACKEND
    config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": {"colors": "nocolor"}})
    kernel: Kernel = Kernel.instance(config=config, displayhook_class=Results, display_pub_class=Displays)
    sys.path.insert(0, "")
    return kernel


def code_cells(notebook: Json) -> Iterator[Json]:
    for cell in notebook["cells"]:
        is_skipped = "skip-execution" in cell.get("metadata", {}).get("tags", [])
        if cell["cell_type"] == "code" and "".join(cell["source"]).strip() and not is_skipped:
            yield cell
