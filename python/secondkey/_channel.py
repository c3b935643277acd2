"""One session's requests, and what is safe to send again when the daemon restarts."""

from __future__ import annotations

import json
import time
from typing import Any

from ._drivers import Flow
from ._errors import DaemonUnavailable, GuardError
from ._link import ConnectionLost, Link
from ._values import line

RESTART_PATIENCE = 10.0
_RETRY_PAUSE = 0.1
_decode = json.JSONDecoder().decode


class Rejected(GuardError):
    """The daemon answered with an error."""

    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.code: int = error["code"]


class Channel:
    def __init__(self, link: Link, session: str, setting: dict[str, Any]) -> None:
        self.link = link
        self.session = session
        self.setting = setting
        self.opened = False
        self.declared: set[str] = set()
        self.instructions: str | None = None

    def request(self, method: str, params: dict[str, Any]) -> Flow[dict[str, Any]]:
        """Outlasts a restart of the daemon. It fails at once only if a call has not begun and no daemon was there."""
        request = line({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        give_up = None
        while True:
            try:
                if not self.opened:
                    opening = {"session": self.session, **self.setting}
                    _result((yield line({"jsonrpc": "2.0", "id": 1, "method": "open", "params": opening})))
                    self.opened = True
                return _result((yield request))
            except DaemonUnavailable as error:
                # Messages are the one thing that would count twice.
                if isinstance(error, ConnectionLost) and error.sent and self.opened and "messages" in params:
                    raise
                self.opened = False
                self.declared.clear()
                if give_up is None and (isinstance(error, ConnectionLost) or "decision" in params):
                    give_up = time.monotonic() + RESTART_PATIENCE
                elif give_up is None or time.monotonic() >= give_up:
                    raise
                else:
                    yield _RETRY_PAUSE

    def declare(self, definition: dict[str, Any]) -> Flow[None]:
        if definition["name"] not in self.declared:
            yield from self.request("open", {"session": self.session, "more_tools": [definition]})
            self.declared.add(definition["name"])

    def append(self, form: str, messages: list[Any]) -> Flow[None]:
        yield from self.request("append", {"session": self.session, form: messages})

    def post(self, method: str, params: dict[str, Any]) -> None:
        self.link.post(line({"jsonrpc": "2.0", "method": method, "params": params}))


def _result(reply_line: bytes) -> dict[str, Any]:
    reply = _decode(reply_line.decode())
    if "error" in reply:
        raise Rejected(reply["error"])
    return reply["result"]  # type: ignore[no-any-return]
