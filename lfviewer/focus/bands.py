"""Running a compiled row kernel on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import cv2

_BAND_ROWS = 32


def in_bands(kernel: Callable[[int, int], None], height: int) -> None:
    """Call `kernel(top, bottom)`, which must release the GIL, on bands of rows at once.

    numba's own parallel loops may abort the process when two threads use them together.
    """
    tops = range(0, height, _BAND_ROWS)
    # Threads draw from one iterator, so a core that is busy with other work holds nothing up.
    waiting = iter(tops)

    def work() -> None:
        for top in waiting:
            kernel(top, min(top + _BAND_ROWS, height))

    threads = max(1, min(cv2.getNumThreads(), len(tops)))
    with ThreadPoolExecutor(threads) as pool:
        helpers = [pool.submit(work) for _ in range(threads - 1)]
        work()
        for helper in helpers:
            helper.result()
