"""The options that the decorator, a session's `call` and the framework adapters share."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, TypedDict

from ._ruling import Ruling

Approver = Callable[[Ruling], bool | Awaitable[bool]]
Facts = Mapping[str, Any]


class Options(TypedDict, total=False):
    approve: Approver | Literal[False] | None
    """Decides an escalation: only `True` approves. `False` refuses at once; `None` waits for an operator."""
    on_block: Literal["message", "raise"]
    withhold_at: Literal["flag", "review", "block"]
    on_injection: Literal["withhold", "strip"]
    facts: Facts | Callable[..., Facts | Awaitable[Facts]] | None


_CHOICES = {
    "on_block": ("message", "raise"),
    "withhold_at": ("flag", "review", "block"),
    "on_injection": ("withhold", "strip"),
}


class Settings:
    """Options, checked once, so that a mistake shows when the guard is set up and not after a tool has run."""

    def __init__(self, options: Options) -> None:
        given: Mapping[str, object] = options
        for name, value in given.items():
            if name not in Options.__annotations__:
                raise TypeError(f"unknown option {name!r}; the options are {', '.join(Options.__annotations__)}")
            if name in _CHOICES and value not in _CHOICES[name]:
                raise ValueError(f"{name} must be one of {_CHOICES[name]}, not {value!r}")
        self.approve = options.get("approve")
        if not (self.approve is None or self.approve is False or callable(self.approve)):
            raise TypeError("approve must be a callable, False or None")
        self.raises = options.get("on_block") == "raise"
        self.screening = {name: given[name] for name in ("withhold_at", "on_injection") if name in given}
        facts = options.get("facts")
        self.facts = facts if not callable(facts) else None
        self.ask_facts = by_argument_names(facts) if callable(facts) else None


def by_argument_names(function: Callable[..., Any]) -> Callable[[str, Mapping[str, Any]], Any]:
    """Calls `function` with those of a call's arguments that it names. It may also ask for `tool` and `arguments`."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # A built-in with no signature, such as `ContextVar.get`.
        parameters = []
    names = [it.name for it in parameters if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)]
    takes_all = any(it.kind is it.VAR_KEYWORD for it in parameters)

    def call(tool: str, arguments: Mapping[str, Any]) -> Any:
        known = {"tool": tool, "arguments": arguments, **arguments}
        return function(**{**(arguments if takes_all else {}), **{it: known[it] for it in names if it in known}})

    return call
