"""A class for TRL with any task's tools, built at run time from what the server lists."""

import copyreg
import functools
import inspect
import json
import re
import urllib.error
import urllib.parse
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any, cast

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
    listing = json.dumps(_fetch_listing(base_url, task_id, with_token(headers, token)))
    return _make_class(task_id, listing)


class _MadeClass(type):
    """No module holds such a class, so it is pickled as what it was made from."""

    _made_from: tuple[str, str]


def _reduce(made: _MadeClass) -> Any:
    # A user's subclass is in a module like any other.
    return (_make_class, made._made_from) if "_made_from" in vars(made) else made.__qualname__


copyreg.pickle(_MadeClass, _reduce)


# TRL tells environments apart by their classes, so equal ones must be the same one.
@functools.cache
def _make_class(task_id: str, listing: str) -> type[Rollout]:
    # TRL logs the reward under the class's name.
    class_name = "".join(word.capitalize() for word in re.split(r"[\W_]+", task_id)) + "Tools"
    members: dict[str, Any] = {"__doc__": f"The tools of {task_id}.", "_made_from": (task_id, listing)}
    for tool in map(read_tool, json.loads(listing)):
        # TRL skips private methods, and calls `reset` and `get_reward` itself.
        if tool.name.startswith("_") or tool.name in dir(Rollout):
            raise ValueError(f"TRL cannot offer a tool named {tool.name!r}. Rename it, or use GenericTools.")
        members[tool.name] = _make_method(tool, class_name)
    return cast(type[Rollout], _MadeClass(class_name, (Rollout,), members))


def fetch_tools(base_url: str, task_id: str, headers: Mapping[str, str]) -> list[Tool]:
    return [read_tool(entry) for entry in _fetch_listing(base_url, task_id, headers)]


def _fetch_listing(base_url: str, task_id: str, headers: Mapping[str, str]) -> Any:
    try:
        reply = fetch_json(base_url, f"/api/tools?{urllib.parse.urlencode({'task_id': task_id})}", headers)
    except urllib.error.HTTPError as error:
        if error.code not in UNKNOWN_TASK_STATUSES:
            raise
        reason = error.read().decode(errors="replace")
        raise ValueError(f"The server lists no tools for {task_id!r}: {reason}") from None
    return reply["tools"]


def _make_method(tool: Tool, class_name: str) -> Callable[..., Awaitable[str]]:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter("self", kind)]
    for each in tool.parameters:
        parameters.append(inspect.Parameter(each.name, kind, default=each.default, annotation=each.hint))
    signature = inspect.Signature(parameters, return_annotation=str)

    async def method(self: Rollout, /, *positional: Any, **named: Any) -> str:
        given = signature.bind(self, *positional, **named).arguments
        arguments = {}
        for each in tool.parameters:
            if each.name in given and (given[each.name] is not None or each.sends_none):
                arguments[each.name] = given[each.name]
        return await self._call(tool.name, arguments)

    method.__name__ = tool.name
    method.__qualname__ = f"{class_name}.{tool.name}"
    method.__doc__ = tool.docstring()
    method.__annotations__ = {each.name: each.hint for each in tool.parameters} | {"return": str}
    method.__signature__ = signature  # type: ignore[attr-defined]
    return method
