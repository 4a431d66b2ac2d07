"""EPINET's input on any grid: four stacks of views, matched in brightness and sheared."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from lfviewer.geometry.range import steps_from
from lfviewer.geometry.resampling import resize
from lfviewer.geometry.shifting import ShiftablePlane
from lfviewer.geometry.tiles import Window
from lfviewer.geometry.warping import Offset, Step, warp_view
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float, to_grey

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
VIEW_STEPS = (-4, -3, -2, -1, 1, 2, 3, 4)
"""How far from the reference the views of one direction lie."""
SLOTS = [(step * row, step * col) for row, col in DIRECTIONS for step in VIEW_STEPS]
"""The network's 32 inputs, as views of a 9×9 grid."""
LINES = 2 * len(DIRECTIONS)
"""The slots make so many lines of four that lead away from the reference."""

_RIM = 4
_GAIN_CELLS = 6  # across the picture: vignetting is smooth
_GAIN_TOLERANCE = 0.008  # smaller differences are as likely to come from rough disparity


@dataclass(frozen=True)
class ViewSelection:
    """The view that fills each slot. `scale` is the view steps between adjacent slots."""

    steps: tuple[Step, ...]
    scale: float

    @property
    def shear_step(self) -> float:
        """The disparity between neighbouring shears: half a pixel from one slot to the next."""
        return 0.5 / self.scale

    def view_directions(self) -> np.ndarray:
        """(32, 3): the unit vector to each slot's view, and log2 of its distance ÷ the slot's."""
        steps = np.array(self.steps)
        ratio = np.abs(steps).max(1) / (self.scale * np.abs(SLOTS).max(1))
        return np.column_stack([steps / np.linalg.norm(steps, axis=1)[:, None], np.log2(ratio)])

    def shears(self, far: float, near: float) -> list[int]:
        """The shears that bracket a range of disparity."""
        return list(range(math.floor(far / self.shear_step), math.ceil(near / self.shear_step) + 1))


def choose_selections(steps: Collection[Step]) -> list[ViewSelection]:
    """Selections from these views: from the most precise, to the one that searches furthest.

    Scales are powers of two, which keeps a regular grid's shifts to whole and half pixels.
    """
    radii = [max(abs(row), abs(col)) for row, col in steps]
    largest = math.floor(math.log2(max(max(radii) / 3.5, min(radii))))
    smallest = math.ceil(math.log2(min(radii) / 4))
    return [choose_selection(steps, 2.0**power) for power in range(largest, smallest - 1, -1)]


def choose_selection(steps: Collection[Step], scale: float) -> ViewSelection:
    """Fill each slot with the nearest of `steps`: the right distance first, then the direction."""
    have, want = np.array(sorted(steps)), scale * np.array(SLOTS)[:, None]
    radius_error = np.abs(np.abs(have).max(-1) - np.abs(want).max(-1))
    cosine = (have * want).sum(-1) / np.linalg.norm(have, axis=-1) / np.linalg.norm(want, axis=-1)
    best = have[np.argmin(radius_error / scale + 2 * (1 - cosine), axis=1)]
    return ViewSelection(tuple((row, col) for row, col in best.tolist()), scale)


