"""Removing an object from every view.

Each pixel that it covered is taken from the nearest views that see the same point. What no view
sees is synthesised once, on the layered scene, so that all views agree on it.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from lfviewer.errors import InputError
from lfviewer.geometry.depth_layers import FRINGE, SAME_SURFACE
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.geometry.layered_scene import LayeredScene, centre_picture, grid_reach
from lfviewer.geometry.masks import SurfaceMask, bounds, grown, inner_distance, nearest_of
from lfviewer.geometry.tiles import Window
from lfviewer.geometry.warping import displacement, positions
from lfviewer.jobs import Job, Progress, in_threads, portion
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_float, to_grey, to_integer
from lfviewer.retouching.gathering import COVERED, gather
from lfviewer.retouching.hidden_depth import hidden_depth_job
from lfviewer.retouching.inpainting import inpainted

_LEAST_WEIGHT = 0.25
_LARGEST_SHARE = 0.9
_LEAST_CONTEXT = 96  # pixels around the object, from which patches may come
_SIDE_SHARE = 0.2  # of an object's depth: the sides that outer views see, and the estimate's error
_MOST_MATCHED_VIEWS = 49
_NEAR_DONORS, _FAR_DONORS = 24, 56
_ENOUGH_DONORS, _LEAST_TRUST = 2, 0.7
_COLOUR_DISTANCE, _PARALLAX_DISTANCE = 200, 20  # the pixels that a unit of each is worth


@dataclass(frozen=True, eq=False)
class Filling:
    """What takes an object's place. Only those pixels are kept, so it is small."""

    depth: DepthMap
    hole: np.ndarray
    """The centre view's mask of what was replaced."""
    window: Window
    covered: np.ndarray
    """(valid views, height, width): the masks within `window`."""
    pixels: list[np.ndarray]
    appearance: np.ndarray
    """The new centre view's colours and depth within `window`, scaled as distances in pixels."""

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.covered, self.appearance, *self.pixels))

    def continued(self, mask: np.ndarray) -> np.ndarray:
        """A mask of the centre view, run on over each surface that is revealed."""
        result = mask.copy()
        if self.hole.any():
            result[self.hole] = mask[self.window][self._origins]
        return result

    @cached_property
    def _origins(self) -> tuple[np.ndarray, ...]:
        """For each pixel of the hole, the nearest one around it of the same depth and colour."""
        hole = self.hole[self.window]
        rim, inside = np.nonzero(grown(hole, 2 * FRINGE) & ~hole), np.nonzero(hole)
        tree = KDTree(np.column_stack([*rim, self.appearance[rim]]))
        nearest = tree.query(np.column_stack([*inside, self.appearance[inside]]), eps=0.3)[1]
        return rim[0][nearest], rim[1][nearest]

    def apply(self, lf: LightField, opacity: float = 1.0) -> None:
        """In place."""
        for view, covered, pixels in zip(lf.valid_views(), self.covered, self.pixels, strict=True):
            part = lf.views[view][self.window]
            if opacity < 1:
                mixed = opacity * to_float(pixels) + (1 - opacity) * to_float(part[covered])
                pixels = to_integer(mixed, pixels.dtype)
            part[covered] = pixels


def removal_job(
    lf: LightField, depth: DepthMap, mask: np.ndarray, behind: DepthMap | None = None
) -> Job[Filling]:
    """The depth `behind` the object is found unless it is given."""
    reach = grid_reach(lf)
    selected = _without_neighbours(mask > _LEAST_WEIGHT, depth.disparity * np.float32(reach))
    if not selected.any():
        nothing = np.zeros((lf.valid.sum(), 0, 0), bool)
        pixels = [np.zeros((0, 3), lf.views.dtype)] * len(nothing)
        return Filling(depth, selected, bounds(selected), nothing, pixels, np.zeros(0))
    hole, disparity = _with_fringe(selected, depth.disparity, reach)
    if hole.mean() > _LARGEST_SHARE:
        raise InputError("the selection cannot be removed: it leaves too little of the picture")
    parallax = reach * max(map(abs, depth.span))
    context = max(_LEAST_CONTEXT, 3 * inner_distance(hole).max(), 2 * parallax + 8)
    window = bounds(hole, math.ceil(context))
    views = _Views(LightField(np.ascontiguousarray(lf.views[:, :, *window]), lf.valid))
    yield from portion(views.cover_job(hole[window], disparity[window]), 0, 0.15)
    cleared = (behind or depth).disparity.copy()
    if not behind:
        cleared[window] = yield from portion(views.hidden_depth_job(), 0.15, 0.4)
    centre, pixels = yield from portion(views.fill_job(cleared[window]), 0.4, 1)
    colours, parallax = cv2.GaussianBlur(centre, (3, 3), 0), cleared[window] * np.float32(reach)
    appearance = np.dstack([_COLOUR_DISTANCE * colours, _PARALLAX_DISTANCE * parallax])
    return Filling(
        DepthMap(cleared, depth.confidence), hole, window, views.covered, pixels, appearance
    )


