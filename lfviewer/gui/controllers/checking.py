"""Measures how well the views on show agree, beside the original's."""

import numpy as np
from PySide6.QtCore import QObject

from lfviewer.gui.model import engines
from lfviewer.gui.model.state import SHOWN, State
from lfviewer.gui.tasks import Task, Tasks


class Checking(QObject):
    def __init__(self, state: State, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._tasks = state, tasks
        self._task: Task | None = None
        self._measured: np.ndarray | None = None
        state.watch(self._forget_stale_figures, *SHOWN)

    def measure(self) -> None:
        state = self._state
        original, shown = state.original, state.shown
        disparity = state.depth.disparity if state.depth and state.depth_is_final else None
        self._tasks.cancel(self._task)
        self._measured = shown.views
        self._task = self._tasks.start(
            "Measuring flicker",
            lambda: engines.evaluation.evaluate_job(original, shown, disparity),
            lambda evaluation: state.change(evaluation=evaluation),
        )

    def _forget_stale_figures(self) -> None:
        if self._state.shown.views is not self._measured or self._state.run:
            self._tasks.cancel(self._task)
            self._measured = None
            self._state.change(evaluation=None)
