"""Once the controls rest, the picture gives way to the detail engine's, at the zoom shown."""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from lfviewer.focus.camera import SCALES
from lfviewer.gui.model.arrays import Picture, photograph, view_size
from lfviewer.gui.model.observable import together, watch
from lfviewer.gui.model.state import Mode, State
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.gui.widgets.basics import one_shot
from lfviewer.jobs import Job
from lfviewer.pipeline import Pipeline
from lfviewer.pixels import to_integer

if TYPE_CHECKING:
    from lfviewer.focus.renderer import Frame

_REST_MS = 120
_MOST_STRETCH = 1.3  # of a picture's pixel on the screen, before a larger picture is made
_MOST_PIXELS = 20e6


class Refining(QObject):
    def __init__(
        self,
        state: State,
        tasks: Tasks,
        window: QWidget,
        after_and_before: Callable[[], tuple[Pipeline, Pipeline | None]],
    ) -> None:
        super().__init__(window)
        self._state = state
        self._work, self._canvas, self._tasks = state.work, state.canvas, tasks
        self._window, self._after_and_before = window, after_and_before
        self._rest = one_shot(self, _REST_MS, self._start)
        self._task: Task | None = None
        self._fusing: Hashable = None
        self._is_due = self._is_outdated = False
        self._shown_scale = 0
        work = state.work
        watch(self._look_again, state.canvas.viewport, work.dragging, work.estimating_depth)

    @property
    def busy(self) -> bool:
        return self._rest.isActive() or bool(self._task)

    def start_soon(self) -> None:
        """The quick picture of the present settings is on the screen."""
        self._is_due, self._shown_scale = True, 0
        self._look_again()

    def stop(self) -> None:
        """The settings have changed. Fusing goes on if they can still use its result."""
        self._is_due, self._is_outdated = False, True
        self._rest.stop()
        if self._task and self._fusing != self._inputs():
            self._tasks.cancel(self._task)

    def _look_again(self) -> None:
        if self._is_due and self._work.camera().engine == "detail":
            self._rest.start()

    def _inputs(self) -> Hashable:
        pipeline = self._work.on_screen
        return pipeline.views_key, pipeline.depth_key, self._work.camera().engine

    def _start(self) -> None:
        work, canvas = self._work, self._canvas
        is_moving = (
            work.dragging()
            or work.draft()
            or work.estimating_depth()
            or self._state.tool_changes_picture
        )
        is_known = work.is_settled and work.depth_is_final and not work.project().unfinished
        if self._task or is_moving or not is_known or canvas.mode() is not Mode.REFOCUS:
            return
        if (scale := self._scale()) > self._shown_scale:
            job = partial(_refined_job, *self._after_and_before(), scale, canvas.peaking())
            self._fusing, self._is_outdated = self._inputs(), False
            self._task = self._tasks.start("", job, partial(self._show, scale), uses_networks=True)
            self._task.failed.connect(self.stop)
            self._task.ended.connect(self._end)

    def _scale(self) -> int:
        size = view_size(self._work.shown())
        stretch = self._canvas.viewport().place(size).scale * self._window.devicePixelRatioF()
        possible = [s for s in SCALES if s == 1 or s * s * math.prod(size) <= _MOST_PIXELS]
        return next((s for s in possible if stretch <= _MOST_STRETCH * s), possible[-1])

    def _show(self, scale: int, result: tuple[Picture, "Frame"]) -> None:
        if not self._is_outdated:
            self._shown_scale = scale
            with together():
                self._canvas.picture.set(result[0])
                self._canvas.frame.set(result[1])

    def _end(self) -> None:
        self._task = None
        self._look_again()


def _refined_job(
    after: Pipeline, before: Pipeline | None, scale: int, peaking: bool
) -> Job[tuple[Picture, "Frame"]]:
    def frame_job(pipeline: Pipeline) -> Job["Frame"]:
        return pipeline.changed(camera=replace(pipeline.camera, scale=scale)).picture_job()

    frame = yield from frame_job(after)
    earlier = to_integer((yield from frame_job(before)).image) if before else None
    return photograph(to_integer(frame.image), after.outline, earlier, peaking), frame
