"""From the Bayer pixels under each lenslet straight to its colour in every view.

Neighbouring lenslets see other parts of the scene, so no pixel is borrowed from them. Within one,
a Wiener filter gives the least squared error for a picture whose colours share most of their
detail, and whose pixels are the noisier the less light they get. The filter depends only on where
the lenslet's centre lies in the Bayer tile, so lenslets of one phase take one matrix product.
"""

from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from lfviewer.formats.lytro.levelling import BAND_ROWS, Leveller
from lfviewer.formats.lytro.serial_algebra import inverse, product
from lfviewer.formats.lytro.vignetting import LensletProfile
from lfviewer.jobs import Job, in_threads, portion

WHITE = 2**13
"""The value of white in the views that come out."""

# The filter works on square roots, in which photon noise is even and bright edges ring less.
# The pedestal keeps the root from stretching the noise of black.
_PEDESTAL, _ROOT_SCALE = 0.01, 2**14
_PHASES = 6  # in a pixel
_MARGIN = 2  # an outermost lenslet may overhang the sensor by a pixel
_NOISE_LENSLETS = 4000

# The picture's statistics. Variances are shares of that of the detail which all colours have.
_DETAIL = 0.1  # its standard deviation
_DETAIL_PIXELS = 4.0
_OWN_DETAIL = 0.09
_OWN_MEAN = 100.0  # so large that any even colour comes out as it is
_LEAST_NOISE = 0.001
_CROSSTALK = 0.03  # from the next lenslet, at the very rim
_DIMMEST = 0.02


@dataclass(frozen=True, eq=False)
class HexagonalViews:
    """`samples` is (views, 3, lenslets), and `places` says where in it each lenslet lies."""

    samples: np.ndarray
    places: np.ndarray

    def __getitem__(self, number: int) -> np.ndarray:
        """(rows, columns, 3) linear uint16, with white at `WHITE`."""
        return cv2.merge([plane.take(self.places) for plane in self.samples[number]])


def demosaic_job(
    leveller: Leveller, centres: np.ndarray, offsets: np.ndarray
) -> Job[HexagonalViews]:
    """The colours at (views, 2) `offsets` from (rows, columns, 2) lenslet `centres`, as (x, y)."""
    roots = yield from portion(_roots_job(leveller), 0, 0.5)
    profile, width = leveller.vignetting.profile, roots.shape[1]
    noise = _noise(roots, profile.grid.spread_centres(leveller.mosaic.shape, _NOISE_LENSLETS))
    steps = np.rint((centres.reshape(-1, 2) + _MARGIN) * _PHASES).astype(int)
    tiles, within = np.divmod(steps, 2 * _PHASES)
    starts, phases = 2 * tiles @ [1, width], within @ [1, 2 * _PHASES]
    order = np.argsort(phases, kind="stable")
    samples = np.empty((3 * len(offsets), len(order)), np.uint16)

    def fill(phase: int) -> None:
        group = slice(*np.searchsorted(phases, [phase, phase + 1], sorter=order))
        centre = within[order[group.start]] / _PHASES
        pixels = _pixels_around(centre, profile.grid.pitch / 2)
        channels = leveller.sensor.channels[pixels[:, 1] % 2, pixels[:, 0] % 2]
        weights = _wiener_filter(pixels - centre, channels, offsets, profile, noise)
        seen = roots.take(starts[order[group], None] + pixels @ [1, width])
        samples[:, group] = _squared(product(weights, seen.astype(np.float32).T))

    yield from portion(in_threads("Demosaicing", fill, np.unique(phases).tolist()), 0.5, 1)
    places = np.argsort(order).reshape(centres.shape[:2])
    return HexagonalViews(samples.reshape(len(offsets), 3, -1), places)


def _roots_job(leveller: Leveller) -> Job[np.ndarray]:
    roots = np.empty(leveller.mosaic.shape, np.uint16)

    def fill(top: int) -> None:
        roots[top : top + BAND_ROWS] = np.sqrt(leveller.band(top) + _PEDESTAL) * _ROOT_SCALE + 0.5

    yield from in_threads("Evening out the light", fill, range(0, len(roots), BAND_ROWS))
    return cv2.copyMakeBorder(roots, *[_MARGIN] * 4, cv2.BORDER_REFLECT_101)


def _squared(roots: np.ndarray) -> np.ndarray:
    squares = np.square(np.maximum(roots, 0, out=roots), out=roots)
    scale, black = WHITE / _ROOT_SCALE**2, -WHITE * _PEDESTAL
    return cv2.addWeighted(squares, scale, squares, 0, black, dtype=cv2.CV_16U)


def _noise(roots: np.ndarray, centres: np.ndarray) -> float:
    """The variance of a fully lit pixel, from the finest ripple of one colour around `centres`."""
    x, y = np.rint(centres.T[..., None, None] + _MARGIN).astype(int)
    steps, ripple = np.array([-2, 0, 2]), np.array([1, -2, 1]) / np.sqrt(6)
    deviations = abs(roots[y + steps[:, None], x + steps] @ ripple @ ripple)
    # The median passes over edges. That of a normal distribution is 0.6745 standard deviations.
    return _LEAST_NOISE + float(np.median(deviations) / 0.6745 / _ROOT_SCALE / _DETAIL) ** 2


def _pixels_around(centre: np.ndarray, radius: float) -> np.ndarray:
    """(n, 2) whole (x, y) within `radius` of a `centre` in the first Bayer tile."""
    reach = np.arange(-ceil(radius), ceil(radius) + 2)
    pixels = np.dstack(np.meshgrid(reach, reach)).reshape(-1, 2)
    return pixels[np.hypot(*(pixels - centre).T) <= radius]


def _wiener_filter(
    pixels: np.ndarray,
    channels: np.ndarray,
    offsets: np.ndarray,
    profile: LensletProfile,
    noise: float,
) -> np.ndarray:
    """(3 × offsets, pixels) weights that give R, G and B at `offsets` from the lenslet's centre."""

    def covariance(places: np.ndarray, same_colour: np.ndarray) -> np.ndarray:
        x, y = (places[..., None, axis] - pixels[:, axis] for axis in range(2))
        apart = np.sqrt(x * x + y * y) / _DETAIL_PIXELS
        shared = (1 + apart) * np.exp(-apart)  # Matérn 3/2
        return shared + same_colour * (_OWN_DETAIL * shared + _OWN_MEAN)

    into_rim = np.maximum(np.hypot(*pixels.T) + 1 - profile.grid.pitch / 2, 0)
    doubt = noise / np.maximum(profile.brightness(pixels), _DIMMEST) ** 2 + _CROSSTALK * into_rim**2
    seen = covariance(pixels, channels[:, None] == channels) + np.diag(doubt)
    wanted = covariance(offsets[:, None], np.arange(3)[:, None] == channels)
    return product(wanted.reshape(-1, len(pixels)), inverse(seen)).astype(np.float32)
