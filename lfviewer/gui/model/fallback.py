"""Carrying on with the CPU when the GPU's memory runs out."""

from collections.abc import Callable
from dataclasses import dataclass

from lfviewer.gui.model.notices import Notice
from lfviewer.jobs import Job, Progress, Result

CPU_NOTICE = Notice("The GPU ran out of memory, so the work goes on more slowly on the CPU.")


@dataclass(frozen=True)
class MovedToCpu(Progress):
    """The job is starting again, on the CPU."""


def is_gpu_full(error: RuntimeError) -> bool:
    # CUDA, its libraries and Apple's backend raise different types, and share only these words.
    return any(words in str(error) for words in ("out of memory", "ALLOC_FAILED"))


def on_any_device(make_job: Callable[[str | None], Job[Result]]) -> Job[Result]:
    """Run `make_job(device)` on the fastest device, or else on the CPU."""
    try:
        return (yield from make_job(None))
    except RuntimeError as error:
        if not is_gpu_full(error):
            raise
    yield MovedToCpu("Moving to the CPU", 0)
    return (yield from make_job("cpu"))
