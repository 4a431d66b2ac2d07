"""Brings the views and the depth map up to date with the edits, once a drag has ended."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from lfviewer.editing.edits import Edits
from lfviewer.gui.model import engines
from lfviewer.gui.model.arrays import middle_pixel
from lfviewer.gui.model.fallback import on_any_device
from lfviewer.gui.model.notices import Notice, failure_notice
from lfviewer.gui.model.state import State
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.gui.widgets.basics import throttled
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField

if TYPE_CHECKING:
    from lfviewer.depth.estimate import DepthMap

Developed = tuple[Edits, LightField, "DepthMap | None"]

_PAINTING_HIDDEN = Notice("The stylisation belongs to the earlier edits. Undo brings it back.")


class Developing(QObject):
    def __init__(self, state: State, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._tasks = state, tasks
        self._task: Task | None = None
        self._is_behind = False
        self._catch_up_soon = throttled(self, 0, self._catch_up)
        state.watch(self._fall_behind, "source", "edits", "source_depth")
        state.watch(self._catch_up_soon, "dragging", "cropping", "estimating_depth")

    def _fall_behind(self) -> None:
        self._tasks.cancel(self._task)
        self._is_behind = True
        self._catch_up_soon()

    def _catch_up(self) -> None:
        state = self._state
        source, edits, depth = state.source, state.edits, state.source_depth
        edited = state.edited if state.applied == edits else None
        awaits_depth = edits.needs_depth and state.estimating_depth
        must_wait = state.dragging or state.cropping or awaits_depth
        if not self._is_behind or (must_wait and not edited):
            return
        self._is_behind = False
        if edits == Edits():
            self._take((edits, source, depth))
            return
        self._task = self._tasks.start(
            "Applying edits",
            lambda: on_any_device(partial(_develop_job, source, edits, depth, edited)),
            self._take,
            lambda error: self._revert(failure_notice("Applying edits", error)),
        )
        self._task.withdrawn.connect(lambda: self._revert(None))

    def _take(self, developed: Developed) -> None:
        state, (edits, edited, depth) = self._state, developed
        was_painted = state.result is not None
        same_cameras = edited.grid == state.edited.grid and edited.valid[state.view]
        view = state.view if same_cameras else edited.reference_view
        pin = state.pin if edited.view_shape == state.edited.view_shape else middle_pixel(edited)
        state.change(applied=edits, edited=edited, depth=depth, view=view, pin=pin)
        if was_painted and state.result is None:
            state.notify(_PAINTING_HIDDEN)

    def _revert(self, notice: Notice | None) -> None:
        self._state.change(edits=self._state.applied, notice=notice)


def _develop_job(
    source: LightField,
    edits: Edits,
    depth: "DepthMap | None",
    edited: LightField | None,
    device: str | None,
) -> Job[Developed]:
    editing = engines.editing
    if edited is None:
        disparity = depth.disparity if depth else None
        edited = yield from editing.apply_edits_job(source, edits, disparity, device)
    if depth:
        depth = type(depth)(
            disparity=editing.edit_disparity(depth.disparity, source, edits),
            confidence=editing.edit_map(depth.confidence, source, edits),
        )
    return edits, edited, depth
