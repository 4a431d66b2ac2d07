"""The default stylisation of a whole light field, against the schedule of Egan (2020)."""

from collections.abc import Iterator
from time import perf_counter
from uuid import uuid4

import numpy as np
import torch

from lfviewer.bench.figures import Figure, seconds
from lfviewer.depth.estimate import depth_job
from lfviewer.devices import pick_device
from lfviewer.geometry.depth_map import DepthMap
from lfviewer.jobs import Job, finish
from lfviewer.lightfield import LightField, ViewIndex
from lfviewer.style.download import download_job
from lfviewer.style.estimate import evaluate_once
from lfviewer.style.evaluation import evaluate_job
from lfviewer.style.methods import paint_job
from lfviewer.style.options import StyleOptions
from lfviewer.style.progress import StyleProgress
from lfviewer.style.run import StyleRun
from lfviewer.style.vgg import VggFeatures

PAINTING = "nocturne"

_EGAN_CENTRE_EVALUATIONS, _EGAN_VIEW_EVALUATIONS = 1000, 900


def measure(lf: LightField, device: str | None) -> Iterator[Figure]:
    finish(download_job())
    plain_vgg = VggFeatures("vgg16", pick_device(device), torch.float32)
    evaluations = _EGAN_CENTRE_EVALUATIONS + _EGAN_VIEW_EVALUATIONS * (lf.valid.sum() - 1)
    baseline = evaluations * seconds(lambda: evaluate_once(plain_vgg, lf.view_shape))
    start = perf_counter()
    depth = finish(depth_job(lf, device=device, cached=False))
    depth_seconds = perf_counter() - start
    for quality in ("draft", "standard"):
        options = StyleOptions(quality=quality)
        painted, all_styled, done = timed_stylisation(lf, PAINTING, options, depth, device)
        name = f"{quality} quality, with depth"
        yield Figure(name, depth_seconds + done, "s", "Egan's (2020) schedule", baseline)
    yield Figure("every view shows the style", all_styled, "s")

    scores = finish(evaluate_job(lf, painted, depth.disparity, device))
    yield Figure("LFEC", scores.edited.lfec, "dB")
    yield Figure("median deviation across views", scores.edited.median_deviation, "/255")
    yield Figure("least detail of any view", 100 * float(np.nanmin(scores.edited.detail)), "%")
    if scores.hidden:
        yield Figure("detail of hidden surfaces", 100 * scores.hidden.detail, "%")
        yield Figure("agreement on hidden surfaces", scores.hidden.agreement, "dB")
    bad_percent = (scores.depth_error or scores.depth_change).bad_percent
    yield Figure("bad pixels in the result's depth", bad_percent, "%")


def timed_stylisation(
    lf: LightField, style: str, options: StyleOptions, depth: DepthMap | None, device: str | None
) -> tuple[LightField, float, float]:
    """The result, and the seconds until every view had changed and until the end.

    No cache saves it any work: its checkpoints are its own, and missing depth is estimated anew.
    """

    def find_depth() -> Job[DepthMap]:
        return depth or (yield from depth_job(lf, device=device, cached=False))

    first_changes: dict[ViewIndex, float] = {}
    start = perf_counter()
    run = StyleRun(lf, options, find_depth, namespace=uuid4().hex)
    try:
        for record in paint_job(run, style, device):
            for view in record.changed if isinstance(record, StyleProgress) else ():
                first_changes.setdefault(view, perf_counter() - start)
        return run.field, max(first_changes.values()), perf_counter() - start
    finally:
        run.discard_checkpoints()
