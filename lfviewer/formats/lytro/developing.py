"""The steps from packed sensor pixels to views."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from lfviewer.formats.lytro.calibration import WhiteImage
from lfviewer.formats.lytro.colour import Colour
from lfviewer.formats.lytro.demosaicing import BAND_ROWS, WHITE, Demosaicer
from lfviewer.formats.lytro.evening import Evener
from lfviewer.formats.lytro.lenslets import LensletGrid, fit_grid, nominal_grid
from lfviewer.formats.lytro.picture import RawPicture
from lfviewer.formats.lytro.resampling import ViewSampler
from lfviewer.formats.lytro.vignetting import LensletProfile, white_shading
from lfviewer.formats.opening import CentreView
from lfviewer.jobs import Job, Progress, portion
from lfviewer.pixels import to_integer

Item = TypeVar("Item")

_DIMMEST_VIEW = 0.25
_MAX_WHITE_DRIFT = 0.1


class Developed(NamedTuple):
    views: np.ndarray
    valid: np.ndarray
    used_white: bool


def develop_job(picture: RawPicture, white: WhiteImage | None) -> Job[Developed]:
    sensor, colour = picture.sensor, Colour.of(picture)
    nominal = nominal_grid(picture.metadata, sensor.shape)
    mosaic = sensor.unpack(picture.pixels.read())
    yield Progress("Finding the lenslets", 0.05)
    own_grid = fit_grid(mosaic, nominal)
    flat = white.sensor.unpack(white.packed) if white else None
    white_grid = None if flat is None else fit_grid(flat, nominal)
    if flat is not None and white_grid and _agree(white_grid, own_grid, sensor.shape):
        profile, shading, used_white = (
            LensletProfile.measure(flat, white_grid),
            white_shading(flat),
            True,
        )
    else:
        profile, used_white = LensletProfile.measure(mosaic, own_grid or nominal), False
        shading = profile.shading
    demosaicer = Demosaicer(mosaic, sensor, colour.gains, shading)
    lenslets = yield from portion(_demosaic_job(demosaicer), 0.15, 0.45)
    views, valid = yield from portion(
        _views_job(lenslets, profile, colour, picture.quarter_turns), 0.45, 1
    )
    return Developed(views, valid, used_white)


def _agree(white: LensletGrid, own: LensletGrid | None, shape: tuple[int, int]) -> bool:
    """Dividing by another camera's white image would print its pattern on every view."""
    if own is None:
        return True
    drift = own.distance_to_centre(white.spread_centres(shape, 100)).mean()
    return drift <= _MAX_WHITE_DRIFT * white.pitch


def _demosaic_job(demosaicer: Demosaicer) -> Job[np.ndarray]:
    rgb = np.empty((*demosaicer.mosaic.shape, 3), np.uint16)

    def fill(top: int) -> None:
        rgb[top : top + BAND_ROWS] = demosaicer.band(top)

    yield from _on_every_core("Demosaicing", fill, range(0, len(rgb), BAND_ROWS))
    return rgb


def _views_job(
    lenslets: np.ndarray, profile: LensletProfile, colour: Colour, turns: int
) -> Job[tuple[np.ndarray, np.ndarray]]:
    pitch = profile.grid.pitch
    sampler = ViewSampler.covering(profile.grid, (lenslets.shape[0], lenslets.shape[1]))
    side = 2 * int(pitch / 2) + 1
    middle = side // 2
    offsets = np.rot90(sampler.pixel_offsets(side), turns)
    # Within half a pixel of a lenslet's rim, a view would mix in the next lenslet.
    valid = np.linalg.norm(offsets, axis=-1) <= pitch / 2 - 0.5
    valid &= profile.at(offsets) >= _DIMMEST_VIEW * profile.at(offsets[middle, middle])
    shape = sampler.shape[::-1] if turns % 2 else sampler.shape
    views = np.zeros((side, side, *shape, 3), np.uint16)
    evener = Evener(sampler.sample(lenslets, offsets[middle, middle]))

    def fill(view: tuple[int, int]) -> None:
        samples = sampler.sample(lenslets, offsets[view])
        balanced = cv2.multiply(
            samples, evener.gain(samples), scale=65535 / WHITE, dtype=cv2.CV_16U
        )
        square = sampler.to_square_pixels(colour.to_srgb(balanced))
        views[view] = np.rot90(to_integer(square, np.uint16), turns)

    fill((middle, middle))
    yield CentreView("Resampling views", 0, views[middle, middle])
    others = [(row, col) for row, col in np.argwhere(valid).tolist() if not row == col == middle]
    yield from _on_every_core("Resampling views", fill, others)
    return views, valid


def _on_every_core(stage: str, work: Callable[[Item], None], items: Sequence[Item]) -> Job[None]:
    pool = ThreadPoolExecutor(cv2.getNumThreads())
    try:
        for done, _ in enumerate(pool.map(work, items), start=1):
            yield Progress(stage, done / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
