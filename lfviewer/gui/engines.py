"""The modules that are slow to import, because they bring numba or torch.

Each is imported when first named, which must be on a worker thread. One is imported at a time:
two threads that enter a package at different modules can deadlock.
"""

# ruff: noqa: F401
import threading
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import lfviewer.depth.estimate as depth
    import lfviewer.editing.apply as editing
    import lfviewer.editing.document as document
    import lfviewer.editing.project as project
    import lfviewer.editing.project_file as project_file
    import lfviewer.editing.recovery as recovery
    import lfviewer.export.depthfiles as depth_files
    import lfviewer.export.flicker as flicker
    import lfviewer.export.quilt as quilt
    import lfviewer.export.refocused as refocused
    import lfviewer.focus.network as network
    import lfviewer.focus.renderer as renderer
    import lfviewer.scores as scores
    import lfviewer.style.estimate as style_time
    import lfviewer.style.evaluation as evaluation
    import lfviewer.style.job as style
    import lfviewer.training.style as training

_HOMES = {
    "document": "editing.document",
    "editing": "editing.apply",
    "project": "editing.project",
    "project_file": "editing.project_file",
    "recovery": "editing.recovery",
    "scores": "scores",
    "renderer": "focus.renderer",
    "network": "focus.network",
    "depth": "depth.estimate",
    "depth_files": "export.depthfiles",
    "flicker": "export.flicker",
    "quilt": "export.quilt",
    "refocused": "export.refocused",
    "style": "style.job",
    "style_time": "style.estimate",
    "evaluation": "style.evaluation",
    "training": "training.style",
}
_importing = threading.Lock()


def load(name: str) -> ModuleType:
    if name not in globals():
        with _importing:
            globals()[name] = import_module(f"lfviewer.{_HOMES[name]}")
    return globals()[name]


def __getattr__(name: str) -> ModuleType:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return load(name)
