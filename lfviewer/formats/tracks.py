"""Corners of one picture, tracked into others by pyramidal Lucas-Kanade on reduced copies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from lfviewer.formats.thumbnails import reduction, shrink

MIN_POINTS = 5
"""Fewer tracked points say nothing about a picture."""

_WORKING_PIXELS = 40_000
_CORNERS = 64
_WINDOW = 11
_TINY = 48  # pixels a side
_MIN_SIDE = 8
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)
_LEVELS_PER_DEVIATION = 28
_SIGNATURE_SIZE = (24, 24)
_PATCH = np.mgrid[-6:7:2, -6:7:2].reshape(2, -1).astype(np.float32)

# Normalised cross-correlations.
_SAME_PATCH = 0.8
_SAME_PICTURE = 0.75

# Shares of the corners.
_WELL_TRACKED = 0.5
_RELATED = 0.3

_MIN_CONTRAST = 0.025  # of the mean brightness
_MIN_COARSE_SHARE = 0.5  # of the contrast; noise averages away in a signature


@dataclass(frozen=True, eq=False)
class Tracks:
    """Where the corners of the first of `views` lie in each of them.

    `points` is (corners, 2) and `motion` is (views, corners, 2), NaN where a corner was lost. Both
    are (x, y) in pictures reduced by `factor`. `structure` is each corner's (2, 2) structure
    tensor, of trace 1: motion is uncertain along an edge, where that is small.
    """

    views: np.ndarray
    points: np.ndarray
    motion: np.ndarray
    structure: np.ndarray
    factor: int

    def firm(self) -> "Tracks":
        """Those of the views in which most corners were found. A far view may match wrongly."""
        kept = np.array([_share(motion) >= _WELL_TRACKED for motion in self.motion], bool)
        return replace(self, views=self.views[kept], motion=self.motion[kept])

    def of(self, wanted: np.ndarray) -> "Tracks":
        """Those of the views that a mask over all the pictures has."""
        kept = wanted[self.views]
        return replace(self, views=self.views[kept], motion=self.motion[kept])


class Reduced:
    """A picture's grey detail, which exposure and vignetting leave unchanged."""

    def __init__(self, picture: np.ndarray, factor: int) -> None:
        self.grey = _small_grey(picture, factor)
        side = max(self.grey.shape) // 8 * 2 + 1
        detail = cv2.GaussianBlur(self.grey, (3, 3), 0)
        detail -= cv2.blur(detail, (side, side))
        self.brightness = cv2.mean(self.grey)[0]
        self.contrast = cv2.norm(detail) / detail.size**0.5
        gain = _LEVELS_PER_DEVIATION / max(self.contrast, 0.5)
        self.detail = cv2.addWeighted(detail, gain, detail, 0, 128, dtype=cv2.CV_8U)

    @cached_property
    def signature(self) -> np.ndarray:
        """A unit vector of the large shapes. Products of two are correlations."""
        return _unit(cv2.resize(self.detail, _SIGNATURE_SIZE, interpolation=cv2.INTER_AREA).ravel())

    @cached_property
    def has_shapes(self) -> bool:
        """False for a blank picture and for noise, which need not resemble their neighbours."""
        coarse = cv2.blur(self.detail, (5, 5)).std() / _LEVELS_PER_DEVIATION
        return coarse > _MIN_COARSE_SHARE and self.contrast > _MIN_CONTRAST * self.brightness


