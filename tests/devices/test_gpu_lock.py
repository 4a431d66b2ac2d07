from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from lfviewer import gpu_lock
from lfviewer.gpu_lock import exclusive, exclusive_job, is_held, unlocked_job
from lfviewer.jobs import Progress, finish

MPS = torch.device("mps")
PATIENCE_S = 20


@pytest.fixture
def other_thread():
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit


def frame(log, device=MPS):
    with exclusive(device):
        log.append("frame")


def job_of(*steps):
    for step in steps:
        step()
        yield Progress("Working", 0)
    return "done"


def test_a_frame_waits_for_a_jobs_step_and_goes_before_the_next(other_thread):
    log = []

    def first_step():
        waiting = other_thread(frame, log)
        while not (gpu_lock._next_in_line.locked() or waiting.done()):
            pass
        log.append("first")

    assert finish(exclusive_job(job_of(first_step, lambda: log.append("second")), MPS)) == "done"
    assert log == ["first", "frame", "second"]


def test_paused_jobs_hold_nothing_however_nested(other_thread):
    log = []
    job = exclusive_job(exclusive_job(job_of(lambda: log.append(is_held())), MPS), MPS)
    next(job)
    other_thread(frame, log).result(PATIENCE_S)
    assert log == [True, "frame"]


def test_a_failing_job_gives_the_lock_back(other_thread):
    log = []
    with pytest.raises(ZeroDivisionError):
        finish(exclusive_job(job_of(lambda: 1 / 0), MPS))
    other_thread(frame, log).result(PATIENCE_S)
    assert log == ["frame"]


def test_an_unlocked_part_may_wait_for_another_thread(other_thread):
    log = []

    def job():
        yield from unlocked_job(job_of(lambda: other_thread(frame, log).result(PATIENCE_S)))
        log.append(is_held())

    finish(exclusive_job(job(), MPS))
    assert log == ["frame", True]


@pytest.mark.parametrize("name", ["cpu", "cuda"])
def test_other_devices_never_wait(other_thread, name):
    log = []
    with exclusive(MPS):
        other_thread(frame, log, torch.device(name)).result(PATIENCE_S)
    assert log == ["frame"]
