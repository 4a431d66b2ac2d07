"""Data augmentation: flips, and what real cameras add to a clean rendering."""

from collections.abc import Sequence

import cv2
import numpy as np

from lfviewer.geometry.resampling import resize
from lfviewer.geometry.warping import shift_view
from lfviewer.pixels import to_float, to_integer
from lfviewer.scenes.generator import log_uniform

_NOISE_SIZE = 512


class Noise:
    """Gaussian noise of unit deviation, cut from a pool because drawing it afresh is slow."""

    def __init__(self) -> None:
        white = np.random.default_rng(0).standard_normal((_NOISE_SIZE * 8, _NOISE_SIZE), np.float32)
        blurred = [cv2.GaussianBlur(white, (0, 0), sigma) for sigma in (0.45, 0.6, 0.9)]
        self._pools = [white, *(pool / pool.std() for pool in blurred)]

    def planes(
        self, rng: np.random.Generator, count: int, shape: tuple[int, ...], grain: int = 0
    ) -> np.ndarray:
        """(count, height, width). `grain` runs from 0, white, to 3, as coarse as demosaicing's."""
        pool = self._pools[grain]
        corners = rng.integers(np.subtract(pool.shape, shape), size=(count, 2)).tolist()
        return np.stack([pool[y : y + shape[0], x : x + shape[1]] for y, x in corners])


def spread_over_views(
    rng: np.random.Generator, noise: np.ndarray, steps: Sequence[tuple[int, int]]
) -> np.ndarray:
    """Independent (views, height, width) `noise` as a lenslet camera's decoder leaves it.

    Neighbouring views are neighbouring sensor pixels, so demosaicing gives them much the same
    noise. That looks like a texture at a disparity near 0, and on flat colours it is the only one.
    """
    places = np.array(steps) / rng.uniform(0.55, 1.2, 2)
    covariance = np.exp(-np.square(places[:, None] - places).sum(-1) / 4)
    mixing = np.linalg.cholesky(covariance + 0.02 * np.eye(len(steps))).astype(np.float32)
    mixed = (mixing @ noise.reshape(len(steps), -1)).reshape(noise.shape)
    # Resampling a hexagonal grid, and aliased detail, make it drift.
    drift = rng.normal(0, 0.15)
    moved = zip(mixed, steps, strict=True)
    return np.stack([shift_view(plane, step, drift) for plane, step in moved])


def cross_talk(
    rng: np.random.Generator,
    planes: np.ndarray,
    steps: Sequence[tuple[int, int]],
    most: float = 0.55,
) -> np.ndarray:
    """`planes` with a blurred ghost of the centre or of the opposite view, as lenslets leak light.

    Broad shading then lags behind the outlines, and seems to lie at another depth.
    """
    by_step, blur = dict(zip(steps, planes, strict=True)), log_uniform(rng, 1.5, 6)
    reverse = -1 if rng.random() < 0.4 else 0
    share = rng.uniform(0, most) / (1 - reverse)
    ghosts = (by_step.get((reverse * row, reverse * col), by_step[0, 0]) for row, col in steps)
    leaks = [cv2.GaussianBlur(g - p, (0, 0), blur) for g, p in zip(ghosts, planes, strict=True)]
    return planes + np.float32(share) * np.stack(leaks)


def uneven_gain(rng: np.random.Generator, count: int, shape: tuple[int, ...]) -> np.ndarray:
    """(count, height, width): each view's own slight vignetting, around 1."""
    level, down, right = rng.normal(0, log_uniform(rng, 0.001, 0.015), (3, count, 1, 1))
    y, x = (np.linspace(-0.5, 0.5, size) for size in shape)
    return (1 + level + down * y[:, None]).astype(np.float32) + (right * x).astype(np.float32)


def misaligned(
    rng: np.random.Generator, planes: np.ndarray, reference: int, most: float = 0.5
) -> np.ndarray:
    """`planes`, all but the reference a little out of place, as in an array of cameras."""
    errors = rng.normal(0, log_uniform(rng, 0.05, most), (len(planes), 2))
    errors[reference] = 0
    moved = zip(planes, errors.tolist(), strict=True)
    return np.stack([shift_view(plane, error, 1.0, cv2.INTER_CUBIC) for plane, error in moved])


def compressed(picture: np.ndarray, quality: int) -> np.ndarray:
    """A grey or (height, width, 3) picture in 0..1 after a round trip through JPEG."""
    _, data = cv2.imencode(".jpg", to_integer(picture), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return to_float(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))


def reflections(
    rng: np.random.Generator, steps: Sequence[tuple[int, int]], shape: tuple[int, ...]
) -> np.ndarray:
    """(views, height, width): broad highlights that brighten and fade from view to view."""
    cell = log_uniform(rng, 10, 90)
    knots = rng.standard_normal((*(int(n / cell) + 2 for n in shape), 4), np.float32)
    fields = resize(knots, shape)
    fields = fields[..., :3] * np.exp(0.6 * fields[..., 3:]) * log_uniform(rng, 0.0002, 0.005)
    terms = np.array([(r, c, (r * r + c * c) / 12) for r, c in steps], np.float32)
    return (terms @ fields.reshape(-1, 3).T).reshape(-1, *shape)


def turned(picture: np.ndarray, symmetry: int) -> np.ndarray:
    """One of the square's eight symmetries, applied to the last two axes."""
    picture = picture.swapaxes(-1, -2) if symmetry & 4 else picture
    return picture[..., :: -1 if symmetry & 2 else 1, :: -1 if symmetry & 1 else 1]


def turned_picture(picture: np.ndarray, symmetry: int) -> np.ndarray:
    """The same symmetry, applied to the first two axes, as OpenCV lays a picture out."""
    picture = cv2.transpose(picture) if symmetry & 4 else picture
    return cv2.flip(picture, (0, 1, 0, -1)[symmetry & 3]) if symmetry & 3 else picture


def turned_step(step: tuple[int, int], symmetry: int) -> tuple[int, int]:
    """Where a view goes in the grid when the pictures are turned by `symmetry`."""
    row, col = step[::-1] if symmetry & 4 else step
    return -row if symmetry & 2 else row, -col if symmetry & 1 else col
