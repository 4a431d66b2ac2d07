"""Work on other threads: jobs that pause and cancel, and requests of which the newest wins."""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from lfviewer.gui.model import lazy_modules
from lfviewer.gui.model.work import Notice, failure_notice
from lfviewer.jobs import Job, Progress, Remark, finish


class Latest(QThread):
    """Holds one waiting request, which each newer one replaces.

    A request that has begun is finished and delivered, or a long drag would never show a frame.
    """

    delivered = Signal(object)
    failed = Signal(object)
    _done = Signal(int, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: tuple[int, Callable[[], Any]] | None = None
        self._wake = threading.Condition()
        self._stopping = False
        self._newest = self._answered = 0
        self._done.connect(self._relay)
        self.setStackSize(_STACK_BYTES)
        self.start()

    @property
    def busy(self) -> bool:
        return self._answered < self._newest

    def submit(self, work: Callable[[], Any]) -> None:
        """`work` runs on the thread, so it must hold its inputs and not read the state."""
        with self._wake:
            self._newest += 1
            self._waiting = self._newest, work
            self._wake.notify()

    def discard(self) -> None:
        """Deliver nothing that has been asked for so far."""
        with self._wake:
            self._waiting = None
            self._answered = self._newest

    def shut_down(self) -> None:
        self.discard()
        with self._wake:
            self._stopping = True
            self._wake.notify()
        self.wait()

    def run(self) -> None:
        while self._serve_next():
            pass

    def _serve_next(self) -> bool:
        with self._wake:
            self._wake.wait_for(lambda: self._waiting or self._stopping)
            if self._stopping or not self._waiting:
                return False
            (number, work), self._waiting = self._waiting, None
        try:
            self._done.emit(number, work(), None)
        except Exception as error:
            self._done.emit(number, None, error)
        return True

    def _relay(self, number: int, result: Any, error: Exception | None) -> None:
        if number > self._answered:
            self._answered = number
            if error:
                self.failed.emit(error)
            else:
                self.delivered.emit(result)


_NICENESS = 6
_STACK_BYTES = 2**24  # macOS gives Qt's threads 512 KB, too little for numba's compiler


class _CancelledError(Exception):
    """Unwinds a job from the record at which it was cancelled."""


class Task(QThread):
    """One job. Its signals arrive on the GUI thread, and it brings no outcome once cancelled."""

    progressed = Signal(object)
    succeeded = Signal(object)
    failed = Signal(object)
    withdrawn = Signal()
    """The user has cancelled it."""
    ended = Signal()
    _reported = Signal(object)

    def __init__(self, title: str, make_job: Callable[[], Job[Any]], parent: QObject) -> None:
        super().__init__(parent)
        self.title = title
        self.progress = Progress("", 0.0)
        self.cancelled = self.has_long_steps = self.uses_networks = False
        self._make_job = make_job
        self._outcome: tuple[Any, Exception | None] = (None, None)
        self._reasons_to_wait: set[str] = set()
        self._released = threading.Condition()
        self._reported.connect(self._relay_progress)
        self.finished.connect(self._relay_outcome)
        self.setStackSize(_STACK_BYTES)

    def hold(self, reason: str, held: bool) -> None:
        """Make the job wait at its next record, for as long as there is any reason to."""
        with self._released:
            (self._reasons_to_wait.add if held else self._reasons_to_wait.discard)(reason)
            self._released.notify()

    def cancel(self) -> None:
        with self._released:
            self.cancelled = True
            self._released.notify()

    def run(self) -> None:
        # A long step that has begun cannot wait, so it should lose to the picture. Linux ignores
        # Qt's priorities, and applies `nice` to this thread and those that it starts.
        if self.has_long_steps and sys.platform == "linux":
            os.nice(_NICENESS)
        try:
            if self.uses_networks:
                lazy_modules.load_networks()
            self._outcome = finish(self._make_job(), self._checkpoint), None
        except _CancelledError:
            pass
        except Exception as error:
            self._outcome = None, error

    def _checkpoint(self, progress: Progress) -> None:
        self._reported.emit(progress)
        with self._released:
            self._released.wait_for(lambda: self.cancelled or not self._reasons_to_wait)
        if self.cancelled:
            raise _CancelledError

    def _relay_progress(self, progress: Progress) -> None:
        if not self.cancelled:
            self.progress = progress
            self.progressed.emit(progress)

    def _relay_outcome(self) -> None:
        self.wait()
        (result, error), self._outcome = self._outcome, (None, None)
        # The job and its records may hold a whole light field.
        del self._make_job
        self.progress = Progress("", 1.0)
        if error and not self.cancelled:
            self.failed.emit(error)
        elif not self.cancelled:
            self.succeeded.emit(result)
        self.ended.emit()


class Tasks(QObject):
    """Every running task: starts them, tells the user of their failures, and ends them."""

    changed = Signal()

    def __init__(self, notify: Callable[[Notice], object], parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Task] = []
        self._workers: list[Latest] = []
        self._notify = notify
        self._giving_way = self._is_shut_down = False

    def start(
        self,
        title: str,
        make_job: Callable[[], Job[Any]],
        succeeded: Callable[[Any], object] = lambda result: None,
        failed: Callable[[Exception], object] | None = None,
        *,
        uses_networks: bool = False,
        has_long_steps: bool = False,
    ) -> Task:
        """`make_job` is called on the new thread. The status bar shows tasks that have a title."""
        task = Task(title, make_job, self)
        task.uses_networks, task.has_long_steps = uses_networks, has_long_steps
        task.succeeded.connect(succeeded)
        task.failed.connect(failed or (lambda error: self._notify(failure_notice(title, error))))
        task.progressed.connect(self._note_progress)
        task.ended.connect(self._forget_sender)
        task.hold("interaction", self._giving_way)
        if not self._is_shut_down:  # a timer may still fire in a closed window
            self.running.append(task)
            task.start(QThread.Priority.LowPriority)
        self.changed.emit()
        return task

    def call(
        self, work: Callable[[], Any], succeeded: Callable[[Any], object] = lambda result: None
    ) -> None:
        """A chore that has no progress to report, and always runs to its end."""

        def job() -> Job[Any]:
            yield from ()
            return work()

        self.start("", job, succeeded)

    def latest(self, activity: str, delivered: Callable[[Any], object]) -> Latest:
        worker = Latest(self)
        worker.delivered.connect(delivered)
        worker.failed.connect(lambda error: self._notify(failure_notice(activity, error)))
        self._workers.append(worker)
        return worker

    @property
    def busy(self) -> bool:
        return bool(self.running) or any(worker.busy for worker in self._workers)

    def give_way(self, giving_way: bool) -> None:
        """Leave the processor to the picture while the user drags something."""
        self._giving_way = giving_way
        for task in self.running:
            task.hold("interaction", giving_way)

    def cancel(self, *tasks: Task | None) -> None:
        """Cancel those of `tasks` that still run."""
        for task in self.running:
            if task in tasks:
                task.cancel()
        self.changed.emit()

    def withdraw(self, task: Task) -> None:
        """Cancel at the user's wish."""
        self.cancel(task)
        task.withdrawn.emit()

    def shut_down(self) -> None:
        self._is_shut_down = True
        self.cancel(*self.running)
        for task in self.running:
            task.wait()
        for worker in self._workers:
            worker.shut_down()

    def _note_progress(self, progress: Progress) -> None:
        if isinstance(progress, Remark):
            self._notify(Notice(progress.stage))
        self.changed.emit()

    def _forget_sender(self) -> None:
        task = self.sender()
        assert isinstance(task, Task)
        self.running.remove(task)
        task.deleteLater()
        self.changed.emit()
