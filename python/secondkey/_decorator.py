"""`guard_tool`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ._attempt import Attempt
from ._drivers import Flow, run, run_async
from ._link import Link
from ._options import Options, Settings, by_argument_names
from ._schema import definition
from ._session import Guard, Session, for_caller
from ._values import is_plain

if TYPE_CHECKING:
    from typing_extensions import Unpack

Function = TypeVar("Function", bound=Callable[..., Any])
SessionChoice = str | Session | Callable[..., str | Session | None] | None

# What frameworks pass to a tool besides the model's arguments.
_CONTEXTS = ("RunContext", "RunContextWrapper", "ToolContext", "ToolRuntime", "RunnableConfig")


def guard_tool(
    guard: Guard, *, session: SessionChoice = None, name: str | None = None, **options: Unpack[Options]
) -> Callable[[Function], Function]:
    """Guards a sync or async function or method: rules before each call, and scans the result after it."""
    if not isinstance(guard, Guard):
        raise TypeError("write @guard_tool(guard), with guard = Guard()")
    settings = Settings(options)
    choose = by_argument_names(session) if callable(session) else None

    def decorate(function: Function) -> Function:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator cannot be guarded: its result would reach the model unscanned")
        tool = _Tool(function, name or function.__name__)

        def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Link, Flow[Any]]:
            bound = tool.signature.bind(*args, **kwargs)
            arguments = tool.arguments(bound)
            channel = guard._channel_of(session if choose is None else choose(tool.name, bound.arguments))
            call = {"name": tool.name, "arguments": arguments}
            attempt = Attempt(channel, call, settings, is_plain(arguments), tool.definition)

            def invoke(ruled: dict[str, Any]) -> Any:
                return function(*args, **kwargs) if ruled is arguments else tool.edited(bound, ruled)

            return channel.link, for_caller(attempt, invoke)

        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            return run(*begin(args, kwargs))

        @functools.wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            return await run_async(*begin(args, kwargs))

        return cast(Function, guarded_async if inspect.iscoroutinefunction(function) else guarded)

    return decorate


class _Tool:
    """Translates between a function's parameters and a call's arguments."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self.function = function
        self.name = name
        self.signature = inspect.signature(function)
        listed = enumerate(self.signature.parameters.values())
        own = [it for position, it in listed if not _is_context(position, it)]
        self.definition = definition(name, function, own)
        self._rest = next((it.name for it in own if it.kind is it.VAR_KEYWORD), None)
        self._names = [it.name for it in own if it.name != self._rest]
        # The guard sees the defaults too, since the function gets them.
        self._defaults = {it.name: it.default for it in own if is_plain(it.default)}

    def arguments(self, bound: inspect.BoundArguments) -> dict[str, Any]:
        given = self._defaults | bound.arguments
        named = {name: given[name] for name in self._names if name in given}
        return {**given[self._rest], **named} if self._rest in bound.arguments else named

    def edited(self, bound: inspect.BoundArguments, arguments: dict[str, Any]) -> Any:
        kept = {name: value for name, value in bound.arguments.items() if name not in (*self._names, self._rest)}
        extra = {name: value for name, value in arguments.items() if name not in self._names}
        bound.arguments = kept | {name: arguments[name] for name in self._names if name in arguments}
        bound.apply_defaults()
        return self.function(*bound.args, **bound.kwargs, **extra)


def _is_context(position: int, parameter: inspect.Parameter) -> bool:
    annotation = parameter.annotation
    spelled = annotation if isinstance(annotation, str) else getattr(annotation, "__name__", "")
    is_receiver = position == 0 and parameter.name in ("self", "cls")
    is_mcp_context = spelled == "Context" and getattr(annotation, "__module__", "").startswith(("mcp.", "fastmcp."))
    return is_receiver or is_mcp_context or spelled.partition("[")[0].rpartition(".")[2] in _CONTEXTS
