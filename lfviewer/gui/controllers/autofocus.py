"""Click to focus, with a short pull."""

import numpy as np
from PySide6.QtCore import QEasingCurve, QObject, QVariantAnimation

from lfviewer.gui.model.state import State

_PULL_MS = 320


class Autofocus(QObject):
    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._waiting_for_depth = False
        self._pull = QVariantAnimation(self, duration=_PULL_MS)
        self._pull.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._pull.valueChanged.connect(self._advance)
        state.watch(self._give_up, "source", "dragging", "edits", "view")
        state.watch(self._answer_again, "depth")

    def focus_on_pin(self) -> None:
        """A click that comes before the final depth map is answered again by each better map."""
        state = self._state
        self._waiting_for_depth = state.estimating_depth
        disparity = state.disparity_at(state.pin)
        if disparity is None:
            return
        target = np.clip(disparity - state.tilt_at(state.pin), *state.focus_range)
        self._pull.stop()
        self._pull.setStartValue(float(state.camera.focus))
        self._pull.setEndValue(round(float(target), 2))
        self._pull.start()
        state.set_focus(state.camera.focus)

    def _answer_again(self) -> None:
        if self._waiting_for_depth:
            self.focus_on_pin()

    def _advance(self, focus: float) -> None:
        if self._pull.state() == QVariantAnimation.State.Running:
            self._state.set_focus(focus)

    def _give_up(self) -> None:
        self._waiting_for_depth = False
        self._pull.stop()
