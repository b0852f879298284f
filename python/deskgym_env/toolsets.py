"""A class for each set of tools. TRL shows the model these methods' signatures and docstrings."""

from typing import Any

from deskgym_env.rollout import Rollout

# `ManagerTools.list` hides the builtin inside that class.
_Titles = list[str]


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


class ScriptTools(Rollout):
    """The shift desk's tools, under their plain names."""

    def list_files(self) -> str:
        """List the task's files."""
        return self._call("list_files", {})

    def read_file(self, path: str, offset: int | None = None) -> str:
        """Read part of a file.

        Args:
            path: The file's name.
            offset: The line to start at, from 1.
        """
        return self._call("read_file", {"path": path} | _given(offset=offset))

    def python(self, code: str) -> str:
        """Run a Python script in the files' folder, and get what it prints.

        Args:
            code: The script.
        """
        return self._call("python", {"code": code})

    def submit(self, answer: str) -> str:
        """Submit the answer, which ends the episode.

        Args:
            answer: The answer alone, in the form that the task asks for.
        """
        return self._call("submit", {"answer": answer})


class ShellTools(Rollout):
    """The science and data desks' tools."""

    def bash(self, command: str) -> str:
        """Run a command in a new shell, and get what it prints.

        Args:
            command: The command.
        """
        return self._call("bash", {"command": command})

    def read_file(self, path: str, offset: int | None = None) -> str:
        """Read part of a file.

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
        """Have the files graded, which ends the episode."""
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
        """Evaluate an expression, or sum a list of numbers.

        Args:
            expression: An expression, such as 6 * 7.
            numbers: Numbers to sum, in place of an expression.
        """
        return self._call("calc", _given(expression=expression, numbers=numbers))

    def submit(self, answer: dict[str, Any]) -> str:
        """Submit the answer, which ends the episode.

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
        depends_on: _Titles | None = None,
    ) -> str:
        """Add a task to the list.

        Args:
            title: The task's title.
            priority: Low, Normal or High.
            deadline: A date, as YYYY-MM-DD.
            depends_on: The titles of tasks to complete before it.
        """
        details = _given(priority=priority, deadline=deadline, depends_on=depends_on)
        return self._call("add", {"title": title} | details)

    def complete(self, title: str) -> str:
        """Mark a task complete.

        Args:
            title: The task's title.
        """
        return self._call("complete", {"title": title})

    def list(self) -> str:
        """Show the tasks."""
        return self._call("list", {})


class GenericTools(Rollout):
    """Any task, through one tool. The shift desk's tools keep the names drawn for each instance."""

    _has_named_tools = False

    def call(self, tool: str, args: dict[str, Any] | None = None) -> str:
        """Call one of the tools that the task lists.

        Args:
            tool: The tool's name, exactly as listed.
            args: Its arguments, by name.
        """
        return self._call(tool, {} if args is None else args)
