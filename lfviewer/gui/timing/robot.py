"""Uses the window as a person would, and watches how it keeps up."""

import math
from collections.abc import Callable
from time import perf_counter

from PySide6.QtCore import QEvent, QEventLoop, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QWidget

from lfviewer.errors import LfviewerError
from lfviewer.gui.window import MainWindow

_TICK_MS = 2
_MOUSE_INTERVAL_S = 1 / 125
_SWEEP_S = 1.5


class Robot(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window, self.state = window, window.state
        self.frames = 0
        """Different pictures that have reached the screen."""
        self._painted = self.state.picture
        self._longest_stall, self._last_tick = 0.0, perf_counter()
        self._clock = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        self._clock.start()
        window.stage.picture.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and self.state.picture is not self._painted:
            self._painted = self.state.picture
            self.frames += 1
        return False

    def longest_stall(self) -> float:
        """The longest time, since the last call, for which the GUI thread took no event."""
        self._tick()
        stall, self._longest_stall = self._longest_stall, 0.0
        return stall

    def wait(self, until: Callable[[], object]) -> float:
        """Returns the seconds waited."""
        start = perf_counter()
        while not until():
            if self.state.notice and self.state.notice.is_failure:
                raise LfviewerError(self.state.notice.text)
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        return perf_counter() - start

    def rest(self, seconds: float) -> None:
        end = perf_counter() + seconds
        self.wait(lambda: perf_counter() >= end)

    def settle(self) -> None:
        for _ in range(2):
            self.rest(0.1)
            self.wait(lambda: not self.window.crew.busy)

    def until_painted(self, act: Callable[[], object]) -> float:
        """Seconds from an act until its picture is on the screen."""
        start, frames = perf_counter(), self.frames
        act()
        self.wait(lambda: self.frames > frames)
        return perf_counter() - start

    def mouse(self, kind: QEvent.Type, widget: QWidget, across: float, *, held: bool) -> None:
        place = QPointF(across * widget.width(), widget.height() / 2)
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        button = none if kind == QEvent.Type.MouseMove else left
        buttons, keys = left if held else none, Qt.KeyboardModifier.NoModifier
        event = QMouseEvent(kind, place, widget.mapToGlobal(place), button, buttons, keys)
        QApplication.sendEvent(widget, event)

    def drag(self, widget: QWidget, seconds: float) -> float:
        """Sweep to and fro at a mouse's rate, and let go. Returns the frames shown a second."""
        self.mouse(QEvent.Type.MouseButtonPress, widget, 0.5, held=True)
        start, frames, across = perf_counter(), self.frames, 0.5
        while (elapsed := perf_counter() - start) < seconds:
            across = 0.5 + 0.4 * math.sin(math.tau * (elapsed + 0.1) / _SWEEP_S)
            self.mouse(QEvent.Type.MouseMove, widget, across, held=True)
            self.rest(_MOUSE_INTERVAL_S)
        self.mouse(QEvent.Type.MouseButtonRelease, widget, across, held=False)
        return (self.frames - frames) / elapsed

    def _tick(self) -> None:
        now = perf_counter()
        self._longest_stall = max(self._longest_stall, now - self._last_tick)
        self._last_tick = now
