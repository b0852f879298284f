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
        """Read a file.

        Args:
            path: Path.
            offset: Offset.
        """
        return self._call("read_file", {"path": path} | _given(offset=offset))

    def python(self, code: str) -> str:
        """Run a Python script.

        Args:
            code: Code.
        """
        return self._call("python", {"code": code})

    def submit(self, answer: str) -> str:
        """Submit the answer, which ends the episode.

        Args:
            answer: Answer.
        """
        return self._call("submit", {"answer": answer})


class ShellTools(Rollout):
    """The science and data desks' tools."""

    def bash(self, command: str) -> str:
        """Run a command in a new shell.

        Args:
            command: Command.
        """
        return self._call("bash", {"command": command})

    def read_file(self, path: str, offset: int | None = None) -> str:
        """Read a file.

        Args:
            path: Path.
            offset: Offset.
        """
        return self._call("read_file", {"path": path} | _given(offset=offset))

    def write_file(self, path: str, content: str) -> str:
        """Write a file.

        Args:
            path: Path.
            content: Content.
        """
        return self._call("write_file", {"path": path, "content": content})

    def str_replace(self, path: str, old_str: str, new_str: str) -> str:
        """Replace text that occurs once in a file.

        Args:
            path: Path.
            old_str: Old str.
            new_str: New str.
        """
        return self._call("str_replace", {"path": path, "old_str": old_str, "new_str": new_str})

    def submit(self) -> str:
        """Have the files graded, which ends the episode."""
        return self._call("submit", {})


class EvidenceTools(Rollout):
    """The evidence desk's tools."""

    def read_file(self, path: str) -> str:
        """Read a file.

        Args:
            path: Path.
        """
        return self._call("read_file", {"path": path})

    def calc(self, expression: str | None = None, numbers: list[Any] | None = None) -> str:
        """Evaluate an expression, or sum a list of numbers.

        Args:
            expression: Expression.
            numbers: Numbers.
        """
        return self._call("calc", _given(expression=expression, numbers=numbers))

    def submit(self, answer: str) -> str:
        """Submit the answer, which ends the episode.

        Args:
            answer: Answer.
        """
        return self._call("submit", {"answer": answer})


class ManagerTools(Rollout):
    """The manager desk's tools. Reaching the goal ends the episode."""

    def add(
        self,
        title: str,
        priority: str | None = None,
        deadline: str | None = None,
        depends_on: builtins.list[Any] | None = None,
    ) -> str:
        """Add a task. Only the title is needed.

        Args:
            title: Title.
            priority: Priority.
            deadline: Deadline.
            depends_on: Depends on.
        """
        return self._call(
            "add", {"title": title} | _given(priority=priority, deadline=deadline, depends_on=depends_on)
        )

    def complete(self, title: str) -> str:
        """Mark a task as done.

        Args:
            title: Title.
        """
        return self._call("complete", {"title": title})

    def list(self) -> str:
        """Show every task."""
        return self._call("list", {})