def halved(picture: np.ndarray) -> np.ndarray:
    """The means of 2×2 pixels. An odd last row or column is repeated."""
    height, width = picture.shape[:2]
    if height % 2 or width % 2:
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return resize(picture, (picture.shape[0] // 2, picture.shape[1] // 2))


class ShearedStacks:
    """A selection's grey `planes`, with the reference at (0, 0), for shears up to ± `reach`."""

    def __init__(
        self, planes: Mapping[Step, torch.Tensor], selection: ViewSelection, reach: int
    ) -> None:
        self.selection = selection
        self.reference = planes[0, 0]
        shiftable = {
            step: ShiftablePlane(planes[step], step, reach * selection.shear_step)
            for step in set(selection.steps)
        }
        self._slots = [shiftable[step] for step in selection.steps]
        self.view_directions = self.reference.new_tensor(selection.view_directions())

    def volume(self, shears: Sequence[int], window: Window, dtype: torch.dtype) -> torch.Tensor:
        """The cost volume, (shears, 32, height, width): each sheared view less the reference.

        It is −1 where a view's frame ends. Differences are small, so half precision holds them.
        """
        reference = self.reference[window]
        volume = reference.new_empty(len(shears), len(SLOTS), *reference.shape, dtype=dtype)
        for index, shear in enumerate(shears):
            disparity = shear * self.selection.shear_step
            aligned = [plane.aligned(disparity, window) for plane in self._slots]
            volume[index] = torch.stack(aligned).sub_(reference)
        # Repeated edges would match best at disparity 0. A black frame is one more occluder.
        shifts = np.multiply.outer(shears, self.selection.steps) * self.selection.shear_step
        for axis, (span, length) in enumerate(zip(window, self.reference.shape, strict=True)):
            places = np.arange(span.start, span.stop) - shifts[..., axis, None]
            outside = np.abs(places - (length - 1) / 2) > length / 2
            if outside.any():
                volume.clamp_(max=volume.new_tensor(1 - 2.0 * outside).unsqueeze(3 - axis))
        return volume


def still_rim(lf: LightField) -> int:
    """The pixels to leave out on each side, where a dark or ringing line frames every view.

    Video grabs, scans and decoders leave such lines, and they match best at disparity 0.
    """
    if min(lf.view_shape) < 16 * _RIM:
        return 0
    views = lf.valid_views()
    some = [lf.views[view] for view in views[:: 1 + len(views) // 5]]
    for sides in (some, [view.swapaxes(0, 1) for view in some]):
        for lines in (np.s_[: 4 * _RIM], np.s_[: -4 * _RIM - 1 : -1]):
            grey = to_grey(np.stack([side[lines] for side in sides])) + 0.02
            steps = np.abs(np.median(np.diff(np.log(grey), axis=1), axis=(0, 2)))
            if steps[:_RIM].max() > 0.1 + 2 * steps[_RIM:].max():
                return _RIM
    return 0


class ReferenceViews:
    """A light field as seen from a `reference`: by default the valid view nearest the centre."""

    def __init__(self, lf: LightField, reference: ViewIndex | None = None) -> None:
        self.lf = lf
        self.reference = reference or lf.reference_view
        self.selections = choose_selections(steps_from(lf, self.reference))
        self._small_grey: dict[tuple[Step, tuple[int, ...]], np.ndarray] = {}

    def selection_for(self, far: float, near: float, most_shears: int) -> ViewSelection:
        """The most precise selection that spans a range of disparity with so many shears."""
        within_budget = (s for s in self.selections if len(s.shears(far, near)) <= most_shears)
        return next(within_budget, self.selections[-1])

    def _view(self, step: Step) -> np.ndarray:
        return self.lf.views[self.reference[0] + step[0], self.reference[1] + step[1]]

    def _grey_view(self, step: Step, shape: tuple[int, ...]) -> np.ndarray:
        if shape == self.lf.view_shape:
            return to_grey(self._view(step))
        if (step, shape) not in self._small_grey:
            self._small_grey[step, shape] = to_grey(resize(self._view(step), shape))
        return self._small_grey[step, shape]

    def fingerprint(self) -> list[np.ndarray]:
        """Every view that a selection may read."""
        steps = {(0, 0)}.union(*(selection.steps for selection in self.selections))
        return [self._view(step) for step in sorted(steps)]

    def colour(self, shape: tuple[int, int]) -> np.ndarray:
        return to_float(resize(self._view((0, 0)), shape)).transpose(2, 0, 1).copy()

    def grey(self, selection: ViewSelection, shape: tuple[int, ...]) -> dict[Step, np.ndarray]:
        """The selection's views and the reference, at `shape`."""
        return {step: self._grey_view(step, shape) for step in {(0, 0), *selection.steps}}

    def brightness_matched(
        self, selection: ViewSelection, shape: tuple[int, int], rough: np.ndarray
    ) -> dict[Step, np.ndarray]:
        """Those grey views with the reference's brightness. A small, `rough` map aligns them."""
        small = self.grey(selection, rough.shape)
        planes = dict(small) if shape == rough.shape else self.grey(selection, shape)
        disparity = rough * (rough.shape[1] / self.lf.view_shape[1])
        for step in set(selection.steps):
            gain = _gain_map(small[step], step, small[0, 0], disparity)
            if (gain != 1).any():
                planes[step] = planes[step] * cv2.resize(gain, shape[::-1])
        return planes


def _gain_map(
    view: np.ndarray, offset: Offset, reference: np.ndarray, disparity: np.ndarray
) -> np.ndarray:
    """A small, smooth map of what to multiply the grey `view` by to match `reference`."""
    dark = 0.01
    ratio = np.log((reference + dark) / (warp_view(view, offset, disparity) + dark))
    overall = float(np.median(ratio[::2, ::2]))
    ratio -= overall
    # A robust weight, since occluded and mismatched pixels are outliers.
    weight = (reference + dark) / (1 + (ratio / 0.08) ** 2) ** 2

    def pooled(values: np.ndarray) -> np.ndarray:
        cells = cv2.resize(values, (_GAIN_CELLS, _GAIN_CELLS), interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(cells, (3, 3), 0.7)

    gain = overall + pooled(weight * ratio) / (pooled(weight) + 1e-9)
    return np.exp(gain * np.clip(np.abs(gain).max() / _GAIN_TOLERANCE - 1, 0, 1))
