"""From a raw picture to its light field, through the cache."""

from pathlib import Path

import numpy as np

from lfviewer.cache import ArrayCache, content_key
from lfviewer.formats.files import Entry
from lfviewer.formats.limits import check_memory
from lfviewer.formats.lytro.calibration import find_white_image
from lfviewer.formats.lytro.developing import develop_job
from lfviewer.formats.lytro.picture import read_picture
from lfviewer.formats.stored import CentreView
from lfviewer.jobs import Job, Progress, portion
from lfviewer.lightfield import LightField, Origin

CACHE = ArrayCache("lytro", max_bytes=2_000_000_000)

# Raised whenever decoding gives other pixels, so that older entries are not served.
_DECODER_VERSION = "1"
_PEAK_BYTES_PER_PIXEL = 24


def decode_job(path: str | Entry) -> Job[LightField]:
    """16-bit sRGB views. The optics fix their orientation, so none needs detecting."""
    picture = read_picture(Path(path).absolute() if isinstance(path, str | Path) else path)
    height, width = picture.sensor.shape
    check_memory(str(path), height * width * _PEAK_BYTES_PER_PIXEL)
    yield Progress("Reading the raw picture", 0)
    packed, white = picture.pixels.read(), find_white_image(picture)
    key = content_key(
        _DECODER_VERSION,
        packed,
        picture.metadata_hash,
        *((white.name, white.packed) if white else ()),
    )
    if stored := CACHE.get(key):
        valid, used_white = stored["valid"], bool(stored["used_white"])
        views = np.zeros((*valid.shape, *stored["views"].shape[1:]), np.uint16)
        views[valid] = stored["views"]
        yield CentreView("Reading the kept copy", 1, views[len(views) // 2, len(views) // 2])
    else:
        views, valid, used_white = yield from portion(develop_job(picture, packed, white), 0, 0.95)
        yield Progress("Keeping a copy for next time", 0.95)
        CACHE.put(key, {"views": views[valid], "valid": valid, "used_white": used_white})
    kind = f"Lytro {picture.camera} raw, {white.name if white and used_white else 'no white image'}"
    origin = Origin(Path(str(path)), kind, orientation_reason="fixed by the camera's optics")
    return LightField(views, valid, origin=origin)