class Tracker:
    """Tracks the corners of `pictures[reference]` into as many of the others as are asked for.

    `related` says of each picture tried whether it shows the reference's scene.
    """

    def __init__(
        self,
        pictures: Mapping[int, np.ndarray] | np.ndarray,
        reference: int,
        max_pixels: int = _WORKING_PIXELS,
    ) -> None:
        self._pictures, self.origin = pictures, reference
        self.factor = reduction(pictures[reference].shape, max_pixels)
        self.reference = Reduced(pictures[reference], self.factor)
        self.reduced = {reference: self.reference}
        self.related = {reference: True}
        self._corners = _Corners(self.reference)
        self._structure = _structure_tensors(self.reference, self._corners.points)
        self._motion = {reference: np.zeros_like(self._corners.points)}
        self._enlarged: Tracks | None = None

    @property
    def tracks(self) -> Tracks:
        """Those of the pictures in which enough corners were found again."""
        own, finer = self._own_tracks(), self._enlarged
        if finer is None:
            return own
        views = list(dict.fromkeys([*own.views.tolist(), *finer.views.tolist()]))
        motion = np.full((len(views), len(own.points) + len(finer.points), 2), np.nan)
        motion[: len(own.views), : len(own.points)] = own.motion
        motion[[views.index(view) for view in finer.views], len(own.points) :] = finer.motion / 2
        points = np.concatenate([own.points, (finer.points - 0.5) / 2])
        structure = np.concatenate([own.structure, finer.structure])
        return Tracks(np.array(views, int), points, motion, structure, self.factor)

    def add_enlarged(self) -> None:
        """In small pictures a window spans several depths, so track them at twice the size too."""
        if self._enlarged is None and min(self.reference.detail.shape) <= _TINY:
            pictures = {
                view: cv2.resize(one.grey * 257, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
                for view, one in self.reduced.items()
            }
            finer = Tracker(pictures, self.origin, 4 * self.reference.grey.size)
            finer.track(pictures)
            finer.bridge()
            self._enlarged = finer.tracks

    def _own_tracks(self) -> Tracks:
        views = [view for view, motion in self._motion.items() if _is_tracked(motion)]
        motion = np.array([self._motion[view] for view in views], np.float64)
        points = self._corners.points
        motion = motion.reshape(len(views), *points.shape)
        return Tracks(np.array(views, int), points, motion, self._structure, self.factor)

    def track(self, views: Iterable[int]) -> None:
        """Track straight from the reference."""
        for view in views:
            if view not in self.reduced:
                self.reduced[view] = other = Reduced(self._pictures[view], self.factor)
                self._motion[view], self.related[view] = self._corners.match(other)

    def guide(self, steps: np.ndarray) -> None:
        """Track again, from where the nearest views predict, given each picture's (Δrow, Δcol).

        A repeating texture may match a whole period off in a far view.
        """
        tracks = self._own_tracks()
        near = abs(steps[tracks.views]).max(axis=1) <= 1
        if near.sum() < 2:
            return
        known = np.array([_filled(motion) for motion in tracks.motion[near]])
        slopes = np.tensordot(np.linalg.pinv(steps[tracks.views[near]]), known, 1)
        for view in set(self.reduced) - set(tracks.views[near].tolist()):
            guess = np.tensordot(steps[view], slopes, 1).astype(np.float32)
            motion = self._corners.track(self.reduced[view], guess, levels=1)
            if _share(motion) > _RELATED and _share(motion) > _share(self._motion[view]) / 2:
                self._motion[view], self.related[view] = motion, True

    def bridge(self) -> None:
        """Reach the pictures that were too far from the reference through those in between."""
        waiting = {v for v, motion in self._motion.items() if _share(motion) < _WELL_TRACKED}
        views = list(self.reduced)
        if not waiting or not self.reference.has_shapes:
            return
        signatures = np.array([self.reduced[view].signature for view in views])
        likeness = signatures @ signatures.T
        reached = np.array([view not in waiting for view in views])
        reached[0] = True
        tried = reached.copy()
        while not tried.all():
            pairs = np.where(reached[:, None] & ~tried, likeness, -2)
            near, far = np.unravel_index(pairs.argmax(), pairs.shape)
            self._continue(views[near], views[far])
            tried[far], reached[far] = True, self.related[views[far]]

    def _continue(self, near: int, far: int) -> None:
        other = self.reduced[far]
        if _is_tracked(guide := self._motion[near]):
            motion = self._corners.track(other, _filled(guide), levels=2)
            self._motion[far] = max(self._motion[far], motion, key=_share)
        if not self.related[far]:
            self.related[far] = _Corners(self.reduced[near]).match(other)[1]


class _Corners:
    def __init__(self, picture: Reduced) -> None:
        self.picture = picture
        height, width = picture.detail.shape
        # The window of a corner on the border hangs over it.
        inner = picture.detail[3:-3, 3:-3]
        spacing = (height * width / _CORNERS) ** 0.5 / 2.5
        block = 5 if min(height, width) > _TINY else 3
        found = None
        if min(inner.shape) >= _MIN_SIDE:
            found = cv2.goodFeaturesToTrack(inner, _CORNERS, 0.003, spacing, blockSize=block)
        self.points = np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2) + 3
        self.patches = _unit(_patches(picture, self.points))

    def match(self, other: Reduced) -> tuple[np.ndarray, bool]:
        """The corners' motion into `other`, and whether that shows the same scene."""
        motion = self.track(other, np.zeros_like(self.points), levels=2)
        if len(self.points) and _share(motion) < _WELL_TRACKED:
            pair = (one.detail.astype(np.float32) for one in (self.picture, other))
            shift = np.array(cv2.phaseCorrelate(*pair)[0], np.float32)
            again = self.track(other, np.zeros_like(self.points) + shift, levels=3)
            motion = max(motion, again, key=_share)
        alike = _share(motion) > _RELATED and _is_tracked(motion)
        return motion, alike or bool(self.picture.signature @ other.signature > _SAME_PICTURE)

    def track(self, other: Reduced, guess: np.ndarray, levels: int) -> np.ndarray:
        if not len(self.points):
            return guess
        there, found, _ = cv2.calcOpticalFlowPyrLK(
            self.picture.detail,
            other.detail,
            self.points,
            self.points + guess,
            winSize=(_WINDOW, _WINDOW),
            maxLevel=levels,
            criteria=_STOP,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        motion = there - self.points
        correlation = np.einsum("pk,pk->p", self.patches, _unit(_patches(other, there)))
        motion[(correlation < _SAME_PATCH) | (found[:, 0] == 0)] = np.nan
        return motion


def _small_grey(picture: np.ndarray, factor: int) -> np.ndarray:
    """float32, in levels of eight bits."""
    if factor > 4:  # sixteen samples of each block do as well as all of them
        height, width = (length // factor for length in picture.shape[:2])
        whole = picture[: height * factor, : width * factor]
        picture, factor = cv2.resize(whole, (4 * width, 4 * height)), 4
    # Where nothing is averaged, rounding the luma would hide slight parallax.
    grey = picture.astype(np.float32) if factor == 1 else picture
    grey = grey if grey.ndim == 2 else cv2.cvtColor(grey, cv2.COLOR_RGB2GRAY)
    grey = shrink(grey, factor).astype(np.float32, copy=False)
    return grey if picture.dtype == np.uint8 else grey / 257


def _patches(picture: Reduced, points: np.ndarray) -> np.ndarray:
    x, y = points[:, :1] + _PATCH[1], points[:, 1:] + _PATCH[0]
    if not len(points):
        return x
    return cv2.remap(picture.detail, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _structure_tensors(picture: Reduced, points: np.ndarray) -> np.ndarray:
    steps = np.eye(2, dtype=np.float32)
    slopes = [1.0 * _patches(picture, points + s) - _patches(picture, points - s) for s in steps]
    tensors = np.einsum("ipk,jpk->pij", slopes, slopes) + np.eye(2)
    return tensors / np.einsum("pii->p", tensors)[:, None, None]


def _unit(samples: np.ndarray) -> np.ndarray:
    """Each row less its mean, at length 1."""
    centred = samples - samples.mean(axis=-1, keepdims=True, dtype=np.float32)
    return centred / (np.sqrt(np.einsum("...k,...k->...", centred, centred))[..., None] + 1e-3)


def _filled(motion: np.ndarray) -> np.ndarray:
    """Lost corners move as the others do."""
    lost = np.isnan(motion)
    return np.where(lost, np.median(motion[~lost[:, 0]], axis=0), motion)


def _share(motion: np.ndarray) -> float:
    return np.count_nonzero(motion[:, 0] == motion[:, 0]) / max(len(motion), 1)


def _is_tracked(motion: np.ndarray) -> bool:
    share = _share(motion)
    return share * len(motion) >= MIN_POINTS and share > _RELATED / 1.5
