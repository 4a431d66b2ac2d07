import time
from dataclasses import dataclass

import pytest

from lfviewer.jobs import Progress, finish, in_threads, portion


@dataclass(frozen=True)
class Partial(Progress):
    value: int


def counting(log):
    try:
        for number in range(3):
            yield Partial("Counting", number / 2, number)
        return "done"
    finally:
        log.append("cleaned up")


def test_a_portion_rescales_fractions_and_keeps_partial_results():
    records = []
    assert finish(portion(counting([]), 0.5, 1), records.append) == "done"
    assert records == [Partial("Counting", 0.5 + number / 4, number) for number in range(3)]


def test_cancelling_a_portion_cleans_up_the_job_within():
    log = []
    inner = counting(log)
    job = portion(inner, 0, 1)
    next(job)
    job.close()
    assert log == ["cleaned up"]


def test_a_failing_report_cleans_up_the_job():
    log = []
    job = counting(log)
    with pytest.raises(ZeroDivisionError):
        finish(job, lambda progress: 1 / progress.value)
    assert log == ["cleaned up"]


def test_a_threaded_job_that_is_paused_stops_its_work():
    ran = []
    job = in_threads("Counting", ran.append, range(1000))
    next(job)
    time.sleep(0.1)
    assert len(ran) < 500
    finish(job)
    assert sorted(ran) == list(range(1000))
