"""Painting a light field in the style of a picture, alike in every view."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lfviewer.style.job import stylize, stylize_job

__all__ = ["stylize", "stylize_job"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the options and the paintings are there before torch is.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lfviewer.style import job

    return getattr(job, name)
