"""Overlapping tiles whose answers fade into each other."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from lfviewer.depth.epinet import SIZE_MULTIPLE
from lfviewer.geometry.shifting import Window

_OVERLAP = 32
_BLIND = 8  # pixels at a cut edge, which see too little to count


@dataclass(frozen=True)
class Tile:
    window: Window
    weight: np.ndarray


def cover(shape: tuple[int, int], pixels: int) -> list[Tile]:
    """The fewest tiles of at most about `pixels` each. `shape` is a multiple of the network's."""
    counts = [1, 1]

    def side(axis: int) -> int:
        length = (shape[axis] + (counts[axis] - 1) * _OVERLAP) / counts[axis]
        return math.ceil(length / SIZE_MULTIPLE) * SIZE_MULTIPLE

    while side(0) * side(1) > pixels and max(side(0), side(1)) > 3 * _OVERLAP:
        counts[side(1) > side(0)] += 1
    rows, cols = (_spans(shape[axis], side(axis), counts[axis]) for axis in (0, 1))
    return [Tile((r, c), np.outer(down, across)) for (r, down), (c, across) in product(rows, cols)]


def _spans(length: int, side: int, count: int) -> list[tuple[slice, np.ndarray]]:
    rise = ((np.arange(side, dtype=np.float32) - _BLIND) / (_OVERLAP - 2 * _BLIND)).clip(0, 1)
    # Tiles share the network's pooling grid, so they agree wherever both see enough.
    starts = np.linspace(0, (length - side) // SIZE_MULTIPLE, count).round() * SIZE_MULTIPLE
    spans = []
    for start in starts.astype(int).tolist():
        weight = np.ones(side, np.float32)
        weight *= rise if start > 0 else 1
        weight *= rise[::-1] if start + side < length else 1
        spans.append((slice(start, start + side), weight))
    return spans
