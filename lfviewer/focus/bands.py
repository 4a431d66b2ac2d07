"""Running a compiled row kernel on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import cv2
import numpy as np

_MIN_BAND_ROWS = 32


def in_bands(kernel: Callable[[int, int], None], height: int) -> None:
    """Call `kernel(top, bottom)` on bands of rows at once. It must release the GIL.

    numba's own parallel loops abort the process when two threads use them together.
    """
    count = max(1, min(cv2.getNumThreads(), height // _MIN_BAND_ROWS))
    first, *others = pairwise(np.linspace(0, height, count + 1, dtype=int).tolist())
    with ThreadPoolExecutor(count) as pool:
        started = [pool.submit(kernel, *band) for band in others]
        kernel(*first)
        for band in started:
            band.result()
