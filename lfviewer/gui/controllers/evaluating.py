"""Runs the pipeline's long stages in the background: depth at once, the views after a drag."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from time import perf_counter

from PySide6.QtCore import QObject

from lfviewer.editing.edits import Edits
from lfviewer.editing.layers import Removal
from lfviewer.editing.project import Project
from lfviewer.gui.model import lazy_modules
from lfviewer.gui.model.observable import together, watch
from lfviewer.gui.model.state import State
from lfviewer.gui.model.work import Notice, failure_notice
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.gui.widgets.basics import one_shot, throttled
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline, RemovalError

_REST_PER_DRAFT = 4  # times what compositing a draft took, so that the painting gets on


class Evaluating(QObject):
    def __init__(self, state: State, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._work, self._tasks = state, state.work, tasks
        work = state.work
        self._depth_task: Task | None = None
        self._views_task: Task | None = None
        self._given_up: Hashable = None
        self._retouched: Hashable = None
        self._shown_by = work.pipeline()
        self._rest = one_shot(self, 0, self._catch_up)
        self._catch_up_soon = throttled(self, 0, self._catch_up)
        views_key = work.pipeline.through(lambda pipeline: pipeline.views_key)
        watch(self._start_afresh, work.loaded)
        watch(self.estimate_depth, work.pipeline.through(lambda pipeline: pipeline.estimate_key))
        depth_key = work.pipeline.through(lambda pipeline: pipeline.depth_key)
        watch(throttled(self, 0, self._show_depth), depth_key)
        watch(self._catch_up_soon, depth_key)
        watch(self._use_device, state.preferences.device, state.devices)
        watch(self._fall_behind, views_key)
        watch(self._catch_up_soon, work.draft, work.dragging, state.canvas.tool, state.layers.index)

    def estimate_depth(self) -> None:
        self._tasks.cancel(self._depth_task)
        self._work.estimating_depth.set(True)
        job = self._work.pipeline().source_disparity_job
        task = self._depth_task = self._tasks.start("Estimating depth", job, uses_networks=True)
        task.progressed.connect(self._show_depth)
        task.ended.connect(partial(self._end_depth, task))

    def _use_device(self) -> None:
        self._work.pipeline.set(replace(self._work.pipeline(), device=self._state.device))

    def _offer_devices(self, found: tuple[dict[str, str], list[str]]) -> None:
        self._state.devices.set(found[0])
        if found[1] and not self._state.preferences.device():
            self._state.notice.set(Notice(" ".join(found[1])))

    def _start_afresh(self) -> None:
        if not self._state.devices():
            self._tasks.call(_probe_devices, self._offer_devices)
        self._shown_by = self._work.pipeline()
        if self._shown_by.known_light_field is None:
            self._shown_by = self._shown_by.changed(edits=Edits(), layers=())

    def _end_depth(self, task: Task) -> None:
        if task is self._depth_task:
            self._depth_task = None
            self._catch_up()
            self._show_depth()
            self._work.estimating_depth.set(False)
            self._catch_up_soon()

    def _show_depth(self) -> None:
        """In the frame of the views on show, but with corrections as they are being made."""
        shown, now = self._shown_by, self._work.pipeline()
        if shown.estimate_key == now.estimate_key and shown.depth_key != now.depth_key:
            shown = shown.changed(layers=now.project.layers)
        self._work.depth.set(shown.known_depth)

    def _fall_behind(self) -> None:
        self._tasks.cancel(self._views_task)
        self._views_task = None
        self._rest.stop()
        self._catch_up_soon()

    def _catch_up(self) -> None:
        work, pipeline = self._work, self._work.on_screen
        if known := pipeline.known_light_field:
            self._show(pipeline, known)
            self._finish_hidden_removal()
            return
        awaits_depth = pipeline.views_need_depth and work.estimating_depth()
        if awaits_depth or work.dragging() or self._state.tool_changes_picture:
            return
        if not (self._views_task or self._rest.isActive() or self._given_up == pipeline.views_key):
            task = self._views_task = self._tasks.start(
                "" if work.draft() else "Applying edits",
                pipeline.views_job,
                partial(self._take, pipeline, perf_counter()),
                self._give_up,
                uses_networks=pipeline.views_need_depth,
            )
            task.withdrawn.connect(lambda: self._give_up(None))

    def _finish_hidden_removal(self) -> None:
        """Under an opaque painting no view needs it, but the depth does."""
        work, pipeline = self._work, self._work.pipeline()
        is_busy = work.estimating_depth() or work.dragging() or self._state.tool_changes_picture
        is_due = (
            (estimate := pipeline.known_estimate) and estimate.final and not work.depth_is_final
        )
        if is_due and not is_busy and self._retouched != pipeline.depth_key:
            self._retouched = pipeline.depth_key
            self.estimate_depth()

    def _take(self, pipeline: Pipeline, started: float, lf: LightField) -> None:
        self._views_task = None
        self._show(pipeline, lf)
        self._rest.start(round(1000 * _REST_PER_DRAFT * (perf_counter() - started)))

    def _show(self, pipeline: Pipeline, lf: LightField) -> None:
        self._shown_by = pipeline
        with together():
            self._state.canvas.adapt_to(lf, self._work.shown())
            self._work.shown.set(lf)
            self._show_depth()

    def _give_up(self, error: Exception | None) -> None:
        """Go back to what can be shown. Redo tries again."""
        self._views_task, self._given_up = None, self._work.on_screen.views_key
        self._state.notice.set(failure_notice("Applying edits", error) if error else None)
        if isinstance(error, RemovalError):
            self._work.amend(partial(_with_removal_hidden, error))
        elif not self._work.draft():
            self._work.undo()
        if self._given_up != self._work.on_screen.views_key:
            self._given_up = None


def _with_removal_hidden(error: RemovalError, project: Project) -> Project:
    """Steps may have been taken since, which undoing would lose."""
    return project.with_layers(
        replace(one, visible=False) if (one.effect, one.mask) == (Removal(), error.mask) else one
        for one in project.layers
    )


def _probe_devices() -> tuple[dict[str, str], list[str]]:
    lazy_modules.load_networks()
    from lfviewer import devices

    return devices.device_choices(), devices.rejected_devices()
