"""Focusing by depth: on the middle of a light field just opened, and on a click."""

from dataclasses import replace
from math import isclose

import numpy as np
from PySide6.QtCore import QEasingCurve, QObject, QVariantAnimation

from lfviewer.editing.project import Project
from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import Mode, State

_PULL_MS = 320


class Autofocus(QObject):
    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self._work, self._canvas = work, canvas = state.work, state.canvas
        self._waiting_for_depth = False
        self._first_focus: float | None = None
        self._pull = QVariantAnimation(self, duration=_PULL_MS)
        self._pull.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._pull.valueChanged.connect(self._advance)
        self._pull.finished.connect(work.end_drag)
        watch(self._give_up, work.loaded, work.dragging, work.edits, canvas.view)
        watch(self._follow_mode, canvas.mode)
        watch(self._note_first_focus, work.loaded)
        watch(self._follow_depth, work.depth)

    @property
    def is_pulling(self) -> bool:
        return self._pull.state() == QVariantAnimation.State.Running

    def focus_on_pin(self) -> None:
        """A click that comes before the final depth map is answered again by each better map."""
        work, canvas = self._work, self._canvas
        self._waiting_for_depth, self._first_focus = work.estimating_depth(), None
        disparity = canvas.disparity_at(canvas.pin())
        if disparity is None:
            return
        target = np.clip(disparity - canvas.tilt_at(canvas.pin()), *work.focus_range)
        self._pull.stop()
        self._pull.setStartValue(float(work.camera().focus))
        self._pull.setEndValue(round(float(target), 2))
        self._pull.start()
        canvas.set_focus(work.camera().focus)

    def _note_first_focus(self) -> None:
        document = self._work.document
        is_new = document and not (document.path or document.modified)
        self._first_focus = self._work.camera().focus if is_new else None

    def _follow_depth(self) -> None:
        work, depth = self._work, self._work.pipeline().known_source_depth
        if self._waiting_for_depth:
            self.focus_on_pin()
        elif depth and self._first_focus is not None and not (work.document and work.document.path):
            focus = work.edits().source_disparity(work.camera().focus)
            untouched = isclose(focus, self._first_focus, abs_tol=1e-6)
            self._first_focus = None
            if untouched:
                subject = depth.subject()
                self._first_focus = None if depth.final else subject
                work.amend(lambda project: _focused(project, subject))

    def _advance(self, focus: float) -> None:
        if self.is_pulling:
            self._canvas.set_focus(focus, dragging=True)

    def _follow_mode(self) -> None:
        """A pull that went on would bring the refocused picture back."""
        if self._canvas.mode() is not Mode.REFOCUS:
            was_pulling = self.is_pulling
            self._give_up()
            if was_pulling:
                self._work.end_drag()

    def _give_up(self) -> None:
        self._waiting_for_depth = False
        self._pull.stop()


def _focused(project: Project, source_disparity: float) -> Project:
    focus = project.edits.edited_disparity(source_disparity)
    return replace(project, camera=replace(project.camera, focus=focus))
