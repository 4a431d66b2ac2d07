"""Compiling loops over pixels, and running them on every core."""

import threading
from collections.abc import Callable
from queue import SimpleQueue

import cv2
import numba

kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
"""Compiles a function that releases the GIL. It may assume that no value is NaN or infinite."""

WORKER_NAME = "lfviewer-rows"
"""The name of the daemon threads that `parallel_rows` starts on first use and then keeps."""

_BAND_ROWS = 16
_requests = SimpleQueue[Callable[[], None]]()
_starting = threading.Lock()


def parallel_rows(work: Callable[[int, int], None], height: int, band: int = _BAND_ROWS) -> None:
    """Call `work(top, bottom)`, which must release the GIL, on bands of rows at once.

    numba's own parallel loops may abort the process when two threads use them together.
    """
    tops = range(0, height, band)
    waiting, outcomes = iter(tops), SimpleQueue[Exception | None]()

    def take_bands() -> None:
        for top in waiting:
            try:
                work(top, min(top + band, height))
            except Exception as error:
                outcomes.put(error)
            else:
                outcomes.put(None)

    workers = min(cv2.getNumThreads(), len(tops)) - 1
    _start_workers(workers)
    # On a busy core, waking a thread can take longer than a frame. So the caller takes bands too
    # and waits only for bands, and a worker that comes late finds none left.
    for _ in range(workers):
        _requests.put(take_bands)
    take_bands()
    for error in filter(None, [outcomes.get() for _ in tops]):
        raise error


def _start_workers(count: int) -> None:
    with _starting:
        running = sum(thread.name == WORKER_NAME for thread in threading.enumerate())
        for _ in range(count - running):
            threading.Thread(target=_serve, name=WORKER_NAME, daemon=True).start()


def _serve() -> None:
    while True:
        _requests.get()()
