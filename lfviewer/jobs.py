"""Long work is a generator: it yields progress records and returns its result.

Whoever iterates it may pause between records, or cancel by closing it.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from os import cpu_count
from typing import Any, TypeVar

from lfviewer.errors import is_gpu_full

Result = TypeVar("Result")
Item = TypeVar("Item")

_ITEMS_PER_THREAD = 8  # each thread holds a spare view, which must stay a small share of them all
_AHEAD_PER_THREAD = 6


@dataclass(frozen=True)
class Progress:
    """How far a job has come. Jobs with partial results to show yield a subclass."""

    stage: str
    fraction: float


@dataclass(frozen=True)
class Remark(Progress):
    """Its `stage` is a sentence that the user should read, whatever else of a job is shown."""

    fraction: float = 0.0


Job = Generator[Progress, None, Result]
ON_THE_CPU = Remark("The GPU ran out of memory, so the work goes on more slowly on the CPU.")


def finish(job: Job[Result], report: Callable[[Progress], object] | None = None) -> Result:
    """Run `job` to its end, handing each record to `report`."""
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value
            if report:
                report(progress)


def done(result: Result) -> Job[Result]:
    """A job with nothing left to do."""
    yield from ()
    return result


def relay(job: Job[Result], retell: Callable[[Progress], Iterable[Progress]]) -> Job[Result]:
    """Run `job` within another, yielding what `retell` makes of each of its records."""
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value
            yield from retell(progress)


def with_cpu_fallback(make_job: Callable[[Any], Job[Result]], device: Any) -> Job[Result]:
    """Run `make_job(device)`, and again on the CPU if a GPU runs out of memory."""
    try:
        return (yield from make_job(device))
    except RuntimeError as error:
        if str(device) == "cpu" or not is_gpu_full(error):
            raise
    yield ON_THE_CPU
    return (yield from make_job("cpu"))


def portion(job: Job[Result], start: float, stop: float) -> Job[Result]:
    """Run `job` as the part of a larger one that lies between two fractions."""
    return relay(job, lambda p: [replace(p, fraction=start + (stop - start) * p.fraction)])


def in_threads(stage: str, work: Callable[[Item], None], items: Sequence[Item]) -> Job[None]:
    """Do `work` on `items` side by side, as OpenCV and numba can without the interpreter's lock."""
    threads = max(1, min(cpu_count() or 1, len(items) // _ITEMS_PER_THREAD))
    pool = ThreadPoolExecutor(threads)
    # Only a few items are handed out ahead, so that the work stops when the job is paused.
    waiting = (pool.submit(work, item) for item in items)
    try:
        started = deque(islice(waiting, _AHEAD_PER_THREAD * threads))
        for done in range(1, len(items) + 1):
            started.popleft().result()
            started.extend(islice(waiting, 1))
            yield Progress(stage, done / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
