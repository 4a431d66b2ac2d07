"""From a raw picture to its light field, through the cache, or to a thumbnail."""

import json
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from lfviewer.cache import ArrayCache, content_key
from lfviewer.formats.files import Entry
from lfviewer.formats.limits import check_memory
from lfviewer.formats.lytro.calibration import WhiteImage, find_white_image
from lfviewer.formats.lytro.capture import capture_of
from lfviewer.formats.lytro.colour import Colour
from lfviewer.formats.lytro.demosaicing import WHITE, demosaic_job
from lfviewer.formats.lytro.lenslets import fit_grid, nominal_grid
from lfviewer.formats.lytro.levelling import Leveller
from lfviewer.formats.lytro.raw_picture import RawPicture, read_raw_picture
from lfviewer.formats.lytro.view_gain import ViewGain
from lfviewer.formats.lytro.view_sampler import ViewSampler
from lfviewer.formats.lytro.vignetting import from_picture, from_white_image
from lfviewer.formats.read_result import CentreView
from lfviewer.jobs import Job, Progress, in_threads, portion
from lfviewer.lightfield import LightField, Origin
from lfviewer.pixels import to_integer

CACHE = ArrayCache("lytro", max_bytes=2_000_000_000)

# Raised whenever decoding gives other pixels, so that older entries are not served.
_DECODER_VERSION = "3"
_PEAK_BYTES_PER_PIXEL = 24

_THUMBNAIL_SIDE = 256
# The dark rims of the lenslets take this much of the light that their centres get.
_MEAN_SHADING = 0.7


class _Decoded(NamedTuple):
    views: np.ndarray
    valid: np.ndarray
    used_white: bool


def decode_job(path: str | Entry) -> Job[LightField]:
    """16-bit sRGB views. The optics fix their orientation, so none needs detecting."""
    picture = read_raw_picture(Path(path).absolute() if isinstance(path, str | Path) else path)
    height, width = picture.sensor.shape
    check_memory(str(path), height * width * _PEAK_BYTES_PER_PIXEL)
    yield Progress("Reading the raw picture", 0)
    packed = picture.pixels.read()
    white, why_none = find_white_image(picture)
    key = content_key(
        _DECODER_VERSION,
        packed,
        json.dumps(picture.metadata.value),
        *((white.name, white.packed) if white else ()),
    )
    if stored := CACHE.get(key):
        valid, used_white = stored["valid"], bool(stored["used_white"])
        views = np.zeros((*valid.shape, *stored["views"].shape[1:]), np.uint16)
        views[valid] = stored["views"]
        yield CentreView("Reading the kept copy", 1, views[len(views) // 2, len(views) // 2])
    else:
        views, valid, used_white = yield from portion(
            _decode_sensor_job(picture, packed, white), 0, 0.95
        )
        yield Progress("Keeping a copy for next time", 0.95)
        CACHE.put(key, {"views": views[valid], "valid": valid, "used_white": used_white})
    if white and used_white:
        calibration = white.name
    else:
        cause = f"the {white.name} does not match this picture's lenslets" if white else why_none
        calibration = f"no white image ({cause})" if cause else "no white image"
    kind = f"Lytro {picture.camera} raw, {calibration}"
    reason = "fixed by the camera's optics"
    origin = Origin(Path(str(path)), kind, orientation_reason=reason, capture=capture_of(picture))
    return LightField(views, valid, origin=origin)


def thumbnail(path: str | Entry) -> np.ndarray:
    """uint8 RGB, 256 pixels on its longer side."""
    picture = read_raw_picture(Path(path) if isinstance(path, str) else path)
    sensor, colour = picture.sensor, Colour.of(picture)
    mosaic = sensor.unpack(picture.pixels.read())
    size = [round(side * _THUMBNAIL_SIDE / max(sensor.shape)) for side in sensor.shape[::-1]]
    # Nothing clipped is raised here, so white is where the first colour fills.
    first_full = max(colour.gains.min() / _MEAN_SHADING, 1)
    colour = replace(colour, ceiling=min(colour.ceiling, first_full))
    scales = colour.gains / (sensor.white - sensor.black) / _MEAN_SHADING / colour.ceiling
    planes = {
        name: scales[y, x] * _shrink(mosaic[y::2, x::2], size)
        for y, names in enumerate(sensor.tile)
        for x, name in enumerate(names)
    }
    balanced = to_integer(np.dstack([planes["r"], planes["gr"], planes["b"]]), np.uint16)
    return to_integer(np.rot90(colour.to_srgb(balanced), picture.quarter_turns).copy())


def _shrink(plane: np.ndarray, size: list[int]) -> np.ndarray:
    # Averaging boxes alone would beat against the lenslets.
    return cv2.resize(cv2.pyrDown(cv2.pyrDown(plane)), size, interpolation=cv2.INTER_AREA)


def _decode_sensor_job(
    picture: RawPicture, packed: bytes, white: WhiteImage | None
) -> Job[_Decoded]:
    sensor, colour = picture.sensor, Colour.of(picture)
    nominal = nominal_grid(picture.metadata, sensor.shape)
    mosaic = sensor.unpack(packed)
    yield Progress("Finding the lenslets", 0.05)
    seen = fit_grid(mosaic, nominal)
    calibrated = white and from_white_image(white.sensor.unpack(white.packed), nominal, seen)
    vignetting = calibrated or from_picture(mosaic, seen or nominal)
    leveller = Leveller(mosaic, sensor, colour, vignetting)
    return (yield from portion(_views_job(leveller, picture.quarter_turns), 0.15, 1))


def _views_job(leveller: Leveller, turns: int) -> Job[_Decoded]:
    colour, vignetting = leveller.colour, leveller.vignetting
    sampler = ViewSampler.covering(vignetting.profile.grid, leveller.sensor.shape)
    lit = vignetting.profile.is_lit(sampler.offsets)
    job = demosaic_job(leveller, sampler.centres, sampler.offsets[lit])
    hexagonal = yield from portion(job, 0, 0.5)
    valid, places = np.rot90(lit, turns), [(row, col) for row, col in np.argwhere(lit).tolist()]
    centre = places.index((len(lit) // 2,) * 2)
    shape = sampler.shape[::-1] if turns % 2 else sampler.shape
    views = np.zeros((*valid.shape, *shape, 3), np.uint16)
    as_on_sensor = np.rot90(np.rot90(views, -turns), -turns, (2, 3))
    view_gain = None if vignetting.calibrated else ViewGain(hexagonal[centre])
    scale = 65535 / (WHITE * colour.ceiling)

    def fill(number: int) -> None:
        samples = hexagonal[number]
        gain = view_gain.fit(samples) if view_gain else (1, 1, 1, 0)
        clipped = cv2.multiply(samples, gain, scale=scale, dtype=cv2.CV_16U)
        square = sampler.to_square_pixels(colour.to_srgb(clipped))
        as_on_sensor[places[number]] = to_integer(square, np.uint16)

    fill(centre)
    yield CentreView("Resampling views", 0.5, views[places[centre]])
    others = [number for number in range(len(places)) if number != centre]
    yield from portion(in_threads("Resampling views", fill, others), 0.5, 1)
    return _Decoded(views, valid, vignetting.calibrated)
