"""What a stopped run has finished, kept in the cache until a run completes."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from lfviewer.cache import ArrayCache, content_key
from lfviewer.lightfield import LightField
from lfviewer.style.options import StyleOptions

_VERSION = "1"


class _Store(ArrayCache):
    def discard(self, prefix: str) -> None:
        pattern = self._path(f"{prefix}*")
        with suppress(OSError):
            for entry in pattern.parent.glob(pattern.name):
                entry.unlink()


_STORE = _Store("style", max_bytes=4 * 2**30)


class Checkpoints:
    """Named sets of arrays, found again only by a run with the very same `inputs`."""

    def __init__(self, lf: LightField, options: StyleOptions, *inputs: np.ndarray) -> None:
        # These controls act after the painting, so changing them loses nothing.
        painted = replace(
            options,
            depth_range=None,
            keep_colours=False,
            strength=max(float(options.strength), 1.0),
        )
        self._key = content_key(_VERSION, lf.views, lf.valid, repr(painted), *inputs)

    def get(self, name: str) -> dict[str, np.ndarray] | None:
        return _STORE.get(f"{self._key}-{name}")

    def put(self, name: str, **arrays: np.ndarray | int) -> None:
        _STORE.put(f"{self._key}-{name}", arrays)

    def discard(self) -> None:
        _STORE.discard(self._key)
