"""Views as files store them (grey, weighted, linear or floating) turned into sRGB integers."""

import numpy as np

from lfviewer.formats.files import Entry
from lfviewer.formats.levels import is_stored_type, rescale, subsample, white_level
from lfviewer.formats.limits import check_size
from lfviewer.formats.profiles import gamma_table
from lfviewer.lightfield import LightField
from lfviewer.pixels import to_grey

_MIN_WEIGHT = 0.3
_BAND_SAMPLES = 2**21

# Mid grey is 0.18 in linear light and 0.46 in sRGB.
_BRIGHTEST_LINEAR_MEDIAN = 0.35


def unpack_views(
    source: Entry, samples: np.ndarray, linear: bool = False, *, full_range: bool = False
) -> LightField:
    """The field in (rows, cols, height, width, 1, 3 or 4) samples, which may be overwritten.

    A fourth channel is weight. uint16 may hold fewer bits, unless it is `linear` or `full_range`.
    """
    rows, cols, height, width, channels = samples.shape
    white = _white(samples, full_range or linear)
    is_short = is_stored_type(samples.dtype) and samples.itemsize == 2
    dtype = np.dtype(np.uint8 if white == 255 and not is_short else np.uint16)
    top = np.iinfo(dtype.name).max
    has_spare_bits = is_short and white < top
    table = gamma_table(1, dtype) if linear else None
    valid = _weighted_views(samples) if channels == 4 else np.ones((rows, cols), bool)
    if has_spare_bits:
        # Samples above white have underflowed: they are black, and spoil their views.
        table = np.pad(rescale(np.arange(white + 1), white), (0, top - white))
        sound = valid & (samples[..., :3].max(axis=(2, 3, 4)) <= white)
        valid = sound if sound.any() else valid
    views, flags = samples, samples.flags
    if not (channels == 3 and samples.dtype == dtype and flags.c_contiguous and flags.writeable):
        check_size(str(source), (rows, cols), (height, width), dtype.itemsize)
        views = np.empty((rows, cols, height, width, 3), dtype)
    elif table is None:
        return LightField(views)
    # Bands of pixel rows keep an interleaved source in the processor's cache.
    step = max(1, _BAND_SAMPLES // (rows * cols * width * channels))
    for y in range(0, height, step):
        band = samples[:, :, y : y + step, :, :3]
        if not is_stored_type(band.dtype):
            band = rescale(band, white, dtype)
        views[:, :, y : y + step] = band if table is None else table[band]
    return LightField(views, valid)


def looks_linear(samples: np.ndarray) -> bool:
    """Whether the centre view is as dark as linear light looks without a tone curve."""
    rows, cols, *_, channels = samples.shape
    centre = subsample(samples[rows // 2, cols // 2, ..., :3])
    centre = rescale(centre, _white(samples, full_range=True))
    return channels >= 3 and bool(np.median(to_grey(centre)) < _BRIGHTEST_LINEAR_MEDIAN)


def sample_weights(samples: np.ndarray) -> np.ndarray:
    """A sparse copy of the fourth channel: (rows, cols, height, width) finite float32."""
    return np.nan_to_num(subsample(samples[..., 3:])[..., 0], posinf=0, neginf=0)


def _weighted_views(samples: np.ndarray) -> np.ndarray:
    weights = sample_weights(samples).mean(axis=(2, 3))
    return weights >= min(_MIN_WEIGHT * weights.max(), weights.max())


def _white(samples: np.ndarray, full_range: bool) -> int:
    if full_range and is_stored_type(samples.dtype):
        return int(np.iinfo(samples.dtype).max)
    return white_level(samples[..., :3])