def _without_neighbours(selected: np.ndarray, parallax: np.ndarray) -> np.ndarray:
    """A mask's rim may stray onto something nearer, which is to stay."""
    weights, size = selected.astype(np.float32), (8 * FRINGE - 1,) * 2
    usual = cv2.blur(parallax * weights, size) / (cv2.blur(weights, size) + 1e-6)
    beside = nearest_of(parallax, ~grown(selected, FRINGE), 2 * FRINGE)
    return selected & ((parallax - usual < SAME_SURFACE) | (parallax - beside > SAME_SURFACE))


def _with_fringe(
    selected: np.ndarray, disparity: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mask with its fringe of mixed colours, and a map with the object's depth on both."""
    # Where the estimate has missed the object's rim, the rim takes the depth within.
    within = nearest_of(cv2.medianBlur(disparity, 3), selected, FRINGE)
    own = np.where((within - disparity) * reach > SAME_SURFACE, within, disparity)
    beside = nearest_of(own, selected, FRINGE)
    in_front = grown(~selected & ((disparity - beside) * reach > SAME_SURFACE), -1)
    hole = grown(selected, FRINGE) & ~in_front
    return hole, np.where(selected, own, np.where(hole, beside, disparity))


class _Views:
    """The part of a light field around an object. Views are numbered as `valid_views` has them."""

    def __init__(self, lf: LightField) -> None:
        self._lf, self._reach = lf, grid_reach(lf)
        self._indices = np.array(lf.valid_views())
        self._offsets = self._indices - lf.centre
        self._numbers = range(len(self._indices))
        self.covered = np.empty((len(self._indices), *lf.view_shape), bool)

    def cover_job(self, hole: np.ndarray, disparity: np.ndarray) -> Job[None]:
        """Find the object in every view."""
        self._hole, self._disparity, self._gains = (
            hole,
            disparity,
            np.ones((len(self.covered), 3), np.float32),
        )
        mask = SurfaceMask(hole.astype(np.float32), disparity, self._reach)
        thickness = np.ptp(np.percentile(disparity[hole], [10, 90])) + 0.5 / self._reach

        def cover(number: int) -> None:
            offset = self._offset(number)
            spare = math.floor(0.6 + _SIDE_SHARE * thickness * math.hypot(*offset))
            self.covered[number] = grown(mask.seen_from(offset) > _LEAST_WEIGHT, spare)

        yield from in_threads("Finding the object in all views", cover, self._numbers)
        self._measure_gains()

    def hidden_depth_job(self) -> Job[np.ndarray]:
        chosen = self._numbers[:: math.ceil(len(self._numbers) / _MOST_MATCHED_VIEWS)]
        greys = [to_grey(self._view(n)) * np.float32(self._gains[n].mean()) for n in chosen]
        clear, offsets = [~self.covered[n] for n in chosen], list(map(self._offset, chosen))
        return hidden_depth_job(greys, clear, offsets, self._disparity, self._hole, self._reach)

    def fill_job(self, disparity: np.ndarray) -> Job[tuple[np.ndarray, list[np.ndarray]]]:
        """The new centre view, whose `disparity` is given, and each view's new pixels."""
        yield Progress(stage := "Filling its place", 0)
        scene = LayeredScene(self._lf, DepthMap(disparity))
        # The disparity that each view sees, in 16 bits to spare memory.
        self._unit = (float(np.abs(disparity).max()) + 1) / (COVERED - 1)
        self._seen = np.empty(self.covered.shape, np.int16)
        behind: dict[int, np.ndarray] = {}

        def project(number: int) -> None:
            seen, covered = scene.seen_from(self._offset(number)), self.covered[number]
            behind[number] = seen[covered]
            self._seen[number] = np.where(covered, COVERED, seen / self._unit)

        yield from portion(in_threads(stage, project, self._numbers), 0, 0.25)
        centre, reliable = self._centre(disparity)
        colours, pixels = scene.mirrored(scene.padded(centre)), dict[int, np.ndarray]()

        def fill(number: int) -> None:
            offset, places = self._offset(number), np.nonzero(self.covered[number])
            found, trust = self._gathered(offset, places, behind[number])
            trust = _smoothed(trust, self.covered[number], places)
            y, x = positions(behind[number], (-offset[0], -offset[1]), places)
            trust *= reliable[_index(y, len(reliable)), _index(x, reliable.shape[1])]
            doubt = np.flatnonzero(trust < 1)
            y, x = (place[doubt].astype(np.float32) for place in places)
            made = scene.render_points(colours, offset, behind[number][doubt], y, x)
            found[doubt] = made + trust[doubt, None] * (found[doubt] - made)
            found /= self._gains[number]
            pixels[number] = to_integer(found, self._lf.views.dtype)

        yield from portion(in_threads(stage, fill, self._numbers), 0.4, 1)
        return centre, [pixels[number] for number in self._numbers]

    def _centre(self, disparity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centre view without the object, and how far each of its points was really seen."""
        picture, places = centre_picture(self._lf, self._disparity), np.nonzero(self._hole)
        trust = np.ones(self._hole.shape, np.float32)
        picture[places], trust[places] = self._gathered((0, 0), places, disparity[places])
        unseen = (cv2.blur(trust, (3, 3)) < _LEAST_TRUST) | (trust == 0)
        unseen = self._hole & grown(grown(unseen, 2), -2)
        if unseen.any():
            picture = inpainted(picture, unseen, disparity * self._reach)
        return picture, ~unseen * (1 - cv2.blur(unseen.astype(np.float32), (3, 3)))

    def _gathered(
        self, offset: tuple[int, int], places: tuple[np.ndarray, ...], disparity: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The colours of some pixels of the view at `offset`, and how far to trust each, 0..1."""
        apart = self._offsets - offset
        order = np.argsort(np.hypot(*apart.T), kind="stable")
        far = order[_NEAR_DONORS:]
        order = np.concatenate([order[:_NEAR_DONORS], far[:: 1 + len(far) // (_FAR_DONORS + 1)]])
        white = np.iinfo(self._lf.views.dtype).max
        donors = self._indices[order], order, np.column_stack(displacement(1.0, apart[order].T))
        colours = np.zeros((len(disparity), 3), np.float32)
        gains = np.float32(self._gains[order] / white)
        arrays = self._lf.views, self._seen, self._unit, *donors, gains
        agreeing = gather(*arrays, *places, disparity, colours)
        # A few views that agree are enough, where the grid has as many to spare.
        enough = min(_ENOUGH_DONORS, max(len(order) // 8, 1))
        return colours, np.minimum(agreeing / np.float32(0.8 * enough), 1)

    def _measure_gains(self) -> None:
        """Vignetting darkens and tints the outer views. A gain is to the centre's light."""
        reference = centre_picture(self._lf, self._disparity)[::2, ::2]
        y, x = np.nonzero(~grown(self._hole, 2)[::2, ::2])
        y, x = (place[:: 1 + len(place) // 4000] for place in (y, x))
        wanted, last = reference[y, x], np.subtract(self._lf.view_shape, 1)[:, None]
        for number in self._numbers:
            shifts = displacement(self._disparity[2 * y, 2 * x], self._offset(number))
            rows, cols = np.rint(np.add(shifts, [2 * y, 2 * x])).astype(int).clip(0, last)
            clear = ~self.covered[number, rows, cols]
            found = to_float(self._view(number)[rows[clear], cols[clear]])
            self._gains[number] = (wanted[clear].sum(0) + 1) / (found.sum(0) + 1)

    def _offset(self, number: int) -> tuple[int, int]:
        d_row, d_col = self._offsets[number].tolist()
        return d_row, d_col

    def _view(self, number: int) -> np.ndarray:
        return self._lf.views[*self._indices[number]]


def _smoothed(trust: np.ndarray, covered: np.ndarray, places: tuple[np.ndarray, ...]) -> np.ndarray:
    """A lone trusted pixel among synthesised ones would be a speck."""
    doubt = np.zeros(covered.shape, np.float32)
    doubt[places] = 1 - trust
    return np.minimum(trust, 1 - 1.5 * cv2.blur(doubt, (3, 3))[places]).clip(0)


def _index(places: np.ndarray, length: int) -> np.ndarray:
    return (places + 0.5).astype(np.int32).clip(0, length - 1)
