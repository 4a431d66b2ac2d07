"""The status bar: what lies under the crosshair, how the frame was made, and what is running."""

import numpy as np
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from lfviewer.focus.camera import ENGINE_NAMES
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.gui.widgets.basics import icon_button, label, literal_tip, row, throttled

_SEPARATOR = "   ·   "


class StatusBar(QStatusBar):
    def __init__(self, state: State, tasks: Tasks) -> None:
        super().__init__()
        self._state, self._tasks = state, tasks
        self.readout, self.activity = label(role="muted"), label()
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(120)
        self.cancel = icon_button("close", "Cancel", self._cancel_newest)
        self._progress = row(self.activity, self._bar, self.cancel, spacing=10)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(10, 0, 4, 0)
        self.setFixedHeight(30)
        self.addWidget(self.readout, 1)
        self.addPermanentWidget(self._progress)
        self._progress.hide()
        state.watch(throttled(self, 30, self._show_readout), "picture", "pointer", "pin", "depth")
        tasks.changed.connect(throttled(self, 60, self._show_activity))

    def _show_readout(self) -> None:
        state = self._state
        parts = [*_describe_place(state), *_describe_frame(state)] if state.is_open else []
        self.readout.setText(_SEPARATOR.join(parts))

    def _titled(self) -> list[Task]:
        return [task for task in self._tasks.running if task.title and not task.cancelled]

    def _cancel_newest(self) -> None:
        if running := self._titled():
            self._tasks.withdraw(running[-1])

    def _show_activity(self) -> None:
        running = self._titled()
        self._progress.setVisible(bool(running))
        if running:
            *others, newest = running
            more = f" (and {len(others)} more)" if others else ""
            self.activity.setText((newest.progress.stage or newest.title) + more)
            self._bar.setValue(round(1000 * newest.progress.fraction))
            self.cancel.setToolTip(literal_tip(f"Cancel: {newest.title}"))


def _describe_place(state: State) -> list[str]:
    parts = ["view {}, {}".format(*state.nearest_view), "pixel {}, {}".format(*state.crosshair)]
    disparity = state.disparity_at(state.crosshair)
    if disparity is not None:
        parts.append(f"disparity {disparity:.2f}")
        if state.edited.calibration:
            parts.append(f"{state.edited.calibration.metres(np.array([disparity]))[0]:.2f} m")
    return parts


def _describe_frame(state: State) -> list[str]:
    frame = state.frame
    if frame is None or state.mode is not Mode.REFOCUS:
        return []
    return [f"{ENGINE_NAMES[frame.engine]} {frame.milliseconds:.0f} ms on {frame.device.upper()}"]
