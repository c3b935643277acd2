"""The logic of a guarded call is written once, as a generator of steps. These run it, blocking or awaiting."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import time
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from ._link import Link

T = TypeVar("T")


class Invoke(NamedTuple):
    """Call the application's code, and await what it returns if that is awaitable."""

    function: Callable[[], Any]
    may_block: bool = False


Step = bytes | float | Invoke
"""A request to exchange, seconds to sleep, or a call to make."""
Flow = Generator[Step, Any, T]


class _Steps(Generic[T]):
    """A flow's steps. Take each inside `with`: the flow then gets its `answer`, or the exception that it raised."""

    __slots__ = ("_error", "_flow", "answer", "result")

    def __init__(self, flow: Flow[T]) -> None:
        self._flow = flow
        self._error: BaseException | None = None
        self.answer: Any = None

    def __iter__(self) -> _Steps[T]:
        return self

    def __next__(self) -> Step:
        error, self._error = self._error, None
        try:
            return self._flow.send(self.answer) if error is None else self._flow.throw(error)
        except StopIteration as finished:
            self.result: T = finished.value
            raise

    def __enter__(self) -> None:
        self.answer = None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> Literal[True]:
        self._error = error
        return True


def run(link: Link, flow: Flow[T]) -> T:
    steps = _Steps(flow)
    for step in steps:
        with steps:
            if isinstance(step, bytes):
                steps.answer = link.exchange(step)
            elif isinstance(step, Invoke):
                value = step.function()
                steps.answer = _await_blocking(value) if inspect.isawaitable(value) else value
            else:
                time.sleep(step)
    return steps.result


async def run_async(link: Link, flow: Flow[T]) -> T:
    steps = _Steps(flow)
    for step in steps:
        with steps:
            if isinstance(step, bytes):
                steps.answer = await link.exchange_async(step)
            elif isinstance(step, Invoke):
                value = await asyncio.to_thread(step.function) if step.may_block else step.function()
                steps.answer = await value if inspect.isawaitable(value) else value
            else:
                await asyncio.sleep(step)
    return steps.result


def _await_blocking(awaitable: Awaitable[T]) -> T:
    async def result() -> T:
        return await awaitable

    # On a thread of its own, because this one may already be running a loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(contextvars.copy_context().run, asyncio.run, result()).result()
