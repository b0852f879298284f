"""Writes python/deskgym_env/toolsets.py from the tools that a running server lists.

Usage: PYTHONPATH=python .venv/bin/python scripts/write_toolsets.py URL
"""

import argparse
import inspect
import subprocess
import sys
import textwrap
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from deskgym_env.task_toolset import fetch_tools
from deskgym_env.tool_schema import Tool

TOOLSETS = Path(__file__).resolve().parents[1] / "python/deskgym_env/toolsets.py"
# Each class, a task that has its tools, and its docstring.
CLASSES = [
    ("ScriptTools", "line-oee-L1", "The shift desk's tools, under their plain names."),
    (
        "ShellTools",
        "sci_period-L1",
        "The tools of the science and data desks, and of the office desk's files.",
    ),
    ("EvidenceTools", "numeric-math", "The evidence desk's tools."),
    ("ManagerTools", "task-manager-easy", "The manager desk's tools. Reaching the goal ends the episode."),
]
# Ruff removes the imports that the classes do not need.
HEAD = '''\
"""A class for each built-in set of tools. TRL shows the model these methods' signatures and docstrings.

scripts/write_toolsets.py writes this file from the server's own descriptions, so change those.
"""

import builtins
from typing import Any, Literal

from deskgym_env.rollout import Rollout


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
'''


def hint_source(hint: Any, method_names: set[str]) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return f"Literal{list(arguments)}"
    parts = [hint_source(argument, method_names) for argument in arguments]
    if origin in (Union, UnionType):
        return " | ".join(parts)
    if origin:
        return f"{hint_source(origin, method_names)}[{', '.join(parts)}]"
    name: str = "None" if hint is NoneType else hint.__name__
    # A method such as `list` hides the builtin inside its class.
    return f"builtins.{name}" if name in method_names else name


def method_source(tool: Tool, method_names: set[str]) -> str:
    parameters, always_sent, sent_if_given = ["self"], [], []
    for each in tool.parameters:
        default = "" if each.default is inspect.Parameter.empty else f" = {each.default!r}"
        parameters.append(f"{each.name}: {hint_source(each.hint, method_names)}{default}")
        if each.sends_none:
            always_sent.append(f"{each.name!r}: {each.name}")
        else:
            sent_if_given.append(f"{each.name}={each.name}")
    arguments = []
    if always_sent or not sent_if_given:
        arguments.append(f"{{{', '.join(always_sent)}}}")
    if sent_if_given:
        arguments.append(f"_given({', '.join(sent_if_given)})")
    docstring = tool.docstring().replace("\\", "\\\\").replace('"""', r"\"\"\"")
    # Ruff removes the space, which keeps a last quote apart from the closing ones.
    ending = "\n" if "\n" in docstring else " "
    body = f'"""{docstring}{ending}"""\nreturn await self._call({tool.name!r}, {" | ".join(arguments)})\n'
    return f"async def {tool.name}({', '.join(parameters)}) -> str:\n{textwrap.indent(body, '    ')}"


def class_source(name: str, docstring: str, tools: list[Tool]) -> str:
    method_names = {tool.name for tool in tools}
    members = [f'"""{docstring}"""\n', *(method_source(tool, method_names) for tool in tools)]
    return f"class {name}(Rollout):\n" + textwrap.indent("\n".join(members), "    ")


def ruff(source: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename", str(TOOLSETS)]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def module_source(classes: list[str]) -> str:
    return ruff(ruff("\n\n".join([HEAD, *classes]), "format"), "check", "--fix-only")


def toolsets_source(url: str) -> str:
    classes = [class_source(name, text, fetch_tools(url, task_id, {})) for name, task_id, text in CLASSES]
    return module_source(classes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", metavar="URL", help="a server that was built from this checkout")
    TOOLSETS.write_text(toolsets_source(parser.parse_args().url))
