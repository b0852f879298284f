"""Stands in for `jupyter nbconvert`, with the kernel in this process and no socket."""

import argparse
import glob
import os
import platform
import signal
import sys
from pathlib import Path
from typing import NoReturn

import nbformat
import notebook_kernel
from IPython.core.inputtransformer2 import TransformerManager
from notebook_kernel import Json

__version__ = "7 (a stand-in that opens no socket)"
SUFFIXES = {"notebook": ".ipynb", "script": ".py", "python": ".py", "nothing": ""}
SWITCHES = ("--execute", "--inplace", "--stdout", "--allow-errors", "--clear-output")
# There is one kernel, and nothing to log or to ask.
IDLE_SETTINGS = ("--ExecutePreprocessor.kernel_name", "--kernel_name", "--log-level", "--nbformat")
IDLE_SWITCHES = ("--debug", "-y", "--no-input", "--no-prompt")


class CellTimeoutError(BaseException):
    pass


def read_options() -> argparse.Namespace:
    def is_true(text: str) -> bool:
        return text.lower() in ("true", "1")

    def seconds(text: str) -> float:
        return 0 if text == "None" else max(0, float(text))

    parser = argparse.ArgumentParser("jupyter nbconvert", description="Run or convert notebooks.")
    parser.add_argument("notebooks", nargs="+")
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("--to", choices=SUFFIXES, default="notebook")
    parser.add_argument("--output")
    parser.add_argument("--output-dir")
    parser.add_argument("--timeout", "--ExecutePreprocessor.timeout", type=seconds, default=0)
    for switch in SWITCHES:
        parser.add_argument(switch, action="store_true")
    parser.add_argument("--ExecutePreprocessor.allow_errors", dest="allow_errors", type=is_true)
    parser.add_argument("--ExecutePreprocessor.enabled", dest="execute", type=is_true)
    parser.add_argument("--ClearOutputPreprocessor.enabled", dest="is_clearing", type=is_true)
    parser.add_argument(*IDLE_SETTINGS, help=argparse.SUPPRESS)
    parser.add_argument(*IDLE_SWITCHES, action="store_true", help=argparse.SUPPRESS)
    return parser.parse_intermixed_args()


def execute(notebook: Json, options: argparse.Namespace) -> None:
    def time_out(*_: object) -> NoReturn:
        raise CellTimeoutError(f"the cell ran for more than {options.timeout:g} s")

    kernel = notebook_kernel.start()
    signal.signal(signal.SIGALRM, time_out)
    for cell in notebook_kernel.code_cells(notebook):
        signal.setitimer(signal.ITIMER_REAL, options.timeout)
        failure = kernel.run(cell)
        signal.setitimer(signal.ITIMER_REAL, 0)
        may_fail = options.allow_errors or "raises-exception" in cell["metadata"].get("tags", [])
        if failure and not may_fail:
            fail(f"CellExecutionError in this cell:\n{cell['source']}\n{failure}")
    notebook["metadata"]["language_info"] = {"name": "python", "version": platform.python_version()}


def as_script(notebook: Json) -> str:
    def part(cell: Json) -> str:
        if cell["cell_type"] == "code":
            return str(TransformerManager().transform_cell(cell["source"]))
        return "".join(f"# {line}\n" for line in cell["source"].splitlines())

    return "\n\n".join(map(part, notebook["cells"]))


def destination(path: Path, options: argparse.Namespace) -> Path:
    suffix = SUFFIXES[options.to]
    is_beside = options.to == "notebook" and not (
        options.inplace or options.clear_output or options.output_dir
    )
    name = options.output or path.stem + (".nbconvert" if is_beside else "")
    return Path(options.output_dir or path.parent, name.removesuffix(suffix) + suffix)


def convert(path: Path, options: argparse.Namespace) -> None:
    print(f"[NbConvertApp] Converting notebook {path} to {options.to}", file=sys.stderr)
    notebook = nbformat.read(path, as_version=4)
    target = destination(path, options)
    absolute_target = target.absolute()
    if options.clear_output or options.is_clearing:
        for cell in notebook_kernel.code_cells(notebook):
            cell.update(outputs=[], execution_count=None)
    if options.execute:
        os.chdir(path.parent)
        execute(notebook, options)
    if options.to == "nothing":
        return
    text = nbformat.writes(nbformat.from_dict(notebook)) if options.to == "notebook" else as_script(notebook)
    if options.stdout:
        print(text)
    else:
        absolute_target.parent.mkdir(parents=True, exist_ok=True)
        written = absolute_target.write_bytes(f"{text}\n".encode())
        print(f"[NbConvertApp] Writing {written} bytes to {target}", file=sys.stderr)


def fail(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    raise SystemExit(1)


def main() -> None:
    options = read_options()
    paths = [Path(path) for name in options.notebooks for path in sorted(glob.glob(name)) or [name]]
    # Each notebook but the last gets a fork, so that none sees another's variables.
    while len(paths) > 1 and os.fork():
        if os.wait()[1]:
            raise SystemExit(1)
        del paths[0]
    try:
        convert(paths[0], options)
    except (OSError, ValueError, nbformat.ValidationError) as error:
        fail(f"{paths[0]}: {error}")


if __name__ == "__main__":
    main()
