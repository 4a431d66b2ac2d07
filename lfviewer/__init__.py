"""View, refocus, measure and stylise light fields.

Disparity is in pixels per view step and larger is nearer: centre pixel (x, y) lies at
(x − d·Δcol, y − d·Δrow) in another view.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from lfviewer.errors import LfviewerError

if TYPE_CHECKING:
    from lfviewer.api import (
        LightField,
        edit,
        estimate_depth,
        load,
        refocus,
        render,
        save,
        select,
        stylize,
    )

__all__ = [
    "LfviewerError",
    "LightField",
    "edit",
    "estimate_depth",
    "load",
    "refocus",
    "render",
    "save",
    "select",
    "stylize",
]


def lazy_names(module: str, names: list[str]) -> Callable[[str], Any]:
    """A module's `__getattr__` for names of the API, so that `--help` never waits for numpy."""

    def find(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module("lfviewer.api"), name)

    return find


def __dir__() -> list[str]:
    return __all__


__getattr__ = lazy_names(__name__, __all__)
