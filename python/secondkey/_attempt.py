"""One guarded call: propose it, settle an escalation, run it only on an allow, and report its result."""

from __future__ import annotations

import contextlib
import contextvars
import itertools
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from ._channel import Channel, Rejected
from ._drivers import Flow, Invoke
from ._errors import DaemonUnavailable, GuardError, ResultUnchecked, ToolBlocked, ToolRefused
from ._options import Settings
from ._ruling import Ruling
from ._values import line, result_text

Outcome = Literal["ok", "refused", "failed"]

_WAIT_MS = 20_000
_ALREADY_SETTLED = -32002

RUNNING: contextvars.ContextVar[Channel | None] = contextvars.ContextVar("secondkey_running", default=None)
"""The session of the guarded tool that is running. An agent started inside it belongs to that session."""

_log = logging.getLogger("secondkey")


class Substitute(str):
    """What the model gets in place of a tool's own result."""

    ran_well = False


class Rewritten(Substitute):
    """A result that was masked, stripped, withheld, annotated or recalled."""

    ran_well = True


def plain_result(value: Any) -> tuple[Outcome, Any]:
    return "ok", value


@dataclass(slots=True)
class Attempt:
    channel: Channel
    call: dict[str, Any]
    settings: Settings
    editable: bool = False
    definition: dict[str, Any] | None = None
    history: list[Any] | None = None
    key: str | None = None
    """Set where a framework may come back to this very call."""
    may_block: bool = False
    """Whether the tool must stay off an event loop's thread."""
    read: Callable[[Any], tuple[Outcome, Any]] = plain_result
    """Finds the outcome, and what the model will see, in what the tool returned."""
    suspends: tuple[type[BaseException], ...] = ()
    """Exceptions by which a framework pauses a tool. They are no outcome."""
    _recalled: str | None = None

    def run(self, tool: Callable[[dict[str, Any]], Any]) -> Flow[Any]:
        """The tool's own result, or a `Substitute`."""
        ruling = yield from self.rule()
        if self._recalled is not None:
            return Rewritten(self._recalled)
        if ruling.verdict != "allow":
            return self._blocked(ToolBlocked(ruling))
        outer = RUNNING.set(self.channel)
        try:
            value = yield Invoke(lambda: tool(ruling.arguments), self.may_block)
        except self.suspends:
            raise
        except ToolRefused as refusal:
            shown = yield from self._report(ruling, "refused", str(refusal))
            if self.settings.raises:
                _reword(refusal, shown)
                raise
            return Substitute(str(refusal) if shown is None else shown)
        except Exception as error:
            try:
                shown = yield from self._checked(ruling, "failed", f"{type(error).__name__}: {error}")
            except ResultUnchecked as unchecked:
                shown = str(unchecked)
            _reword(error, shown)
            raise
        except BaseException:
            self.channel.post("observe", {"decision": ruling.decision, "outcome": "failed"})
            raise
        finally:
            with contextlib.suppress(ValueError):  # An abandoned flow is closed in another context.
                RUNNING.reset(outer)
        outcome, result = self.read(value)
        shown = yield from self._report(ruling, outcome, result)
        if ruling.edited and (isinstance(result, str) or not self.settings.raises):
            shown = f"{ruling.message}\n{result_text(result) if shown is None else shown}"
        return value if shown is None else (Rewritten if outcome == "ok" else Substitute)(shown)

    def rule(self) -> Flow[Ruling]:
        """The final ruling: any escalation is settled, and any failure is a denial."""
        try:
            if self.history is not None and RUNNING.get() is None:
                yield from self.channel.append("history", self.history)
            if self.definition is not None:
                yield from self.channel.declare(self.definition)
            params = {"session": self.channel.session, "call": self.call, "editable": self.editable}
            if self.settings.ask_facts is not None:
                ask, arguments = self.settings.ask_facts, self.call["arguments"]
                params["facts"] = yield Invoke(lambda: ask(self.call["name"], arguments), may_block=True)
            elif self.settings.facts is not None:
                params["facts"] = self.settings.facts
            if self.settings.approve:
                params["approver"] = True
            reply, asked = yield from self._propose(params)
            if reply["verdict"] == "escalate":
                reply = yield from self._settle(reply, asked)
            self._recalled = reply.get("result")
            return Ruling.from_reply(self.call, reply)
        except GuardError as error:
            _log.warning("secondkey refused a call to %r: %s", self.call["name"], error)
            return Ruling.refusal(self.call, error)

    def observe(self, ruling: Ruling, outcome: Outcome, result: Any) -> Flow[str | None]:
        """What the model must get in place of `result`, if anything."""
        params = {"decision": ruling.decision, "outcome": outcome, "result": result_text(result)}
        reply = yield from self.channel.request("observe", params | self.settings.screening)
        return None if reply["action"] == "pass" else str(reply["text"])

    def _checked(self, ruling: Ruling, outcome: Outcome, result: Any) -> Flow[str | None]:
        """As `observe`, but any failure is `ResultUnchecked`."""
        try:
            return (yield from self.observe(ruling, outcome, result))
        except GuardError as error:
            if not isinstance(error, DaemonUnavailable):
                self.channel.post("observe", {"decision": ruling.decision, "outcome": outcome})
            _log.warning("secondkey withheld the result of %r: %s", ruling.tool, error)
            raise ResultUnchecked(result) from error

    def _report(self, ruling: Ruling, outcome: Outcome, result: Any) -> Flow[str | None]:
        try:
            return (yield from self._checked(ruling, outcome, result))
        except ResultUnchecked as unchecked:
            return self._blocked(unchecked)

    def _blocked(self, error: GuardError) -> Substitute:
        if self.settings.raises:
            raise error
        return Substitute(error)

    def _propose(self, params: dict[str, Any]) -> Flow[tuple[dict[str, Any], list[Any] | None]]:
        """The reply, and the reasons that were given before a run was paused on this call."""
        if self.key is None:
            return (yield from self.channel.request("propose", params)), None
        # A paused run withdraws its call. Each resume takes the next key, and a call that ran is found on the way.
        asked = None
        for turn in itertools.count():
            reply = yield from self.channel.request("propose", {**params, "key": f"{self.key}#{turn}"})
            if reply.get("resolution") != "withdrawn":
                break
            asked = reply["reasons"]
        return reply, asked

    def _settle(self, reply: dict[str, Any], asked: list[Any] | None) -> Flow[dict[str, Any]]:
        named = {"decision": reply["decision"]}
        proposed = line({"method": "propose", "params": self.call})
        try:
            if self.settings.approve is False:
                raise _Declined(
                    " ".join(["It needs a person's approval.", *(it["message"] for it in reply["reasons"])])
                )
            if "token" not in reply:
                self._say_that_it_waits(reply)
            elif asked is not None and any(reason not in asked for reason in reply["reasons"]):
                raise _Declined("Something changed while it waited for approval.")
            else:
                yield from self._ask_application(reply)
            while reply["verdict"] == "escalate":
                reply = yield from self.channel.request("wait", {**named, "timeout_ms": _WAIT_MS})
        except _Declined as declined:
            yield from self.channel.request("withdraw", named)
            return {
                **reply,
                "verdict": "deny",
                "resolution": "withdrawn",
                "message": f"This call was not run. {declined}",
            }
        except Exception:
            with contextlib.suppress(GuardError):
                yield from self.channel.request("withdraw", named)
            raise
        except BaseException:
            self.channel.post("withdraw", named)
            raise
        if line({"method": "propose", "params": self.call}) != proposed:
            raise GuardError("its arguments changed while it waited")
        return reply

    def _ask_application(self, reply: dict[str, Any]) -> Flow[None]:
        approve, ruling = self.settings.approve, Ruling.from_reply(self.call, reply)
        approved = (yield Invoke(lambda: approve and approve(ruling), may_block=True)) is True
        answer = {"decision": reply["decision"], "token": reply["token"], "answer": "approve" if approved else "deny"}
        try:
            yield from self.channel.request("answer", answer)
        except Rejected as error:
            if error.code != _ALREADY_SETTLED:
                raise
            if not approved:
                raise _Declined("The application's approver denied it.") from error

    def _say_that_it_waits(self, reply: dict[str, Any]) -> None:
        tool, decision = self.call["name"], reply["decision"]
        print(f"secondkey: {tool!a} waits for an operator as {decision}; run `secondkey` to answer.", file=sys.stderr)


def _reword(error: Exception, shown: str | None) -> None:
    """Frameworks show a model the text of an exception, so it is filtered like any result."""
    if shown is None:
        return
    original = str(error)
    error.args = (shown,)
    vars(error).update(
        {name: shown for name, value in vars(error).items() if isinstance(value, str) and value == original}
    )
    if original in str(error) and original not in shown:
        raise RuntimeError(shown) from None


class _Declined(Exception):
    """The client gives up an escalation."""
