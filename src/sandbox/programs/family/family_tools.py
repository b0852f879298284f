"""Makes tools of a family's functions: a schema from the type hints and docstring, and checked arguments."""

import enum
import inspect
import json
import math
import re
import types
import typing
from collections import abc
from collections.abc import Callable
from typing import Any

SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", types.NoneType: "null"}
SEQUENCES = (list, abc.Sequence)
MAPPINGS = (dict, abc.Mapping)
UNIONS = (typing.Union, types.UnionType)
# Where a docstring's description ends, in Google's, NumPy's and Sphinx's styles.
SECTION = re.compile(
    r"^(?:(?:Args|Arguments|Parameters|Returns|Raises):?$|:(?:param|returns?|raises) )", re.M
)
MAX_ECHOED_CHARS = 60


class WrongArgument(Exception):
    """Its text tells the agent how to mend the call."""


class Tool:
    """A function whose first parameter is the state, and whose others the agent fills in."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.function = function
        self.name = function.__name__
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", self.name):
            raise TypeError("its name must be a letter and then up to 63 letters, digits and underscores")
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            raise TypeError("it must be a plain function, without async or yield")
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters:
            raise TypeError("its first parameter must take the state")
        self.parameters = {parameter.name: parameter for parameter in parameters[1:]}
        for parameter in parameters[1:]:
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"the agent gives arguments by name, so it cannot fill in {parameter}")
        hints = typing.get_type_hints(function, include_extras=True)
        first = parameters[0].name
        if first != "state" and hints.get(first) in SCALARS:
            raise TypeError(f"its first parameter must take the state, and is {first}")
        self.hints = {name: hints.get(name, Any) for name in self.parameters}

    def spec(self) -> dict[str, object]:
        docstring = inspect.getdoc(self.function) or self.name.replace("_", " ").capitalize() + "."
        section = SECTION.search(docstring)
        end = section.start() if section else len(docstring)
        properties = {}
        for name, parameter in self.parameters.items():
            schema = properties[name] = schema_of(self.hints[name])
            if meaning := meaning_of(name, docstring[end:]):
                schema["description"] = meaning
            default = (
                parameter.default.value if isinstance(parameter.default, enum.Enum) else parameter.default
            )
            if type(default) in (str, int, bool) or (type(default) is float and math.isfinite(default)):
                schema["default"] = default
        required = [
            name for name, parameter in self.parameters.items() if parameter.default is parameter.empty
        ]
        return {
            "name": self.name,
            "description": " ".join(docstring[:end].split()),
            "inputSchema": {"type": "object", "properties": properties, "required": required},
        }

    def check(self, arguments: dict[str, object]) -> dict[str, object]:
        """The arguments as the hints' types."""
        checked = {}
        for name, value in arguments.items():
            if name not in self.parameters:
                known = ", ".join(self.parameters) or "none"
                raise WrongArgument(f"{self.name} has no argument {echo(name)}. Its arguments are: {known}.")
            hint = self.hints[name]
            try:
                checked[name] = converted(value, hint)
            except WrongArgument:
                # Clients send null for an argument that the model left out.
                if value is None and self.parameters[name].default is not inspect.Parameter.empty:
                    continue
                wanted = json.dumps(schema_of(hint), ensure_ascii=False)
                raise WrongArgument(f"{name} is {echo(value)}, and must fit {wanted}.") from None
        return checked


def meaning_of(parameter: str, sections: str) -> str:
    """What a docstring says of a parameter: the rest of its line, and the lines indented under it."""
    name = re.escape(parameter)
    opening = rf"(?:{name} : .*|{name}(?: \(.*\))?:|:param (?:\S+ )?{name}:)"
    found = re.search(rf"^( *){opening}(.*(?:\n\1 +.*)*)", sections, re.M)
    return " ".join(found[2].split()) if found else ""


def choices_of(hint: Any) -> list[Any]:
    """The values that a `Literal` or an `Enum` allows. Any other hint has none."""
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
    if isinstance(hint, enum.EnumType):
        return [member.value for member in typing.cast(type[enum.Enum], hint)]
    return []


def schema_of(hint: Any) -> dict[str, Any]:
    origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint in (Any, object):
        return {}
    if origin is typing.Annotated:
        notes = [note for note in inner[1:] if isinstance(note, str)]
        return schema_of(inner[0]) | ({"description": " ".join(notes)} if notes else {})
    if choices := choices_of(hint):
        kinds = {SCALARS[type(choice)] for choice in choices}
        return {"type": kinds.pop(), "enum": choices} if len(kinds) == 1 else {"enum": choices}
    if origin in SCALARS:
        return {"type": SCALARS[origin]}
    if origin in UNIONS:
        return {"anyOf": [schema_of(option) for option in inner]}
    if origin in SEQUENCES:
        return {"type": "array", "items": schema_of(inner[0])} if inner else {"type": "array"}
    if origin in MAPPINGS and not inner:
        return {"type": "object"}
    if origin in MAPPINGS and inner[0] is str:
        return {"type": "object", "additionalProperties": schema_of(inner[1])}
    raise TypeError(
        f"JSON has no {inspect.formatannotation(hint)}; use str, int, float, bool, list, dict with str keys, "
        "Literal, Enum or a union of these"
    )


def converted(value: Any, hint: Any) -> object:
    origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint in (Any, object):
        if type(value) is float and not math.isfinite(value):
            raise WrongArgument
        return converted(value, type(value)) if type(value) in (list, dict) else value
    if origin is typing.Annotated:
        return converted(value, inner[0])
    if any(type(choice) is type(value) and choice == value for choice in choices_of(hint)):
        return value if origin is typing.Literal else hint(value)
    if origin is float and type(value) in (int, float) and abs(value) < 1e308:
        return float(value)
    if origin is int and type(value) is float and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    if origin in SCALARS and origin is not float and type(value) is origin:
        return value
    if origin in SEQUENCES and type(value) is list:
        return [converted(item, inner[0] if inner else Any) for item in value]
    if origin in MAPPINGS and type(value) is dict:
        return {key: converted(item, inner[1] if inner else Any) for key, item in value.items()}
    if origin in UNIONS:
        for option in inner:
            try:
                return converted(value, option)
            except WrongArgument:
                continue
    raise WrongArgument


def echo(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)[:MAX_ECHOED_CHARS]
