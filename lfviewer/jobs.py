"""Long work is a generator: it yields progress records and returns its result.

Whoever iterates it may pause between records, or cancel by closing it.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypeVar

Result = TypeVar("Result")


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


def portion(job: Job[Result], start: float, stop: float) -> Job[Result]:
    """Run `job` as the part of a larger one that lies between two fractions."""
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value
            yield replace(progress, fraction=start + (stop - start) * progress.fraction)
