"""Cutting a picture into overlapping tiles, which bound the memory that a network needs."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

Window = tuple[slice, slice]
"""The rows and columns of a part of a picture."""

OVERLAP = 32
_IGNORED = 8  # pixels at a cut edge, where a network sees mostly padding


@dataclass(frozen=True)
class Tile:
    """The `window` of a picture of `shape`."""

    window: Window
    shape: tuple[int, ...]

    @property
    def pixels(self) -> int:
        return math.prod(span.stop - span.start for span in self.window)

    def weight(self) -> np.ndarray:
        """float32 in 0..1 over the window, for blending. It fades out towards each cut edge."""
        return np.outer(*map(_fade, self.window, self.shape))


def cover(shape: tuple[int, ...], pixels: int, multiple: int = 1) -> list[Tile]:
    """The fewest equal tiles of at most about `pixels` each, row by row, overlapping by 32 or so.

    They start at multiples of `multiple`: tiles that share a network's pooling grid agree wherever
    both see enough. The last of a row or column may then be a little smaller.
    """
    counts = [1, 1]

    def side(axis: int) -> int:
        length = (shape[axis] + (counts[axis] - 1) * OVERLAP) / counts[axis]
        return math.ceil(length / multiple) * multiple

    def spans(axis: int) -> list[slice]:
        last = math.ceil((shape[axis] - side(axis)) / multiple)
        starts = np.linspace(0, last, counts[axis]).round().astype(int) * multiple
        return [slice(at, min(at + side(axis), shape[axis])) for at in starts.tolist()]

    while side(0) * side(1) > pixels and max(side(0), side(1)) > 3 * OVERLAP:
        counts[side(1) > side(0)] += 1
    return [Tile(window, shape) for window in product(spans(0), spans(1))]


def _fade(span: slice, length: int) -> np.ndarray:
    inwards = np.arange(span.stop - span.start, dtype=np.float32)
    rise = ((inwards - _IGNORED) / (OVERLAP - 2 * _IGNORED)).clip(0, 1)
    return np.where(span.start > 0, rise, 1) * np.where(span.stop < length, rise[::-1], 1)
