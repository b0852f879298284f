"""Turns a tool as the server lists it into the signature and docstring that TRL reads from a method."""

import functools
import inspect
import json
import keyword
import operator
import re
from dataclasses import dataclass
from types import GenericAlias, NoneType
from typing import Any, Literal, get_args, get_origin

SCALAR_HINTS = {"string": str, "integer": int, "number": float, "boolean": bool, "null": NoneType}


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str
    hint: Any
    # `inspect.Parameter.empty` if the parameter is required.
    default: Any
    # If not, None stands for an argument that was left out.
    sends_none: bool


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    # The required ones come first.
    parameters: list[Parameter]

    def docstring(self) -> str:
        """In Google's style, which transformers parses."""
        if not self.parameters:
            return self.description
        lines = [f"    {parameter.name}: {parameter.description}" for parameter in self.parameters]
        return "\n".join([self.description, "", "Args:", *lines])


def read_tool(entry: dict[str, Any]) -> Tool:
    """Reads one entry of `/api/tools`."""
    name, schema = entry["name"], entry["inputSchema"]
    properties, required = schema.get("properties", {}), schema.get("required", [])
    parameters = []
    for key in sorted(properties, key=lambda key: key not in required):
        if not key.isidentifier() or keyword.iskeyword(key) or key == "self":
            raise ValueError(
                f"A method cannot have {name}'s parameter {key!r}. Rename it, or use GenericTools."
            )
        parameters.append(_read_parameter(key, _inlined(properties[key], schema), key in required))
    return Tool(name, as_prose(entry.get("description"), name), parameters)


def _read_parameter(name: str, schema: Any, is_required: bool) -> Parameter:
    schema = schema if isinstance(schema, dict) else {}
    hint, default = _hint(schema), schema.get("default")
    description = " ".join(as_prose(schema.get("description"), name).split())
    # transformers shows the model neither an object's fields nor a default, unless the description does.
    shape = json.dumps({key: value for key, value in schema.items() if key not in ("description", "default")})
    if '"properties": {"' in shape:
        description += _without_markup(f" JSON Schema: {shape}")
    if is_required:
        return Parameter(name, description, hint, inspect.Parameter.empty, sends_none=True)
    if default in (None, [], {}):
        return Parameter(name, description, _union([hint, NoneType]), None, sends_none=False)
    description += _without_markup(f" Default: {json.dumps(default, ensure_ascii=False)}.")
    return Parameter(name, description, hint, default, sends_none=hint is Any or NoneType in get_args(hint))


def _inlined(schema: Any, root: dict[str, Any], open_references: tuple[str, ...] = ()) -> Any:
    """Replaces each `$ref` with its definition in `root`. One that holds itself becomes any value."""
    if isinstance(schema, list):
        return [_inlined(item, root, open_references) for item in schema]
    if not isinstance(schema, dict):
        return schema
    reference = schema.get("$ref")
    if not isinstance(reference, str):
        return {key: _inlined(value, root, open_references) for key, value in schema.items()}
    merged = {key: value for key, value in schema.items() if key != "$ref"}
    if reference not in open_references:
        merged = root.get("$defs", {}).get(reference.removeprefix("#/$defs/"), {}) | merged
    return _inlined(merged, root, (*open_references, reference))


def _hint(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return Any
    values = [schema["const"]] if "const" in schema else schema.get("enum")
    if values and all(type(value) in SCALAR_HINTS.values() for value in values):
        return _union([NoneType if value is None else Literal[value] for value in values])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _union([_hint(choice) for choice in choices])
    match schema.get("type"):
        case [_, *_] as kinds:
            return _union([_hint(schema | {"type": kind}) for kind in kinds])
        case "array" if len(schema.get("prefixItems", [])) > 1:
            return GenericAlias(tuple, tuple(_hint(item) for item in schema["prefixItems"]))
        case "array":
            return GenericAlias(list, _hint(schema.get("items")))
        case "object":
            return GenericAlias(dict, (str, _hint(schema.get("additionalProperties"))))
        case str(kind):
            return SCALAR_HINTS.get(kind, Any)
    return Any


def _union(hints: list[Any]) -> Any:
    """Joins the literals into one, which transformers shows as one `enum`."""
    if Any in hints:
        return Any
    values: list[Any] = []
    others = []
    for hint in hints:
        if get_origin(hint) is Literal:
            values += get_args(hint)
        else:
            others.append(hint)
    literals: list[Any] = [Literal[tuple(values)]] if values else []
    return functools.reduce(operator.or_, literals + others)


def as_prose(description: str | None, name: str) -> str:
    """transformers refuses a tool or a parameter that has no description, so the name stands in."""
    return _without_markup((description or "").strip()) or f"{name.replace('_', ' ').capitalize()}."


def _without_markup(text: str) -> str:
    """transformers would end the text at a section's name, and parse `(choices: ...)` as JSON."""
    text = re.sub(r"(Args|Returns|Raises):", lambda found: found[0].lower(), text)
    return re.sub(r"(?i)\(choices:", "(one of:", text)
