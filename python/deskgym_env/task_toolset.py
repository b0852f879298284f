"""A class for TRL with any task's tools, built at run time from what the server lists."""

import inspect
import re
import urllib.error
import urllib.parse
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any

from deskgym_env.client import with_token
from deskgym_env.rollout import Rollout
from deskgym_env.task_rows import fetch_json
from deskgym_env.tool_schema import Tool, read_tool

UNKNOWN_TASK_STATUSES = (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY)


def make_toolset(
    base_url: str, task_id: str, *, token: str | None = None, headers: Mapping[str, str] | None = None
) -> type[Rollout]:
    """A class like `ScriptTools`, with a method for each of a task's tools.

    Args:
        base_url: The server's address.
        task_id: The task. The class plays any other that has the same tools, such as its other levels.
        token: The server's token. The default is `DESKGYM_TOKEN`.
        headers: Further headers, such as a private Space's `Authorization`.
    """
    # TRL logs the reward under the class's name.
    class_name = "".join(word.capitalize() for word in re.split(r"[\W_]+", task_id)) + "Tools"
    members: dict[str, Any] = {"__doc__": f"The tools of {task_id}."}
    for tool in fetch_tools(base_url, task_id, with_token(headers, token)):
        # TRL skips private methods, and calls `reset` and `get_reward` itself.
        if tool.name.startswith("_") or tool.name in dir(Rollout):
            raise ValueError(f"TRL cannot offer a tool named {tool.name!r}. Rename it, or use GenericTools.")
        members[tool.name] = _make_method(tool, class_name)
    return type(class_name, (Rollout,), members)


def fetch_tools(base_url: str, task_id: str, headers: Mapping[str, str]) -> list[Tool]:
    try:
        reply = fetch_json(base_url, f"/api/tools?{urllib.parse.urlencode({'task_id': task_id})}", headers)
    except urllib.error.HTTPError as error:
        if error.code not in UNKNOWN_TASK_STATUSES:
            raise
        reason = error.read().decode(errors="replace")
        raise ValueError(f"The server lists no tools for {task_id!r}: {reason}") from None
    return [read_tool(entry) for entry in reply["tools"]]


def _make_method(tool: Tool, class_name: str) -> Callable[..., str]:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter("self", kind)]
    for each in tool.parameters:
        parameters.append(inspect.Parameter(each.name, kind, default=each.default, annotation=each.hint))
    signature = inspect.Signature(parameters, return_annotation=str)

    def method(self: Rollout, /, *positional: Any, **named: Any) -> str:
        given = signature.bind(self, *positional, **named).arguments
        arguments = {}
        for each in tool.parameters:
            if each.name in given and (given[each.name] is not None or each.sends_none):
                arguments[each.name] = given[each.name]
        return self._call(tool.name, arguments)

    method.__name__ = tool.name
    method.__qualname__ = f"{class_name}.{tool.name}"
    method.__doc__ = tool.docstring()
    method.__annotations__ = {each.name: each.hint for each in tool.parameters} | {"return": str}
    method.__signature__ = signature  # type: ignore[attr-defined]
    return method
