"""The steps from packed sensor pixels to views."""

from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.formats.lytro.calibration import WhiteImage
from lfviewer.formats.lytro.colour import Colour
from lfviewer.formats.lytro.demosaicing import BAND_ROWS, WHITE, Demosaicer
from lfviewer.formats.lytro.evening import Evener
from lfviewer.formats.lytro.lenslets import fit_grid, nominal_grid
from lfviewer.formats.lytro.picture import RawPicture
from lfviewer.formats.lytro.resampling import ViewSampler
from lfviewer.formats.lytro.vignetting import Vignetting, from_picture, from_white_image
from lfviewer.formats.stored import CentreView
from lfviewer.jobs import Job, Progress, in_threads, portion
from lfviewer.pixels import to_integer


class Developed(NamedTuple):
    views: np.ndarray
    valid: np.ndarray
    used_white: bool


def develop_job(picture: RawPicture, packed: bytes, white: WhiteImage | None) -> Job[Developed]:
    sensor, colour = picture.sensor, Colour.of(picture)
    nominal = nominal_grid(picture.metadata, sensor.shape)
    mosaic = sensor.unpack(packed)
    yield Progress("Finding the lenslets", 0.05)
    seen = fit_grid(mosaic, nominal)
    calibrated = white and from_white_image(white.sensor.unpack(white.packed), nominal, seen)
    vignetting = calibrated or from_picture(mosaic, seen or nominal)
    demosaicer = Demosaicer(mosaic, sensor, colour.gains, vignetting.shading)
    lenslets = yield from portion(_demosaic_job(demosaicer), 0.15, 0.4)
    views_job = _views_job(lenslets, vignetting, colour, picture.quarter_turns)
    return (yield from portion(views_job, 0.4, 1))


def _demosaic_job(demosaicer: Demosaicer) -> Job[np.ndarray]:
    rgb = np.empty((*demosaicer.mosaic.shape, 3), np.uint16)

    def fill(top: int) -> None:
        rgb[top : top + BAND_ROWS] = demosaicer.band(top)

    yield from in_threads("Demosaicing", fill, range(0, len(rgb), BAND_ROWS))
    return rgb


def _views_job(
    lenslets: np.ndarray, vignetting: Vignetting, colour: Colour, turns: int
) -> Job[Developed]:
    sampler = ViewSampler.covering(vignetting.profile.grid, (lenslets.shape[0], lenslets.shape[1]))
    offsets = np.rot90(sampler.offsets, turns)
    valid = vignetting.profile.is_lit(offsets)
    centre = (len(valid) // 2,) * 2
    shape = sampler.shape[::-1] if turns % 2 else sampler.shape
    views = np.zeros((*valid.shape, *shape, 3), np.uint16)
    evener = None if vignetting.calibrated else Evener(sampler.sample(lenslets, offsets[centre]))

    def fill(number: int) -> None:
        view = divmod(number, len(valid))
        samples = sampler.sample(lenslets, offsets[view])
        gain = evener.gain(samples) if evener else (1, 1, 1, 0)
        clipped = cv2.multiply(samples, gain, scale=65535 / WHITE, dtype=cv2.CV_16U)
        square = sampler.to_square_pixels(colour.to_srgb(clipped))
        views[view] = np.rot90(to_integer(square, np.uint16), turns)

    fill(valid.size // 2)
    yield CentreView("Resampling views", 0, views[centre])
    others = [number for number in np.flatnonzero(valid).tolist() if number != valid.size // 2]
    yield from in_threads("Resampling views", fill, others)
    return Developed(views, valid, vignetting.calibrated)
