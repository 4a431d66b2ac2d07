"""EPINET's four directional stacks of views, on any grid, sheared to many disparities."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from lfviewer.geometry.shifting import ShiftablePlane
from lfviewer.geometry.tiles import Window
from lfviewer.geometry.warping import Step

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
RUNGS = (-4, -3, -2, -1, 1, 2, 3, 4)
SLOTS = [(rung * row, rung * col) for row, col in DIRECTIONS for rung in RUNGS]
"""The network's 32 inputs, as views of a 9×9 grid."""


@dataclass(frozen=True)
class Star:
    """The view that fills each slot. `scale` is the number of view steps between two rungs."""

    steps: tuple[Step, ...]
    scale: float

    @property
    def shear_step(self) -> float:
        """The disparity between neighbouring shears: half a pixel for each rung."""
        return 0.5 / self.scale

    def bearings(self) -> np.ndarray:
        """(32, 3): the unit vector to each slot's view, and log2 of its distance ÷ the slot's."""
        steps = np.array(self.steps)
        ratio = np.abs(steps).max(1) / (self.scale * np.abs(SLOTS).max(1))
        return np.column_stack([steps / np.linalg.norm(steps, axis=1)[:, None], np.log2(ratio)])

    def shears(self, far: float, near: float) -> list[int]:
        """The shears that bracket a range of disparity."""
        return list(range(math.floor(far / self.shear_step), math.ceil(near / self.shear_step) + 1))


def choose_stars(steps: Collection[Step]) -> list[Star]:
    """The stars that these views fill: from the most precise, to the one that searches furthest.

    Scales are powers of two, which keeps a regular grid's shifts to whole and half pixels.
    """
    rings = [max(abs(row), abs(col)) for row, col in steps]
    largest = math.floor(math.log2(max(max(rings) / 3.5, min(rings))))
    smallest = math.ceil(math.log2(min(rings) / 4))
    return [choose_star(steps, 2.0**power) for power in range(largest, smallest - 1, -1)]


def choose_star(steps: Collection[Step], scale: float) -> Star:
    """Fill each slot with the nearest of `steps`: the right distance first, then the direction."""
    have, want = np.array(sorted(steps)), scale * np.array(SLOTS)[:, None]
    ring_error = np.abs(np.abs(have).max(-1) - np.abs(want).max(-1))
    cosine = (have * want).sum(-1) / np.linalg.norm(have, axis=-1) / np.linalg.norm(want, axis=-1)
    best = have[np.argmin(ring_error / scale + 2 * (1 - cosine), axis=1)]
    return Star(tuple((row, col) for row, col in best.tolist()), scale)


class ShearedStacks:
    """The grey `planes` of a star's views, the reference at (0, 0), for shears up to ± `reach`."""

    def __init__(self, planes: Mapping[Step, torch.Tensor], star: Star, reach: int) -> None:
        self.star = star
        self.reference = planes[0, 0]
        self._planes = {
            step: ShiftablePlane(planes[step], step, reach * star.shear_step)
            for step in set(star.steps)
        }
        self.bearings = self.reference.new_tensor(star.bearings())

    def volume(self, shears: Sequence[int], window: Window, dtype: torch.dtype) -> torch.Tensor:
        """(shears, 32, height, width): each slot's view at each shear, less the reference.

        Differences are small, so half precision holds them.
        """
        reference = self.reference[window]
        volume = reference.new_empty(len(shears), len(SLOTS), *reference.shape, dtype=dtype)
        for index, shear in enumerate(shears):
            disparity = shear * self.star.shear_step
            aligned = [self._planes[step].aligned(disparity, window) for step in self.star.steps]
            volume[index] = torch.stack(aligned).sub_(reference)
        return volume
