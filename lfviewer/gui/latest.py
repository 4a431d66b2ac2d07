"""A thread on which the newest request always wins."""

import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal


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
