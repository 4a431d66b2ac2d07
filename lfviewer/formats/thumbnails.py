"""Small copies of views, on which layout and orientation are measured."""

import math

import cv2
import numpy as np

from lfviewer.geometry.resampling import resize
from lfviewer.pixels import to_float

_DARK = 0.6
_HEADROOM = 2


def reduction(shape: tuple[int, ...], max_pixels: int) -> int:
    """The least whole factor that leaves `max_pixels`. Whole factors are the quick ones."""
    return min(math.ceil(math.sqrt(shape[0] * shape[1] / max_pixels)), shape[0], shape[1])


def shrink(picture: np.ndarray, factor: int) -> np.ndarray:
    height, width = picture.shape[:2]
    height, width = height // factor, width // factor
    whole = picture[: height * factor, : width * factor]
    return resize(whole, (height, width))


def normalised_thumbnail(view: np.ndarray, factor: int, blur: float = 0) -> np.ndarray:
    """A small uint8 copy in which each channel has the same mean, so vignetting does not count."""
    small = to_float(shrink(view, factor))
    if blur:
        cv2.GaussianBlur(small, (3, 3), blur, dst=small)
    cv2.divide(small, tuple(max(level, 1e-4) for level in cv2.mean(small)), dst=small)
    # The root spreads dim scenes over the eight bits and leaves room for highlights.
    return cv2.convertScaleAbs(cv2.sqrt(small, dst=small), alpha=120)


def sample_lines(picture: np.ndarray, count: int) -> np.ndarray:
    """Grey pixel rows at uneven intervals: even ones could all fall on the rims of lenslets."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(picture))[:count])
    # The rows of a transposed picture are gathered in the order in which they lie in memory.
    transposed = picture.strides[0] < picture.strides[1]
    samples = picture.swapaxes(0, 1).take(chosen, axis=1) if transposed else picture[chosen]
    lines = cv2.cvtColor(to_float(samples), cv2.COLOR_RGB2GRAY)
    lines = cv2.transpose(lines) if transposed else lines
    # A dark picture must not pass for a flat one, nor its few highlights outweigh the rest.
    return np.minimum(lines / (np.percentile(lines[::8], 99.9) or 1), _HEADROOM)


def lit_views(views: np.ndarray) -> np.ndarray:
    """Which of (..., height, width, 3) views are not dark like a Lytro's outer ones."""
    height, width = views.shape[-3:-1]
    levels = views[..., :: -(-height // 32), :: -(-width // 32), :].mean(axis=(-3, -2, -1))
    return levels >= _DARK * np.percentile(levels[levels > 0], 60) if levels.any() else levels == 0
