"""Running a compiled row kernel on every core."""

from _thread import start_new_thread
from collections.abc import Callable
from queue import SimpleQueue

import cv2

_BAND_ROWS = 16


def in_bands(kernel: Callable[[int, int], None], height: int) -> None:
    """Call `kernel(top, bottom)`, which must release the GIL, on bands of rows at once.

    numba's own parallel loops may abort the process when two threads use them together.
    """
    tops = range(0, height, _BAND_ROWS)
    waiting, outcomes = iter(tops), SimpleQueue[Exception | None]()

    def work() -> None:
        for top in waiting:
            try:
                kernel(top, min(top + _BAND_ROWS, height))
            except Exception as error:
                outcomes.put(error)
            else:
                outcomes.put(None)

    # `threading` waits for a thread to start and to end, which on a busy core takes longer than a
    # frame. Here only bands are waited for, and a thread that comes late finds none and ends.
    for _ in range(min(cv2.getNumThreads(), len(tops)) - 1):
        start_new_thread(work, ())
    work()
    for error in filter(None, [outcomes.get() for _ in tops]):
        raise error
