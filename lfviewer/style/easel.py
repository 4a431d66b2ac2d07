"""The light field being painted: its views so far, and the records that tell of them."""

import numpy as np
import torch

from lfviewer.depth.estimate import depth_job
from lfviewer.errors import InputError
from lfviewer.geometry.visibility import view_disparity
from lfviewer.jobs import Job, Result, relay
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.style.clock import Clock
from lfviewer.style.finishing import finish_view, recover_paint
from lfviewer.style.options import StyleOptions
from lfviewer.style.progress import StyleProgress
from lfviewer.style.schedule import NO_WORK, Work, planned_work

Resume = tuple[np.ndarray, np.ndarray]
"""The views and the `finished` mask of an earlier run's last `StyleProgress`."""


class Easel:
    """`inherited` marks the views that an earlier run has finished, which stay as they are."""

    def __init__(
        self,
        lf: LightField,
        options: StyleOptions,
        disparity: np.ndarray | None = None,
        resume: Resume | None = None,
    ) -> None:
        self.original, self.options, self.disparity = lf, options, disparity
        self.field = lf.with_views(lf.views.copy())
        self.resumed = resume is not None
        self.inherited = np.zeros(lf.grid, bool)
        if resume:
            views, finished = resume
            if (views.shape, views.dtype, finished.shape) != (
                lf.views.shape,
                lf.views.dtype,
                lf.grid,
            ):
                raise InputError("the views to resume from belong to another light field")
            self.inherited = np.logical_and(finished, lf.valid)
            np.copyto(self.field.views, views, where=lf.valid[..., None, None, None])
        self._changed = lf.valid_views() if resume else []
        self.start_again(remark="")

    def start_again(self, remark: str) -> None:
        """Forget the work done so far, and add `remark` to every stage from now on."""
        self.clock = Clock(planned_work(self.original, self.options))
        self._finished = self.inherited.copy()
        self._remark = remark

    def inherited_paint(self, view: ViewIndex) -> np.ndarray:
        return recover_paint(self.original.views[view], self.field.views[view], self.options)

    def show(
        self, view: ViewIndex, painted: np.ndarray, surfaces: np.ndarray | None = None
    ) -> None:
        """Put up `painted`, whose disparity `surfaces` is worked out if needed and not given."""
        if self._finished[view]:
            return
        if surfaces is None and self.options.depth_range and self.disparity is not None:
            surfaces = view_disparity(self.disparity, self.original.offset(view))
        original = self.original.views[view]
        self.field.views[view] = finish_view(original, painted, surfaces, self.options)
        self._changed.append(view)

    def finish(
        self, view: ViewIndex, painted: np.ndarray, surfaces: np.ndarray | None = None
    ) -> None:
        self.show(view, painted, surfaces)
        self._finished[view] = True

    def report(self, stage: str, loss: float | None = None, work: Work = NO_WORK) -> Job[None]:
        """Tell of the `work` done since the last record."""
        self.clock.tick(work)
        changed, self._changed = tuple(self._changed), []
        fraction = self.clock.fraction(done=self._finished[self.original.valid].all())
        finished = self._finished.copy()
        yield StyleProgress(
            stage + self._remark,
            fraction,
            self.field,
            changed,
            finished,
            loss,
            self.clock.seconds_left(),
        )
        self.clock.resume()

    def follow(self, job: Job[Result], stage: str = "") -> Job[Result]:
        """Run a preparation, reporting its stages, or else `stage`."""
        return relay(job, lambda progress: self.report(stage or progress.stage))

    def find_depth(self, device: torch.device) -> Job[np.ndarray]:
        if self.disparity is None and self.original.valid.sum() == 1:
            self.disparity = np.zeros(self.original.view_shape, np.float32)
        if self.disparity is None:
            depth = yield from self.follow(depth_job(self.original, device=device))
            self.disparity = depth.disparity
        return self.disparity
