"""Views as files store them (grey, weighted, linear or floating) turned into sRGB integers."""

import numpy as np

from lfviewer.formats.files import Entry
from lfviewer.formats.limits import check_size
from lfviewer.lightfield import LightField
from lfviewer.pixels import linear_to_srgb, to_grey, to_integer

_MIN_WEIGHT = 0.3
_BAND_SAMPLES = 2**21

# Mid grey is 0.18 in linear light and 0.46 in sRGB.
_BRIGHTEST_LINEAR_MEDIAN = 0.35


def unpack_views(source: Entry, samples: np.ndarray, linear: bool = False) -> LightField:
    """The field in (rows, cols, height, width, 1, 3 or 4) samples. A fourth channel is weight."""
    rows, cols, height, width, channels = samples.shape
    ready = channels == 3 and samples.dtype in (np.uint8, np.uint16) and not linear
    if ready and samples.flags.c_contiguous and samples.flags.writeable:
        return LightField(samples)
    white = _white(samples)
    dtype = np.dtype(np.uint8 if white == 255 else np.uint16)
    check_size(str(source), (rows, cols), (height, width), dtype.itemsize)
    views = np.empty((rows, cols, height, width, 3), dtype)
    top = np.iinfo(dtype.name).max
    curve = to_integer(linear_to_srgb(np.arange(top + 1) / top), dtype) if linear else None
    # Bands of pixel rows keep an interleaved source in the processor's cache.
    step = max(1, _BAND_SAMPLES // (rows * cols * width * channels))
    for y in range(0, height, step):
        band = samples[:, :, y : y + step, :, :3]
        if band.dtype != dtype:
            band = to_integer(np.nan_to_num(band / white), dtype)
        views[:, :, y : y + step] = band if curve is None else curve[band]
    if channels < 4:
        return LightField(views)
    weights = np.nan_to_num(_sparse(samples)[..., 3]).mean(axis=(2, 3))
    return LightField(views, weights >= min(_MIN_WEIGHT * weights.max(), weights.max()))


def looks_linear(samples: np.ndarray) -> bool:
    """Whether the centre view is as dark as linear light looks without a tone curve."""
    rows, cols, *_, channels = samples.shape
    centre = _sparse(samples)[rows // 2, cols // 2, ..., :3] / _white(samples)
    return channels >= 3 and bool(np.median(to_grey(centre)) < _BRIGHTEST_LINEAR_MEDIAN)


def _white(samples: np.ndarray) -> int:
    """Full brightness, which for floats and wide integers only the values can tell."""
    if samples.dtype.kind == "u" and samples.dtype.itemsize <= 2:
        return int(np.iinfo(samples.dtype).max)
    colours = np.nan_to_num(_sparse(samples)[..., :3])
    if samples.dtype.kind == "f" and np.percentile(colours, 90) <= 2 and colours.max() < 32:
        return 1
    return 255 if np.percentile(colours, 99) <= 300 else 65535


def _sparse(samples: np.ndarray) -> np.ndarray:
    height, width = samples.shape[2:4]
    return samples[:, :, :: -(-height // 48), :: -(-width // 48)].astype(np.float32)
