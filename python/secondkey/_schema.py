"""A tool's definition, from a function's signature."""

from __future__ import annotations

import inspect
import types
import typing
from collections.abc import Callable, Iterable
from typing import Any

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_TYPES |= {list: "array", tuple: "array", set: "array", dict: "object"}


def definition(name: str, function: Callable[..., Any], parameters: Iterable[inspect.Parameter]) -> dict[str, Any]:
    try:
        hints = typing.get_type_hints(function)
    except (NameError, TypeError):  # Names that exist only for a type checker.
        hints = {}
    named = [it for it in parameters if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)]
    properties = {it.name: _schema(hints.get(it.name, Any)) for it in named}
    for parameter in named:
        if parameter.default is None and properties[parameter.name]:
            properties[parameter.name] = {"anyOf": [properties[parameter.name], {"type": "null"}]}
    schema = {"type": "object", "properties": properties}
    return {"name": name, "description": inspect.getdoc(function) or "", "input_schema": schema}


def _schema(hint: Any) -> dict[str, Any]:
    """What JSON Schema can say of a type hint; for any other, nothing."""
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        choices = [_schema(argument) for argument in arguments]
        return {"anyOf": choices} if all(choices) else {}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin is list and arguments:
        return {"type": "array", "items": _schema(arguments[0])}
    return {"type": _TYPES[origin]} if isinstance(origin, type) and origin in _TYPES else {}
