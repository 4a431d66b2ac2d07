"""Reading stored pixels from compiled loops."""

from functools import cache

import numpy as np

from lfviewer.kernels import kernel
from lfviewer.lightfield import LightField
from lfviewer.pixels import srgb_to_linear, to_float

# A ray that misses its view counts only where no other ray is left, so borders never darken.
LAST_RESORT = np.float32(1e-7)


def pixel_rows(lf: LightField) -> np.ndarray:
    """Contiguous views as (rows, cols, height, 3·width), which loops read as flat rows."""
    return lf.views.reshape(*lf.views.shape[:3], -1)


@cache
def light_table(dtype: np.dtype, linear: bool) -> np.ndarray:
    """The float32 value in 0..1 of every stored one, in sRGB or in linear light."""
    encoded = to_float(np.arange(np.iinfo(dtype).max + 1, dtype=dtype))
    return srgb_to_linear(encoded) if linear else encoded


@kernel
def bracket(place: np.float32, size: int) -> tuple[np.uint32, np.uint32, np.float32, np.float32]:
    """The pixels on each side of `place`, the second's share, and how far in frame it lies."""
    last = np.float32(size - 1)
    inside = min(max(place, np.float32(0)), last)
    before = np.floor(inside)
    after = min(before + np.float32(1), last)
    presence = max(np.float32(1) - abs(place - inside), LAST_RESORT)
    return np.uint32(before), np.uint32(after), inside - before, presence
