"""`Guard`, and the sessions of people who run their own loop."""

from __future__ import annotations

import functools
import json
import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ._attempt import Attempt, Outcome, Rewritten, Substitute
from ._channel import Channel
from ._drivers import Flow, run, run_async
from ._errors import GuardError, ResultUnchecked
from ._link import Link
from ._options import Options, Settings
from ._ruling import Ruling
from ._values import is_plain, parsed, read_call

if TYPE_CHECKING:
    from typing_extensions import Unpack

_REMEMBERED_SESSIONS = 4096


class Guard:
    """The way to a daemon. It finds this user's or starts one when first used; given a `socket`, it starts none."""

    def __init__(
        self, socket: str | os.PathLike[str] | None = None, *, agent: str | None = None, policy: str | None = None
    ) -> None:
        link = Link(None if socket is None else os.fspath(socket))
        setting = _given(agent=agent, policy=policy, cwd=os.getcwd(), home=os.path.expanduser("~"))
        self._channel = functools.lru_cache(_REMEMBERED_SESSIONS)(lambda name: Channel(link, name, setting))
        self._shared = Channel(link, f"shared-{uuid.uuid4().hex[:12]}", {**setting, "audience": "shared"})

    def session(
        self,
        id: str | None = None,
        *,
        tools: Iterable[Any] | None = None,
        policy: str | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> Session:
        """One user's conversation; a new one without an `id`. With `tools`, a call to any other is denied."""
        channel = self._channel(uuid.uuid4().hex if id is None else id)
        if more := _given(
            tools=None if tools is None else list(tools), policy=policy, cwd=cwd and os.path.abspath(cwd)
        ):
            channel.setting, channel.opened = {**channel.setting, **more}, False
        return Session(channel)

    def _channel_of(self, session: object) -> Channel:
        if isinstance(session, Session):
            return session._channel
        if isinstance(session, str | int | uuid.UUID):
            return self._channel(str(session))
        if session is None:
            return self._shared
        raise TypeError(f"a session is an id or a Session, not a {type(session).__name__}")


class Session:
    """One conversation. Its methods take the vendors' own message and call objects as they are."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    @property
    def id(self) -> str:
        return self._channel.session

    def add(self, messages: Any, *, history: bool = False) -> None:
        """Enters a new message or several. With `history`, they are the whole conversation, and none counts twice."""
        run(self._channel.link, self._add(messages, history))

    async def aadd(self, messages: Any, *, history: bool = False) -> None:
        await run_async(self._channel.link, self._add(messages, history))

    def check(self, call: Any, **options: Unpack[Options]) -> Ruling:
        """Rules on a call, and settles an escalation. If the ruling is true, run the call once, then `observe`."""
        return run(self._channel.link, self._attempt(call, options, editable=False).rule())

    async def acheck(self, call: Any, **options: Unpack[Options]) -> Ruling:
        return await run_async(self._channel.link, self._attempt(call, options, editable=False).rule())

    def call(self, call: Any, function: Callable[..., Any], **options: Unpack[Options]) -> Any:
        """Checks a call, runs `function(**arguments)` if it is allowed, and returns what the model may see."""
        return run(self._channel.link, self._call(call, function, options))

    async def acall(self, call: Any, function: Callable[..., Any], **options: Unpack[Options]) -> Any:
        return await run_async(self._channel.link, self._call(call, function, options))

    def observe(self, ruling: Ruling, result: Any, outcome: Outcome = "ok", **options: Unpack[Options]) -> Any:
        """Reports that a checked call ran, and returns what the model may see of its result."""
        return run(self._channel.link, self._observe(ruling, result, outcome, options))

    async def aobserve(self, ruling: Ruling, result: Any, outcome: Outcome = "ok", **options: Unpack[Options]) -> Any:
        return await run_async(self._channel.link, self._observe(ruling, result, outcome, options))

    def _add(self, messages: Any, history: bool) -> Flow[None]:
        if isinstance(messages, str):
            raise TypeError('a message needs its role, as in {"role": "user", "content": text}')
        is_one = isinstance(messages, Mapping) or hasattr(messages, "model_dump") or not isinstance(messages, Iterable)
        return self._channel.append("history" if history else "messages", [messages] if is_one else list(messages))

    def _attempt(self, call: Any, options: Options, *, editable: bool) -> Attempt:
        read = read_call(call)
        read["arguments"] = parsed(read["arguments"])
        return Attempt(self._channel, read, Settings(options), editable and is_plain(read["arguments"]), may_block=True)

    def _call(self, call: Any, function: Callable[..., Any], options: Options) -> Flow[Any]:
        return for_caller(self._attempt(call, options, editable=True), lambda arguments: function(**arguments))

    def _observe(self, ruling: Ruling, result: Any, outcome: Outcome, options: Options) -> Flow[Any]:
        try:
            shown = yield from Attempt(self._channel, {}, Settings(options)).observe(ruling, outcome, result)
        except GuardError as error:
            raise ResultUnchecked(result) from error
        return result if shown is None else _like(result, shown)


def for_caller(attempt: Attempt, tool: Callable[[dict[str, Any]], Any]) -> Flow[Any]:
    """Runs an attempt for code that expects the tool's own kind of value."""
    returned = None

    def read(value: Any) -> tuple[Outcome, Any]:
        nonlocal returned
        returned = value
        return "ok", value

    attempt.read = read
    value = yield from attempt.run(tool)
    if isinstance(value, Rewritten):
        return _like(returned, value)
    return str(value) if isinstance(value, Substitute) else value


def _like(original: Any, text: str) -> Any:
    """A masked or stripped dictionary or list stays one."""
    try:
        value = json.loads(text) if isinstance(original, dict | list) else None
    except ValueError:
        value = None
    return value if isinstance(value, dict | list) else str(text)


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
