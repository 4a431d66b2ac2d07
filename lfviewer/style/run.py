"""The state of one stylisation: its views so far, its checkpoints and its progress records."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lfviewer.cache import ArrayCache, content_key
from lfviewer.errors import InputError
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.gpu_lock import unlocked_job
from lfviewer.jobs import Job, Progress, Remark, Result, relay
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.pixels import to_integer
from lfviewer.style.options import StyleOptions
from lfviewer.style.progress import StyleProgress
from lfviewer.style.schedule import NO_WORK, Eta, Work, planned_work

Resume = tuple[np.ndarray, np.ndarray]
"""The views and the `finished` mask of an earlier run's last `StyleProgress`."""

_CHECKPOINT_VERSION = "1"


class _Store(ArrayCache):
    def discard(self, prefix: str) -> None:
        pattern = self._path(f"{prefix}*")
        with suppress(OSError):
            for entry in pattern.parent.glob(pattern.name):
                entry.unlink()


_STORE = _Store("style", max_bytes=4 * 2**30)


@dataclass(frozen=True)
class Checkpoints:
    """Named sets of arrays in the cache, which outlast a stopped or killed run."""

    key: str

    def get(self, name: str) -> dict[str, np.ndarray] | None:
        return _STORE.get(f"{self.key}-{name}")

    def put(self, name: str, **arrays: np.ndarray | int) -> None:
        _STORE.put(f"{self.key}-{name}", arrays)


class StyleRun:
    """What `methods.paint_job` works on. `field` is pure paint, to be composited by the caller.

    So `keep_colours`, `depth_range` and a strength below 1 have no effect here. `find_depth` is
    called when the method first needs depth, if ever. Only runs in the same `namespace` share
    checkpoints.
    """

    def __init__(
        self,
        lf: LightField,
        options: StyleOptions,
        find_depth: Callable[[], Job[DepthMap]],
        resume: Resume | None = None,
        namespace: str = "",
    ) -> None:
        self.original = lf
        # Without the compositing options, a change to them keeps the checkpoints.
        strength = float(max(options.strength, 1))
        self.options = replace(options, depth_range=None, keep_colours=False, strength=strength)
        self.field = lf.with_views(lf.views.copy())
        self.finished = np.zeros(lf.grid, bool)
        """The views that will not change again, even if painting starts anew."""
        self.resumed = resume is not None
        if resume:
            views, finished = resume
            same_views = (views.shape, views.dtype) == (lf.views.shape, lf.views.dtype)
            if not same_views or finished.shape != lf.grid:
                raise InputError("the views to resume from belong to another light field")
            self.finished = np.logical_and(finished, lf.valid)
            np.copyto(self.field.views, views, where=lf.valid[..., None, None, None])
        self._changed = lf.valid_views() if resume else []
        self._find_depth, self._namespace = find_depth, namespace
        self._depth: DepthMap | None = None
        self._checkpoint_keys: set[str] = set()
        self.reset_eta()

    def reset_eta(self) -> None:
        self.eta = Eta(planned_work(self.original, self.options))

    def depth(self) -> Job[DepthMap]:
        lf = self.original
        if self._depth is None and lf.valid.sum() == 1:
            self._depth = DepthMap(np.zeros(lf.view_shape, np.float32))
        if self._depth is None:
            self._depth = yield from self.follow(unlocked_job(self._depth_job()))
        if self._depth.disparity.shape != lf.view_shape:
            raise InputError(f"disparity must have one view's shape {lf.view_shape}")
        return self._depth

    def _depth_job(self) -> Job[DepthMap]:
        """`find_depth` may wait for a thread that needs the GPU, even before it returns a job."""
        return (yield from self._find_depth())

    def checkpoints(self, *inputs: np.ndarray) -> Checkpoints:
        """Those of the work that depends only on the options and on `inputs`."""
        key = content_key(_CHECKPOINT_VERSION, self._namespace, repr(self.options), *inputs)
        self._checkpoint_keys.add(key)
        return Checkpoints(key)

    def discard_checkpoints(self) -> None:
        """For the caller, once the result is safe. Until then a lost one is quickly made again."""
        for key in self._checkpoint_keys:
            _STORE.discard(key)

    def show(self, view: ViewIndex, paint: np.ndarray, final: bool = False) -> None:
        """Replace a view of `field`, unless it is finished."""
        if not self.finished[view]:
            self.field.views[view] = to_integer(paint, self.field.views.dtype)
            self.finished[view] = final
            self._changed.append(view)

    def report(self, stage: str, loss: float | None = None, work: Work = NO_WORK) -> Job[None]:
        """Yield a record of the `work` done since the last one."""
        self.eta.tick(work)
        changed, self._changed = tuple(self._changed), []
        fraction = self.eta.fraction(done=self.finished[self.original.valid].all())
        finished, left = self.finished.copy(), self.eta.seconds_left()
        yield StyleProgress(stage, fraction, self.field, changed, finished, loss, left)
        self.eta.resume()

    def follow(self, job: Job[Result], stage: str = "") -> Job[Result]:
        """Run a preparation, reporting its stages, or else `stage`."""

        def retell(record: Progress) -> Iterable[Progress]:
            return [record] if isinstance(record, Remark) else self.report(stage or record.stage)

        return relay(job, retell)
