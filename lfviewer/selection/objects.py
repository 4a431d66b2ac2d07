"""The object under a click: the model's proposals, judged and outlined by depth and colour."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from lfviewer.geometry.depth_layers import SAME_SURFACE
from lfviewer.geometry.masks import bounds, grown, inner_distance, nearest_of, steepness
from lfviewer.selection.combining import Combine
from lfviewer.selection.surfaces import STEP, Pixel, background_planes, surface_at, surface_labels

if TYPE_CHECKING:
    from lfviewer.selection.sam import EncodedPicture

Box = tuple[int, int, int, int]
"""(left, top, right, bottom), both ends included."""

_MODEL_SIDE = 256  # of its masks
_MODEL_WEIGHT, _SURFACE_WEIGHT = 0.6, 0.6  # beside the share of an outline that lies on depth edges
_NEARLY_ALL = 0.9
_SPECK_SHARE = 0.02
_APPENDAGE_SHARE, _WIDEST_OCCLUDER = 0.12, 20
_NOISE = np.array([0.02, 0.02, 0.02, 0.25], np.float32)  # of red, green, blue and parallax
_MOST_DEPTH_EVIDENCE = 3.0
_FAINTEST = 0.06  # coverage: less is only noise in the colours


class ObjectFinder:
    """Of one float32 `picture` and its `parallax_map`. With no model, an object is a surface."""

    def __init__(
        self, picture: np.ndarray, parallax: np.ndarray, encoded: "EncodedPicture | None"
    ) -> None:
        self.picture, self.parallax, self.encoded = picture, parallax, encoded
        self._planes = background_planes(parallax)
        jumps = cv2.dilate(steepness(parallax), None, iterations=3) ** 2
        self._edges = jumps / (jumps + SAME_SURFACE**2)

    def find(
        self,
        pixel: Pixel | None,
        box: Box | None,
        selected: np.ndarray,
        how: Combine,
        rank: int = 0,
    ) -> np.ndarray:
        """`selected`, combined with the object at `pixel` or in `box`.

        A click may mean a whole or a part. `rank` counts through the readings from the likeliest.
        """
        in_box = self._in_box(box)
        found = surface_at(self.parallax, self._planes, pixel or self._subject(in_box), in_box)
        if self.encoded:
            logits, scores = self.encoded.propose(pixel, box)
            masks = [_without_specks(one > 0, pixel) for one in logits]
            for number, mask in enumerate(masks):
                scores[number] *= _MODEL_WEIGHT
                scores[number] += self._wholeness(mask, found) - 2 * _misses(mask, pixel)
                # A click should add something, and one that subtracts should leave something.
                whole = np.count_nonzero(mask) if how is Combine.ADD else selected.sum()
                scores[number] -= selected.sum(where=mask) > _NEARLY_ALL * whole
            found = masks[np.argsort(-scores)[rank % len(masks)]]
            found |= self._appendages(found) & in_box
        return how(selected, snapped(found, self.picture, self.parallax))

    def _wholeness(self, mask: np.ndarray, surface: np.ndarray) -> float:
        """An object is in one piece, ends at depth edges, and is much of its connected surface."""
        pieces = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        if not pieces:
            return 0
        x, y = np.concatenate(pieces)[:, 0].T
        in_frame = (x > 0) & (y > 0) & (x < mask.shape[1] - 1) & (y < mask.shape[0] - 1)
        on_edges = self._edges[y, x].sum(where=in_frame) / max(in_frame.sum(), 1)
        areas = [cv2.contourArea(piece) + 1 for piece in pieces]
        overlap = np.count_nonzero(mask & surface) / np.count_nonzero(mask | surface)
        return max(areas) / sum(areas) + on_edges + _SURFACE_WEIGHT * overlap

    def _appendages(self, found: np.ndarray) -> np.ndarray:
        """Small surfaces that run on from the object: holes, spikes, and gaps between occluders."""
        added = np.zeros_like(found)
        if not found.any():
            return added
        window = bounds(found, 8 + round(np.sqrt(found.sum()) / 4))
        inside, parallax = found[window], self.parallax[window]
        labels = surface_labels(parallax, ~inside)

        def count(where: np.ndarray) -> np.ndarray:
            return np.bincount(labels[where & ~inside], minlength=labels.max() + 1)

        # The model's outline strays onto the background, so the object's depth is read within it.
        own = nearest_of(parallax, grown(inside, -2), 4)
        joined, under = count(np.abs(own - parallax) < 2 * STEP), count(own - parallax > 2 * STEP)
        apart = ~grown(inside, 2)
        ahead = count(apart & (parallax - cv2.erode(parallax, None) > STEP))
        behind = count(apart & (cv2.dilate(parallax, None) - parallax > STEP))
        wanted = (joined > 2) & (ahead > 3 * behind + under / 4) | (joined > 4 * (under + behind))
        level = np.abs(nearest_of(parallax, grown(inside, -2), _WIDEST_OCCLUDER) - parallax) < STEP
        wanted |= (count(level) > 0.7 * count(~inside)) & (behind > 3 * ahead)
        wanted &= count(~inside) < _APPENDAGE_SHARE * inside.sum()
        within = np.zeros_like(found)
        within[window] = True
        wanted[labels[~grown(within, -1)[window]]] = False  # it may run on for far
        added[window] = wanted[labels]
        return added

    def _in_box(self, box: Box | None) -> np.ndarray:
        inside = np.full(self.parallax.shape, box is None)
        if box:
            inside[box[1] : box[3] + 1, box[0] : box[2] + 1] = True
        return inside

    def _subject(self, inside: np.ndarray) -> Pixel:
        """The middle of the nearer half of a box."""
        nearer = inside & (self.parallax >= np.median(self.parallax[inside]))
        return cv2.minMaxLoc(inner_distance(nearer))[3]


def snapped(found: np.ndarray, picture: np.ndarray, parallax: np.ndarray) -> np.ndarray:
    """A rough boolean mask as a float32 one, whose antialiased outline lies on the true edge.

    Each pixel near the outline is compared with the colour and depth on either side of it.
    """
    weights = found.astype(np.float32)
    if found.all() or not found.any():
        return weights
    width = max(2, round(1.5 * max(found.shape) / _MODEL_SIDE))
    window = bounds(found, 4 * width)
    features = np.dstack([picture[window], parallax[window]]) / _NOISE
    features -= cv2.mean(features)
    found = found[window]
    for radius in (width, 1):
        sides = [_core(side, radius) for side in (found, ~found)]
        doubtful = ~(sides[0] | sides[1])
        values = features[doubtful]
        inner, outer = (_local_model(features, side, 2 * radius + 1, doubtful) for side in sides)
        spread = (inner[1] + outer[1]) / 2
        apart = (inner[0] - outer[0]) / spread
        evidence = apart * (values - (inner[0] + outer[0]) / 2)
        depth_evidence = evidence[:, 3].clip(-_MOST_DEPTH_EVIDENCE, _MOST_DEPTH_EVIDENCE)
        prior = 2 * cv2.GaussianBlur(found.astype(np.float32), (0, 0), 0.5 + radius / 2) - 1
        logits = 8 * prior
        logits[doubtful] = (evidence[:, :3].mean(1) + depth_evidence + 4 * prior[doubtful]).clip(
            -8, 8
        )
        found = cv2.GaussianBlur(logits, (3, 3), 0.6) > 0
    # Where the two colours are distinct, a pixel's own tells how much of it each side covers.
    contrast = (apart * (inner[0] - outer[0]))[:, :3].sum(1)
    alpha = cv2.GaussianBlur(found.astype(np.float32), (3, 3), 0.55)
    covered = (0.5 + evidence[:, :3].sum(1) / (contrast + 1e-6)).clip(0, 1)
    trust = contrast / (contrast + 12) * (steepness(found.view(np.uint8)) > 0)[doubtful]
    alpha[doubtful] += trust * (covered - alpha[doubtful])
    weights[window] = ((alpha - _FAINTEST) / (1 - 2 * _FAINTEST)).clip(0, 1)
    return weights


def _core(mask: np.ndarray, radius: int) -> np.ndarray:
    """`mask` without its rim. A thin part keeps its middle."""
    distance = inner_distance(mask)
    return (distance > radius + 0.5) | (mask & (distance >= cv2.dilate(distance, None)))


def _local_model(
    features: np.ndarray, side: np.ndarray, radius: int, at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of one side's features, around the pixels `at`."""
    size, kept = (2 * radius + 1,) * 2, cv2.copyTo(features, side.view(np.uint8))
    share = cv2.blur(side.astype(np.float32), size)[at, None] + 1e-6
    mean, square = (cv2.blur(values, size)[at] / share for values in (kept, kept * kept))
    return mean, 1 + np.maximum(square - mean**2, 0) + 1e3 * (share < 1e-3)


def _misses(mask: np.ndarray, pixel: Pixel | None) -> bool:
    return not (grown(mask, 3)[pixel[::-1]] if pixel else mask.any())


def _without_specks(mask: np.ndarray, pixel: Pixel | None) -> np.ndarray:
    """Without small islands, but for the one that was clicked."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    kept = stats[:, cv2.CC_STAT_AREA] >= _SPECK_SHARE * np.count_nonzero(mask)
    if pixel:
        kept[labels[pixel[::-1]]] = True
    return kept[labels] & mask
