"""Each trial yields (what was timed, its figure)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from lfviewer.gui.application import begin_work, make_application
from lfviewer.gui.model.exports import GROUPS
from lfviewer.gui.model.state import Mode
from lfviewer.gui.timing.robot import Robot
from lfviewer.gui.widgets.sliders import Slider
from lfviewer.gui.window import MainWindow

Trial = Iterator[tuple[str, str]]

_DRAG_S = 3
_WATCHING_S = 10
_REPEATS = 15
_WARMING_OPENS = 3


def run_trials(
    launched: float, path: Path, style: bool, exports: bool, opens: int
) -> Iterator[str]:
    make_application()
    with TemporaryDirectory() as folder:
        window = MainWindow(QSettings(f"{folder}/window.ini", QSettings.Format.IniFormat))
        window.show()
        QApplication.processEvents()
        robot = Robot(window)
        trials = [_opening(robot, path, launched)]
        trials += [_focusing(robot), _looking(robot), _editing(robot)]
        if exports:
            trials.append(_exporting(robot, Path(folder)))
        if style:
            trials.append(_styling(robot))
        if opens:
            trials.append(_reopening(robot, path, opens))
        try:
            for trial in trials:
                for name, figure in trial:
                    yield f"{name:<44}{figure:>14}   longest stall {_ms(robot.longest_stall())}"
        finally:
            window.crew.shut_down()


def _opening(robot: Robot, path: Path, launched: float) -> Trial:
    state = robot.state
    yield "Window, after launch", f"{perf_counter() - launched:.2f} s"
    begin_work(robot.window, path)
    for name, reached in {
        "Centre view": lambda: robot.frames and state.picture.size != (1, 1),
        "All views": lambda: state.is_open,
        "First refocused frame": lambda: state.frame,
        "First depth map": lambda: state.depth_picture,
        "Final depth map": lambda: state.depth_is_final,
    }.items():
        robot.wait(reached)
        yield f"{name}, after launch", f"{perf_counter() - launched:.2f} s"
    robot.settle()


def _focusing(robot: Robot, situation: str = "") -> Trial:
    window = robot.window
    rate = robot.drag(window.focus_bar.slider.slider, _DRAG_S)
    waited = robot.wait(lambda: window.crew.pictures.is_refined)
    yield f"Dragging the focus{situation}", f"{rate:.0f} frames/s"
    yield f"Full frame after stopping{situation}", _ms(waited)


def _looking(robot: Robot) -> Trial:
    state, picture = robot.state, robot.window.stage.picture

    def hover(across: float) -> float:
        start = perf_counter()
        robot.mouse(QEvent.Type.MouseMove, picture, across, held=False)
        QApplication.processEvents()
        return perf_counter() - start

    yield "Crosshair and both EPIs", _ms(median(hover(0.4 + n / 100) for n in range(_REPEATS)))
    robot.until_painted(partial(state.change, mode=Mode.VIEW))
    views = state.shown.valid_views()
    changes = (partial(state.show_view, *views[n % 2 - 1]) for n in range(_REPEATS))
    yield "Change of view", _ms(median(map(robot.until_painted, changes)))
    for mode in (Mode.ST_ARRAY, Mode.UV_ARRAY, Mode.DEPTH, Mode.REFOCUS):
        yield (
            f"Switching to {mode.value}",
            _ms(robot.until_painted(partial(state.change, mode=mode))),
        )
        robot.settle()
    for dock in robot.window.docks.all[::-1]:
        dock.raise_()
        robot.rest(0.05)
    robot.settle()
    yield "Visiting every panel", ""


def _editing(robot: Robot) -> Trial:
    controls = robot.window.panels["Adjust"].findChildren(Slider)
    exposure = next(c for c in controls if c.accessibleName() == "Exposure")
    yield "Dragging the exposure", f"{robot.drag(exposure.slider, _DRAG_S / 2):.0f} frames/s"
    yield "Applying it to all views", _ms(robot.wait(lambda: robot.state.is_settled))
    robot.settle()
    robot.window.commands.edit.undo.trigger()
    robot.settle()
    yield "Undoing it", ""


def _exporting(robot: Robot, folder: Path) -> Trial:
    crew = robot.window.crew
    for export in chain(*GROUPS.values()):
        crew.exporting.write(export, folder / f"timing{export.ending}")
        yield f"Export: {export.title}", _ms(robot.wait(lambda: not crew.tasks.running))


def _styling(robot: Robot) -> Trial:
    state, styling = robot.state, robot.window.crew.styling
    seed = int(perf_counter())  # a new one, so that no earlier run is resumed
    state.change(style_options=replace(state.style_options, seed=seed))
    styling.start()
    yield "First painted views", f"{robot.wait(lambda: state.result):.1f} s"
    robot.rest(_WATCHING_S)
    yield "Watching the stylisation", ""
    yield from _focusing(robot, ", while stylising")
    styling.stop()
    yield "Stopping it", _ms(robot.wait(lambda: not state.run))
    state.change(results=())


def _reopening(robot: Robot, path: Path, opens: int) -> Trial:
    def megabytes_after_opening() -> float:
        robot.window.crew.opening.open(path)
        robot.settle()
        return psutil.Process().memory_info().rss / 2**20

    sizes = [megabytes_after_opening() for _ in range(_WARMING_OPENS + opens)][_WARMING_OPENS:]
    yield f"Memory over {opens} opens", f"{sizes[0]:.0f} → {sizes[-1]:.0f} MB"


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms"
