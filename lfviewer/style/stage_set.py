"""The scene as painted flats: every surface is stored once, and any view is drawn from them."""

import math
from itertools import product

import cv2
import numpy as np

from lfviewer.geometry.visibility import project_disparity, view_disparity
from lfviewer.geometry.warping import Offset, displacement, positions, warp_view
from lfviewer.jobs import Job, Progress
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_float
from lfviewer.style.peeling import FRINGE, SAME_SURFACE, peel
from lfviewer.style.sampling import TAPS, sample, sample_surfaces

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_OUTLINE_SOFTNESS = 0.55  # hides the staircase of the depth map's edges
_RIM_GAIN = 3  # the occluder's outline is already soft where it was painted


class StageSet:
    """The centre view's frame, widened by what the outer views see past its borders."""

    def __init__(self, lf: LightField, disparity: np.ndarray) -> None:
        self._lf = lf
        offsets = np.array([lf.offset(view) for view in lf.valid_views()])
        self._reach = max(float(np.hypot(*offsets.T).max()), 1.0)
        widest = float(np.percentile(np.abs(disparity), 99.9)) * np.abs(offsets).max()
        self.margin = min(math.ceil(widest) + 2, max(lf.view_shape) // 2)
        self.layers = peel(np.pad(disparity, self.margin, mode="edge"), self._reach)
        self.shape: tuple[int, int] = self.layers.disparity.shape[1:]
        self.frame = tuple(slice(self.margin, self.margin + side) for side in lf.view_shape)
        steps = cv2.morphologyEx(self.layers.disparity[0], cv2.MORPH_GRADIENT, None)
        edges = (steps * self._reach > SAME_SURFACE).view(np.uint8)
        # Where the first layer has no edge under the taps, it can be resampled as a plain picture.
        clear = cv2.dilate(edges, None, iterations=TAPS // 2) == 0
        self._plain = np.where(clear, self.layers.disparity[0], np.inf)
        self.drawn_from = np.zeros(self.layers.new.shape, bool)
        """The pixels of the layers that the views drawn so far depend on."""

    def widened(self, picture: np.ndarray) -> np.ndarray:
        """A picture of the centre view, mirrored into the margin."""
        return cv2.copyMakeBorder(picture, *(self.margin,) * 4, cv2.BORDER_REFLECT)

    def mirrored(self, picture: np.ndarray) -> np.ndarray:
        """All layers from a picture of the first. New pixels reflect visible ones nearby."""
        colours = np.repeat(picture[None], len(self.layers.new), axis=0)
        y, x = self.layers.mirrors[self.layers.new].T
        colours[self.layers.new] = sample(picture, y, x, cv2.INTER_CUBIC)
        return self.shared(colours)

    def shared(self, colours: np.ndarray) -> np.ndarray:
        """`colours` with each layer repeating the one before where it has no surface of its own."""
        return np.take_along_axis(colours, self.layers.owners[..., None], 0)

    def gather(self, lf: LightField) -> Job[np.ndarray]:
        """The colours of every layer, from the valid views of any light field of this scene."""
        nearest = lf.reference_view
        centre = to_float(lf.views[nearest])
        if nearest != lf.centre:
            centre = warp_view(
                centre, lf.offset(nearest), self.layers.disparity[0][self.frame], cv2.INTER_LANCZOS4
            )
        colours = self.mirrored(self.widened(centre))
        colours[0] = self.widened(centre)
        unknown = self.layers.new.copy()
        unknown[0] = np.pad(np.zeros(lf.view_shape, bool), self.margin, constant_values=True)
        rim = _rim_views(lf)
        for done, view in enumerate(rim, 1):
            picture, places = to_float(lf.views[view]), np.nonzero(unknown)
            seen, y, x = self._find(lf.offset(view), *places)
            places = tuple(place[seen] for place in places)
            # The rim of a lenslet is darker than its middle, and tinted.
            gain = np.add(cv2.mean(centre), 1e-3) / np.add(cv2.mean(picture), 1e-3)
            colours[places] = gain[:3] * sample(picture, y[seen], x[seen], cv2.INTER_LANCZOS4)
            unknown[places] = False
            yield Progress("Finding hidden surfaces", done / len(rim))
        return self.shared(colours)

    def draw(self, colours: np.ndarray, offset: Offset) -> tuple[np.ndarray, np.ndarray]:
        """The view at `offset`, and its disparity. Paint is resampled only once."""
        surfaces = self._front(offset)
        front, near = surfaces[self.frame], cv2.dilate(surfaces, None)[self.frame]
        y, x = self._seen_at(front, offset)
        picture = cv2.remap(colours[0], x, y, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE)
        self.drawn_from[0] = True
        plain = cv2.remap(self._plain, x, y, cv2.INTER_NEAREST)
        layered = np.abs(plain - front) * self._reach > SAME_SURFACE
        picture[layered] = self._read(colours, front[layered], y[layered], x[layered])

        # An occluder's outline moves by fractions of a pixel, and so covers part of the next.
        rim = (near - front) * self._reach > SAME_SURFACE
        y, x = (place[rim] for place in self._seen_at(near, offset))
        cover = np.minimum(_RIM_GAIN * self._coverage(near[rim], y, x), 1)[:, None]
        picture[rim] += cover * (self._read(colours, near[rim], y, x) - picture[rim])
        outline = cv2.dilate(rim.view(np.uint8), _CROSS) > 0
        picture[outline] = cv2.GaussianBlur(picture, (3, 3), _OUTLINE_SOFTNESS)[outline]
        return picture, front

    def _front(self, offset: Offset) -> np.ndarray:
        *upper, deepest = self.layers.disparity
        front = view_disparity(deepest, offset)
        for layer in upper:
            np.fmax(front, project_disparity(layer, offset), out=front)
        return front

    def _seen_at(self, disparity: np.ndarray, offset: Offset) -> tuple[np.ndarray, np.ndarray]:
        """Where in the layers the pixels of the view at `offset` lie."""
        y, x = positions(disparity, (-offset[0], -offset[1]))
        height, width = self.shape
        return _folded(y + self.margin, height), _folded(x + self.margin, width)

    def _read(
        self, colours: np.ndarray, disparity: np.ndarray, y: np.ndarray, x: np.ndarray
    ) -> np.ndarray:
        return sample_surfaces(colours, self.layers.disparity, disparity, y, x, self.drawn_from)

    def _coverage(self, disparity: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        """How much of a pixel at each point lies on the surface at `disparity`."""
        coverage = np.zeros_like(disparity)
        for row, col in product((np.floor(y), np.floor(y) + 1), (np.floor(x), np.floor(x) + 1)):
            place = np.minimum([row, col], np.subtract(self.shape, 1)[:, None]).astype(np.intp)
            apart = np.abs(self.layers.disparity[:, *place] - disparity).min(axis=0) * self._reach
            coverage += (apart <= SAME_SURFACE) * (1 - np.abs(y - row)) * (1 - np.abs(x - col))
        return coverage

    def _find(
        self, offset: Offset, layer: np.ndarray, y: np.ndarray, x: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which points the view at `offset` sees well clear of any occluder, and at what (y, x)."""
        disparity = self.layers.disparity[layer, y, x]
        dy, dx = displacement(disparity, offset)
        y, x = (y + dy - self.margin).astype(np.float32), (x + dx - self.margin).astype(np.float32)
        height, width = self._lf.view_shape
        in_frame = (y >= 0) & (y <= height - 1) & (x >= 0) & (x <= width - 1)
        front = cv2.dilate(self._front(offset), None, iterations=FRINGE)[self.frame]
        ahead = sample(front, y, x, cv2.INTER_NEAREST)[:, 0] - disparity
        return in_frame & (ahead * self._reach <= SAME_SURFACE), y, x


def _rim_views(lf: LightField) -> list[ViewIndex]:
    """The views that look furthest along the axes, and then along the diagonals."""
    rows, cols = lf.grid
    places = product((0, rows // 2, rows - 1), (0, cols // 2, cols - 1))
    views = {lf.nearest_valid(*place) for place in places}
    return sorted(views, key=lambda view: (math.dist(view, lf.centre), view))


def _folded(places: np.ndarray, length: int) -> np.ndarray:
    """Places beyond either end, mirrored back inside."""
    last = length - 1
    return np.maximum(last - np.abs(last - np.abs(places)), 0)
