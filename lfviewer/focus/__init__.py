"""Refocusing: the camera, RefocusNet and the all-views engine."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lfviewer.focus.oneshot import refocus

__all__ = ["refocus"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line can describe the camera without numpy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lfviewer.focus.oneshot import refocus

    return refocus
