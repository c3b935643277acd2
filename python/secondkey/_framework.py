"""What the framework adapters share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._attempt import RUNNING, Attempt
from ._channel import Channel
from ._decorator import SessionChoice
from ._drivers import Flow
from ._options import Options, Settings, by_argument_names
from ._session import Guard


class Binding:
    """A guard with its options, and the way to each run's session."""

    def __init__(self, guard: Guard, session: SessionChoice, options: Options) -> None:
        self.settings = Settings(options)
        self._guard = guard
        self._session = session
        self._choose = by_argument_names(session) if callable(session) else None

    def channel(self, conversation: str | None, context: Any) -> Channel:
        """`conversation` is the framework's own id for it; `context` is the application's object for the run."""
        chosen = self._session if self._choose is None else self._choose("", {"context": context})
        return RUNNING.get() or self._guard._channel_of(conversation if chosen is None else chosen)

    def feed(self, channel: Channel, instructions: str | None, history: list[Any]) -> Flow[None]:
        # An agent that runs inside a tool was briefed by a model, so its "user" is not the user.
        if RUNNING.get() is not None:
            return
        if instructions and instructions != channel.instructions:
            yield from channel.append("messages", [{"role": "system", "content": instructions}])
            channel.instructions = instructions
        yield from channel.append("history", history)

    def attempt(
        self, channel: Channel, call: dict[str, Any], description: str, schema: Mapping[str, Any] | None
    ) -> Attempt:
        definition = {"name": call["name"], "description": description, "input_schema": schema}
        return Attempt(channel, call, self.settings, definition=definition)
