"""One thread at a time on Apple's GPU, where two at once crash the process.

Other devices are never locked.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import TYPE_CHECKING

from lfviewer.jobs import Job, Result

if TYPE_CHECKING:
    import torch

_lock, _next_in_line = threading.Lock(), threading.Lock()
_this_thread = threading.local()


def exclusive(device: "torch.device") -> AbstractContextManager[None]:
    """Surrounds torch work on `device`. It may be nested, but must not span a yield."""
    return _holding(True) if device.type == "mps" else nullcontext()


def exclusive_job(job: Job[Result], device: "torch.device") -> Job[Result]:
    """Run `job` with the lock held for each step and free between them, where it may be paused."""
    return _each_step_within(job, lambda: exclusive(device))


def unlocked_job(job: Job[Result]) -> Job[Result]:
    """Run a part of an exclusive job without the lock, so that it may wait for other threads."""
    return _each_step_within(job, lambda: _holding(False))


def is_held() -> bool:
    """Whether the calling thread holds the lock."""
    return getattr(_this_thread, "holds", False)


def _each_step_within(
    job: Job[Result], context: Callable[[], AbstractContextManager[None]]
) -> Job[Result]:
    with closing(job):
        while True:
            with context():
                try:
                    progress = next(job)
                except StopIteration as end:
                    return end.value
            yield progress


@contextmanager
def _holding(wanted: bool) -> Iterator[None]:
    before = is_held()
    _hold(wanted)
    try:
        yield
    finally:
        _hold(before)


def _hold(wanted: bool) -> None:
    if wanted == is_held():
        return
    if wanted:
        # Python's locks are not fair: a job would take this one straight back and starve the rest.
        with _next_in_line:
            _lock.acquire()
    else:
        _lock.release()
    _this_thread.holds = wanted
