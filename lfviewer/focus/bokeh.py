"""The shape that a lens gives to a point out of focus."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from math import ceil, sqrt

import numpy as np

from lfviewer.focus.aperture import circumradius
from lfviewer.geometry.warping import displacement
from lfviewer.kernels import kernel

_MASK_SIDE = 96
_PINHOLE = 1e-3


@dataclass(frozen=True)
class Opening:
    """A lens, as the `weights` of a grid of cells. Lengths are in view steps."""

    weights: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    """Where the cells' centres lie, from the viewpoint."""
    cell: float
    """Their side."""

    @classmethod
    def of_lens(cls, radius: float, blades: int) -> "Opening":
        """A disc, or the polygon that fits in it."""
        centres, mask = _unit_mask(blades)
        return cls(mask, radius * centres, radius * centres, 2 * radius / _MASK_SIDE)

    @classmethod
    def of_views(cls, weights: np.ndarray, viewpoint: np.ndarray) -> "Opening":
        """A pinhole for each view that has a weight. The `viewpoint` is a (row, col) among them."""
        rows, cols = (np.flatnonzero(weights.any(axis)) for axis in (1, 0))
        return cls(weights[np.ix_(rows, cols)], rows - viewpoint[0], cols - viewpoint[1], 0.0)

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The (down, across) of the centroid, and the variances about it."""
        shares = self.weights / self.weights.sum()
        means, squares = np.array(
            [[shares.sum(1) @ self.rows**n, shares.sum(0) @ self.cols**n] for n in (1, 2)]
        )
        return means, squares - means**2

    @cached_property
    def radius(self) -> float:
        """That of the disc which reaches as far from the viewpoint, along the wider axis."""
        means, variances = self.moments
        return max(2 * sqrt((variances + means**2).max()), _PINHOLE)

    def quadrants(self) -> list["Opening"]:
        """The parts on each side of the viewpoint that let light through."""
        parts = (
            self.weights * np.outer(1 + down * np.sign(self.rows), 1 + across * np.sign(self.cols))
            for down, across in product((-1, 1), repeat=2)
        )
        return [replace(self, weights=part / 4) for part in parts if part.any()]

    def spread_function(self, defocus: float) -> np.ndarray:
        """The picture, of odd sides and sum 1, of a point `defocus` nearer than the focus."""
        down, across = (
            _tents(rate * centres, abs(rate) * self.cell)
            for rate, centres in zip(
                displacement(defocus, (1, 1)), (self.rows, self.cols), strict=True
            )
        )
        spread = down @ self.weights @ across.T
        return spread / spread.sum()


@cache
def _unit_mask(blades: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells' centres from -1 to 1, and how much of each is open."""
    centres = (2 * np.arange(_MASK_SIDE) + 1) / _MASK_SIDE - 1
    offsets = np.stack(np.meshgrid(centres, centres, indexing="ij"), -1)
    return centres, np.clip((1 - circumradius(offsets, blades)) * _MASK_SIDE / 2 + 0.5, 0, 1)


@kernel
def _tents(centres: np.ndarray, width: float) -> np.ndarray:
    """(pixels, cells): the bilinear weights of each cell, integrated over its `width`."""
    reach, width = ceil(np.abs(centres).max() + width / 2), max(width, _PINHOLE)
    weights = np.empty((2 * reach + 1, len(centres)))
    for pixel, cell in np.ndindex(*weights.shape):
        apart = centres[cell] - (pixel - reach)
        start, end = min(max(apart - width / 2, -1), 1), min(max(apart + width / 2, -1), 1)
        weights[pixel, cell] = (end - start - (end * abs(end) - start * abs(start)) / 2) / width
    return weights
