"""Drives the real window as a person would, and times it. It needs a display, or Xvfb."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import is_not
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QWidget

from lfviewer.errors import LfviewerError
from lfviewer.export import EXPORTS
from lfviewer.gui.application import begin_work, make_application
from lfviewer.gui.model.state import Mode, Tool
from lfviewer.gui.widgets.sliders import Slider
from lfviewer.gui.window import MainWindow

_TICK_MS = 2
_MOUSE_INTERVAL_S = 1 / 125
_SWEEP_S = 1.5


class WindowDriver(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window, self.state = window, window.state
        self.frames = 0
        """Different pictures that have reached the screen."""
        self._painted = self._shown()
        self._longest_stall, self._last_tick = 0.0, perf_counter()
        self._clock = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._tick)
        self._clock.start()
        window.canvas.picture.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and any(map(is_not, self._shown(), self._painted)):
            self._painted = self._shown()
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
            if (notice := self.state.notice()) and notice.is_failure:
                raise LfviewerError(notice.text)
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        return perf_counter() - start

    def rest(self, seconds: float) -> None:
        end = perf_counter() + seconds
        self.wait(lambda: perf_counter() >= end)

    def settle(self) -> None:
        for _ in range(2):
            self.rest(0.1)
            self.wait(lambda: not self.window.controllers.tasks.busy)

    def until_painted(self, act: Callable[[], object]) -> float:
        """Seconds from an act until its picture is on the screen."""
        start, frames = perf_counter(), self.frames
        act()
        self.wait(lambda: self.frames > frames)
        return perf_counter() - start

    def mouse(
        self, kind: QEvent.Type, widget: QWidget, across: float, down: float = 0.5, *, held: bool
    ) -> None:
        place = QPointF(across * widget.width(), down * widget.height())
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        button = none if kind == QEvent.Type.MouseMove else left
        buttons, keys = left if held else none, Qt.KeyboardModifier.NoModifier
        event = QMouseEvent(kind, place, widget.mapToGlobal(place), button, buttons, keys)
        QApplication.sendEvent(widget, event)

    def drag(
        self, widget: QWidget, seconds: float, rows: tuple[float, float] = (0.5, 0.5)
    ) -> float:
        """Sweep to and fro at a mouse's rate, and let go. Returns the frames shown a second.

        It goes between `rows`, in shares of the height, so that a brush never retraces its stroke.
        """
        self.mouse(QEvent.Type.MouseButtonPress, widget, 0.5, rows[0], held=True)
        start, frames, across = perf_counter(), self.frames, 0.5
        while (elapsed := perf_counter() - start) < seconds:
            across = 0.5 + 0.4 * math.sin(math.tau * (elapsed + 0.1) / _SWEEP_S)
            down = rows[0] + (rows[1] - rows[0]) * elapsed / seconds
            self.mouse(QEvent.Type.MouseMove, widget, across, down, held=True)
            self.rest(_MOUSE_INTERVAL_S)
        self.mouse(QEvent.Type.MouseButtonRelease, widget, across, held=False)
        return (self.frames - frames) / elapsed

    def _shown(self) -> tuple[object, object]:
        return self.state.canvas.picture(), self.state.layers.overlay()

    def _tick(self) -> None:
        now = perf_counter()
        self._longest_stall = max(self._longest_stall, now - self._last_tick)
        self._last_tick = now


Trial = Iterator[tuple[str, str]]

_DRAG_S = 3
_WATCHING_S = 10
_REPEATS = 15
_WARMING_OPENS, _OPENS = 3, 30


def time_window(launched: float, path: Path | None, sections: Sequence[str]) -> Iterator[str]:
    make_application()
    with TemporaryDirectory() as folder:
        window = MainWindow(QSettings(f"{folder}/window.ini", QSettings.Format.IniFormat))
        window.show()
        QApplication.processEvents()
        driver = WindowDriver(window)
        trials = [_opening(driver, path, launched)]
        if "window" in sections:
            trials += [_focusing(driver), _looking(driver), _editing(driver), _selecting(driver)]
        if "window-exports" in sections:
            trials.append(_exporting(driver, Path(folder)))
        if "window-style" in sections:
            trials.append(_styling(driver))
        if "window-memory" in sections:
            trials.append(_reopening(driver, path))
        try:
            for trial in trials:
                for name, figure in trial:
                    yield f"  {name:<44}{figure:>14}   longest stall {_ms(driver.longest_stall())}"
        finally:
            window.controllers.shut_down()


def _opening(driver: WindowDriver, path: Path | None, launched: float) -> Trial:
    state = driver.state
    yield "Window, after launch", f"{perf_counter() - launched:.2f} s"
    begin_work(driver.window, path, sample=not path)
    for name, reached in {
        "Centre view": lambda: driver.frames and state.canvas.picture().size != (1, 1),
        "All views": lambda: state.work.is_open,
        "First refocused frame": lambda: state.canvas.frame(),
        "First depth map": lambda: state.depth.picture(),
        "Final depth map": lambda: state.work.depth_is_final,
    }.items():
        driver.wait(reached)
        yield f"{name}, after launch", f"{perf_counter() - launched:.2f} s"
    driver.settle()


def _focusing(driver: WindowDriver, situation: str = "") -> Trial:
    window = driver.window
    rate = driver.drag(window.focus_bar.slider.slider, _DRAG_S)
    waited = driver.wait(lambda: window.controllers.pictures.is_refined)
    yield f"Dragging the focus{situation}", f"{rate:.0f} frames/s"
    yield f"Full frame after stopping{situation}", _ms(waited)


def _looking(driver: WindowDriver) -> Trial:
    state, picture = driver.state, driver.window.canvas.picture

    def hover(across: float) -> float:
        start = perf_counter()
        driver.mouse(QEvent.Type.MouseMove, picture, across, held=False)
        QApplication.processEvents()
        return perf_counter() - start

    yield "Crosshair and both EPIs", _ms(median(hover(0.4 + n / 100) for n in range(_REPEATS)))
    driver.until_painted(partial(state.canvas.mode.set, Mode.VIEW))
    views = state.work.shown().valid_views()
    changes = (partial(state.canvas.show_view, *views[n % 2 - 1]) for n in range(_REPEATS))
    yield "Change of view", _ms(median(map(driver.until_painted, changes)))
    for mode in (Mode.ST_ARRAY, Mode.UV_ARRAY, Mode.DEPTH, Mode.REFOCUS):
        yield (
            f"Switching to {mode.value}",
            _ms(driver.until_painted(partial(state.canvas.mode.set, mode))),
        )
        driver.settle()
    for dock in driver.window.docks.all[::-1]:
        dock.raise_()
        driver.rest(0.05)
    driver.settle()
    yield "Visiting every panel", ""


def _editing(driver: WindowDriver) -> Trial:
    rate = driver.drag(_exposure(driver.window.panels["Adjust"]), _DRAG_S / 2)
    yield "Dragging the exposure", f"{rate:.0f} frames/s"
    yield "Applying it to all views", _ms(driver.wait(lambda: driver.state.work.is_settled))
    driver.settle()
    driver.window.commands.edit.undo.trigger()
    driver.settle()
    yield "Undoing it", ""


def _selecting(driver: WindowDriver) -> Trial:
    state, window = driver.state, driver.window
    state.canvas.using(Tool.BRUSH).set(True)
    rate = driver.drag(window.canvas.picture, _DRAG_S, rows=(0.97, 0.7))
    yield "Brushing a selection", f"{rate:.0f} frames/s"
    state.canvas.tool.set(None)
    driver.settle()
    rate = driver.drag(_exposure(window.panels["Layers"]), _DRAG_S / 2)
    yield "Dragging its exposure", f"{rate:.0f} frames/s"
    yield "Applying it to all views", _ms(driver.wait(lambda: state.work.is_settled))
    state.layers.delete()
    driver.settle()


def _exposure(panel: QWidget) -> QWidget:
    return next(c for c in panel.findChildren(Slider) if c.accessibleName() == "Exposure").slider


def _exporting(driver: WindowDriver, folder: Path) -> Trial:
    controllers = driver.window.controllers
    for export in (one for one in EXPORTS if one.title):
        controllers.exporting.write(export, folder / f"timing{export.ending}")
        yield f"Export: {export.title}", _ms(driver.wait(lambda: not controllers.tasks.running))


def _styling(driver: WindowDriver) -> Trial:
    state, styling = driver.state, driver.window.controllers.styling
    seed = int(perf_counter())  # a new one, so that no earlier run is resumed
    state.style.options.set(replace(state.style.options(), seed=seed))
    styling.start()
    yield "First painted views", f"{driver.wait(state.work.draft):.1f} s"
    driver.rest(_WATCHING_S)
    yield "Watching the stylisation", ""
    yield from _focusing(driver, ", while stylising")
    styling.stop()
    yield "Stopping it", _ms(driver.wait(lambda: not state.style.run()))
    state.work.undo()


def _reopening(driver: WindowDriver, path: Path | None) -> Trial:
    def megabytes_after_opening() -> float:
        driver.window.controllers.opening.open(path)
        driver.settle()
        return psutil.Process().memory_info().rss / 2**20

    sizes = [megabytes_after_opening() for _ in range(_WARMING_OPENS + _OPENS)][_WARMING_OPENS:]
    yield f"Memory over {_OPENS} opens", f"{sizes[0]:.0f} → {sizes[-1]:.0f} MB"


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms"
