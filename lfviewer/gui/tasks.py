"""Jobs on threads of their own, which pause and cancel between two progress records."""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from lfviewer.gui.model.fallback import CPU_NOTICE, MovedToCpu
from lfviewer.gui.model.notices import Notice, failure_notice
from lfviewer.jobs import Job, Progress, finish

_NICENESS = 6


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
        self.cancelled = self.has_long_steps = False
        self._make_job = make_job
        self._outcome: tuple[Any, Exception | None] = (None, None)
        self._reasons_to_wait: set[str] = set()
        self._released = threading.Condition()
        self._reported.connect(self._relay_progress)
        self.finished.connect(self._relay_outcome)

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
        self._notify = notify
        self._giving_way = self._is_shut_down = False

    def start(
        self,
        title: str,
        make_job: Callable[[], Job[Any]],
        succeeded: Callable[[Any], object] = lambda result: None,
        failed: Callable[[Exception], object] | None = None,
        *,
        has_long_steps: bool = False,
    ) -> Task:
        """`make_job` is called on the new thread. The status bar shows tasks that have a title."""
        task = Task(title, make_job, self)
        task.has_long_steps = has_long_steps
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

    def _note_progress(self, progress: Progress) -> None:
        if isinstance(progress, MovedToCpu):
            self._notify(CPU_NOTICE)
        self.changed.emit()

    def _forget_sender(self) -> None:
        task = self.sender()
        assert isinstance(task, Task)
        self.running.remove(task)
        task.deleteLater()
        self.changed.emit()
