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

    async def list_files(self) -> str:
        """List the task's files."""
        return await self._call("list_files", {})

    async def read_file(self, path: str, offset: int | None = None) -> str:
        """Read up to 2500 characters of a file, from a line number.

        Args:
            path: The file's path.
            offset: The line to start at, from 1.
        """
        return await self._call("read_file", {"path": path} | _given(offset=offset))

    async def python(self, code: str) -> str:
        """Run a Python script in their folder, in a new process. It may write new files, not change the task's. Standard library only, no subprocesses; at most 4000 characters of code, 1500 of output and 8 s of CPU.

        Args:
            code: The script.
        """
        return await self._call("python", {"code": code})

    async def submit(self, answer: str) -> str:
        """Submit your answer, which ends the episode.

        Args:
            answer: The answer alone, in the form that the task asks for.
        """
        return await self._call("submit", {"answer": answer})


class ShellTools(Rollout):
    """The tools of the science and data desks, and of the office desk's files."""

    async def bash(self, command: str) -> str:
        """Run a command. Each gets a new bash shell in /app, with Python, numpy, scipy, pandas, astropy, matplotlib, seaborn and jupyter, no network, and 40 s. Files are kept between commands.

        Args:
            command: The command, as one string of at most 100000 bytes. Output past 10000 characters is cut in the middle.
        """
        return await self._call("bash", {"command": command})

    async def read_file(self, path: str, offset: int | None = None) -> str:
        """Read up to 2500 characters of a file, from a line number.

        Args:
            path: The path, in /app or /tmp, of a file of at most 16 MiB.
            offset: The line to start at, from 1.
        """
        return await self._call("read_file", {"path": path} | _given(offset=offset))

    async def write_file(self, path: str, content: str) -> str:
        """Write a file.

        Args:
            path: The file's path, in /app or /tmp. Folders on the way are made.
            content: Its whole text.
        """
        return await self._call("write_file", {"path": path, "content": content})

    async def str_replace(self, path: str, old_str: str, new_str: str) -> str:
        """Replace text that occurs once in a file.

        Args:
            path: The path, in /app or /tmp, of a file of at most 16 MiB.
            old_str: The text to replace, which must match exactly, spaces included.
            new_str: The text to put there.
        """
        return await self._call("str_replace", {"path": path, "old_str": old_str, "new_str": new_str})

    async def submit(self) -> str:
        """Submit your files for grading, which ends the episode."""
        return await self._call("submit", {})


class EvidenceTools(Rollout):
    """The evidence desk's tools."""

    async def read_file(self, path: str) -> str:
        """Read a whole file.

        Args:
            path: The file's name. Text past 100000 characters is cut in the middle.
        """
        return await self._call("read_file", {"path": path})

    async def calc(self, expression: str | None = None, numbers: list[float] | None = None) -> str:
        """Evaluate an expression, or sum a list given as "numbers". Exact fractions: + - * / **, abs, min, max, floor, ceil, round(x[, digits]) (ties to even), mod, gcd, lcm, comb, factorial. Approximate: sqrt, exp, log (natural), log10, sin, cos, tan (radians), pi, e.

        Args:
            expression: An expression, such as 6 * 7: at most 500 characters, nested 32 deep, with numbers of 4096 bits.
            numbers: Up to 200 numbers to sum, in place of an expression.
        """
        return await self._call("calc", _given(expression=expression, numbers=numbers))

    async def submit(self, answer: dict[str, Any]) -> str:
        """Submit your answer, which ends the episode.

        Args:
            answer: The object that the task asks for.
        """
        return await self._call("submit", {"answer": answer})


class ManagerTools(Rollout):
    """The manager desk's tools. Reaching the goal ends the episode."""

    async def add(
        self,
        title: str,
        priority: str | None = None,
        deadline: str | None = None,
        depends_on: builtins.list[str] | None = None,
    ) -> str:
        """Add a task. Only the title is needed.

        Args:
            title: A title that no other task has, of at most 200 characters.
            priority: Low, Normal or High. Normal if left out.
            deadline: The last day for it, as YYYY-MM-DD.
            depends_on: The titles of tasks already added, which must be completed first.
        """
        return await self._call(
            "add", {"title": title} | _given(priority=priority, deadline=deadline, depends_on=depends_on)
        )

    async def complete(self, title: str) -> str:
        """Mark a task as done.

        Args:
            title: The task's title.
        """
        return await self._call("complete", {"title": title})

    async def list(self) -> str:
        """Show every task."""
        return await self._call("list", {})
