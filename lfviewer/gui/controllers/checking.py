"""Measures the views on show beside the original's: their flicker, and their own depth."""

from functools import partial
from typing import TYPE_CHECKING

from lfviewer.gui.model.observable import watch
from lfviewer.gui.model.state import State
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.jobs import Job
from lfviewer.lightfield import LightField
from lfviewer.pipeline import Pipeline

if TYPE_CHECKING:
    from lfviewer.style.evaluation import Evaluation


class Checking:
    def __init__(self, state: State, tasks: Tasks) -> None:
        self._state, self._tasks = state, tasks
        self._flicker_task: Task | None = None
        self._depth_task: Task | None = None
        self._original_task: Task | None = None
        self._estimated: object = None
        watch(self._forget_figures, state.work.shown)
        watch(self._estimate_shown, state.work.shown, state.depth.layer, state.style.run)
        watch(self._frame_original, state.work.shown, state.check.wants_original)

    def measure(self) -> None:
        self._tasks.cancel(self._flicker_task)
        job = partial(_evaluate_job, self._original, self._state.work.shown())
        take = self._state.check.evaluation.set
        self._flicker_task = self._tasks.start("Measuring flicker", job, take, uses_networks=True)

    @property
    def _original(self) -> Pipeline:
        pipeline = self._state.work.pipeline()
        return pipeline.with_project(pipeline.project.unedited())

    def _forget_figures(self) -> None:
        self._tasks.cancel(self._flicker_task)
        self._state.check.evaluation.set(None)

    def _frame_original(self) -> None:
        check, original = self._state.check, self._original
        self._tasks.cancel(self._original_task)
        check.original.set(original.known_light_field)
        if check.wants_original() and not check.original():
            self._original_task = self._tasks.start(
                "", original.views_job, check.original.set, uses_networks=original.views_need_depth
            )

    def _estimate_shown(self) -> None:
        """Views being painted are measured when the layer is chosen, and again at the end."""
        state, shown = self._state, self._state.work.shown()
        wanted = state.depth.layer().needs_second_map and (bool(state.style.run()) or shown)
        if wanted is self._estimated:
            return
        self._estimated = wanted
        self._tasks.cancel(self._depth_task)
        state.depth.of_shown.set(None)
        if wanted:
            job = Pipeline(shown, device=state.work.pipeline().device).disparity_job
            take = state.depth.of_shown.set
            self._depth_task = self._tasks.start("Estimating depth", job, take, uses_networks=True)


def _evaluate_job(original: Pipeline, shown: LightField) -> "Job[Evaluation]":
    from lfviewer.style.evaluation import evaluate_job

    return evaluate_job(original, shown, device=original.device)
