"""View, refocus, measure and stylise light fields.

Disparity is in pixels per view step and larger is nearer: centre pixel (x, y) lies at
(x − d·Δcol, y − d·Δrow) in another view.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lfviewer.depth import estimate_depth
    from lfviewer.errors import LfviewerError
    from lfviewer.focus import refocus
    from lfviewer.formats import load, save
    from lfviewer.lightfield import LightField
    from lfviewer.style import stylize

__all__ = ["LfviewerError", "LightField", "estimate_depth", "load", "refocus", "save", "stylize"]

# Imported on first use, so that `--help` and the window do not wait for numpy or torch.
_HOMES = {
    "LfviewerError": "errors",
    "LightField": "lightfield",
    "estimate_depth": "depth",
    "load": "formats",
    "refocus": "focus",
    "save": "formats",
    "stylize": "style",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lfviewer' has no attribute {name!r}")
    return getattr(import_module(f"lfviewer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
