"""EPINET's speed against the published configuration, and its accuracy."""

from collections.abc import Iterator
from contextlib import closing

from lfviewer.bench.figures import Figure, seconds
from lfviewer.depth.epinet import PublishedEpinet
from lfviewer.depth.estimate import depth_job
from lfviewer.depth.search import CoarseDepth
from lfviewer.depth.stacks import ReferenceViews
from lfviewer.depth.sweep import published_job
from lfviewer.devices import pick_device, to_device
from lfviewer.jobs import finish
from lfviewer.lightfield import LightField
from lfviewer.scores import depth_scores


def measure(lf: LightField, device: str | None) -> Iterator[Figure]:
    if lf.valid.sum() < 2:
        return
    where = pick_device(device)
    published = PublishedEpinet()
    published.fold_batch_norm()
    to_device(published, where).requires_grad_(False)

    def run_published() -> None:
        finish(published_job(published, ReferenceViews(lf), where))

    def first_map() -> None:
        with closing(depth_job(lf, device=where, cached=False)) as job:
            next(progress for progress in job if isinstance(progress, CoarseDepth))

    depth = finish(depth_job(lf, device=where, cached=False))
    ours = seconds(lambda: finish(depth_job(lf, device=where, cached=False)), 4, warm_up=False)
    baseline = seconds(run_published, 4, warm_up=where.type != "cpu")
    yield Figure("Depth map", ours, "s", "published EPINET, tuned float32", baseline)
    yield Figure("First coarse depth map", seconds(first_map), "s")
    if lf.ground_truth is not None:
        squared_error, bad = depth_scores(depth.disparity, lf.ground_truth)
        yield Figure("Depth error", squared_error, "MSE×100")
        yield Figure("Depth off by more than 0.07", bad, "%")
