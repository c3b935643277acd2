"""A ruling on one call."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ._errors import GuardError

_PLACEHOLDER = re.compile(r"MASKED_SECRET_[0-9a-f]{16}")


class Reason(NamedTuple):
    check: str
    message: str


@dataclass(frozen=True)
class Ruling:
    """What the daemon said of a call. It is true only if the call may run."""

    tool: str
    arguments: dict[str, Any]
    """The arguments to run with. They are the call's own unless `edited` is set."""
    verdict: Literal["allow", "escalate", "deny"]
    message: str
    """For the model: why, and what would make the call acceptable."""
    reasons: tuple[Reason, ...] = ()
    decision: str | None = None
    """Its id in the ledger; `None` if the daemon never ruled."""
    resolution: str | None = None
    edited: bool = False

    def __bool__(self) -> bool:
        return self.verdict == "allow"

    @classmethod
    def from_reply(cls, call: dict[str, Any], reply: dict[str, Any]) -> Ruling:
        arguments, edited = call["arguments"], "arguments" in reply
        if edited:
            secrets: dict[str, str] = {}
            _learn(reply.get("masked_arguments", {}), arguments, secrets)
            arguments = _fill(reply["arguments"], secrets)
        reasons = tuple(Reason(reason["check"], reason["message"]) for reason in reply["reasons"])
        verdict, message, resolution = reply["verdict"], reply["message"], reply.get("resolution")
        return cls(call["name"], arguments, verdict, message, reasons, reply["decision"], resolution, edited)

    @classmethod
    def refusal(cls, call: dict[str, Any], cause: object, decision: str | None = None) -> Ruling:
        """For a call that the client itself must refuse."""
        reason = Reason("client", str(cause))
        return cls(call["name"], call["arguments"], "deny", f"This call was not run: {cause}.", (reason,), decision)


def _learn(masked: Any, own: Any, secrets: dict[str, str]) -> None:
    """Reads what each placeholder stands for, from our own arguments and the daemon's masked copy of them."""
    if isinstance(masked, dict):
        for key, value in masked.items():
            _learn(value, own.get(key), secrets)
    elif isinstance(masked, list):
        for value, own_value in zip(masked, own, strict=False):
            _learn(value, own_value, secrets)
    elif isinstance(masked, str) and masked != own:
        literals = [re.escape(literal) for literal in _PLACEHOLDER.split(masked)]
        first, last = (re.fullmatch(gap.join(literals), str(own), re.DOTALL) for gap in ("(.+?)", "(.+)"))
        if not first or not last or first.groups() != last.groups():
            raise GuardError("its secrets could not be put back into the edited arguments")
        for placeholder, secret in zip(_PLACEHOLDER.findall(masked), first.groups(), strict=True):
            if secrets.setdefault(placeholder, secret) != secret:
                raise GuardError("a placeholder in the edited arguments stands for two spellings of a secret")


def _fill(value: Any, secrets: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _fill(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, secrets) for item in value]
    if not isinstance(value, str):
        return value
    if not secrets.keys() >= set(_PLACEHOLDER.findall(value)):
        raise GuardError("the edited arguments hold an unknown placeholder")
    return _PLACEHOLDER.sub(lambda found: secrets[found[0]], value)
