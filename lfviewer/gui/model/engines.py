"""The modules that are slow to import, because they bring numba or torch.

Each is imported when first named, which must be on a worker thread. One is imported at a time:
two threads that enter a package at different modules can deadlock.
"""

# ruff: noqa: F401
import ctypes
import gc
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from lfviewer.jobs import Job, Progress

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
USED_BY_GUI_THREAD = ("project", "document", "editing", "scores", "quilt")
"""None brings torch. They are imported before any light field is open."""

_BRING_TORCH = ("network", "depth", "style", "style_time", "evaluation", "training")
_importing = threading.Lock()


@contextmanager
def _without_collections() -> Iterator[None]:
    """Modules live for ever, and a collection that walks torch's stops every thread for 0.15 s."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _link_torch() -> None:
    """Python holds every thread for the 0.2 s that torch's libraries take to link; C does not.

    This is the order in which torch links them. If it fails here, torch will say why.
    """
    spec = find_spec("torch")
    if sys.platform == "linux" and "torch" not in sys.modules and spec and spec.origin:
        folder, dlopen = Path(spec.origin).with_name("lib"), ctypes.CDLL(None).dlopen
        dlopen.restype = ctypes.c_void_p
        if dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL):
            dlopen(bytes(folder / "libtorch.so"), os.RTLD_NOW)


def load(name: str) -> ModuleType:
    if name not in globals():
        with _importing, _without_collections():
            if name in _BRING_TORCH:
                _link_torch()
            globals()[name] = import_module(f"lfviewer.{_HOMES[name]}")
    return globals()[name]


def warm_up_job(names: Iterable[str] = USED_BY_GUI_THREAD) -> Job[None]:
    for name in names:
        load(name)
        yield Progress("Getting ready", 1)


def __getattr__(name: str) -> ModuleType:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return load(name)
