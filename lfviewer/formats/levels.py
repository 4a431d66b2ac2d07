"""Which stored value is white, where a file does not say."""

import numpy as np

from lfviewer.pixels import to_integer

_SAMPLE_SIDE = 48
_WHITES = (2**8 - 1, 2**10 - 1, 2**12 - 1)
_WHITE_14, _WHITE_16 = 2**14 - 1, 2**16 - 1

# A 16-bit picture that peaks under 2¹² is black on screen, but one under 2¹⁴ may only be dark.
_LEAST_14_BIT_PEAK = 0.85 * _WHITE_14

_BRIGHTEST_UNIT_MEDIAN = 2
_BRIGHTEST_UNIT_PEAK = 32
_BYTE_OVERSHOOT = 300
_UNDERFLOW = 2**16 - 1024


def white_level(colours: np.ndarray) -> int:
    """One white for all (..., height, width, channels) colours, judged by their values."""
    if is_stored_type(colours.dtype):
        return 255 if colours.itemsize == 1 else _uint16_white(colours)
    values = subsample(colours)
    values = values[np.isfinite(values)]
    if not (values > 0).any():
        return 1 if colours.dtype.kind == "f" else 255
    # Percentiles keep highlights, which floats leave unclipped, from setting the scale.
    bright, brighter, peak = np.percentile(values, (98, 99, 99.9))
    is_unit = np.median(values[values > 0]) <= _BRIGHTEST_UNIT_MEDIAN
    if np.array_equal(values, np.rint(values)):
        bright = peak = values.max()
    if colours.dtype.kind == "f" and is_unit and bright < _BRIGHTEST_UNIT_PEAK:
        return 1
    return 255 if brighter <= _BYTE_OVERSHOOT else _white_above(peak)


def is_stored_type(dtype: np.dtype) -> bool:
    """Whether this is uint8 or uint16, in either byte order."""
    return dtype.kind == "u" and dtype.itemsize <= 2


def rescale(samples: np.ndarray, white: int, dtype: np.dtype | type = np.uint16) -> np.ndarray:
    """Integers whose full range stands for 0..`white`. Brighter values clip, and NaN is black."""
    scaled = np.clip(samples, 0, np.float32(white)).astype(np.float32, copy=False)
    return to_integer(np.fmax(scaled / white, 0), dtype)


def subsample(samples: np.ndarray) -> np.ndarray:
    """A sparse float32 copy of (..., height, width, channels) samples."""
    height, width = samples.shape[-3:-1]
    sparse = samples[..., :: -(-height // _SAMPLE_SIDE), :: -(-width // _SAMPLE_SIDE), :]
    with np.errstate(over="ignore"):
        return sparse.astype(np.float32)


def _uint16_white(colours: np.ndarray) -> int:
    """No sample of a shallower depth passes its white, so one highlight proves 16 bits."""
    centre = colours[tuple(length // 2 for length in colours.shape[:-3])]
    if subsample(centre).max() > _WHITE_14:
        return _WHITE_16
    peaks = colours.max(axis=(-3, -2, -1))
    peak = peaks.max()
    if peak >= _UNDERFLOW and centre.max() <= _WHITE_14:
        # Subtracting a dark frame makes unlit views wrap around to just under 2¹⁶.
        medians = np.median(subsample(colours), axis=(-3, -2, -1))
        if ((medians >= _UNDERFLOW) & (medians < _WHITE_16)).any():
            peak = np.percentile(peaks[peaks <= _WHITE_14], 90)
    white = _white_above(peak)
    widened_from_bytes = white < _WHITE_16 and np.gcd.reduce(centre, axis=None) in (256, 257)
    return _WHITE_16 if widened_from_bytes else white


def _white_above(peak: float) -> int:
    deepest = _WHITE_14 if _LEAST_14_BIT_PEAK <= peak <= _WHITE_14 else _WHITE_16
    return next((white for white in _WHITES if peak <= white), deepest)
