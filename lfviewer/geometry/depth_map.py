"""Depth as every algorithm receives it, and the ranges of it that a user selects."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lfviewer.errors import InputError, check_range
from lfviewer.geometry.warping import Offset, displacement, warp_view

_OUTLIER_PERCENT = 0.1
_SPOT_RADIUS = 2
_RAY_STEPS = 128
_MEMO_BYTES = 2**27


@dataclass(frozen=True, eq=False)
class DepthMap:
    """The centre view's disparity: finite float32 (height, width). Never change its arrays.

    `confidence`, 0..1, is the chance of being right. A map that is not `final` is a coarse
    stand-in, fit only for previews.
    """

    disparity: np.ndarray
    confidence: np.ndarray = None  # type: ignore[assignment]
    final: bool = True

    def __post_init__(self) -> None:
        if self.disparity.ndim != 2 or not np.isfinite(self.disparity).all():
            raise InputError("disparity must be a finite (height, width) map")
        vars(self)["disparity"] = self.disparity.astype(np.float32, copy=False)
        if self.confidence is None:
            vars(self)["confidence"] = np.ones_like(self.disparity)

    @cached_property
    def _memo(self) -> dict[tuple[Callable[..., np.ndarray], Offset], np.ndarray]:
        return {}

    @cached_property
    def span(self) -> tuple[float, float]:
        return disparity_span(self.disparity)

    def subject(self, at: tuple[int, int] | None = None) -> float:
        """The disparity around the pixel (x, y), or else in the middle third of the picture."""
        height, width = self.disparity.shape
        x, y = at or (width // 2, height // 2)
        wide, tall = (_SPOT_RADIUS, _SPOT_RADIUS) if at else (width // 6, height // 6)
        spot = self.disparity[max(y - tall, 0) : y + tall + 1, max(x - wide, 0) : x + wide + 1]
        # Never the mean of two surfaces, at which neither would be sharp.
        return float(np.quantile(spot, 0.5, method="higher"))

    def along_ray(
        self, pixel: tuple[int, int], offset: Offset, span: tuple[float, float], pivot: float = 0.0
    ) -> float:
        """The disparity at (x, y) of the view at `offset`, without making that view's whole map.

        The view may be shifted to hold disparity `pivot` still. The pixel's ray is followed
        through `span`, from near to far, until it meets a surface.
        """
        (x, y), (height, width) = pixel, self.disparity.shape
        if not any(offset):
            return float(self.disparity[y, x])
        along = np.linspace(span[1], span[0], _RAY_STEPS)
        dy, dx = displacement(along - pivot, offset)
        rows, cols = np.rint([y - dy, x - dx]).astype(int)
        found = self.disparity[rows.clip(0, height - 1), cols.clip(0, width - 1)]
        met = abs(found - along) <= max(along[0] - along[1], 0.5 / np.hypot(*offset))
        return float(found[met.argmax()] if met.any() else found.min())

    def seen_from(self, offset: Offset) -> np.ndarray:
        """The disparity map of the view at `offset`."""
        from lfviewer.geometry.visibility import view_disparity  # numba would slow the start

        return self._memoised(view_disparity, offset) if any(offset) else self.disparity

    def visible_from(self, offset: Offset) -> np.ndarray:
        """Mask of the centre's pixels that the view at `offset` sees."""
        from lfviewer.geometry.visibility import visibility

        return self._memoised(visibility, offset)

    def align(
        self, view: np.ndarray, offset: Offset, interpolation: int = cv2.INTER_CUBIC
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `view` at `offset` warped to the centre, and the mask of what it really sees."""
        return warp_view(view, offset, self.disparity, interpolation), self.visible_from(offset)

    def _memoised(self, compute: Callable[..., np.ndarray], offset: Offset) -> np.ndarray:
        # Views are visited in turn, so evicting old maps for new ones would never give a hit.
        if (found := self._memo.get((compute, offset))) is None:
            found = compute(self.disparity, offset)
            if len(self._memo) * self.disparity.nbytes < _MEMO_BYTES:
                self._memo[compute, offset] = found
        return found


@dataclass(frozen=True)
class DepthRange:
    """The surfaces from disparity `far` to `near`, fading out over `softness` beyond."""

    far: float
    near: float
    softness: float = 0.1

    def __post_init__(self) -> None:
        if not -math.inf < self.far <= self.near < math.inf:
            raise InputError(f"a depth range runs from far to near, not {self.far} to {self.near}")
        check_range("softness", self.softness, 0, 100)

    def weights(self, disparity: np.ndarray) -> np.ndarray:
        """float32 in 0..1: how far each pixel of a disparity map is selected."""
        middle, reach = (self.near + self.far) / 2, (self.near - self.far) / 2
        softness = max(self.softness, 1e-4)
        weight = np.abs(disparity - np.float32(middle))
        weight *= -1 / softness
        weight += 1 + reach / softness
        # An outline's pixels mix both surfaces, so a hard mask would look jagged.
        return cv2.GaussianBlur(weight.clip(0, 1, out=weight), (3, 3), 0.6)


def disparity_span(disparity: np.ndarray) -> tuple[float, float]:
    """(far, near), without the map's few wildest pixels."""
    thinned = disparity[:: 1 + len(disparity) // 256]
    far, near = np.percentile(thinned, [_OUTLIER_PERCENT, 100 - _OUTLIER_PERCENT])
    return float(far), float(near)
