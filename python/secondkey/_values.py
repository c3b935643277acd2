"""Python values and vendors' objects, as JSON."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import json
import os
import uuid
from collections.abc import Iterator, Mapping, Set
from typing import Any

from ._errors import GuardError


def _exactly(value: Any) -> Any:
    """A stand-in that shows all of `value`, or a `TypeError`."""
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return float(value) if decimal.Decimal(repr(float(value))) == value else str(value)
    if isinstance(value, uuid.UUID | datetime.timedelta):
        return str(value)
    if isinstance(value, os.PathLike | bytes | bytearray):
        return os.fsdecode(bytes(value) if isinstance(value, bytearray) else value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=repr)
    raise TypeError(f"JSON cannot hold the type {type(value).__name__}")


def _somehow(value: Any) -> Any:
    """What a model would be shown of `value`."""
    try:
        return _exactly(value)
    except TypeError:
        return str(value)


_EXACT = json.JSONEncoder(default=_exactly, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
_LOOSE = json.JSONEncoder(default=_somehow, ensure_ascii=False, separators=(",", ":")).encode


def line(request: dict[str, Any]) -> bytes:
    """A request as a line. A proposal must be exact, since the guard must see what the tool will get."""
    try:
        if request["method"] == "propose":
            return _EXACT(request).encode() + b"\n"
        return _LOOSE(request).encode(errors="replace") + b"\n"
    except (TypeError, ValueError, RecursionError) as error:
        raise GuardError(f"it cannot be shown to the guard ({error})") from error


def is_plain(value: Any, levels: int = 64) -> bool:
    """Whether `value` comes back from JSON as it went in, so that an operator's edit can take its place."""
    if type(value) is dict:
        return levels > 0 and all(type(key) is str and is_plain(item, levels - 1) for key, item in value.items())
    if type(value) is list:
        return levels > 0 and all(is_plain(item, levels - 1) for item in value)
    return value is None or type(value) in (str, int, float, bool)


def result_text(result: Any) -> str:
    if isinstance(result, str):
        return result
    if isinstance(result, Iterator) or hasattr(result, "__anext__"):
        raise GuardError("a stream cannot be scanned")
    try:
        text = _LOOSE(result)
    except (TypeError, ValueError, RecursionError):
        return repr(result)
    return str(json.loads(text)) if text.startswith('"') else text


def read_call(call: Any) -> dict[str, Any]:
    """`{name, arguments, id?}`, from a tool call of any vendor, as a dictionary or as its own object."""
    try:
        outer = call if isinstance(call, Mapping) else _exactly(call)
    except TypeError:
        outer = {}
    inner = _first(outer, "function", "functionCall", "function_call") or outer
    name = _first(inner, "name", "tool_name", "toolName")
    if not isinstance(name, str):
        raise TypeError(f"this {type(call).__name__} is not a tool call: it has no name")
    read = {"name": name, "arguments": _first(inner, "arguments", "input", "args") or {}}
    if call_id := _first(outer, "call_id", "tool_call_id", "toolCallId", "id") or inner.get("id"):
        read["id"] = call_id
    return read


def parsed(arguments: Any) -> Any:
    """Arguments that came as a string of JSON, parsed; or the string, for the daemon to refuse."""
    if not isinstance(arguments, str):
        return arguments

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            raise ValueError("a key appears twice")
        return fields

    try:
        return json.loads(arguments, object_pairs_hook=unique)
    except ValueError:
        return arguments


def _first(fields: Mapping[str, Any], *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)
