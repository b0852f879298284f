"""A class for each built-in set of tools. TRL shows the model these methods' signatures and docstrings.

scripts/write_toolsets.py writes this file from the server's own descriptions, so change those.
"""

import builtins
from typing import Any

from deskgym_env.rollout import Rollout


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


class ScriptTools(Rollout):
    """The shift desk's tools, under their plain names."""

    def list_files(self) -> str:
        """List the task's files."""
        return self._call("list_files", {})

    def read_file(self, path: str, offset: int | None = None) -> str:
        """Read up to 2500 characters of a file, from a line number.

        Args:
            path: The file's path.
            offset: The line to start at, from 1.
        """
        return self._call("read_file", {"path": path} | _given(offset=offset))

    def python(self, code: str) -> str:
        """Run a Python script in their folder, in a new process. It may write new files, not change the task's. Standard library only, no subprocesses; at most 4000 characters of code, 1500 of output and 8 s of CPU.

        Args:
            code: The script.
        """
        return self._call("python", {"code": code})

    def submit(self, answer: str) -> str:
        """Submit your answer, which ends the episode.

        Args:
            answer: The answer alone, in the form that the task asks for.
        """
        return self._call("submit", {"answer": answer})


class ShellTools(Rollout):
    """The science and data desks' tools."""

    def bash(self, command: str) -> str:
        """Run a command. Each gets a new bash shell in /app, with Python, numpy, scipy, pandas, astropy, matplotlib, seaborn and jupyter, no network, and 40 s. Files are kept between commands.

        Args:
            command: The command.
        """
        return self._call("bash", {"command": command})

    def read_file(self, path: str, offset: int | None = None) -> str:
        """Read up to 2500 characters of a file, from a line number.

        Args:
            path: The file's path.
            offset: The line to start at, from 1.
        """
        return self._call("read_file", {"path": path} | _given(offset=offset))

    def write_file(self, path: str, content: str) -> str:
        """Write a file.

        Args:
            path: The file's path.
            content: Its whole text.
        """
        return self._call("write_file", {"path": path, "content": content})

    def str_replace(self, path: str, old_str: str, new_str: str) -> str:
        """Replace text that occurs once in a file.

        Args:
            path: The file's path.
            old_str: The text to replace.
            new_str: The text to put there.
        """
        return self._call("str_replace", {"path": path, "old_str": old_str, "new_str": new_str})

    def submit(self) -> str:
        """Submit your files for grading, which ends the episode."""
        return self._call("submit", {})


class EvidenceTools(Rollout):
    """The evidence desk's tools."""

    def read_file(self, path: str) -> str:
        """Read a whole file.

        Args:
            path: The file's name.
        """
        return self._call("read_file", {"path": path})

    def calc(self, expression: str | None = None, numbers: list[float] | None = None) -> str:
        """Evaluate an expression, or sum a list given as "numbers". Exact fractions: + - * / **, abs, min, max, floor, ceil, round(x[, digits]) (ties to even), mod, gcd, lcm, comb, factorial. Approximate: sqrt, exp, log (natural), log10, sin, cos, tan (radians), pi, e.

        Args:
            expression: An expression, such as 6 * 7.
            numbers: Numbers to sum, in place of an expression.
        """
        return self._call("calc", _given(expression=expression, numbers=numbers))

    def submit(self, answer: dict[str, Any]) -> str:
        """Submit your answer, which ends the episode.

        Args:
            answer: The object that the task asks for.
        """
        return self._call("submit", {"answer": answer})


class ManagerTools(Rollout):
    """The manager desk's tools. Reaching the goal ends the episode."""

    def add(
        self,
        title: str,
        priority: str | None = None,
        deadline: str | None = None,
        depends_on: builtins.list[str] | None = None,
    ) -> str:
        """Add a task. Only the title is needed.

        Args:
            title: A title that no other task has.
            priority: Low, Normal or High. Normal if left out.
            deadline: The last day for it, as YYYY-MM-DD.
            depends_on: The titles of tasks already added, which must be completed first.
        """
        return self._call(
            "add", {"title": title} | _given(priority=priority, deadline=deadline, depends_on=depends_on)
        )

    def complete(self, title: str) -> str:
        """Mark a task as done.

        Args:
            title: The task's title.
        """
        return self._call("complete", {"title": title})

    def list(self) -> str:
        """Show every task."""
        return self._call("list", {})
