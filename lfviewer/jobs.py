"""Long work is a generator: it yields progress records and returns its result.

Whoever iterates it may pause between records, or cancel by closing it.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from os import cpu_count
from typing import TypeVar

Result = TypeVar("Result")
Item = TypeVar("Item")

_ITEMS_PER_THREAD = 8  # each thread holds a spare view, which must stay a small share of them all


@dataclass(frozen=True)
class Progress:
    """How far a job has come. Jobs with partial results to show yield a subclass."""

    stage: str
    fraction: float


Job = Generator[Progress, None, Result]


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


def relay(job: Job[Result], retell: Callable[[Progress], Iterable[Progress]]) -> Job[Result]:
    """Run `job` within another, yielding what `retell` makes of each of its records."""
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value
            yield from retell(progress)


def portion(job: Job[Result], start: float, stop: float) -> Job[Result]:
    """Run `job` as the part of a larger one that lies between two fractions."""
    return relay(job, lambda p: [replace(p, fraction=start + (stop - start) * p.fraction)])


def in_threads(stage: str, work: Callable[[Item], None], items: Sequence[Item]) -> Job[None]:
    """Do `work` on `items` side by side, as OpenCV and numba can without the interpreter's lock."""
    pool = ThreadPoolExecutor(max(1, min(cpu_count() or 1, len(items) // _ITEMS_PER_THREAD)))
    try:
        for done, _ in enumerate(pool.map(work, items), 1):
            yield Progress(stage, done / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
