"""The logic of a guarded call is written once, as a generator of steps. These run it, blocking or awaiting."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import time
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from ._link import Link

T = TypeVar("T")


class Invoke(NamedTuple):
    """Call the application's code, and await what it returns if that is awaitable."""

    function: Callable[[], Any]
    may_block: bool = False


Step = bytes | float | Invoke
"""A request to exchange, seconds to sleep, or a call to make."""
Flow = Generator[Step, Any, T]


def run(link: Link, flow: Flow[T]) -> T:
    resume: Callable[[Any], Step] = flow.send
    value: Any = None
    while True:
        try:
            step = resume(value)
        except StopIteration as finished:
            return finished.value  # type: ignore[no-any-return]
        try:
            resume = flow.send
            if isinstance(step, bytes):
                value = link.exchange(step)
            elif isinstance(step, Invoke):
                value = step.function()
                value = _await_blocking(value) if inspect.isawaitable(value) else value
            else:
                time.sleep(step)
        except BaseException as error:
            resume, value = flow.throw, error


async def run_async(link: Link, flow: Flow[T]) -> T:
    resume: Callable[[Any], Step] = flow.send
    value: Any = None
    while True:
        try:
            step = resume(value)
        except StopIteration as finished:
            return finished.value  # type: ignore[no-any-return]
        try:
            resume = flow.send
            if isinstance(step, bytes):
                value = await link.exchange_async(step)
            elif isinstance(step, Invoke):
                value = await asyncio.to_thread(step.function) if step.may_block else step.function()
                value = await value if inspect.isawaitable(value) else value
            else:
                await asyncio.sleep(step)
        except BaseException as error:
            resume, value = flow.throw, error


def _await_blocking(awaitable: Awaitable[T]) -> T:
    async def result() -> T:
        return await awaitable

    # On a thread of its own, because this one may already be running a loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(contextvars.copy_context().run, asyncio.run, result()).result()
