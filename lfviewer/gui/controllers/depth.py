"""Estimates depth in the background, and draws the layer that the depth panel asks for."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from lfviewer.gui.latest import Latest
from lfviewer.gui.model import engines
from lfviewer.gui.model.depth_layers import DepthLayer, draw_layer
from lfviewer.gui.model.fallback import on_any_device
from lfviewer.gui.model.notices import failure_notice
from lfviewer.gui.model.state import SHOWN, State
from lfviewer.gui.tasks import Task, Tasks
from lfviewer.jobs import Progress
from lfviewer.lightfield import LightField


class Depth(QObject):
    def __init__(self, state: State, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._state, self._tasks = state, tasks
        self._source_task: Task | None = None
        self._shown_task: Task | None = None
        self._measured: tuple[object, bool] = None, False
        self.drawing = Latest(self)
        self.drawing.delivered.connect(lambda picture: state.change(depth_picture=picture))
        self.drawing.failed.connect(lambda error: state.notify(failure_notice("Drawing", error)))
        state.watch(self.estimate, "source")
        state.watch(self._measure_shown, *SHOWN, "depth_layer", "run")
        state.watch(self._draw, "depth", "shown_depth", "depth_layer", "least_confidence")

    def estimate(self) -> None:
        state = self._state
        self._tasks.cancel(self._source_task)
        state.change(estimating_depth=True, depth_is_final=False)
        task = self._source_task = self._start(
            state.source, lambda depth: state.change(source_depth=depth, depth_is_final=True)
        )
        task.progressed.connect(self._show_coarse_map)
        task.ended.connect(partial(self._note_end, task))

    def _start(self, lf: LightField, succeeded: Callable[..., object]) -> Task:
        return self._tasks.start(
            "Estimating depth",
            lambda: on_any_device(lambda device: engines.depth.depth_job(lf, device=device)),
            succeeded,
        )

    def _show_coarse_map(self, progress: Progress) -> None:
        if isinstance(progress, engines.depth.CoarseDepth):
            self._state.change(source_depth=progress.depth)

    def _note_end(self, task: Task) -> None:
        if task is self._source_task:
            self._state.change(estimating_depth=False)

    def _measure_shown(self) -> None:
        """Views being painted are measured when the layer is chosen, and again at the end."""
        state = self._state
        wanted = state.shown.views if state.depth_layer.needs_second_map else None
        painting = state.run is not None
        if wanted is self._measured[0] and painting == self._measured[1]:
            return
        self._measured = wanted, painting
        self._tasks.cancel(self._shown_task)
        state.change(shown_depth=None)
        if wanted is not None:
            self._shown_task = self._start(
                state.shown, lambda depth: state.change(shown_depth=depth)
            )

    def _draw(self) -> None:
        state = self._state
        depth, layer, other = state.depth, state.depth_layer, None
        if layer is DepthLayer.ERROR:
            other = state.edited.ground_truth
        elif layer.needs_second_map and state.shown_depth:
            other = state.shown_depth.disparity
        needs_other = layer is DepthLayer.ERROR or layer.needs_second_map
        if depth is None or (
            needs_other and (other is None or other.shape != depth.disparity.shape)
        ):
            self.drawing.discard()
            state.change(depth_picture=None)
        else:
            self.drawing.submit(partial(draw_layer, layer, depth, other, state.least_confidence))
