"""Shaping a crop, freely or at a ratio of width to height. Points and sizes are (x, y)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lfviewer.editing.edits import WHOLE_PICTURE, Crop, Edits
from lfviewer.editing.framing import Framing
from lfviewer.errors import InputError
from lfviewer.lightfield import LightField

ORIGINAL = "original"
"""In place of a ratio: that of the uncropped frame."""

Grip = tuple[int, int]
"""The edge that is held along x and along y: −1 for the first, 1 for the last and 0 for neither."""


@dataclass(frozen=True)
class CropBox:
    """A crop on a frame of `size` pixels. New ones lie on whole pixels, so a square is square."""

    crop: Crop
    size: tuple[int, int]

    @classmethod
    def of(cls, source: LightField, edits: Edits) -> "CropBox":
        height, width = Framing(source, replace(edits, crop=WHOLE_PICTURE, scale=1.0)).view_shape
        return cls(edits.crop, (width, height))

    @property
    def corners(self) -> np.ndarray:
        """[[left, top], [right, bottom]] in pixels."""
        return np.reshape(self.crop, (2, 2)) * self.size

    @property
    def sides(self) -> np.ndarray:
        start, stop = np.rint(self.corners)
        return np.maximum(stop - start, 1)

    def ratio(self, name: str) -> float:
        """Width over height, from the likes of 3:2, 2:3, 1.5 or `ORIGINAL`."""
        if name.lower() == ORIGINAL:
            return self.size[0] / self.size[1]
        try:
            width, height = map(float, name.split(":") if ":" in name else [name, "1"])
        except ValueError:
            width = height = math.nan
        if not (min(width, height) > 0 and 0.01 <= width / height <= 100):
            raise InputError(
                f"a ratio is WIDTH:HEIGHT from 1:100 to 100:1, or {ORIGINAL}, not {name!r}"
            )
        return width / height

    def oriented(self, ratio: float) -> float:
        """`ratio` or its inverse, whichever is upright if this crop is, or a square's frame."""
        width, height = self.size if self.sides[0] == self.sides[1] else self.sides
        return 1 / ratio if (width < height) != (ratio < 1) else ratio

    def has_ratio(self, ratio: float) -> bool:
        """To within a pixel."""
        width, height = self.sides
        return bool(abs(width - ratio * height) <= max(ratio, 1))

    def trimmed(self, ratio: float) -> Crop:
        """The largest crop of that ratio within this one, about its middle."""
        shape = np.array([ratio, 1])
        return self._about_middle(shape * (self.sides / shape).min())

    def reshaped(self, ratio: float) -> Crop:
        """At that ratio, and as large a share of the frame, so that trying ratios loses nothing."""
        shape = np.array([ratio, 1])
        return self._about_middle(
            shape * (self.size / shape).min() * (self.sides / self.size).max()
        )

    def swapped(self, ratio: float) -> Crop:
        """From `ratio` to its inverse, at the same size if it fits, or spanning the frame still."""
        sides = np.array([1, ratio]) * self.sides.max() / max(ratio, 1)
        if (sides > self.size).any() or (self.sides == self.size).any():
            return self._about_middle(sides * (self.size / sides).min())
        return self._about_middle(sides)

    def corrected(self, ratio: float) -> Crop:
        """Back at `ratio` in a changed frame. Three edges stay, so that it cannot drift."""
        left, top, right, bottom = self.crop
        (x, y), (width, height) = np.rint(self.corners[0]).tolist(), self.sides.tolist()
        if (end := y + max(round(width / ratio), 1)) <= self.size[1]:
            return left, top, right, round(end / self.size[1], 9)
        return (
            left,
            top,
            round(min((x + max(round(height * ratio), 1)) / self.size[0], 1), 9),
            bottom,
        )

    def moved(self, step: np.ndarray) -> Crop:
        return self._placed(np.rint(self.corners[0]) + step, self.sides)

    def dragged(self, grip: Grip, to: np.ndarray, ratio: float | None = None) -> Crop:
        """With the held edges at the point `to`, which may lie past the opposite ones.

        At a `ratio`, the opposite corner stays, or the middle of the opposite edge.
        """
        held, (start, stop) = np.not_equal(grip, 0), np.rint(self.corners)
        anchor = np.where(held, np.where(np.greater(grip, 0), start, stop), (start + stop) / 2)
        reach = np.clip(to, 0, self.size) - anchor
        sides = np.where(held, abs(reach), self.sides)
        if ratio:
            shape = np.array([ratio, 1])
            room = np.where(held, np.where(reach > 0, self.size - anchor, anchor), self.size)
            sides = shape * min((sides / shape)[held].max(), (room / shape).min())
        sides = np.rint(sides)
        return self._placed(anchor - sides * np.where(held, reach <= 0, 0.5), sides)

    def _about_middle(self, sides: np.ndarray) -> Crop:
        # Rounding a half pixel each time would let the crop wander as ratios are tried.
        middle = np.rint(self.corners[0]) + self.sides // 2
        return self._placed(middle - np.rint(sides) // 2, sides)

    def _placed(self, start: np.ndarray, sides: np.ndarray) -> Crop:
        sides = np.rint(sides).clip(1, self.size)
        start = np.rint(start).clip(0, self.size - sides)
        left, top, right, bottom = (np.array([start, start + sides]) / self.size).round(9).flat
        return float(left), float(top), float(right), float(bottom)
