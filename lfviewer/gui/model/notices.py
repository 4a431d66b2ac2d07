"""What the window tells the user in passing."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass

from lfviewer.errors import LfviewerError


@dataclass(frozen=True)
class Notice:
    text: str
    is_failure: bool = False
    details: str = ""
    remedy: tuple[str, Callable[[], None]] | None = None
    """A button's words, and what it does."""


def failure_notice(activity: str, error: BaseException) -> Notice:
    """Our own errors speak for themselves. Any other is a fault, and keeps its traceback."""
    if isinstance(error, LfviewerError):
        return Notice(str(error), is_failure=True)
    activity = activity or "Background work"
    if isinstance(error, MemoryError):
        return Notice(f"{activity} needs more memory than is free.", is_failure=True)
    cause = str(error).partition("\n")[0] or type(error).__name__
    return Notice(f"{activity} failed: {cause}", True, "".join(traceback.format_exception(error)))
