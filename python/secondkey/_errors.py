"""The exceptions."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._ruling import Ruling


class GuardError(Exception):
    """The guard could not do what it was asked; the message says why."""


class DaemonUnavailable(GuardError):
    """No daemon answers, and none could be started."""


class ToolBlocked(GuardError):
    """The call was not run. `ruling` says why, and `str()` is a refusal that the model can read."""

    def __init__(self, ruling: Ruling) -> None:
        super().__init__(ruling)
        self.ruling = ruling

    def __str__(self) -> str:
        return self.ruling.message


class ResultUnchecked(GuardError):
    """The call ran, but the daemon was lost before it had seen the result. Do not run it again."""

    def __init__(self, result: object) -> None:
        super().__init__(result)
        self.result = result
        """What the tool returned. It has not been scanned."""

    def __str__(self) -> str:
        return "This call ran, but the guard was lost before it could check the result, which is withheld."


class ToolRefused(Exception):
    """Raise this in a tool when the backend said no and nothing changed."""
