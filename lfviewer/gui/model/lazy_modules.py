"""Importing numba and torch on worker threads, without stalling the window.

One group is imported at a time: two threads that enter a package at different modules can deadlock.
"""

import ctypes
import gc
import os
import sys
import threading
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

_KERNELS = (
    "editing.document",
    "editing.compositing",
    "focus.renderer",
    "scores",
    "scenes",
    "retouching.correction",
    "selection.surfaces",
)
_NETWORKS = ("focus.network", "focus.detailnet", "depth.estimate")
_KNOWN_TORCH_LAYOUTS = ("2.13.",)
_importing = threading.Lock()


@cache
def load_kernels() -> None:
    """All that the GUI thread uses of an open light field. It brings no torch."""
    _load(_KERNELS)


@cache
def load_networks() -> None:
    """Call it before any work that may need torch."""
    _load(_NETWORKS)


def _load(names: tuple[str, ...]) -> None:
    with _importing:
        # Modules live for ever, and a collection that walks torch's stops all threads for 0.15 s.
        gc.disable()
        try:
            if names is _NETWORKS:
                _link_torch()
            for name in names:
                import_module(f"lfviewer.{name}")
        finally:
            gc.freeze()
            gc.enable()


def _link_torch() -> None:
    """Python holds every thread for the 0.2 s that torch's libraries take to link; C does not.

    Their names and order are torch's own affair, so only a release known to have them is helped.
    """
    spec = find_spec("torch")
    if sys.platform != "linux" or "torch" in sys.modules or not (spec and spec.origin):
        return
    if version("torch").startswith(_KNOWN_TORCH_LAYOUTS):
        folder, dlopen = Path(spec.origin).with_name("lib"), ctypes.CDLL(None).dlopen
        dlopen.restype = ctypes.c_void_p
        if dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL):
            dlopen(bytes(folder / "libtorch.so"), os.RTLD_NOW)
