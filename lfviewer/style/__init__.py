"""Painting a light field in the style of a picture, alike in every view."""

from typing import TYPE_CHECKING

from lfviewer import lazy_names

if TYPE_CHECKING:
    from lfviewer.api import stylize_job

__all__ = ["stylize_job"]
__getattr__ = lazy_names(__name__, __all__)
