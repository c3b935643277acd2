"""The second key on an AI agent's actions. This client holds no ruling logic: a daemon rules."""

from ._decorator import guard_tool
from ._errors import DaemonUnavailable, GuardError, ResultUnchecked, ToolBlocked, ToolRefused
from ._options import Options
from ._ruling import Reason, Ruling
from ._session import Guard, Session

__all__ = [
    "DaemonUnavailable",
    "Guard",
    "GuardError",
    "Options",
    "Reason",
    "ResultUnchecked",
    "Ruling",
    "Session",
    "ToolBlocked",
    "ToolRefused",
    "guard_tool",
]
